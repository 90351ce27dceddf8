"""A table of regions with their activity, given in a sample sheet as one sample's file."""

from itertools import pairwise
from pathlib import Path

import polars as pl

from cislink.base.errors import InputError, examples
from cislink.elements.activity_columns import activity_columns, column_titles
from cislink.elements.peak_formats import peak_layout
from cislink.elements.peaks import as_narrow_peak
from cislink.elements.regions import read_regions
from cislink.files.layout import Layout
from cislink.genome.bed import place_columns, widths_of


def has_activity(path: Path) -> bool:
    """Whether `--regions` would find activity in the first rows."""
    try:
        layout = peak_layout(path)
        return bool(layout.rows and activity_columns(layout, None))
    except InputError:
        return False


def regions_as_peaks(path: Path, assay: str) -> pl.DataFrame:
    """A peak's signal counts for each of its bases, so a region's activity is divided by its width."""
    layout = peak_layout(path)
    if _is_track(layout):
        raise InputError("this is a coverage track. Convert it to bigWig, and give the sample's peaks with it.", path)
    regions = read_regions(path, str(_column_for(layout, assay) + 1))
    signal = regions.activity[0] / widths_of(regions.table)
    peaks = regions.table.with_columns(signal=signal, p_value=-1.0, summit=pl.lit(None, pl.Int64))
    return as_narrow_peak(peaks.filter(signal > 0))


def _column_for(layout: Layout, assay: str) -> int:
    """The only column of activity, or the one named after the assay."""
    columns = activity_columns(layout, None)
    if len(columns) == 1:
        return columns[0]
    if (named := layout.find(assay)) is None:
        raise InputError(
            f"there are several columns of activity ({examples(column_titles(layout, columns))}). Name this "
            f"sample's column '{assay}', or give a table of several samples as --regions.",
            layout.path,
        )
    return named


def _is_track(layout: Layout) -> bool:
    """Most rows of a coverage track start where the last one ended."""
    _, start, end = place_columns(layout)
    rows = [row for row in layout.rows if len(row) > max(start, end)]
    return 2 * sum(row[start] == last[end] for last, row in pairwise(rows)) > len(rows)
