"""Why each candidate element was, or was not, linked to a gene."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import polars as pl

from cislink.analysis.selection import linked_models
from cislink.analysis.strength.activity_scale import CLEAR_FOLD
from cislink.analysis.strength.strengths import Strengths
from cislink.genome.bed import PLACE
from cislink.links.geometry import scored_genes
from cislink.links.models import Abc
from cislink.links.summary import NO_CANDIDATE, NOT_REPORTED, NOT_SCORED
from cislink.predictors.link_model import LinkModel
from cislink.predictors.opening import open_model
from cislink.report.choice import gene_row, shown_samples
from cislink.report.promoter_kinds import with_promoter_kind
from cislink.results.folder import FinishedRun
from cislink.results.wording import MODELS, length

_NOT_LISTED = "not on the gene list"
_OF_PAIRS = [
    *PLACE,
    "class",
    "distance",
    "activity",
    "contact",
    "adapted_activity",
    "score",
    "linked",
    "reason",
    "promoter",
]


def explain_gene(
    results: FinishedRun, gene: str, samples: Sequence[str] | None = None, model: str | None = None
) -> pl.DataFrame:
    """Every candidate element of a gene, by sample and model, best first, with `linked` and the `reason`.

    A gene that has no candidate gets one row without an element, whose reason says why. Samples are compared by
    `strength`: `strongest_in` names the best of them, if the pair is clearly weaker in another.
    """
    names, tables = shown_samples(results, samples), []
    models = [results.model_named(model)] if model else linked_models(results)
    for sample in map(results.sample, names):
        row = gene_row(sample, gene)
        for name in models:
            about = {"sample": sample.name, "model": name} | sample.genes["gene_id", "gene_name"].row(row, named=True)
            about["threshold"] = sample.thresholds[name]
            pairs = _explained(open_model(results, sample, name), name, row)
            tables.append(pl.DataFrame([about]).join(pairs, how="cross", maintain_order="right"))
    return _with_strength(pl.concat(tables), Strengths(results, names))


def explanation_text(table: pl.DataFrame, runners_up: int | None) -> Iterator[str]:
    """Lines for a terminal: each sample's and model's links, and the best of its other candidates."""
    for pairs in table.partition_by("sample", "model"):
        first, links = pairs.row(0, named=True), int(pairs["linked"].sum())
        title = f"{first['gene_name']} ({first['gene_id']}) in {first['sample']}, {MODELS[first['model']]}"
        if first["chrom"] is None:
            yield f"{title}: no link; {first['reason']}.\n"
            continue
        yield f"{title}: {links:,} of {len(pairs):,} candidates are linked; the threshold is {first['threshold']:.3g}."
        shown = pairs.filter(pl.col("linked") | ((~pl.col("linked")).cum_sum() <= runners_up)) if runners_up else pairs
        yield from _aligned(shown, compared=table["sample"].n_unique() > 1)
        rest = len(pairs) - len(shown)
        yield f"  ... and {rest:,} more that are not linked. --all lists them.\n" if rest else ""


def _with_strength(table: pl.DataFrame, strengths: Strengths) -> pl.DataFrame:
    key = [*PLACE, "gene_id"]
    pairs = table.select(key).drop_nulls().unique(maintain_order=True)
    located = strengths.locate(pairs)
    terms = [strengths.terms(sample, located) for sample in strengths.samples]
    values = np.array([own.strength for own in terms])
    best, is_clear = values.argmax(axis=0), np.zeros(len(pairs), bool)
    for (number, ours), theirs in product(enumerate(terms), terms):
        is_clear |= (best == number) & (ours.fold_over(theirs) >= CLEAR_FOLD)
    pairs = pairs.with_columns(
        strongest_in=pl.when(pl.Series(is_clear)).then(pl.Series(strengths.samples).gather(best))
    )
    found = pl.concat(
        pairs.with_columns(sample=pl.lit(name), strength=own) for name, own in zip(strengths.samples, values)
    )
    return table.join(
        found.select(*key, "sample", "strength", "strongest_in"), on=[*key, "sample"], how="left", maintain_order="left"
    )


def _explained(model: LinkModel, name: str, row: int) -> pl.DataFrame:
    pairs = with_promoter_kind(model.table(np.array([row])), model.sample.genes[row])
    left_out = next((status for status, genes in model.left_out().items() if genes[row]), None)
    if pairs.is_empty():
        is_scored = scored_genes(model.engine.landscape, model.engine.model)[row]
        reason = (left_out if left_out else NO_CANDIDATE) if is_scored else NOT_SCORED
        return pairs.clear(1).with_columns(linked=False, reason=pl.lit(reason)).select(_OF_PAIRS)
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


def _aligned(pairs: pl.DataFrame, compared: bool) -> Iterator[str]:
    numbers = {name: [f"{value:.4g}" for value in pairs[name]] for name in ("activity", "contact", "score", "strength")}
    numbers = {"distance": list(map(length, pairs["distance"])), **numbers}
    columns = {
        "element": [f"{chrom}:{start}-{end}" for chrom, start, end in pairs[PLACE].rows()],
        "class": pairs["promoter"].fill_null(pairs["class"]).to_list(),
        **numbers,
        **({"strongest in": pairs["strongest_in"].fill_null("-").to_list()} if compared else {}),
        "linked": ["yes" if linked else "no" for linked in pairs["linked"]],
        "why": pairs["reason"].to_list(),
    }
    padded = []
    for title, texts in columns.items():
        pad, width = (str.rjust if title in numbers else str.ljust), max(map(len, [title, *texts]))
        padded.append([pad(text, width) for text in (title, *texts)])
    for row in zip(*padded):
        yield "  " + "  ".join(row).rstrip()
