"""What a locus figure shows, gathered from a results folder."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from cislink.base.errors import InputError
from cislink.links.geometry import shown_tss
from cislink.links.models import Gabc
from cislink.report.choice import gene_row, shown_model, shown_samples
from cislink.results.folder import FinishedRun

MOST_LANES = 200
_LEAST_REACH, _MARGIN = 10_000, 0.04


class Lane(NamedTuple):
    """`elements` has start, end and activity, in multiples of the sample's mean; `links` has start, end and score."""

    sample: str
    elements: pl.DataFrame
    links: pl.DataFrame


class Locus(NamedTuple):
    gene: dict[str, Any]
    tss: int
    model: str | None
    view: tuple[float, float]
    neighbours: pl.DataFrame
    lanes: list[Lane]


def locus_of(
    results: FinishedRun, gene: str, samples: Sequence[str] | None, model: str | None, reach: int | None
) -> Locus:
    """The view reaches `reach` bases to each side of the TSS, or else holds all links."""
    names, model = shown_samples(results, samples), shown_model(results, model)
    if len(names) > MOST_LANES:
        raise InputError(f"a figure holds at most {MOST_LANES} samples. Choose fewer with --sample.")
    first = results.sample(names[0])
    row = gene_row(first, gene)
    found = first.genes.row(row, named=True)
    geometry = first.cohort.models[results.record(first.name)["models"][model]["tss_of"]] if model else Gabc()
    tss = int(shown_tss(first.genes, geometry)[row])
    links = results.scan_links(names, model).filter(gene_id=found["gene_id"])
    scores = links.select("sample", "start", "end", "score").collect()
    low, high = (tss - reach, tss + reach) if reach else _around(tss, scores if len(scores) else first.genes[row])
    inside = (pl.col("start") < high) & (pl.col("end") > low)

    def lane(name: str) -> Lane:
        sample = results.sample(name)
        # Samples with elements of their own may spell the chromosome differently.
        chrom = sample.genes["chrom"][gene_row(sample, found["gene_id"])]
        elements = sample.elements.with_columns((pl.col("activity") / pl.col("activity").mean()).fill_nan(0))
        return Lane(name, elements.filter(inside, chrom=chrom), scores.filter(sample=name))

    neighbours = first.genes.filter(inside, pl.col("gene_id") != found["gene_id"], chrom=found["chrom"])
    return Locus(found, tss, model, (max(low, 0), high), neighbours, list(map(lane, names)))


def _around(tss: int, intervals: pl.DataFrame) -> tuple[float, float]:
    low, high = min(tss - _LEAST_REACH, *intervals["start"]), max(tss + _LEAST_REACH, *intervals["end"])
    return low - _MARGIN * (high - low), high + _MARGIN * (high - low)
