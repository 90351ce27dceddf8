"""Each variant's best gene and sample, or the reason why it has none."""

import numpy as np
import polars as pl

from cislink.analysis.variants.candidates import nearest_genes
from cislink.analysis.variants.overlaps import Overlaps, best_of_sites, with_names
from cislink.analysis.variants.sources import LinkSource
from cislink.genome.intervals import chromosomes_of

STATUSES = LINKED, OTHER_GENES, UNLINKED, OUTSIDE, ELSEWHERE = (
    "linked",
    "linked only to non-candidate genes",
    "in an element without links",
    "in no element",
    "on a chromosome without genes",
)


def variant_outcomes(
    sites: pl.DataFrame, overlaps: Overlaps, source: LinkSource, is_candidate: np.ndarray
) -> pl.DataFrame:
    """A row for each site. The best gene has the highest score, and the best sample has its strongest link."""
    table = sites.with_row_index("site")
    counts = overlaps.genes.group_by("site").agg(pl.col("samples").explode().n_unique(), genes=pl.len())
    other = overlaps.other.select("site", other_gene=source.genes["gene_name"].gather(overlaps.other["gene"]))
    best = _best(overlaps.genes, source).select(
        "site", pl.col("gene_id", "gene_name", "sample", "score").name.prefix("best_")
    )
    weak = _best(overlaps.weak, source).select("site", pl.col("gene_name", "sample", "score").name.prefix("weak_"))
    for part in (counts, best, weak, other):
        table = table.join(part, on="site", how="left", maintain_order="left")
    on_chromosome = table["chrom"].is_in(chromosomes_of(source.genes))
    cases = table["genes"].is_not_null(), table["other_gene"].is_not_null(), overlaps.in_element, on_chromosome
    first_case = np.select(list(map(np.asarray, cases)), range(len(cases)), len(cases))
    status = pl.Series("status", STATUSES, pl.Enum(STATUSES)).gather(first_case)
    table = table.drop("site").with_columns(pl.col("samples", "genes").fill_null(0))
    table = table.insert_column(table.columns.index("best_score") + 1, status)
    return table.hstack(nearest_genes(sites, source.genes.filter(is_candidate)))


def outcome_notes(outcomes: pl.DataFrame) -> list[str]:
    notes = []
    if elsewhere := (outcomes["status"] == ELSEWHERE).sum():
        notes.append(f"{elsewhere:,} of the {len(outcomes):,} variants are on chromosomes without genes.")
    if (outcomes["status"] >= OUTSIDE).all():
        notes.append(f"0 of the {len(outcomes):,} variants lie in an element. Are they on the links' assembly?")
    return notes


def _best(genes: pl.DataFrame, source: LinkSource) -> pl.DataFrame:
    best = best_of_sites(genes).with_columns(sample=pl.col("samples").list.first())
    return with_names(best, source).cast({pl.Enum: pl.String})
