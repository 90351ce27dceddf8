"""Why each candidate element was, or was not, linked to a gene."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from cislink.links.geometry import scored_genes
from cislink.links.models import Abc
from cislink.links.summary import NO_CANDIDATE, NOT_REPORTED, NOT_SCORED
from cislink.predictors.link_model import LinkModel
from cislink.predictors.opening import open_model
from cislink.report.choice import chosen_models, gene_row, shown_samples
from cislink.results.folder import FinishedRun
from cislink.results.wording import MODELS, length

_NOT_LISTED = "not on the gene list"
_PLACE = ["chrom", "start", "end"]
_OF_PAIRS = [*_PLACE, "class", "distance", "activity", "contact", "adapted_activity", "score", "linked", "reason"]


def explain_gene(
    results: FinishedRun, gene: str, samples: Sequence[str] | None = None, model: str | None = None
) -> pl.DataFrame:
    """Every candidate element of a gene, by sample and model, best first, with `linked` and the `reason`.

    A gene that has no candidate gets one row without an element, whose reason says why.
    """
    models, tables = chosen_models(results, model), []
    for sample in map(results.sample, shown_samples(results, samples)):
        row = gene_row(sample, gene)
        for name in models:
            about = {"sample": sample.name, "model": name} | sample.genes["gene_id", "gene_name"].row(row, named=True)
            about["threshold"] = sample.thresholds[name]
            pairs = _explained(open_model(results, sample, name), name, row)
            tables.append(pl.DataFrame([about]).join(pairs, how="cross", maintain_order="right"))
    return pl.concat(tables)


def explanation_text(table: pl.DataFrame, runners_up: int | None) -> Iterator[str]:
    """Lines for a terminal: each sample's and model's links, and the best of its other candidates."""
    for pairs in table.partition_by("sample", "model"):
        first, links = pairs.row(0, named=True), int(pairs["linked"].sum())
        title = f"{first['gene_name']} ({first['gene_id']}) in {first['sample']}, {MODELS[first['model']]}"
        if first["chrom"] is None:
            yield f"{title}: no link; {first['reason']}.\n"
            continue
        yield f"{title}: {links:,} of {len(pairs):,} candidates are linked; the threshold is {first['threshold']:.3g}."
        shown = pairs.filter(pl.col("linked") | ((~pl.col("linked")).cum_sum() <= (runners_up or len(pairs))))
        yield from _aligned(shown)
        rest = len(pairs) - len(shown)
        yield f"  ... and {rest:,} more that are not linked. --all lists them.\n" if rest else ""


def _explained(model: LinkModel, name: str, row: int) -> pl.DataFrame:
    pairs = model.table(np.array([row]))
    left_out = next((status for status, genes in model.left_out().items() if genes[row]), None)
    if pairs.is_empty():
        is_scored = scored_genes(model.engine.landscape, model.engine.model)[row]
        reason = pl.lit((left_out or NO_CANDIDATE) if is_scored else NOT_SCORED)
        return pairs.clear(1).with_columns(linked=False, reason=reason).select(_OF_PAIRS)
    if not model.sample.reported[row]:
        left_out = NOT_REPORTED if model.sample.genes["listed"][row] else _NOT_LISTED
    if left_out in (NOT_REPORTED, _NOT_LISTED):
        left_out = f"the gene is {left_out}"
    pairs = pairs.with_columns(reason=pl.lit(left_out) if left_out else _reason(name))
    return pairs.sort("score", "distance", "element", descending=[True, False, False])[_OF_PAIRS]


def _reason(model: str) -> pl.Expr:
    linked, at_promoter = pl.col("linked"), (pl.col("class") == "promoter") & (model == Abc.name)
    own = pl.col("self_promoter") & at_promoter
    cases = {
        "the gene's own promoter, which is always linked": linked & own,
        "reaches the threshold": linked,
        "no contact": pl.col("contact") == 0,
        "the gene's own promoter, with --no-self-promoters": own,
        "another gene's promoter": at_promoter,
        "no activity": pl.col("activity") == 0,
    }
    reasons = (pl.when(case).then(pl.lit(reason)) for reason, case in cases.items())
    return pl.coalesce(*reasons, pl.lit("below the threshold"))


def _aligned(pairs: pl.DataFrame) -> Iterator[str]:
    rows = [("element", "class", "distance", "activity", "contact", "score", "linked", "why")]
    for pair in pairs.iter_rows(named=True):
        numbers = (f"{pair[name]:.4g}" for name in ("activity", "contact", "score"))
        place, linked = f"{pair['chrom']}:{pair['start']}-{pair['end']}", "yes" if pair["linked"] else "no"
        rows.append((place, pair["class"], length(pair["distance"]), *numbers, linked, pair["reason"]))  # type: ignore[arg-type]
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        yield "  " + "  ".join(f"{text:{side}{width}}" for text, side, width in zip(row, "<<>>>><<", widths)).rstrip()
