"""Regions that overlap, made into elements that do not, so that each base's signal counts once."""

import numpy as np
import polars as pl

from cislink.base.progress import warn
from cislink.elements.regions import Regions
from cislink.genome.intervals import chromosomes_of, on_axis


def has_overlaps(table: pl.DataFrame) -> bool:
    """Whether any of these sorted, distinct intervals share a base."""
    starts, ends = on_axis(table, chromosomes_of(table))
    return bool((starts[1:] < ends[:-1]).any())


def without_overlaps(regions: Regions, source: object) -> Regions:
    """Merge regions that mostly coincide, and divide the bases that others share. `source` names them for the user.

    A merged region has its members' largest activity. A region that gives up bases gives up that share of its activity.
    So sliding windows stay small, where merging all that overlap would chain them into one element.
    """
    if not has_overlaps(regions.table):
        return regions
    from cislink.elements.coinciding import group_openers

    starts, ends = on_axis(regions.table, chromosomes_of(regions.table))
    firsts = np.flatnonzero(group_openers(starts, ends))
    origins = (starts - regions.table["start"].to_numpy())[firsts]
    starts, ends = starts[firsts], np.maximum.reduceat(ends, firsts)
    middles = (starts[1:] + ends[:-1]) // 2
    own_starts = np.r_[starts[:1], np.maximum(starts[1:], middles)]
    own_ends = np.r_[np.minimum(ends[:-1], middles), ends[-1:]]
    kept_share = (own_ends - own_starts) / (ends - starts)

    activity = np.maximum.reduceat(regions.activity, firsts, axis=1)
    activity *= kept_share.astype(np.float32)
    _say_what_changed(source, np.diff(firsts, append=len(regions.table)), int((kept_share < 1).sum()))
    table = regions.table[firsts].with_columns(start=own_starts - origins, end=own_ends - origins)
    return Regions(table, regions.samples, activity)


def _say_what_changed(source: object, group_sizes: np.ndarray, trimmed: int) -> None:
    merged = group_sizes[group_sizes > 1]
    changes = []
    if len(merged):
        changes.append(f"{merged.sum():,} that mostly coincide were merged into {len(merged):,}")
    if trimmed:
        changes.append(f"{trimmed:,} were trimmed to the middle of an overlap")
    warn(f"Regions of {source} overlap. So that their signal counts once, {', and '.join(changes)}.")
