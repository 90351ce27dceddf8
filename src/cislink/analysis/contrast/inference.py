"""PyDESeq2's fits for many elements at once. Its own backend calls an optimiser for each, which takes milliseconds."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pydeseq2.default_inference import DefaultInference
from scipy.special import gammaln

_VALUES_AT_ONCE = 1 << 18
_RIDGE, _MOST_ROUNDS, _LARGEST_COEFFICIENT = 1e-6, 100, 30
_GOLDEN, _SEARCH_STEPS = (5**0.5 - 1) / 2, 16
# Below this, rounding hides the slope of the likelihood.
_AS_POISSON = 1e-5


class VectorisedInference(DefaultInference):
    """Counts and means are samples x elements, as PyDESeq2 has them. Its names of parameters are kept."""

    def __init__(self) -> None:
        super().__init__(n_cpus=1)

    def lin_reg_mu(
        self, counts: np.ndarray, size_factors: np.ndarray, design_matrix: np.ndarray, min_mu: float
    ) -> np.ndarray:
        fitted = design_matrix @ np.linalg.pinv(design_matrix) @ (counts / size_factors[:, None])
        return np.maximum(fitted * size_factors[:, None], min_mu)

    def irls(
        self,
        counts: np.ndarray,
        size_factors: np.ndarray,
        design_matrix: np.ndarray,
        disp: np.ndarray,
        min_mu: float,
        beta_tol: float,
        **_: Any,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        def fit(rows: slice) -> tuple[np.ndarray, ...]:
            return _irls(counts[:, rows].T, size_factors, design_matrix, disp[rows, None], min_mu, beta_tol)

        coefficients, means, leverage, converged = _in_blocks(fit, len(disp), design_matrix)
        return coefficients, means.T, leverage.T, converged

    def alpha_mle(
        self,
        counts: np.ndarray,
        design_matrix: np.ndarray,
        mu: np.ndarray,
        alpha_hat: np.ndarray,
        min_disp: float,
        max_disp: float,
        prior_disp_var: float | None = None,
        **_: Any,
    ) -> tuple[np.ndarray, np.ndarray]:
        def fit(rows: slice) -> tuple[np.ndarray]:
            own, means = np.ascontiguousarray(counts[:, rows].T, float), np.ascontiguousarray(mu[:, rows].T)
            centre = np.log(alpha_hat[rows])

            def loss(logs: np.ndarray) -> np.ndarray:
                prior = (logs - centre) ** 2 / (2 * prior_disp_var) if prior_disp_var else 0
                return _cox_reid_loss(own, means, design_matrix, np.exp(logs)[:, None]) + prior

            return (np.exp(_minimum(loss, np.log(_AS_POISSON / 2), np.log(max_disp), len(own))),)

        (dispersions,) = _in_blocks(fit, len(alpha_hat), design_matrix)
        return np.where(dispersions < _AS_POISSON, min_disp, dispersions), np.ones(len(dispersions), bool)


def _in_blocks(fit: Callable[[slice], tuple[np.ndarray, ...]], count: int, design: np.ndarray) -> list[np.ndarray]:
    step = max(1, _VALUES_AT_ONCE // design.size)
    return [np.concatenate(parts) for parts in zip(*(fit(slice(at, at + step)) for at in range(0, count, step)))]


def _weights(means: np.ndarray, dispersions: np.ndarray) -> np.ndarray:
    return means / (1 + means * dispersions)


def _information(design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """X'WX for each element."""
    samples, terms = design.shape
    return (weights @ (design[:, :, None] * design[:, None, :]).reshape(samples, -1)).reshape(-1, terms, terms)


def _cox_reid_loss(counts: np.ndarray, means: np.ndarray, design: np.ndarray, dispersions: np.ndarray) -> np.ndarray:
    """The adjusted negative log-likelihood, without the terms that do not depend on the dispersion."""
    sizes = 1 / dispersions
    each = (counts + sizes) * np.log1p(means * dispersions) + counts * np.log(sizes) - gammaln(counts + sizes)
    determinants = np.linalg.slogdet(_information(design, _weights(means, dispersions)))[1]
    return each.sum(axis=1) + len(design) * gammaln(sizes[:, 0]) + determinants / 2


def _minimum(loss: Callable[[np.ndarray], np.ndarray], low: float, high: float, count: int) -> np.ndarray:
    """Golden-section search, for each element. `ends` enclose `best`, which is nearer to the first of them."""
    near, far = np.full(count, low), np.full(count, high)
    best = far + _GOLDEN * (near - far)
    least = loss(best)
    for _ in range(_SEARCH_STEPS):
        trial = near + _GOLDEN * (far - near)
        value = loss(trial)
        better = value < least
        near, far = np.where(better, best, trial), np.where(better, far, near)
        best, least = np.where(better, trial, best), np.minimum(value, least)
    return best


def _irls(
    counts: np.ndarray, sizes: np.ndarray, design: np.ndarray, dispersions: np.ndarray, least: float, tolerance: float
) -> tuple[np.ndarray, ...]:
    ridge = _RIDGE * np.eye(design.shape[1])
    coefficients = np.log(counts / sizes + 0.1) @ np.linalg.pinv(design).T
    moving = np.arange(len(counts))
    for _ in range(_MOST_ROUNDS):
        means = np.maximum(sizes * np.exp(coefficients[moving] @ design.T), least)
        weights = _weights(means, dispersions[moving])
        targets = (weights * (np.log(means / sizes) + counts[moving] / means - 1)) @ design
        solved = np.linalg.solve(_information(design, weights) + ridge, targets[:, :, None])[:, :, 0]
        solved = solved.clip(-_LARGEST_COEFFICIENT, _LARGEST_COEFFICIENT)
        steps = ((solved - coefficients[moving]) ** 2).max(axis=1)
        coefficients[moving] = solved
        moving = moving[steps > tolerance]
        if not len(moving):
            break
    means = sizes * np.exp(coefficients @ design.T)
    weights = _weights(np.maximum(means, least), dispersions)
    leverage = weights * ((design @ np.linalg.inv(_information(design, weights) + ridge)) * design).sum(axis=2)
    return coefficients, means, leverage, ~np.isin(np.arange(len(counts)), moving)
