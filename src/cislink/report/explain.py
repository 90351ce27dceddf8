"""Why each candidate element was, or was not, linked to a gene."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from cislink.links.geometry import scored_genes
from cislink.links.models import LEARNED, Abc
from cislink.links.summary import NO_CANDIDATE, NOT_REPORTED, NOT_SCORED
from cislink.report.choice import chosen_models, gene_row, shown_samples
from cislink.results.folder import Results
from cislink.results.sample import Sample
from cislink.results.wording import MODELS, length

_PLACE = ["chrom", "start", "end"]
_OF_PAIRS = [*_PLACE, "class", "distance", "activity", "contact", "adapted_activity", "score", "linked", "reason"]


def explain_gene(
    results: Results, gene: str, samples: Sequence[str] | None = None, model: str | None = None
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
            pairs = _explained(results, sample, name, row)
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


def _explained(results: Results, sample: Sample, model: str, row: int) -> pl.DataFrame:
    base = results.record(sample.name)["models"][model]["tss_of"]
    pairs = sample.pairs(base, np.array([row]))
    if model == LEARNED:
        # The results keep the learned score of links only.
        links = results.scan_links([sample.name], model).filter(gene_id=sample.genes["gene_id"][row])
        pairs = pairs.drop("score").join(links.select(*_PLACE, "score").collect(), _PLACE, "left")
        pairs = pairs.with_columns(linked=pl.col("score").is_not_null())
    if pairs.is_empty():
        is_scored = scored_genes(sample.cohort.landscape, sample.cohort.models[base])[row]
        reason = pl.lit(NO_CANDIDATE if is_scored else NOT_SCORED)
        return pairs.clear(1).with_columns(linked=False, reason=reason).select(_OF_PAIRS)
    pairs = pairs.with_columns(reason=_reason(sample, model, row))
    return pairs.sort("score", "distance", "element", descending=[True, False, False], nulls_last=True)[_OF_PAIRS]


def _reason(sample: Sample, model: str, row: int) -> pl.Expr:
    if not sample.reported[row]:
        return pl.lit(f"the gene is {NOT_REPORTED if sample.genes['listed'][row] else 'not on the gene list'}")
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
        numbers = ("-" if pair[name] is None else f"{pair[name]:.4g}" for name in ("activity", "contact", "score"))
        place, linked = f"{pair['chrom']}:{pair['start']}-{pair['end']}", "yes" if pair["linked"] else "no"
        rows.append((place, pair["class"], length(pair["distance"]), *numbers, linked, pair["reason"]))  # type: ignore[arg-type]
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        yield "  " + "  ".join(f"{text:{side}{width}}" for text, side, width in zip(row, "<<>>>><<", widths)).rstrip()
