"""An elastic net with nested cross-validation, computed from sums of products alone.

Each gene has an outer and an inner fold. Sums of products add up over genes, so those of any training set are the
total less the folds left out, and no fit or validation touches the genes again. The objective is scikit-learn's.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from cislink.base.jit import kernel

OUTER_FOLDS, INNER_FOLDS = 10, 6
MIXINGS = (0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0)
PENALTIES = 100
_PENALTY_RANGE = 1e-3
# A descent ends when no step lowers the error by more than this share of the target's variance.
_PATH_TOLERANCE, _FINAL_TOLERANCE = 1e-7, 1e-11
_MOST_SWEEPS = 10_000
# The smallest penalties cost most, so a path ends once its validation error is this far above its best.
_OVERFITTED = 1.005
_PENALTIES_AT_ONCE = 10


class Folds(NamedTuple):
    outer: np.ndarray
    inner: np.ndarray


class NetFit(NamedTuple):
    """`coefficients` are for standardised features and target; `slopes` and `intercept` for them as given."""

    mixing: float
    penalty: float
    coefficients: np.ndarray
    slopes: np.ndarray
    intercept: float


def draw_folds(rows: int, rng: np.random.Generator) -> Folds:
    ranks = rng.permutation(rows)
    return Folds(ranks % OUTER_FOLDS, ranks // OUTER_FOLDS % INNER_FOLDS)


def nested_fit(
    features: np.ndarray, target: np.ndarray, folds: Folds, mixings: Sequence[float] = MIXINGS
) -> tuple[np.ndarray, NetFit]:
    """Each row's prediction by a model that was tuned and fitted without its outer fold, and the fit on all rows.

    Left-out features are held to their range in training: one gene with a rare strong site would else decide a fold.
    """
    data = np.column_stack([features, target, np.ones(len(target))])
    centre = np.r_[data[:, :-1].mean(axis=0), 0]
    data -= centre  # Only so that sums of squares keep their digits; each training set is centred on its own.

    def sums_of(rows: np.ndarray) -> np.ndarray:
        block = data[rows]
        return block.T @ block

    by_inner = [sums_of(folds.inner == inner) for inner in range(INNER_FOLDS)]
    predicted, spread = np.empty(len(target)), np.mean([np.diag(sums)[:-1] / sums[-1, -1] for sums in by_inner], axis=0)
    lowest, highest = (
        [extreme(features[folds.outer == outer], axis=0) for outer in range(OUTER_FOLDS)]
        for extreme in (np.min, np.max)
    )
    for outer in range(OUTER_FOLDS):
        held_out = folds.outer == outer
        parts = [sums - sums_of(held_out & (folds.inner == inner)) for inner, sums in enumerate(by_inner)]
        fit = _tuned_fit(parts, centre, spread, mixings)
        seen = np.delete(lowest, outer, axis=0).min(axis=0), np.delete(highest, outer, axis=0).max(axis=0)
        predicted[held_out] = features[held_out].clip(*seen) @ fit.slopes + fit.intercept
    return predicted, _tuned_fit(by_inner, centre, spread, mixings)


def _tuned_fit(parts: list[np.ndarray], centre: np.ndarray, spread: np.ndarray, mixings: Sequence[float]) -> NetFit:
    """`parts` are the inner folds' sums of products of (features, target, 1). They are standardised in place.

    A column counts as constant if its variance is lost in the rounding of `spread`, its variance over all rows.
    """
    total = sum(parts[1:], parts[0].copy())
    squares, means = np.diag(total)[:-1] / total[-1, -1], total[-1, :-1] / total[-1, -1]
    variances = squares - means**2
    varies = variances > 1e-10 * (squares + spread)
    scales = np.r_[varies / np.sqrt(np.where(varies, variances, 1)), 1]
    products = np.outer(scales, scales)
    for sums in (total, *parts):
        sums *= products
    whole, training = _Problem(total), [_Problem(total - part) for part in parts]

    trials = []
    for mixing in mixings:
        penalties = _penalty_grid(np.abs(whole.covariances).max(), mixing)
        errors = _validation_errors(training, parts, mixing, penalties)
        trials.append((errors.min(), mixing, penalties[: errors.argmin() + 1]))
    _, mixing, penalties = min(trials, key=lambda trial: trial[0])
    path = _Path(whole, mixing)
    path.follow(penalties, _PATH_TOLERANCE)
    coefficients = path.follow(penalties[-1:], _FINAL_TOLERANCE)[0]
    slopes, means = coefficients * scales[:-2] * np.sqrt(variances[-1].clip(0)), means + centre[:-1]
    return NetFit(mixing, float(penalties[-1]), coefficients, slopes, float(means[-1] - means[:-1] @ slopes))


def _penalty_grid(strongest: float, mixing: float) -> np.ndarray:
    """Down from the penalty that leaves no feature. A ridge has none, so it gets a wider range."""
    strongest = max(strongest, 1e-12)
    if mixing == 0:
        return strongest * np.geomspace(1 / _PENALTY_RANGE, _PENALTY_RANGE, PENALTIES)
    return strongest / mixing * np.geomspace(1, _PENALTY_RANGE, PENALTIES)


class _Problem:
    """A training set: the features' covariances with each other (`gram`) and with the target."""

    def __init__(self, sums: np.ndarray) -> None:
        rows = sums[-1, -1]
        self.means = sums[-1, :-1] / rows
        self.gram = sums[:-2, :-2] / rows - np.outer(self.means[:-1], self.means[:-1])
        self.covariances = sums[-2, :-2] / rows - self.means[:-1] * self.means[-1]

    def errors(self, coefficients: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        """The mean squared error of each row of coefficients on the genes that have these sums of products."""
        intercepts = self.means[-1] - coefficients @ self.means[:-1]
        residual = np.column_stack([coefficients, -np.ones(len(intercepts)), intercepts])
        return ((residual @ held_out) * residual).sum(axis=1) / held_out[-1, -1]


class _Path:
    """The solutions of one problem as the penalty falls, each started from those before."""

    def __init__(self, problem: _Problem, mixing: float) -> None:
        self._problem, self._mixing = problem, mixing
        if mixing == 0:
            self._variances, self._axes = np.linalg.eigh(problem.gram)
        # The coefficients and the residual covariances, at the last penalty and at the one before.
        self._state = np.array([[np.zeros(len(problem.gram)), problem.covariances]] * 2)

    def follow(self, penalties: np.ndarray, tolerance: float) -> np.ndarray:
        """One row of coefficients a penalty."""
        if self._mixing == 0:
            return self._problem.covariances @ self._axes / (self._variances + penalties[:, None]) @ self._axes.T
        return _descend(
            self._problem.gram, self._state, _orders(len(self._problem.gram)), penalties, self._mixing, tolerance
        )


def _validation_errors(
    training: list[_Problem], held_out: list[np.ndarray], mixing: float, penalties: np.ndarray
) -> np.ndarray:
    paths, errors = [_Path(problem, mixing) for problem in training], np.empty(0)
    for some in penalties.reshape(-1, _PENALTIES_AT_ONCE):
        by_fold = [
            problem.errors(path.follow(some, _PATH_TOLERANCE), sums)
            for problem, path, sums in zip(training, paths, held_out)
        ]
        errors = np.r_[errors, np.mean(by_fold, axis=0)]
        if errors[-1] > _OVERFITTED * errors.min():
            break
    return errors


@cache
def _orders(features: int) -> np.ndarray:
    """Affinities all correlate, and on such features a descent in one fixed order needs many times more sweeps."""
    return np.random.default_rng(0).permuted(np.tile(np.arange(features), (64, 1)), axis=1)


@kernel(inline="always")
def _move(gram: np.ndarray, weights: np.ndarray, residuals: np.ndarray, feature: int, weight: float) -> None:
    step, row = weight - weights[feature], gram[feature]
    weights[feature] = weight
    for other in range(len(row)):
        residuals[other] -= step * row[other]


@kernel(fastmath={"contract"})
def _descend(
    gram: np.ndarray, state: np.ndarray, orders: np.ndarray, penalties: np.ndarray, mixing: float, tolerance: float
) -> np.ndarray:
    """Coordinate descent. Paths are nearly straight, so each start continues the line through the last two."""
    solutions = np.empty((len(penalties), len(gram)))
    weights, residuals = state[0, 0], state[0, 1]
    ratio = _PENALTY_RANGE ** (1 / (PENALTIES - 1))
    for at, penalty in enumerate(penalties):
        ahead = state[0] + ratio * (state[0] - state[1])
        state[1] = state[0]
        state[0] = ahead
        for feature in range(len(gram)):
            if weights[feature] != 0 and weights[feature] * state[1, 0, feature] <= 0:
                _move(gram, weights, residuals, feature, 0.0)
        for sweep in range(_MOST_SWEEPS):
            gain = 0.0
            for feature in orders[(7 * at + sweep) % len(orders)]:
                variance = gram[feature, feature]
                pull = residuals[feature] + variance * weights[feature]
                weight = np.sign(pull) * max(abs(pull) - penalty * mixing, 0.0)
                if weight != 0:
                    weight /= variance + penalty * (1 - mixing)
                if weight != weights[feature]:
                    gain = max(gain, variance * (weight - weights[feature]) ** 2)
                    _move(gram, weights, residuals, feature, weight)
            if gain < tolerance:
                break
        solutions[at] = weights
    return solutions
