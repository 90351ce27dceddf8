"""Training on a screen, and evaluating the result on held-out chromosomes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from cislink.analysis.crispr.curves import MEASURES, measures, threshold_at_target
from cislink.analysis.crispr.evaluation import Benchmark, Rules, as_setting, evaluate
from cislink.analysis.crispr.predictors import Predictor, aggregated, baselines, of_model, under_perturbations
from cislink.analysis.crispr.screen import LEAST_OF_A_CLASS, Screen
from cislink.analysis.learned.regression import Fit, fit_score
from cislink.analysis.selection import base_model
from cislink.base.errors import InputError, examples
from cislink.contacts.usage import contact_kind
from cislink.genome.intervals import chromosomes_of
from cislink.links.models import LEARNED
from cislink.predictors.features.by_name import Features
from cislink.predictors.learned.genes import genes_kept
from cislink.predictors.learned.model import FEATURES, LearnedModel, Training
from cislink.predictors.learned.shares import PlainShares
from cislink.predictors.opening import BaseModel
from cislink.results.folder import FinishedRun
from cislink.version import __version__

LEAST_TO_TRAIN = 30
MOST_FOLDS = 24
_SETTINGS_OF_SHARES = ("window", "all_tss", "reach")


@dataclass(frozen=True)
class Trained:
    """The model, fitted on all pairs; how such models do on held-out chromosomes; and a row for each of those."""

    model: LearnedModel
    benchmark: Benchmark
    folds: pl.DataFrame


def require_trainable(screen: Screen) -> None:
    screen.require_both_classes(LEAST_TO_TRAIN, "training")
    _require_spread(screen, screen.pairs)


def train(results: FinishedRun, screen: Screen, sample_name: str, rules: Rules) -> Trained:
    base, sample = base_model(results), results.sample(sample_name)
    screen = screen.within(sample.elements)
    require_trainable(screen)
    rows = tested_features(screen, Features(sample, PlainShares(sample.store(base))))
    _require_spread(screen, rows.unique("pair"))
    scores, folds = _left_out_scores(rows)
    pair = rows["pair"].to_numpy()
    strongest = aggregated(screen, pair, scores, "max")
    threshold = _threshold(screen, strongest)
    learned = Predictor(LEARNED, aggregated(screen, pair, scores, rules.aggregate), strongest, threshold)
    bases = {name: BaseModel(sample, name) for name in sample.cohort.models}
    benchmark = evaluate(screen, sample, [*baselines(screen, bases, rules.aggregate), learned], rules)
    return Trained(_model(results, screen, base, _fit(rows), benchmark.summary.row(-1, named=True)), benchmark, folds)


def _threshold(screen: Screen, strongest: np.ndarray) -> float:
    threshold = as_setting(threshold_at_target(screen.labels, np.nan_to_num(strongest)))
    if threshold == 0:
        raise InputError(
            "over 30% of the regulated pairs have a closed promoter or no active element within the gene's window, so "
            "no threshold recalls 70% of them. Check that the screen and the sample are of the same cell type.",
            screen.path,
        )
    return threshold


def _model(results: FinishedRun, screen: Screen, base: str, fit: Fit, accuracy: dict[str, Any]) -> LearnedModel:
    record = results.record(accuracy["sample"])
    training = Training(
        cislink=__version__,
        labels=screen.path.name,
        contact=contact_kind(results.run["contacts"].get(record["weights"])),
        average_precision=round(accuracy["average_precision"], 4),
        precision=round(accuracy["run_precision"], 3),
        recall=round(accuracy["run_recall"], 3),
        genes=screen.pairs["gene_id"].unique().sort().to_list(),
        **{name: accuracy[name] for name in ("sample", "pairs", "positives")},
    )
    settings = results.run["models"][base]
    return LearnedModel(
        base=base,  # type: ignore[arg-type]
        base_settings={name: settings[name] for name in _SETTINGS_OF_SHARES if name in settings},
        assays=record["assays"],
        threshold=accuracy["run_threshold"],
        intercept=fit.intercept,
        features=fit.curves,
        training=training,
    )


def tested_features(screen: Screen, features: Features) -> pl.DataFrame:
    """FEATURES of each active element under a tested `pair`, with `chrom`, `regulated`, `kept` and `site_share`."""
    tested, found = under_perturbations(screen, features.sample.elements), []
    perturbed = np.bincount(tested["element"].to_numpy(), minlength=len(features.sample.activity)) > 0
    for candidates in features.all_candidates(np.bincount(screen.genes, minlength=len(features.sample.genes)) > 0):
        pairs = candidates.where(perturbed[candidates.element] & (candidates.score > 0))
        columns = {name: features.of_pairs(name, pairs) for name in (*FEATURES, "site_share")}
        found.append(pl.DataFrame({"element": pairs.element, "gene": pairs.gene} | columns))
    if not found:
        raise InputError("none of the tested genes has a candidate element in these results.", screen.path)
    rows = tested.join(pl.concat(found), on=("element", "gene")).sort("pair", "element")
    rows = rows.hstack(screen.pairs[rows["pair"]].select("chrom", "regulated"))
    return rows.with_columns(kept=genes_kept(features)[rows["gene"].to_numpy()])


def best_sample(results: FinishedRun, screens: Mapping[str, Screen]) -> str:
    """The sample whose scores explain the screen best. `screens` has it as matched to each sample's genes."""
    base = base_model(results)

    def average_precision(name: str) -> float:
        ranking = of_model(screens[name], base, BaseModel(results.sample(name), base), "sum").ranking
        return measures(screens[name].labels, ranking)[MEASURES.index("average_precision")]

    return max(screens, key=average_precision)


def _left_out_scores(rows: pl.DataFrame) -> tuple[np.ndarray, pl.DataFrame]:
    """Each row's score from a model that never saw its chromosome."""
    scores, folds = np.zeros(len(rows)), []
    for chromosomes in _folds(rows):
        left_out = rows["chrom"].is_in(chromosomes).to_numpy()
        fit, test = _fit(rows.filter(~left_out)), rows.filter(left_out)
        scores[left_out] = fit.scores(_columns(test)) * test["kept"].to_numpy()
        labels = test.unique("pair")["regulated"]
        folds.append((",".join(chromosomes), len(labels), labels.sum()))
    return scores, pl.DataFrame(folds, ("left_out", "pairs", "positives"), orient="row")


def _folds(pairs: pl.DataFrame) -> list[list[str]]:
    """A chromosome each, unless there are many. There is always one fold."""
    chromosomes = chromosomes_of(pairs)
    return [chromosomes[start::MOST_FOLDS] for start in range(np.clip(len(chromosomes), 1, MOST_FOLDS))]


def _fit(rows: pl.DataFrame) -> Fit:
    """A tested pair counts once, however many elements lie under it."""
    pair, share = rows["pair"].to_numpy(), rows["site_share"].to_numpy()
    return fit_score(_columns(rows), rows["regulated"].to_numpy(), share / np.bincount(pair, share)[pair])


def _columns(rows: pl.DataFrame) -> dict[str, np.ndarray]:
    return {name: rows[name].to_numpy().astype(np.float64) for name in FEATURES}


def _require_spread(screen: Screen, pairs: pl.DataFrame) -> None:
    for chromosomes in _folds(pairs):
        labels = pairs.filter(~pl.col("chrom").is_in(chromosomes))["regulated"].to_numpy()
        if min(labels.sum(), (~labels).sum()) < LEAST_OF_A_CLASS:
            raise InputError(
                f"a model is evaluated on held-out chromosomes, but holding out {examples(chromosomes)} "
                f"leaves {labels.sum():,} regulated pairs and {(~labels).sum():,} others; each needs "
                f"{LEAST_OF_A_CLASS}. Use a screen that covers more chromosomes.",
                screen.path,
            )
