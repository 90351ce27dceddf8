"""From variants to the genes that their elements link to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from cislink.analysis.selection import assembly_of, by_annotation, chosen_samples, default_model
from cislink.analysis.variant_files import variants_for
from cislink.genome.intervals import chromosomes_of, overlap_pairs, overlaps_any
from cislink.results.folder import FinishedRun

LINKED, UNLINKED, OUTSIDE, ELSEWHERE = (
    "linked",
    "in an element without links",
    "in no element",
    "on a chromosome without genes",
)


@dataclass(frozen=True)
class VariantGenes:
    """docs/analyses.md describes each table."""

    summary: pl.DataFrame
    links: pl.DataFrame
    variants: pl.DataFrame
    notes: list[str]


def variant_genes(
    results: FinishedRun, path: Path, model: str | None = None, samples: Sequence[str] | None = None
) -> VariantGenes:
    samples, model = chosen_samples(results, samples), model or default_model(results)
    genes = pl.concat(genes for genes, _ in by_annotation(results, samples))
    variants = variants_for(path, genes, assembly_of(results, samples[0])).with_row_index("row")
    in_any, rows, found = np.zeros(len(variants), bool), [], []
    for sample in samples:
        inside = overlaps_any(variants, results.sample(sample).cohort.element_set.elements)
        in_any |= inside
        found.append(_links_of(variants.filter(inside), results.scan_links([sample], model)))
        rows.append(
            (
                sample,
                model,
                len(variants),
                int(inside.sum()),
                found[-1]["row"].n_unique(),
                found[-1]["gene_id"].n_unique(),
            )
        )
    summary = pl.DataFrame(rows, ["sample", "model", "variants", "in_elements", "linked", "genes"], orient="row")
    links = pl.concat(found)
    outcomes = _outcomes(variants, links, in_any, chromosomes_of(genes))
    return VariantGenes(summary, links.select("sample", pl.exclude("sample", "row")), outcomes, _notes(outcomes))


def _links_of(variants: pl.DataFrame, scanned: pl.LazyFrame) -> pl.DataFrame:
    columns = "sample", "chrom", "start", "end", "class", "gene_id", "gene_name", "distance", "score"
    links = scanned.select(columns).collect()
    rows, hits = overlap_pairs(variants, links)
    linked = (
        links[hits]
        .cast({pl.Categorical: pl.String})
        .drop("chrom")
        .rename({"start": "element_start", "end": "element_end"})
    )
    return variants[rows].hstack(linked).sort("row", -pl.col("score"), "gene_id", "element_start", "element_end")


def _outcomes(variants: pl.DataFrame, links: pl.DataFrame, inside: np.ndarray, chromosomes: list[str]) -> pl.DataFrame:
    """Every variant with its best link, or the reason why it has none."""
    best = (
        links.sort(-pl.col("score"), "gene_id", "sample")
        .group_by("row")
        .agg(
            samples=pl.col("sample").n_unique(),
            genes=pl.col("gene_id").n_unique(),
            **{f"best_{name}": pl.col(name).first() for name in ("gene_id", "gene_name", "sample", "score")},
        )
    )
    table = variants.join(best, on="row", how="left", maintain_order="left").drop("row")
    cases = [table["genes"].is_not_null().to_numpy(), inside, table["chrom"].is_in(chromosomes).to_numpy()]
    status = pl.Series([LINKED, UNLINKED, OUTSIDE, ELSEWHERE]).gather(np.select(cases, [0, 1, 2], 3))
    return table.with_columns(pl.col("samples", "genes").fill_null(0), status=status)


def _notes(outcomes: pl.DataFrame) -> list[str]:
    notes = []
    if elsewhere := (outcomes["status"] == ELSEWHERE).sum():
        notes.append(f"{elsewhere:,} of the {len(outcomes):,} variants are on chromosomes that the annotation lacks.")
    if not outcomes["status"].is_in([LINKED, UNLINKED]).any():
        notes.append(f"0 of the {len(outcomes):,} variants lie in an element. Are they on the run's assembly?")
    return notes
