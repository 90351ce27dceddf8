"""How much of a genome some elements are spread over."""

import numpy as np

from cislink.genome.intervals import CHROMOSOME_SPACING

# A longer stretch without an element is a gap in the assembly or in the data.
_LONGEST_GAP = 1_000_000


def covered_length(starts: np.ndarray) -> int:
    """The bases between neighbours on each chromosome, from sorted positions on the axis."""
    gaps = np.diff(starts)
    return int(np.minimum(gaps, _LONGEST_GAP).sum(where=gaps < CHROMOSOME_SPACING // 2))


def in_covered(starts: np.ndarray, active: np.ndarray) -> np.ndarray:
    """Which elements are active, or lie between two active ones with no gap between them."""
    bridged = np.r_[False, np.diff(starts[active]) <= _LONGEST_GAP, False]
    return active | bridged[np.cumsum(active)] if active.any() else active
