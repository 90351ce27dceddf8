"""The tables that compare predictors on a screen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_DOWN, Context
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from cislink.analysis import statistics
from cislink.analysis.crispr import curves
from cislink.analysis.crispr.predictors import AGGREGATES, Predictor
from cislink.analysis.crispr.screen import Screen
from cislink.base.errors import InputError
from cislink.files.frames import labelled
from cislink.genome.intervals import overlaps_any
from cislink.results.sample import Sample

MOST_RESAMPLES = 1_000_000


@dataclass(frozen=True)
class Benchmark:
    """Each table starts with `sample`. docs/crispr.md describes the columns."""

    summary: pl.DataFrame
    comparisons: pl.DataFrame
    matching: pl.DataFrame
    curves: pl.DataFrame
    pairs: pl.DataFrame


@dataclass(frozen=True)
class Rules:
    """How the scores under one perturbation become one, and how intervals are drawn.

    Without `aggregate`, each model's are combined as its authors do.
    """

    aggregate: str | None = None
    bootstrap: int = 1000
    seed: int = 0

    def __post_init__(self) -> None:
        if self.aggregate not in (None, *AGGREGATES):
            raise InputError(f"--aggregate takes {' or '.join(AGGREGATES)}, not '{self.aggregate}'.")
        if not 10 <= self.bootstrap <= MOST_RESAMPLES or self.seed < 0:
            raise InputError(f"--bootstrap takes 10 to {MOST_RESAMPLES:,} resamples, and --seed 0 or more.")


USUAL_RULES = Rules()


def evaluate(screen: Screen, sample: Sample, predictors: Sequence[Predictor], rules: Rules) -> Benchmark:
    rankings = [predictor.ranking for predictor in predictors]
    resampled = curves.bootstrap(screen.labels, rankings, rules.bootstrap, rules.seed)
    tables = (
        pl.DataFrame([_summary(screen, predictor, values) for predictor, values in zip(predictors, resampled)]),
        pl.DataFrame(_comparisons(screen.labels, predictors, resampled)),
        _matching(screen, sample),
        pl.concat(_curve(screen.labels, predictor) for predictor in predictors),
        screen.pairs.drop("gene").with_columns(pl.Series(each.name, each.scores) for each in predictors),
    )
    return Benchmark(*(labelled(table.fill_nan(None), sample=sample.name) for table in tables))


def as_setting(threshold: float) -> float:
    """Three digits, rounded down so that the pair which set the threshold still passes it."""
    return min(float(Context(prec=3, rounding=ROUND_DOWN).create_decimal(repr(threshold))), 1.0)


def _summary(screen: Screen, predictor: Predictor, resampled: np.ndarray) -> dict[str, Any]:
    labels, ranking = screen.labels, predictor.ranking
    row: dict[str, Any] = {"predictor": predictor.name}
    for name, value, values in zip(curves.MEASURES, curves.measures(labels, ranking), resampled.T):
        row[name] = value
        row[f"{name}_low"], row[f"{name}_high"] = statistics.interval(values)
    row["threshold_at_70_recall"] = predictor.sign * curves.threshold_at_target(labels, ranking)
    row["spearman"] = statistics.spearman(ranking, screen.pairs["effect"].abs().to_numpy())
    row |= dict.fromkeys(("link_threshold", "run_threshold", "run_precision", "run_recall"), np.nan)
    if predictor.strongest is not None and predictor.threshold is not None:
        strongest = np.nan_to_num(predictor.strongest)
        row["link_threshold"] = curves.threshold_at_target(labels, strongest)
        called = labels[(strongest >= predictor.threshold) & (strongest > 0)]
        row["run_threshold"], row["run_recall"] = float(predictor.threshold), called.sum() / labels.sum()
        row["run_precision"] = called.mean() if len(called) else np.nan
    counts = {"pairs": len(labels), "positives": labels.sum(), "unscored": np.isnan(predictor.scores).sum()}
    return row | counts | {"held_out": predictor.held_out, "note": predictor.note}


def _comparisons(labels: np.ndarray, predictors: Sequence[Predictor], resampled: np.ndarray) -> Iterator[dict]:
    """Each predictor minus each earlier one."""
    for (other, others), (predictor, own) in combinations(zip(predictors, resampled), 2):
        observed = curves.measures(labels, predictor.ranking) - curves.measures(labels, other.ranking)
        for measure, difference, differences in zip(curves.MEASURES, observed, (own - others).T):
            test, p_value = "bootstrap", statistics.bootstrap_p_value(differences)
            if measure == "auroc":
                test, p_value = "DeLong", statistics.delong_p_value(labels, predictor.ranking, other.ranking)
            low, high = statistics.interval(differences)
            names = {"predictor": predictor.name, "versus": other.name, "measure": measure}
            yield names | {"difference": difference, "low": low, "high": high, "p_value": p_value, "test": test}


def _matching(screen: Screen, sample: Sample) -> pl.DataFrame:
    """What became of every row of the screen's file."""
    on_element = int(overlaps_any(screen.pairs, sample.elements).sum())
    counts = {"used": on_element, "used: overlaps no element": len(screen.pairs) - on_element}
    counts |= {f"left out: {reason}": count for reason, count in screen.left_out.items()}
    return pl.DataFrame({"outcome": list(counts), "rows": list(counts.values())})


def _curve(labels: np.ndarray, predictor: Predictor) -> pl.DataFrame:
    curve = curves.precision_recall(labels, predictor.ranking).with_columns(pl.col("threshold") * predictor.sign)
    return labelled(curve, predictor=predictor.name)
