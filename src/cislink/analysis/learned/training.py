"""Training on a screen, and judging the result on chromosomes left out of the training."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from cislink.analysis.crispr.evaluation import Benchmark, Rules, as_setting, evaluate
from cislink.analysis.crispr.predictors import (
    Predictor,
    aggregated,
    baselines,
    of_model,
    under_perturbations,
)
from cislink.analysis.crispr.screen import LEAST_OF_A_CLASS, Screen
from cislink.analysis.curves import MEASURES, measures
from cislink.analysis.learned.additive import Fit, fit_additive
from cislink.analysis.learned.features import FEATURES, Features
from cislink.analysis.learned.model import BASE_SETTINGS, LearnedModel, Training
from cislink.analysis.selection import default_model
from cislink.base.errors import InputError, examples
from cislink.genome.intervals import chromosomes_of
from cislink.links.models import LEARNED
from cislink.results.folder import Results
from cislink.version import __version__

LEAST_TO_TRAIN = 30
MOST_FOLDS = 24


@dataclass(frozen=True)
class Trained:
    """The model, fitted on all pairs; how such models do on left-out chromosomes; and a row for each of those."""

    model: LearnedModel
    benchmark: Benchmark
    folds: pl.DataFrame


def require_trainable(screen: Screen) -> None:
    screen.require_both_classes(LEAST_TO_TRAIN, "training")
    _require_spread(screen, screen.pairs)


def train(results: Results, screen: Screen, sample_name: str, rules: Rules) -> Trained:
    base, sample = default_model(results), results.sample(sample_name)
    screen = screen.within(sample.elements)
    require_trainable(screen)
    rows = tested_features(screen, Features(sample, base))
    _require_spread(screen, rows.unique("pair"))
    scores, folds = _left_out_scores(rows)
    learned = Predictor(LEARNED, aggregated(screen, rows["pair"].to_numpy(), scores, rules.aggregate))
    benchmark = evaluate(screen, sample, [*baselines(screen, sample, rules.aggregate), learned], rules)
    return Trained(_model(results, screen, base, _fit(rows), benchmark.summary.row(-1, named=True)), benchmark, folds)


def _model(results: Results, screen: Screen, base: str, fit: Fit, accuracy: dict[str, Any]) -> LearnedModel:
    if accuracy["threshold_at_70_recall"] == 0:
        raise InputError(
            "over 30% of the regulated pairs have no active element within the gene's window, so no threshold "
            "recalls 70% of them. Check that the screen and the sample are of the same cell type.",
            screen.path,
        )
    training = Training(
        cislink=__version__,
        labels=screen.path.name,
        average_precision=round(accuracy["average_precision"], 4),
        penalties=fit.penalties,
        genes=screen.pairs["gene_id"].unique().sort().to_list(),
        **{name: accuracy[name] for name in ("sample", "pairs", "positives")},
    )
    return LearnedModel(
        base=base,  # type: ignore[arg-type]
        base_settings={name: value for name, value in results.run["models"][base].items() if name in BASE_SETTINGS},
        assays=results.record(training.sample)["assays"],
        threshold=as_setting(accuracy["threshold_at_70_recall"]),
        intercept=fit.intercept,
        features=fit.curves,
        training=training,
    )


def tested_features(screen: Screen, features: Features) -> pl.DataFrame:
    """A row for each active element under a tested pair: `pair`, `chrom`, `regulated`, `share`, and FEATURES."""
    tested = under_perturbations(screen, features.sample.elements)
    found = [
        tested.join(
            pl.DataFrame({"element": pairs.element, "gene": pairs.gene} | features.of_pairs(pairs)),
            on=("element", "gene"),
        )
        for batches in features.candidates(screen.genes)
        for pairs in batches
    ]
    if not found:
        raise InputError("none of the tested genes has a candidate element in these results.", screen.path)
    rows = pl.concat(found).sort("pair", "element")
    rows = rows.hstack(screen.pairs[rows["pair"]].select("chrom", "regulated"))
    rows = rows.hstack(pl.DataFrame(features.of_elements() | {"share": features.site_shares})[rows["element"]])
    return rows.hstack(pl.DataFrame(features.of_genes())[rows["gene"]]).filter(pl.col("share") > 0)


def best_sample(results: Results, screens: Mapping[str, Screen]) -> str:
    """The sample whose scores explain the screen best. `screens` has it as matched to each sample's genes."""

    def average_precision(name: str) -> float:
        ranking = of_model(screens[name], results.sample(name), default_model(results), "sum").ranking
        return measures(screens[name].labels, ranking)[MEASURES.index("average_precision")]

    return max(screens, key=average_precision)


def _left_out_scores(rows: pl.DataFrame) -> tuple[np.ndarray, pl.DataFrame]:
    """Each row's score from a model that never saw its chromosome."""
    scores, folds = np.zeros(len(rows)), []
    for chromosomes in _folds(rows):
        left_out = rows["chrom"].is_in(chromosomes).to_numpy()
        fit, test = _fit(rows.filter(~left_out)), rows.filter(left_out)
        scores[left_out] = fit.probability(_columns(test)) * test["share"].to_numpy()
        labels = test.unique("pair")["regulated"]
        folds.append((",".join(chromosomes), len(labels), labels.sum(), *fit.penalties))
    columns = "left_out", "pairs", "positives", "slope_penalty", "bend_penalty"
    return scores, pl.DataFrame(folds, columns, orient="row")


def _folds(pairs: pl.DataFrame) -> list[list[str]]:
    """A chromosome each, unless there are many."""
    chromosomes = chromosomes_of(pairs)
    return [chromosomes[start::MOST_FOLDS] for start in range(min(len(chromosomes), MOST_FOLDS))]


def _fit(rows: pl.DataFrame) -> Fit:
    """A tested pair counts once, however many elements lie under it."""
    pair, share = rows["pair"].to_numpy(), rows["share"].to_numpy()
    return fit_additive(_columns(rows), rows["regulated"].to_numpy(), share / np.bincount(pair, share)[pair])


def _columns(rows: pl.DataFrame) -> dict[str, np.ndarray]:
    return {name: rows[name].to_numpy().astype(np.float64) for name in FEATURES}


def _require_spread(screen: Screen, pairs: pl.DataFrame) -> None:
    for chromosomes in _folds(pairs) or [[]]:
        labels = pairs.filter(~pl.col("chrom").is_in(chromosomes))["regulated"].to_numpy()
        if min(labels.sum(), (~labels).sum()) < LEAST_OF_A_CLASS:
            raise InputError(
                f"a model is judged on chromosomes left out of its training, but leaving out {examples(chromosomes)} "
                f"leaves {labels.sum():,} regulated pairs and {(~labels).sum():,} others; each needs "
                f"{LEAST_OF_A_CLASS}. Use a screen that covers more chromosomes.",
                screen.path,
            )
