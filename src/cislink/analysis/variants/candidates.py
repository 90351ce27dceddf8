"""The genes that a variant may be assigned to, and the nearest of them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base.errors import InputError, examples
from cislink.genome.chromosomes import in_order
from cislink.genome.gene_names import named_genes, read_gene_names
from cislink.genome.gene_types import CODING_TYPES, of_types
from cislink.genome.intervals import CHROMOSOME_SPACING, chromosomes_of, on_axis

ALL_TYPES = "all"
_RNA_SYMBOLS = r"(?i)^(MIR\d|MIRLET|SNOR[AD]\d|SCARNA\d|SNHG\d|RN[UY]\d|RN7S|LINC\d|LOC\d)|-(AS|IT|OT|DT)\d*$"


def candidate_genes(
    genes: pl.DataFrame, gene_list: Path | None = None, gene_types: str | Sequence[str] | None = None
) -> tuple[np.ndarray, str]:
    """Which genes are candidates, and the rule in words. Given neither a list nor types, they are the coding genes."""
    types, rule = genes["gene_type"], "all genes"
    wanted = np.ones(len(genes), bool)
    if gene_types:
        names = ",".join([gene_types] if isinstance(gene_types, str) else gene_types).replace(",", " ").split()
        if ALL_TYPES not in map(str.lower, names):
            wanted = of_types(genes, names)
            rule = f"genes of the types {', '.join(names)}"
    elif not gene_list and (coding := _may_code(genes)).any():
        wanted = coding
        rule = "protein-coding genes" if (types != "").any() else "all genes but those named as RNA genes"
    if gene_list:
        listed = read_gene_names(gene_list)
        wanted = wanted & named_genes(listed, genes)[0]
        rule += f" in {gene_list.name}"
        if not wanted.any():
            raise InputError(
                f"none of the {len(listed):,} names ({examples(listed)}) is a candidate gene, such as "
                f"{examples(genes['gene_name'], 2)}. Give IDs or symbols, and check --gene-types.",
                gene_list,
            )
    return wanted, rule


def nearest_genes(places: pl.DataFrame, genes: pl.DataFrame) -> pl.DataFrame:
    """The name of the gene whose body is nearest to each place, and of the gene whose 5' TSS is."""
    genes = genes.drop_nulls("tss")
    promoters = genes.with_columns(start=pl.col("tss") - 1, end="tss")
    return pl.DataFrame({"nearest_gene": _nearest(places, genes), "nearest_tss_gene": _nearest(places, promoters)})


def _may_code(genes: pl.DataFrame) -> np.ndarray:
    """A gene without a type goes by its symbol. A run's own gene list counts too."""
    by_symbol = (genes["gene_type"] == "") & ~genes["gene_name"].str.contains(_RNA_SYMBOLS)
    coding = genes["gene_type"].str.contains(CODING_TYPES) | by_symbol
    return (coding & genes.get_column("listed", default=True)).to_numpy()


def _nearest(places: pl.DataFrame, genes: pl.DataFrame) -> pl.Series:
    order = in_order([*chromosomes_of(places), *chromosomes_of(genes)])
    position, (starts, ends) = on_axis(places, order)[0], on_axis(genes, order)
    rows = np.argsort(starts, kind="stable")
    # A gene before all and one after all give every place two neighbours.
    far = 2 * CHROMOSOME_SPACING * len(order)
    starts, ends = np.r_[-far, starts[rows], far], np.r_[-far, ends[rows], far]
    right = np.searchsorted(starts, position, side="right")
    furthest = np.maximum.accumulate(np.where(ends == np.maximum.accumulate(ends), np.arange(len(ends)), 0))
    left = furthest[right - 1]
    nearest = np.where(position - ends[left] < starts[right] - position, left, right)
    is_on_chromosome = starts[nearest] // CHROMOSOME_SPACING == position // CHROMOSOME_SPACING
    none = pl.Series([None], dtype=pl.String)
    return pl.concat([none, genes["gene_name"][rows], none]).gather(np.where(is_on_chromosome, nearest, 0))
