"""A results folder's scores against a screen."""

from collections.abc import Iterator, Sequence

import polars as pl

from cislink.analysis.crispr.evaluation import Benchmark, Rules, evaluate
from cislink.analysis.crispr.predictors import (
    OutsideScores,
    Predictor,
    baselines,
    of_candidates,
    of_outside,
)
from cislink.analysis.crispr.screen import Screen
from cislink.analysis.learned import LearnedModel, load_model
from cislink.analysis.selection import linked_models
from cislink.genome.genes import named_genes
from cislink.links.models import LEARNED
from cislink.results.folder import Results
from cislink.results.layout import LEARNED_MODEL
from cislink.results.sample import Sample


def benchmarks(
    results: Results,
    screen: Screen,
    samples: Sequence[str],
    outside: Sequence[OutsideScores],
    rules: Rules,
    allow_thresholded: bool,
) -> Iterator[Benchmark]:
    """Within each sample, compare distance, the run's models and the outside scores."""
    linked_models(results)
    model = load_model(results.folder / LEARNED_MODEL) if LEARNED in results.models else None
    for sample in map(results.sample, samples):
        tested = screen.within(sample.elements)
        others = [of_outside(tested, scores, rules.aggregate, allow_thresholded) for scores in outside]
        learned = [_learned(tested, sample, model, rules.aggregate)] if model else []
        yield evaluate(tested, sample, [*baselines(tested, sample, rules.aggregate), *learned, *others], rules)


def _learned(screen: Screen, sample: Sample, model: LearnedModel, aggregate: str) -> Predictor:
    """Screens overlap and move between assemblies, so it is their genes that tell whether a model has seen them."""
    scores = of_candidates(screen, sample, model.pairs(sample, screen.genes), aggregate)
    trained, _ = named_genes(pl.Series(model.training.genes, dtype=pl.String), sample.genes)
    seen = trained[screen.pairs["gene"].to_numpy()]
    note = f"is not held out: it was trained on the genes of {seen.sum():,} of the {len(seen):,} tested pairs"
    return Predictor(LEARNED, scores, sample.thresholds[LEARNED], not seen.any(), note if seen.any() else "")
