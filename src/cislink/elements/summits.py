"""The summits within a peak, by the rule of MACS 2.2 and 3.0, which made ABC's maps. MACS 3.1 changed it."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cislink.base.jit import kernel

_MARGIN = 10
_HALF_WINDOW = 75
_LONGEST_STEP = 200
_PEAKS_AT_ONCE = 256
_WINDOWS_AT_ONCE = 1024
_LEAST_WIDTH = 50
_LEAST_LEVELS = 6


def summits_of_peaks(steps: np.ndarray, peaks: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """Each summit's peak, position and step. Steps begin with start, end and pileup, and a peak is a run `first, stop`.

    Summits are the distinct maxima of the smoothed pileup, or else the middle of the highest step.
    """
    for first in range(0, len(peaks), _PEAKS_AT_ONCE):
        some = peaks[first : first + _PEAKS_AT_ONCE]
        profiles, borders = _padded_profiles(steps, some)
        for peak, position, step in _summits(steps, some, profiles, borders, _slope_signs(profiles)):
            yield first + peak, position, step


@cache
def _slope_filter() -> np.ndarray:
    """Savitzky-Golay weights for the slope of a parabola."""
    return np.linalg.pinv(np.vander(np.arange(-_HALF_WINDOW, _HALF_WINDOW + 1), 3, increasing=True))[1].copy()


def _slope_signs(profiles: np.ndarray) -> np.ndarray:
    """Of each window. Where the exact slope is 0 rounding decides, so there the arithmetic must be MACS's."""
    signs, windows = _exact_slope_signs(profiles), sliding_window_view(profiles, 2 * _HALF_WINDOW + 1)
    level = np.flatnonzero(signs == 0)
    for some in np.split(level, range(_WINDOWS_AT_ONCE, len(level), _WINDOWS_AT_ONCE)):
        signs[some] = np.sign(np.vecdot(windows[some].astype(np.float64), _slope_filter()).round(16))
    return signs


@kernel()
def _exact_slope_signs(profiles: np.ndarray) -> np.ndarray:
    """A window's slope is proportional to the sum of its values, each times its distance from the middle."""
    width = 2 * _HALF_WINDOW + 1
    signs, total, moment = np.empty(len(profiles) - width + 1, np.int8), 0, 0
    for at in range(len(profiles)):
        entering, leaving = int(profiles[at]), int(profiles[at - width]) if at >= width else 0
        total -= leaving
        moment += _HALF_WINDOW * (entering + leaving) - total
        total += entering
        if at >= width - 1:
            signs[at - width + 1] = np.sign(moment)
    return signs


@kernel()
def _padded_profiles(steps: np.ndarray, peaks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All peaks' profiles end to end, and where each begins."""
    shortened, borders = [_shortened(steps[first:stop])[0] for first, stop in peaks], np.zeros(len(peaks) + 1, np.int64)
    for at, short in enumerate(shortened):
        size = short[-1, 1] - short[0, 0] + min(short[0, 0], _MARGIN) + _MARGIN
        borders[at + 1] = borders[at] + size + 2 * _HALF_WINDOW
    profiles = np.zeros(borders[-1], np.float32)
    for at, short in enumerate(shortened):
        _fill_profile(short, _origin(short), profiles[borders[at] : borders[at + 1]])
    return profiles, borders


@kernel()
def _origin(peak: np.ndarray) -> int:
    return peak[0, 0] - 2 * min(peak[0, 0], _MARGIN)  # MACS applies its margin twice, and the smoothing sees that


@kernel()
def _summits(
    steps: np.ndarray, peaks: np.ndarray, profiles: np.ndarray, borders: np.ndarray, signs: np.ndarray
) -> list[tuple[int, int, int]]:
    found = []
    for at, (first, stop) in enumerate(peaks):
        peak, slopes = steps[first:stop], signs[borders[at] :]
        short, removed = _shortened(peak)
        margin = min(short[0, 0], _MARGIN)
        inside = range(margin, margin + short[-1, 1] - short[0, 0] + 1)
        offsets = np.array([offset for offset in inside if slopes[offset + 1] < slopes[offset]], np.int64)
        if len(offsets) > 1:
            profile = profiles[borders[at] + _HALF_WINDOW : borders[at + 1] - _HALF_WINDOW]
            offsets = offsets[_stand_out(profile, offsets)]
        placed = _placed(offsets + _origin(short), short, removed) if len(offsets) else [_middle_of_top(peak)]
        for position, step in placed:
            found.append((at, position, first + step))
    return found


@kernel()
def _middle_of_top(peak: np.ndarray) -> tuple[int, int]:
    highest = peak[:, 2].max()
    tops = [step for step in range(len(peak)) if peak[step, 2] == highest]
    step = tops[(len(tops) - 1) // 2] if highest else len(peak) - 1
    return (peak[step, 0] + peak[step, 1]) // 2, step


@kernel()
def _shortened(peak: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The peak without the middle of its long steps, where no maximum can be, and the bases gone before each step."""
    short, removed = peak.copy(), np.zeros(len(peak) + 1, np.int64)
    for step in range(len(peak)):
        removed[step + 1] = removed[step] + max(peak[step, 1] - peak[step, 0] - _LONGEST_STEP, 0)
        short[step, 0] -= removed[step]
        short[step, 1] -= removed[step + 1]
    return short, removed


@kernel()
def _placed(positions: np.ndarray, short: np.ndarray, removed: np.ndarray) -> list[tuple[int, int]]:
    """Positions in a shortened peak as true ones, with their steps. Between steps, MACS reports the first step."""
    placed, step = [], 0
    for position in positions:
        while step + 1 < len(short) and short[step + 1, 0] <= position:
            step += 1
        past_middle = position - short[step, 0] >= _LONGEST_STEP // 2 or position >= short[step, 1]
        placed.append((position + removed[step + past_middle], step if position < short[step, 1] else 0))
    return placed


@kernel()
def _fill_profile(peak: np.ndarray, origin: int, padded: np.ndarray) -> None:
    """The pileup at each base from `origin` on, 0 between steps, mirrored at both ends for the smoothing."""
    first, last = _HALF_WINDOW, len(padded) - _HALF_WINDOW - 1
    for step in range(len(peak)):
        for at in range(peak[step, 0] - origin, peak[step, 1] - origin):
            padded[first + at] = peak[step, 2]
    for away in range(1, _HALF_WINDOW + 1):
        padded[first - away] = padded[first] - abs(padded[first + away] - padded[first])
        padded[last + away] = padded[last] + abs(padded[last - away] - padded[last])


@kernel()
def _stand_out(profile: np.ndarray, maxima: np.ndarray) -> np.ndarray:
    """Whether each maximum is wide and uneven enough, from the valley before it to where it nears valley level."""
    valleys = [maxima[at] + profile[maxima[at] : maxima[at + 1]].argmin() for at in range(len(maxima) - 1)]
    kept = np.zeros(len(maxima), np.bool_)
    for at in range(len(maxima)):
        left = valleys[at - 1] if at else 0
        limit = valleys[at] if at < len(valleys) else len(profile)
        level = max(profile[valleys[max(at - 1, 0)]], profile[valleys[min(at, len(valleys) - 1)]])
        level += np.sqrt(level)
        extra = np.float32(0) if at else np.sqrt(level)
        right = maxima[at]
        while right < limit and profile[right] - level >= extra:
            right += 1
        kept[at] = right - left >= _LEAST_WIDTH and _has_many_levels(profile[left:right])
    return kept


@kernel()
def _has_many_levels(values: np.ndarray) -> bool:
    levels = [values[0]]
    for value in values:
        if value not in levels:
            levels.append(value)
            if len(levels) == _LEAST_LEVELS:
                return True
    return False
