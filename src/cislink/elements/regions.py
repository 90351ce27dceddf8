"""A ready table of regions, with one activity column a sample."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.base.errors import examples
from cislink.base.progress import say
from cislink.elements.activity_columns import (
    activity_columns,
    column_titles,
    is_from_deeptools,
    is_group_mean,
    name_of_file,
    sample_names,
)
from cislink.elements.peak_files import peaks_in
from cislink.elements.peak_formats import peak_layout
from cislink.elements.replicates import as_counts
from cislink.files.layout import Layout
from cislink.files.tables import Table
from cislink.genome.bed import counts_from_one, stream_intervals, widths_of
from cislink.genome.intervals import distinct_intervals, with_one_spelling

_LARGEST_ACTIVITY = float(np.finfo(np.float32).max)
_LARGEST_COUNT = 1 << 31


@dataclass(frozen=True)
class Regions:
    """Sorted, distinct intervals, and their activity as samples x regions. `counts` is a count table as it was read."""

    table: pl.DataFrame
    samples: list[str]
    activity: np.ndarray
    counts: np.ndarray | None = None

    def where(self, keep: np.ndarray) -> "Regions":
        return self if keep.all() else Regions(self.table.filter(keep), self.samples, self.activity[:, keep])


def tidy_regions(table: pl.DataFrame, samples: list[str], activity: np.ndarray) -> Regions:
    """Sort the regions. One that is listed several times keeps its largest activity."""
    limits.require(len(table), limits.ELEMENTS, "regions", remedy="Merge or filter them.")
    distinct, rows, firsts = distinct_intervals(with_one_spelling(table))
    for values in activity:
        values[: len(firsts)] = values[rows] if len(firsts) == len(rows) else np.maximum.reduceat(values[rows], firsts)
    return Regions(distinct, samples, activity[:, : len(firsts)])


def read_regions(path: Path, columns: str | None = None, as_given: bool = False) -> Regions:
    """Read the chosen activity columns; with `none`, every region has the activity 1.

    With `as_given`, as STARE reads a table, its starts, values and titles stay as they are whatever tool wrote it.
    """
    layout = peak_layout(path).with_rows("region")
    if columns is None and "signal" in layout.roles:
        return _from_peaks(layout)
    chosen = activity_columns(layout, columns)
    tables, pieces = [], []
    one_based = not as_given and counts_from_one(layout)
    for intervals, piece in stream_intervals(layout, chosen, dict.fromkeys(chosen, pl.Float64), one_based):
        piece.refuse(widths_of(intervals) == 0, "end", "an end after the start")
        tables.append(intervals)
        pieces.append(_activity_in(piece, chosen, as_given))
    activity = np.concatenate(pieces, axis=1)
    pieces.clear()
    if as_given:
        return tidy_regions(pl.concat(tables), column_titles(layout, chosen), activity)
    regions = tidy_regions(pl.concat(tables), sample_names(layout, chosen), activity)
    is_whole = bool(chosen) and all(np.array_equal(row, np.rint(row)) for row in regions.activity)
    if is_whole and regions.activity.max() <= _LARGEST_COUNT:
        regions = replace(regions, counts=as_counts(regions.activity))
    if chosen and _holds_read_counts(layout, is_whole):
        say(f"{path.name} holds read counts, which are scaled for each sample's depth and each region's width.")
        _scale_counts(regions)
    elif columns is None and chosen:
        used = {*chosen, *layout.roles.values()}
        if others := [title for at, title in enumerate(layout.header) if title and at not in used]:
            say(f"{path.name}: these columns are not treated as samples: {examples(others)}.")
    return regions


def region_samples(path: Path, columns: str | None = None, as_given: bool = False) -> list[str]:
    """The samples that `read_regions` gives, from the first rows alone."""
    layout = peak_layout(path).with_rows("region")
    if columns is None and "signal" in layout.roles:
        return [name_of_file(path)]
    return (column_titles if as_given else sample_names)(layout, activity_columns(layout, columns))


def _from_peaks(layout: Layout) -> Regions:
    peaks = peaks_in(layout, with_summits=False)
    if not widths_of(peaks).all() or (peaks["signal"] > _LARGEST_ACTIVITY).any():
        return read_regions(layout.path, str(layout.roles["signal"] + 1))  # This names the line at fault.
    return tidy_regions(peaks, [name_of_file(layout.path)], peaks["signal"].to_numpy()[None].astype(np.float32))


def _activity_in(piece: Table, columns: list[int], as_given: bool) -> np.ndarray:
    if not columns:
        return np.ones((1, len(piece)), np.float32)
    if not as_given and is_from_deeptools(piece.layout):  # It writes nan where a bigWig has no value.
        piece = Table(piece.layout, piece.frame.fill_nan(0))
    if not as_given and all(is_group_mean(piece.layout, column) for column in columns):
        return np.exp2(piece.matrix(columns, -np.inf, np.log2(_LARGEST_ACTIVITY) - 1))
    return piece.matrix(columns, 0, _LARGEST_ACTIVITY)


def _holds_read_counts(layout: Layout, is_whole: bool) -> bool:
    """featureCounts' table, unless it was normalised since; or that of deepTools for BAM files and not for bigWigs."""
    if layout.format != "SAF" and not is_from_deeptools(layout):
        return False
    return any(title.endswith(".bam") for title in layout.header) or is_whole


def _scale_counts(regions: Regions) -> None:
    """To the reads that the deepest sample would have in a region of the median width."""
    widths, totals = widths_of(regions.table), regions.activity.sum(axis=1, dtype=np.float64)
    per_width = np.median(widths) / widths * totals.max()
    for values, total in zip(regions.activity, totals):
        if total:
            values[:] = values * per_width / total
