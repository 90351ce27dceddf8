"""A results folder's scores against a screen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from cislink.analysis.crispr.evaluation import Benchmark, Rules, evaluate
from cislink.analysis.crispr.predictors import (
    OutsideScores,
    Predictor,
    baselines,
    of_outside,
)
from cislink.analysis.crispr.screen import Screen
from cislink.analysis.selection import linked_models
from cislink.genome.genes import named_genes
from cislink.predictors.learned.scorer import Learned
from cislink.predictors.link_model import LinkModel
from cislink.predictors.opening import open_model
from cislink.results.folder import FinishedRun


def benchmarks(
    results: FinishedRun,
    screen: Screen,
    samples: Sequence[str],
    outside: Sequence[OutsideScores],
    rules: Rules,
    allow_thresholded: bool,
) -> Iterator[Benchmark]:
    """Within each sample, compare distance, the run's models and the outside scores."""
    names = linked_models(results)
    for sample in map(results.sample, samples):
        tested, models = screen.within(sample.elements), {name: open_model(results, sample, name) for name in names}
        own = [
            _noting_overlap(each, tested, models.get(each.name)) for each in baselines(tested, models, rules.aggregate)
        ]
        others = [of_outside(tested, scores, rules.aggregate, allow_thresholded) for scores in outside]
        yield evaluate(tested, sample, [*own, *others], rules)


def _noting_overlap(predictor: Predictor, screen: Screen, model: LinkModel | None) -> Predictor:
    """Screens overlap and move between assemblies, so it is their genes that tell whether a model has seen them."""
    if not isinstance(model, Learned):
        return predictor
    trained, _ = named_genes(pl.Series(model.model.training.genes, dtype=pl.String), model.sample.genes)
    seen = trained[screen.pairs["gene"].to_numpy()]
    note = f"is not held out: it was trained on the genes of {seen.sum():,} of the {len(seen):,} tested pairs"
    return replace(predictor, held_out=False, note=note) if seen.any() else predictor
