"""Precision-recall curves, the measures that sum them up, and their bootstrap."""

import numpy as np
import polars as pl

from cislink.base.jit import kernel

TARGET_RECALL = 0.7
MEASURES = ("auprc", "average_precision", "precision_at_70_recall", "auroc")
_DRAWS_AT_ONCE = 1 << 20


def precision_recall(labels: np.ndarray, scores: np.ndarray) -> pl.DataFrame:
    """`threshold`, `precision` and `recall` at each distinct score, highest first. Reaching a threshold is a call."""
    order, closes = _ranked(scores)
    found, called = labels[order].cumsum()[closes], np.flatnonzero(closes) + 1
    return pl.DataFrame({"threshold": scores[order][closes], "precision": found / called, "recall": found / found[-1]})


def threshold_at_target(labels: np.ndarray, scores: np.ndarray) -> float:
    """The highest threshold that recalls 70% of the positives."""
    return precision_recall(labels, scores).filter(pl.col("recall") >= TARGET_RECALL)["threshold"][0]


def measures(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """One predictor's MEASURES."""
    return _measures(labels, *_ranked(scores), np.ones((1, len(labels)), np.int64))[0]


def bootstrap(labels: np.ndarray, predictors: list[np.ndarray], resamples: int, seed: int) -> np.ndarray:
    """Predictors x resamples x MEASURES. All predictors see the same resamples; one with a single class gives NaN."""
    random, pairs = np.random.default_rng(seed), len(labels)
    rankings = [_turning_points(labels, scores) for scores in predictors]
    result, step = np.empty((len(predictors), resamples, len(MEASURES))), max(_DRAWS_AT_ONCE // pairs, 1)
    for start in range(0, resamples, step):
        draws = random.integers(pairs, size=(min(step, resamples - start), pairs))
        counts = np.array([np.bincount(rows, minlength=pairs) for rows in draws])
        for values, ranking in zip(result, rankings):
            values[start : start + step] = _measures(labels, *ranking, counts)
    return result


def _ranked(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows from best to worst, and which of them is the last with its score."""
    order = np.argsort(-scores, kind="stable")
    return order, np.r_[scores[order][1:] != scores[order][:-1], True]


def _turning_points(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`_ranked`, with each run of scores that no positive has as one. That changes no measure, and skips most steps."""
    order, closes = _ranked(scores)
    ends = np.flatnonzero(closes)
    has_positive = np.diff(labels[order].cumsum()[ends], prepend=0) > 0
    closes[ends[:-1]] = has_positive[:-1] | has_positive[1:]
    return order, closes


@kernel()
def _measures(labels: np.ndarray, order: np.ndarray, closes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """MEASURES for each row of `counts`, which says how often each pair was drawn."""
    result = np.full((len(counts), 4), np.nan)
    for row, count in enumerate(counts):
        positives, total = (count * labels).sum(), count.sum()
        if positives == 0 or positives == total:
            continue
        found = called = found_before = called_before = 0
        trapezoids = steps = wins = precision_before = 0.0
        for at, pair in enumerate(order):
            found += count[pair] * labels[pair]
            called += count[pair]
            if not closes[at] or called == called_before:
                continue
            precision, gained = found / called, found - found_before
            steps += gained * precision
            wins += (called - called_before - gained) * (found + found_before) / 2
            # The area runs from the curve's first point to the one before everything is called.
            if called_before > 0 and called < total:
                trapezoids += gained * (precision + precision_before) / 2
            if found_before / positives < TARGET_RECALL <= found / positives:
                result[row, 2] = precision
            found_before, called_before, precision_before = found, called, precision
        result[row, 0], result[row, 1] = trapezoids / positives, steps / positives
        result[row, 3] = wins / (positives * (total - positives))
    return result
