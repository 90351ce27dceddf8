"""Each gene's expression in each sample, from a user's table."""

import re
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base.errors import InputError, about, did_you_mean, examples
from cislink.base.progress import warn
from cislink.elements.expression_files import Measurements, read_measurements
from cislink.elements.expression_units import Unit, in_tpm, units_of
from cislink.files.frames import places_in
from cislink.genome.gene_names import match_genes, no_gene_matches

_UNIT_ENDING = re.compile(r"[\W_](tpm|fpkm|rpkm|cpm|counts?)$")


def read_expression(path: Path) -> pl.DataFrame:
    """`name`, then each sample's TPM (NaN where missing). Transcripts are summed if the file names their genes.

    The columns of a file without a header are called `expression`, `expression_2` and so on.
    """
    found = read_measurements(path)
    columns = _columns_in_tpm(found)
    if found.genes is None:
        return pl.DataFrame({"name": found.names, **columns})
    names = found.genes.unique(maintain_order=True)
    rows = places_in(names, found.genes)
    return pl.DataFrame({"name": names, **{sample: _sums(rows, columns[sample], len(names)) for sample in columns}})


def column_of(table: pl.DataFrame, sample: str) -> str:
    """The only column of values, or the one named after the sample; failing that, in any letter case or with a unit."""
    titles = table.columns[1:]
    sample = "name_" if sample == "name" else sample
    if len(titles) == 1:
        return titles[0]
    if sample in titles:
        return sample
    wanted = sample.casefold()
    alike = [title for title in titles if wanted in (title.casefold(), _UNIT_ENDING.sub("", title.casefold()))]
    if not alike and "__" in wanted:  # One donor's cells of a group take the group's values.
        return column_of(table, sample.rpartition("__")[0])
    if len(alike) != 1:
        raise InputError(
            f"the expression table has several columns ({examples(titles)}), but none is named '{sample}'."
            f"{did_you_mean(sample, titles)} Name the column after its sample, or keep only one."
        )
    return alike[0]


def expression_of(genes: pl.DataFrame, table: pl.DataFrame, column: str = "") -> tuple[np.ndarray, float]:
    """Each gene's value (NaN if it is not listed), and the share of the genes that are listed.

    A gene gets the sum of its transcripts, or the largest of its own rows. A table with one column of values is used
    whatever `column` says.
    """
    listed = table[column_of(table, column)].to_numpy()
    pairs, transcripts = match_genes(table["name"], genes), _match_transcripts(table["name"], genes)
    if transcripts["name"].n_unique() > pairs["name"].n_unique():
        values = _sums(transcripts["gene"].to_numpy(), listed[transcripts["name"].to_numpy()], len(genes))
        return values, transcripts["gene"].n_unique() / len(genes)
    if pairs.is_empty():
        remedy = "Values by transcript need a GTF or GFF3 with those transcripts."
        raise InputError(f"{no_gene_matches(table['name'], genes)} {remedy}")
    values = np.full(len(genes), np.nan)
    np.fmax.at(values, pairs["gene"].to_numpy(), listed[pairs["name"].to_numpy()])
    return values, pairs["gene"].n_unique() / len(genes)


def _columns_in_tpm(found: Measurements) -> dict[str, np.ndarray]:
    titles = [found.unit if found.unit else sample for sample in found.values]
    with about(found.path):
        units = units_of(list(found.values.values()), titles, found.from_counting_tool)
        columns = {
            "name_" if sample == "name" else sample: in_tpm(found.values.pop(sample), unit, title, found.lengths)
            for sample, unit, title in zip(list(found.values), units, titles)
        }
    if converted := sorted({unit.value for unit in units if unit is not Unit.PER_MILLION}):
        warn(f"{found.path.name} holds {' and '.join(converted)}, which were converted to values per million.")
    return columns


def _sums(groups: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """NaN for a group without any value."""
    known = ~np.isnan(values)
    sums = np.bincount(groups[known], values[known], size)
    return np.where(np.bincount(groups[known], minlength=size) > 0, sums, np.nan)


def _match_transcripts(names: pl.Series, genes: pl.DataFrame) -> pl.DataFrame:
    """The genes whose transcripts the names are, as pairs of row numbers (`name`, `gene`)."""
    if "transcript_ids" not in genes.columns:
        return pl.DataFrame(schema={"name": pl.UInt32, "gene": pl.UInt32})
    # GFF3 files put the kind before an ID. Only Ensembl's and RefSeq's IDs end in a version: AT1G01010.2 is an isoform.
    key = (
        pl.col("key")
        .str.replace(r"^(transcript:|rna-)", "")
        .str.replace(r"^((ENS[A-Z]*|[NX][MR]_)\d+)\.\d+(_\d+)?$", "$1")
    )
    known = genes.select(key="transcript_ids").with_row_index("gene").filter(pl.col("key").list.len() > 0)
    known = known.explode("key").with_columns(key).unique()
    listed = names.to_frame("key").with_row_index("name").with_columns(key)
    return listed.join(known, on="key").drop("key").sort("name", "gene")
