"""Intervals and paired tests. scipy.stats takes longer to import than a benchmark takes to run."""

import math

import numpy as np
import polars as pl

from cislink.elements.signals import ranks


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    """The rank correlation over the rows where both are known; NaN if either is constant there."""
    known = pl.DataFrame({"first": first, "second": second}, nan_to_null=True).drop_nulls()
    return known.select(pl.corr("first", "second", method="spearman").fill_null(math.nan)).item()


def interval(resampled: np.ndarray) -> tuple[float, float]:
    """The central 95% of bootstrap values."""
    low, high = np.nanquantile(resampled, (0.025, 0.975))
    return float(low), float(high)


def bootstrap_p_value(differences: np.ndarray) -> float:
    """Two-sided: twice the share of resampled differences on the rarer side of 0, and never 0 itself."""
    rarer = min((differences <= 0).sum(), (differences >= 0).sum())
    return min(2 * (rarer + 1) / (np.isfinite(differences).sum() + 1), 1.0)


def delong_p_value(labels: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    """Two-sided test that two scores of the same cases have one AUROC (DeLong et al. 1988)."""
    positive, negative = (_placements(first, side) - _placements(second, side) for side in (labels, ~labels))
    variance = positive.var(ddof=1) / len(positive) + negative.var(ddof=1) / len(negative)
    if variance == 0:
        return float(positive.mean() == 0)
    return math.erfc(abs(positive.mean()) / math.sqrt(2 * variance))


def _placements(scores: np.ndarray, side: np.ndarray) -> np.ndarray:
    """For each case of one class, the share of the other class that scores lower; a tie counts half."""
    return (ranks(scores)[side] - ranks(scores[side])) / (~side).sum()


def false_discovery_rates(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's, among the values that are not NaN."""
    from scipy.stats import false_discovery_control

    rates, tested = np.full(len(p_values), np.nan), ~np.isnan(p_values)
    rates[tested] = false_discovery_control(p_values[tested])
    return rates
