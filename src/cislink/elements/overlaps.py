"""Regions that overlap, made into elements that do not, so that each base's signal counts once."""

from typing import NamedTuple

import numpy as np
import polars as pl

from cislink.base.jit import kernel
from cislink.base.progress import warn
from cislink.elements.regions import Regions
from cislink.genome.intervals import CHROMOSOME_SPACING, chromosomes_of, on_axis


class _Spans(NamedTuple):
    """Sorted intervals on the axis that all chromosomes share, and their activity as samples x intervals."""

    starts: np.ndarray
    ends: np.ndarray
    activity: np.ndarray

    def take(self, rows: np.ndarray) -> "_Spans":
        return _Spans(self.starts[rows], self.ends[rows], self.activity[:, rows])

    def cut_to(self, starts: np.ndarray, ends: np.ndarray) -> "_Spans":
        """Each interval gives up activity in proportion to its bases."""
        share = (ends - starts) / np.maximum(self.ends - self.starts, 1)
        return _Spans(starts, ends, self.activity * share.astype(np.float32))


def has_overlaps(table: pl.DataFrame) -> bool:
    """Whether any of these sorted, distinct intervals share a base."""
    starts, ends = on_axis(table, chromosomes_of(table))
    return bool((starts[1:] < ends[:-1]).any())


def without_overlaps(regions: Regions, source: object) -> Regions:
    """Merge regions that mostly coincide, and divide the bases that others share. `source` names them for the user.

    Merging all that overlap would chain sliding windows into one element, and lose sharp peaks in broad domains.
    """
    if not has_overlaps(regions.table):
        return regions
    order = chromosomes_of(regions.table)
    spans = _disjoint(_Spans(*on_axis(regions.table, order), regions.activity))
    chroms, starts = np.divmod(spans.starts, CHROMOSOME_SPACING)
    table = pl.DataFrame({"chrom": pl.Series(order)[chroms], "start": starts, "end": spans.ends % CHROMOSOME_SPACING})
    same = len(table.join(regions.table, on=table.columns, how="semi"))
    warn(
        f"Regions of {source} overlap. So that their signal counts once, {len(regions.table) - same:,} of the "
        f"{len(regions.table):,} were merged or trimmed, which leaves {len(table):,} elements."
    )
    return Regions(table, regions.samples, np.ascontiguousarray(spans.activity))


def _disjoint(spans: _Spans) -> _Spans:
    inner = _within_wider(spans)
    if not inner.any():
        return _merged(spans)
    peaks = _disjoint(spans.take(inner))
    flanks = _outside(_merged(spans.take(~inner)), peaks)
    both = _Spans(*(np.concatenate(pair, axis=-1) for pair in zip(peaks, flanks)))
    return both.take(np.argsort(both.starts))


def _within_wider(spans: _Spans) -> np.ndarray:
    """Which lie within one that is more than twice as wide. That one is the earlier interval that reaches furthest."""
    rows = np.lexsort((-spans.ends, spans.starts))
    ends, widths = spans.ends[rows], (spans.ends - spans.starts)[rows]
    reaches_further = np.r_[True, ends[1:] > np.maximum.accumulate(ends)[:-1]]
    hosts = np.maximum.accumulate(np.where(reaches_further, np.arange(len(rows)), 0))
    inner = np.empty(len(rows), bool)
    inner[rows] = 2 * widths < widths[hosts]
    return inner


def _merged(spans: _Spans) -> _Spans:
    """Those that mostly coincide as one, with their largest activity; other neighbours meet halfway."""
    firsts = np.flatnonzero(_group_openers(spans.starts, spans.ends))
    starts, ends = spans.starts[firsts], np.maximum.reduceat(spans.ends, firsts)
    middles = (starts[1:] + ends[:-1]) // 2
    return _Spans(starts, ends, np.maximum.reduceat(spans.activity, firsts, axis=1)).cut_to(
        np.r_[starts[:1], np.maximum(starts[1:], middles)], np.r_[np.minimum(ends[:-1], middles), ends[-1:]]
    )


@kernel()
def _group_openers(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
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


def _outside(spans: _Spans, holes: _Spans) -> _Spans:
    """The stretches of `spans` that no hole covers. Neither has overlaps of its own."""
    edges = np.unique(np.r_[spans.starts, spans.ends, holes.starts, holes.ends])
    starts, ends = edges[:-1], edges[1:]
    owner, hole = (np.searchsorted(each.starts, starts, side="right") - 1 for each in (spans, holes))
    free = (owner >= 0) & (starts < spans.ends[owner]) & ((hole < 0) | (starts >= holes.ends[hole]))
    return spans.take(owner[free]).cut_to(starts[free], ends[free])
