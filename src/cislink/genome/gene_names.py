"""Which genes a user's names mean."""

import re
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base.errors import examples
from cislink.files.text import lines

# A spreadsheet turns SEPT2 into 2-Sep, or into 2020-09-02 in a workbook.
_MONTHS = {"03": "mar", "09": "sep", "12": "dec"}
# MARC1 and MARCH1 become the same date, and so do MARC2 and MARCH2.
_AMBIGUOUS = ["mar1", "mar2"]


def _as_dates(symbols: pl.Series) -> pl.Series:
    """`sep2` for SEPT2 and its present name SEPTIN2; null for a symbol that is no date, or not the only one."""
    dates = symbols.str.extract(r"(?i)^((?:sept|septin|march|marchf|dec)\d{1,2})$").str.to_lowercase()
    dates = dates.str.replace(r"^(\D{3})\D*", "$1")
    return dates.set(dates.is_in(_AMBIGUOUS).fill_null(False), None)


def _dates_in(names: pl.Series) -> pl.Series:
    """`sep2` for either form of that date; null for other names. In a year up to 2015, the year may be the number."""
    shown = names.str.extract_groups(r"^0?(?<day>\d{1,2})-(?<month>[A-Za-z]{3})$").struct
    stored = names.str.extract_groups(r"^20(?:1[6-9]|[2-9]\d)-(?<month>\d\d)-0?(?<day>\d{1,2})(?: 00:00:00)?$").struct
    dates = shown["month"].str.to_lowercase() + shown["day"]
    return dates.fill_null(stored["month"].replace(_MONTHS) + stored["day"])


def read_gene_names(path: Path) -> pl.Series:
    """Every distinct word of the file, so that one name a line, a typed list and a saved column all work."""
    words = (word for _, line in lines(path) if not line.startswith("#") for word in re.split(r'[\s,;"]+', line))
    return pl.Series(list(dict.fromkeys(filter(None, words))), dtype=pl.String)


def no_gene_matches(names: pl.Series, genes: pl.DataFrame) -> str:
    return (
        f"none of the {len(names):,} names ({examples(names)}) is a gene of the annotation "
        f"({examples(genes['gene_id'], 3)}; {examples(genes['gene_name'], 3)}). Give its IDs or symbols."
    )


def unversioned(ids: pl.Series) -> pl.Series:
    """Ensembl IDs without their version, which is .5, or .5_2 in GENCODE's files for hg19."""
    return ids.str.replace(r"^(ENS[A-Z]*\d+)(\.\d+)?(_\d+)?$", "$1")


def match_genes(names: pl.Series, genes: pl.DataFrame) -> pl.DataFrame:
    """Which genes each name means, as pairs of row numbers (`name`, `gene`), ordered by `name`.

    A name is tried as an ID, as a symbol, as an Ensembl ID without its version, and as a symbol in any letter case;
    last, as the date that a spreadsheet made of a symbol. The first of these that matches decides.
    A symbol can match several genes.
    """
    names = names.cast(pl.String)
    attempts = [
        (names, genes["gene_id"].set(genes["gene_id"] == genes["gene_name"], None)),  # such an ID means all copies
        (names, genes["gene_name"]),
        (unversioned(names), unversioned(genes["gene_id"])),
        (names.str.to_lowercase(), genes["gene_name"].str.to_lowercase()),
        (unversioned(names.str.to_uppercase()), unversioned(genes["gene_id"].str.to_uppercase())),
        (_dates_in(names), _as_dates(genes["gene_name"])),
    ]
    found = pl.DataFrame(schema={"name": pl.UInt32, "gene": pl.UInt32})
    for keys, gene_keys in attempts:
        unmatched = pl.DataFrame({"key": keys}).with_row_index("name").join(found, on="name", how="anti")
        pairs = unmatched.join(pl.DataFrame({"key": gene_keys}).with_row_index("gene"), on="key")
        found = pl.concat([found, pairs.drop("key")])
    return found.sort("name", "gene")


def named_genes(names: pl.Series, genes: pl.DataFrame) -> tuple[np.ndarray, int]:
    """Which genes are among the names, and how many of the names mean a gene."""
    pairs = match_genes(names, genes)
    return np.bincount(pairs["gene"].to_numpy(), minlength=len(genes)) > 0, pairs["name"].n_unique()
