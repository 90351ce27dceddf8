"""Sums over the intervals near a position."""

import numpy as np


class Totals:
    """The sum of the values of all intervals that come within some distance of a position. Starts are sorted."""

    def __init__(self, starts: np.ndarray, ends: np.ndarray, values: np.ndarray, unit: float | None = None) -> None:
        # Whole numbers add up exactly, so equal surroundings give equal totals anywhere in the genome.
        self._unit = 2.0 ** (np.frexp(values.sum(dtype=np.float64))[1] - 62) if unit is None else unit
        units, by_end = np.rint(values / self._unit).astype(np.int64), np.argsort(ends, kind="stable")
        self._starts, self._started = starts, np.r_[0, units.cumsum()]
        self._ends, self._ended = ends[by_end], np.r_[0, units[by_end].cumsum()]

    def __call__(self, positions: np.ndarray, reach: int) -> np.ndarray:
        started = self._started[np.searchsorted(self._starts, positions + reach)]
        return (started - self._ended[np.searchsorted(self._ends, positions - reach, side="right")]) * self._unit
