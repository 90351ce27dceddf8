"""The peaks of `macs3 callpeak --nomodel --shift -75 --extsize 150 --keep-dup all --call-summits`, from arrays.

MACS (Zhang et al. 2008) spends most of its time on a table of q-values, which do not change the peaks and cannot be
skipped. So the pileup is swept here. macs_program.py runs MACS3 itself.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator

import numpy as np
from scipy.special import hyp1f1, pdtrc

from cislink.base.jit import kernel
from cislink.elements.summits import summits_of_peaks

EXTENSION = 150
NEIGHBOURHOOD = 10_000
_NEVER = 1 << 62


def log10_upper_tail(count: int, mean: float) -> float:
    """Of a Poisson count's chance to exceed `count`, also where that chance is too small for a float."""
    if (chance := pdtrc(count, mean)) > 1e-300:
        return math.log10(chance)
    first_term = (count + 1) * math.log(mean) - mean - math.lgamma(count + 2)
    return (first_term + math.log(hyp1f1(1, count + 2, mean))) / math.log(10)


class PoissonTest:
    """A pileup against the larger of the genome's mean and the local one, in MACS's 32-bit arithmetic."""

    def __init__(self, cuts_per_base: float, p_value: float) -> None:
        self._background = np.float32(EXTENSION * cuts_per_base)
        self._cutoff = float(np.float32(-math.log10(p_value)))

    def expected(self, nearby: int) -> float:
        return float(max(np.float32(nearby) * np.float32(EXTENSION / NEIGHBOURHOOD), self._background))

    def score(self, pileup: int, nearby: int) -> float:
        """-log10 of the p-value."""
        return float(np.float32(round(-log10_upper_tail(pileup, self.expected(nearby)), 5)))

    def least_significant(self, nearby: list[int], low: int, high: int) -> list[int]:
        """The least pileup in [low, high] that passes at each ascending count, or `high` if none does."""
        if low == high or not nearby:
            return [low] * len(nearby)
        middle = len(nearby) // 2
        least = bisect_left(range(high), True, low, key=lambda k: self.score(k, nearby[middle]) > self._cutoff)
        below, above = nearby[:middle], nearby[middle + 1 :]
        return [*self.least_significant(below, low, least), least, *self.least_significant(above, least, high)]


def summits(
    cuts: np.ndarray, test: PoissonTest, max_gap: int, least_pileup: int
) -> Iterator[tuple[int, int, int, float, float]]:
    """Each summit among one chromosome's sorted cuts: peak start and end, position, fold change, -log10 p."""
    steps = _significant_steps(cuts, test, least_pileup)
    breaks = np.flatnonzero(steps[1:, 0] - steps[:-1, 1] > max_gap) + 1
    firsts, lasts = np.append(0, breaks), np.append(breaks, len(steps))
    wide = steps[lasts - 1, 1] - steps[firsts, 0] >= EXTENSION if len(steps) else np.zeros(1, bool)
    peaks = np.column_stack([firsts[wide], lasts[wide]])
    starts, ends = steps[peaks[:, 0], 0].tolist(), steps[peaks[:, 1] - 1, 1].tolist()
    for peak, position, step in summits_of_peaks(steps, peaks):
        pileup, nearby = steps[step, 2:].tolist()
        fold_change = (pileup + 1) / (test.expected(nearby) + 1)
        if fold_change >= 1:
            yield starts[peak], ends[peak], position, fold_change, test.score(pileup, nearby)


def _significant_steps(cuts: np.ndarray, test: PoissonTest, least_pileup: int) -> np.ndarray:
    """The first sweep only learns which local counts occur, so that the test is run for no others."""
    least = np.full(len(cuts) + 1, _NEVER)
    _, highest = _sweep(cuts, least)
    nearby = np.flatnonzero(highest >= 0)
    least[nearby] = test.least_significant(nearby.tolist(), least_pileup, max(int(highest.max()), 0) + 1)
    return _sweep(cuts, least)[0]


@kernel(inline="always")
def _edge(cuts: np.ndarray, at: int, shift: int) -> int:
    return np.int64(cuts[at]) + shift if at < len(cuts) else _NEVER  # type: ignore[return-value]


@kernel()
def _sweep(cuts: np.ndarray, least: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Walk the steps over which both the pileup and the count of nearby cuts stay the same.

    Returns (start, end, pileup, nearby) for each step whose pileup reaches `least[nearby]`, and the highest pileup
    seen at each count.
    """
    steps, highest = np.empty((4 * len(cuts), 4), np.int64), np.full(len(least), -1, np.int32)
    reach, far_reach = EXTENSION // 2, NEIGHBOURHOOD // 2
    entered = left = far_entered = far_left = start = found = 0
    while left < len(cuts):
        pileup, nearby = entered - left, far_entered - far_left
        end = min(
            min(_edge(cuts, entered, -reach), _edge(cuts, left, reach)),
            min(_edge(cuts, far_entered, -far_reach), _edge(cuts, far_left, far_reach)),
        )
        while _edge(cuts, entered, -reach) == end:
            entered += 1
        while _edge(cuts, left, reach) == end:
            left += 1
        while _edge(cuts, far_entered, -far_reach) == end:
            far_entered += 1
        while _edge(cuts, far_left, far_reach) == end:
            far_left += 1
        if end > 0 and (pileup != entered - left or nearby != far_entered - far_left):
            highest[nearby] = max(highest[nearby], pileup)
            if pileup >= least[nearby]:
                steps[found, 0], steps[found, 1], steps[found, 2], steps[found, 3] = start, end, pileup, nearby
                found += 1
            start = end
    return steps[:found], highest
