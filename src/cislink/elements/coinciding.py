"""Groups of intervals that mostly coincide. Apart from `overlaps`, so that disjoint regions do not load numba."""

import numpy as np

from cislink.base.jit import kernel


@kernel()
def group_openers(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Which of these sorted intervals open a group.

    One joins the open group if it lies within it, or if it and the group's widest member share more than half of the
    shorter of the two. Comparing with one member, and not with the whole group, keeps a group from growing without end.
    """
    opens = np.ones(len(starts), np.bool_)
    widest, reach = 0, ends[0]
    for row in range(1, len(starts)):
        width, largest = ends[row] - starts[row], ends[widest] - starts[widest]
        shared = min(ends[row], ends[widest]) - starts[row]
        opens[row] = ends[row] > reach and 2 * shared <= min(width, largest)
        if opens[row] or width > largest:
            widest = row
        reach = max(reach, ends[row])
    return opens
