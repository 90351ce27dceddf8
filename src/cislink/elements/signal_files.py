"""Decoding a sample's file, be it reads, a track, peaks with their signal or a table of regions with activity."""

from itertools import pairwise
from pathlib import Path

import polars as pl

from cislink.base.errors import InputError, examples
from cislink.elements.activity_columns import activity_columns, column_titles
from cislink.elements.peak_formats import peak_layout
from cislink.elements.peak_signal import store_peaks
from cislink.elements.peaks import as_narrow_peak, has_peak_signal, read_peaks
from cislink.elements.read_files import check_read_file, decode_reads
from cislink.elements.regions import read_regions
from cislink.elements.signals import TRACK
from cislink.elements.text_reads import has_header_but_no_cells, reads_layout
from cislink.files.atomic import link_or_copy
from cislink.files.layout import Layout
from cislink.genome.bed import place_columns, widths_of


def decode_signal(path: Path, folder: Path, assay: str, all_records: bool = False, threads: int = 1) -> None:
    """Decode a file into a folder that `open_signal` opens."""
    if has_peak_signal(path):
        store_peaks(read_peaks(path), path, folder)
    elif _is_region_table(path):
        store_peaks(_regions_as_peaks(path, assay), path, folder)
    elif check_read_file(path).kind == "bigwig":
        (folder / TRACK).mkdir(parents=True)
        link_or_copy(path, folder / TRACK / path.name)
    else:
        decode_reads(path, folder, assay, all_records, threads)


def header_lengths(path: Path) -> dict[str, int]:
    """The chromosome lengths that a file states, if any."""
    return {} if has_peak_signal(path) or _is_region_table(path) else check_read_file(path).lengths


def _is_region_table(path: Path) -> bool:
    """Reads and fragments have numeric columns too, so they are ruled out first."""
    try:
        kind = check_read_file(path).kind
    except InputError:
        return _has_activity(path)
    return kind == "fragments" and has_header_but_no_cells(reads_layout(path)) and _has_activity(path)


def _has_activity(path: Path) -> bool:
    """Whether `--regions` would find activity in the first rows."""
    try:
        layout = peak_layout(path)
        return bool(layout.rows and activity_columns(layout, None))
    except InputError:
        return False


def _regions_as_peaks(path: Path, assay: str) -> pl.DataFrame:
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
