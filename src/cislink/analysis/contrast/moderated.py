"""The test on values that are not counts: a moderated t-test with a trend of variance (Smyth 2004; Law et al. 2014)."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, polygamma, stdtr

_PER_BIN, _MOST_BINS = 200, 20
_MOST_PRIOR_DF, _ROUNDING = 50, 1e-12


def least_squares(values: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column of `values`: the last coefficient, and the residual sum of squares."""
    coefficients = np.linalg.pinv(matrix) @ values
    return coefficients[-1], ((values - matrix @ coefficients) ** 2).sum(axis=0)


def moderated_test(
    values: np.ndarray,
    matrix: np.ndarray,
    level: np.ndarray,
    censored: np.ndarray | None = None,
    trust_high: bool = False,
) -> np.ndarray:
    """P-values for the last column of `matrix`. `values` is replicates x features, whose variance follows `level`.

    Replicates that all lack a peak agree exactly. So a feature that is `censored` has at least the usual variance.
    With `trust_high`, a variance is never lowered.
    """
    df = matrix.shape[0] - matrix.shape[1]
    effects, squares = least_squares(values, matrix)
    if not (squares > _ROUNDING * df).any():
        return np.full(len(effects), np.nan)
    variances = squares / df
    usual, prior_df = variance_prior(values, matrix, level)
    moderated = (prior_df * usual + df * variances) / (prior_df + df)
    if censored is not None:
        moderated = np.where(censored, np.maximum(moderated, usual), moderated)
    if trust_high:
        moderated = np.maximum(moderated, variances)
    errors = np.sqrt(moderated * np.linalg.inv(matrix.T @ matrix)[-1, -1])
    return 2 * stdtr(df + prior_df, -np.abs(effects) / errors)


def df_of_log_variance(spread: float) -> float:
    """The degrees of freedom of a chi-square whose logarithm has this variance."""
    if spread <= polygamma(1, _MOST_PRIOR_DF / 2):
        return _MOST_PRIOR_DF
    return brentq(lambda df: polygamma(1, df / 2) - spread, 1e-3, _MOST_PRIOR_DF)


def variance_prior(values: np.ndarray, matrix: np.ndarray, level: np.ndarray) -> tuple[np.ndarray, float]:
    """Each feature's expected variance, and how many degrees of freedom that is worth."""
    df = matrix.shape[0] - matrix.shape[1]
    variances = least_squares(values, matrix)[1] / df
    varying = np.flatnonzero(variances > _ROUNDING)
    varying = varying[np.argsort(level[varying], kind="stable")]
    logs = np.log(variances[varying]) - digamma(df / 2) + np.log(df / 2)
    bins = int(np.clip(len(logs) // _PER_BIN, 1, _MOST_BINS))
    knots, heights = ([part.mean() for part in np.array_split(some, bins)] for some in (level[varying], logs))
    trend = np.interp(level, knots, heights)
    spread = ((logs - trend[varying]) ** 2).sum() / max(1, len(logs) - bins) - polygamma(1, df / 2)
    prior_df = min(df_of_log_variance(spread), df * len(logs))
    return np.exp(trend + digamma(prior_df / 2) - np.log(prior_df / 2)), prior_df
