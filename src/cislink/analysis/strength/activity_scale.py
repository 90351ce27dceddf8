"""Putting one sample's activity on the scale of another, and the pseudocount that its noise calls for."""

from typing import NamedTuple

import numpy as np

# A link is clearly stronger in one sample at this ratio, after the pseudocount.
CLEAR_FOLD = 3
_STABLE_FOLD, _ROUNDS = 2, 4
_MOST_FITTED, _ELEMENTS_PER_KNOT, _MOST_KNOTS = 20_000, 200, 20
# The root of a Poisson count has the standard deviation 0.5. Two of them differ by this much once in 1,000 times.
_ROOTS_APART = 2.33
_WEAK_QUANTILE = 0.25
_FEWEST_FOR_STEPS, _STEPS = 100, 6


class RisingLine(NamedTuple):
    """A rising line through some knots and the origin. Past the last knot, the ratio stays the same."""

    own: np.ndarray
    common: np.ndarray

    def __call__(self, values: np.ndarray | float) -> np.ndarray:
        within = np.interp(values, np.r_[0, self.own], np.r_[0, self.common])
        return np.where(values > self.own[-1], values * (self.common[-1] / self.own[-1]), within)


def curve_onto(reference: np.ndarray, values: np.ndarray, pseudocounts: tuple[float, float]) -> RisingLine:
    """Quantile normalisation, fitted only on the elements that do not differ (after Li and Wong 2001).

    Fitted on all, it would remove real changes that go mostly one way. `pseudocounts` follow the arguments' order.
    """
    either = np.flatnonzero((reference > 0) | (values > 0))
    some = either[:: max(1, len(either) // _MOST_FITTED)]
    theirs, ours = reference[some].astype(np.float64), values[some].astype(np.float64)
    both = (theirs > 0) & (ours > 0)
    if not both.any():
        return RisingLine(np.array([mean_of_active(values)]), np.array([mean_of_active(reference)]))
    curve = RisingLine(np.ones(1), np.array([np.median(theirs[both] / ours[both])]))
    for _ in range(_ROUNDS):
        pseudocount = max(pseudocounts[0], float(curve(pseudocounts[1])))
        stable = np.abs(np.log((curve(ours) + pseudocount) / (theirs + pseudocount))) < np.log(_STABLE_FOLD)
        if not (stable & both).any():
            break
        curve = _through_quantiles(ours[stable], theirs[stable])
    return curve


def _through_quantiles(ours: np.ndarray, theirs: np.ndarray) -> RisingLine:
    knots = int(np.clip(len(ours) // _ELEMENTS_PER_KNOT, 1, _MOST_KNOTS))
    edges = np.arange(knots + 1) * len(ours) // knots
    own, common = (np.add.reduceat(np.sort(some), edges[:-1]) / np.diff(edges) for some in (ours, theirs))
    usable = (own > 0) & (common > 0)
    own, tied = np.unique(own[usable].astype(np.float32), return_inverse=True)
    return RisingLine(own.astype(np.float64), np.bincount(tied, common[usable]) / np.bincount(tied))


def mean_of_active(activity: np.ndarray) -> float:
    return float(activity[activity > 0].mean(dtype=np.float64)) if activity.any() else 1.0


def pseudocount_of(activity: np.ndarray, counts: np.ndarray | None) -> float:
    """The activity of a weak element, or more if sampling the reads alone could give a clear difference.

    An element without a peak may lie just below the weakest peaks, so it must not pass for far weaker than those.
    """
    if not activity.any():
        return 0.0
    weak = float(np.quantile(activity[activity > 0], _WEAK_QUANTILE))
    if counts is None:
        return weak
    # Normalisation by rank can stretch a few reads into a large step, so each count's activity is looked up.
    step = max(1, len(counts) // _MOST_FITTED)
    levels, first, sizes = np.unique(np.sort(counts)[::-step][::-1].round(), return_index=True, return_counts=True)
    worth = np.add.reduceat(np.sort(activity)[::-step][::-1].astype(np.float64), first) / sizes
    if not levels[-1]:
        return weak
    by_chance = RisingLine(levels[levels > 0], worth[levels > 0])((np.sqrt(levels) + _ROOTS_APART) ** 2)
    return max(weak, float((by_chance - CLEAR_FOLD * worth).max()) / (CLEAR_FOLD - 1))


def counts_in(activity: np.ndarray) -> np.ndarray | None:
    """The counts behind a table's column if its lowest values rise in equal steps, as counts and CPM do."""
    active = activity[activity > 0]
    steps = np.diff(np.unique(active)[:_STEPS])
    if len(active) < _FEWEST_FOR_STEPS or len(steps) < 3:
        return None
    step = np.median(steps)
    return activity / step if 2 * np.isclose(steps, step, rtol=0.02, atol=0).sum() > len(steps) else None
