"""Links from Cicero's co-accessibility (Pliner et al. 2018), as Hecker et al. (2023) derive them."""

from pathlib import Path

import polars as pl

from cislink.base.errors import InputError
from cislink.files.kinds import Column, TableKind, find_layout, is_word
from cislink.files.tables import read_table
from cislink.genome.chromosomes import require_shared
from cislink.genome.intervals import chromosomes_of, overlap_pairs, sort_intervals
from cislink.genome.peak_names import parse_peaks

PROMOTER_WIDTH = 400
_CICERO = TableKind(
    "Cicero's columns Peak1, Peak2 and coaccess",
    {"peak 1": Column(("Peak1",), is_word), "peak 2": Column(("Peak2",), is_word), "score": Column(("coaccess",))},
)


def read_coaccessibility(path: Path) -> pl.DataFrame:
    """Pairs of peaks: chrom1, start1, end1, chrom2, start2, end2 and `score`, which is null where Cicero has NA."""
    layout = find_layout(path, _CICERO)
    if not layout.header:
        raise InputError("the file is empty.", path)
    table, columns = read_table(layout, layout.roles), list[pl.Series]()
    for side, column in enumerate(("peak 1", "peak 2"), 1):
        peaks = parse_peaks(table.text(column))
        table.refuse(peaks["chrom"].is_null(), column, "a peak such as chr1_100_600")
        columns += [values.alias(f"{values.name}{side}") for values in peaks]
    return pl.DataFrame([*columns, table.optional_numbers("score").alias("score")])


def coaccessible_links(pairs: pl.DataFrame, genes: pl.DataFrame, least: float = 0.0) -> pl.DataFrame:
    """Link a peak to a gene if it is paired, above `least`, with a peak within 200 bases of any of the gene's TSSs.

    Returns chrom, start, end, `gene` (a row number in `genes`) and the best `score` among such pairs.
    """

    def side(number: int) -> pl.DataFrame:
        return pairs.select(chrom=f"chrom{number}", start=f"start{number}", end=f"end{number}", score="score")

    regions, partners = pl.concat([side(1), side(2)]), pl.concat([side(2), side(1)])
    if len(pairs):
        require_shared(chromosomes_of(partners), "the co-accessible peaks", chromosomes_of(genes), "the genes")
    strong = (regions["score"] > least).fill_null(False)
    regions, partners = regions.filter(strong), partners.filter(strong)
    promoters = _promoters(genes)
    rows, hits = overlap_pairs(partners, promoters)
    links = regions[rows].with_columns(gene=promoters["gene"].gather(hits))
    return sort_intervals(links.group_by("chrom", "start", "end", "gene").agg(pl.col("score").max()).sort("gene"))


def _promoters(genes: pl.DataFrame) -> pl.DataFrame:
    starts = genes.select("chrom", tss="all_tss", gene=pl.int_range(pl.len())).explode("tss").unique()
    return starts.with_columns(start=pl.col("tss") - PROMOTER_WIDTH // 2, end=pl.col("tss") + PROMOTER_WIDTH // 2)
