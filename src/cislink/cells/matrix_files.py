"""Opening matrices of counts per cell, and the activity of each group."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError, examples
from cislink.base.progress import say
from cislink.cells.barcodes import Seen, match_barcodes
from cislink.cells.counts import CountMatrix
from cislink.cells.dense import has_cells, open_dense
from cislink.cells.labels import CellLabels
from cislink.cells.mtx import MTX_NAME, open_mtx
from cislink.elements.replicates import as_counts
from cislink.genome.bed import widths_of
from cislink.genome.intervals import sort_order
from cislink.genome.peak_names import are_peak_names, parse_peaks

_PEAK_KINDS, _GENE_KINDS = ["peaks", "peak", "atac"], ["gene expression", "gex", "rna"]
# So large a result means many groups of few cells, whose sums float32 holds exactly.
_MOST_DOUBLES = 1 << 26


@dataclass(frozen=True, eq=False)
class GroupedPeaks:
    """Sorted peaks, their RPKM and `raw` counts (groups x peaks), and each group's cells and counts in peaks."""

    peaks: pl.DataFrame
    groups: list[str]
    activity: np.ndarray
    cells: np.ndarray
    counts: np.ndarray
    raw: np.ndarray


def peak_activity(path: Path, labels: CellLabels) -> GroupedPeaks:
    """Counts per kilobase of peak and per million of the group's counts in peaks. A group without any has zeros."""
    return grouped_peaks(open_matrix(path, labels, of_peaks=True), labels)


def grouped_peaks(matrix: CountMatrix, labels: CellLabels) -> GroupedPeaks:
    peaks = _peaks(matrix)
    columns = np.full(len(matrix.features), -1)
    columns[peaks["feature"].to_numpy()] = np.arange(len(peaks))
    cells, (sums,) = summed_by_group(matrix, labels, columns)
    totals, raw = sums.sum(axis=1, dtype=np.float64), as_counts(sums)
    lengths = widths_of(peaks)
    for row, total in zip(sums, totals):
        if total:
            row[:] = row / lengths * (1e9 / total)
    activity = sums.astype(np.float32, copy=False)
    return GroupedPeaks(peaks.drop("feature"), labels.groups, activity, cells, totals.round().astype(np.int64), raw)


def gene_features(matrix: CountMatrix) -> pl.Series:
    """Which features are genes. Stops if none is."""
    is_gene = ~_are_peaks(matrix)
    if matrix.kinds is not None:
        is_gene &= matrix.kinds.str.to_lowercase().is_in(_GENE_KINDS)
    if not is_gene.any():
        found = examples(matrix.features, 3)
        raise InputError(f"the matrix holds no genes, only {found}. Give RNA counts.", matrix.path)
    return is_gene


def check_matrix(path: Path, of_peaks: bool = True) -> None:
    """Stop if the file's opening entries show that it is not a matrix of counts."""
    list(open_matrix(path, None, of_peaks, most_text_rows=100).counts(most_pieces=1))


def is_cell_matrix(path: Path, labels: CellLabels | None = None) -> bool:
    """Whether this holds counts per cell, as opposed to a value for each gene or sample."""
    import h5py

    return _is_mtx(path) or h5py.is_hdf5(path) or has_cells(path, labels)


def _is_mtx(path: Path) -> bool:
    return path.is_dir() or MTX_NAME.fullmatch(path.name) is not None


def open_matrix(
    path: Path, labels: CellLabels | None, of_peaks: bool, most_text_rows: int | None = None
) -> CountMatrix:
    import h5py

    from cislink.cells.hdf5 import open_hdf5

    if _is_mtx(path):
        matrix = open_mtx(path, of_peaks)
    else:
        matrix = open_hdf5(path, of_peaks) if h5py.is_hdf5(path) else open_dense(path, labels, most_text_rows)
    if matrix.barcodes.is_empty() or matrix.features.is_empty():
        raise InputError("the matrix is empty.", path)
    repeated = matrix.barcodes.filter(matrix.barcodes.is_duplicated())
    if len(repeated):
        raise InputError(f"several cells have the barcode {repeated[0]}. Give each sample's cells a prefix.", path)
    return matrix


def _are_peaks(matrix: CountMatrix) -> pl.Series:
    if matrix.kinds is None:
        return are_peak_names(matrix.features)
    stated = matrix.kinds.str.to_lowercase().is_in(_PEAK_KINDS)
    if stated.any():
        return stated
    # R's write10xCounts calls every feature a gene. A few genes may have names like peaks'.
    named = are_peak_names(matrix.features)
    return named if 2 * named.sum() > len(named) else stated


def _peaks(matrix: CountMatrix) -> pl.DataFrame:
    """The peaks in order, with the number of each among the matrix's features."""
    is_peak = _are_peaks(matrix)
    peaks = parse_peaks(matrix.features).with_row_index("feature").filter(is_peak)
    unplaced = matrix.features.gather(peaks.filter(pl.col("chrom").is_null())["feature"])
    if peaks.is_empty() or len(unplaced):
        found = examples(unplaced if len(unplaced) else matrix.features, 3)
        raise InputError(f"expected peaks named like chr1:100-600, but found {found}. Give ATAC counts.", matrix.path)
    limits.require(len(peaks), limits.ELEMENTS, "peaks", matrix.path)
    repeated = peaks.filter(peaks.drop("feature").is_duplicated())["feature"]
    if len(repeated):
        raise InputError(f"the peak {matrix.features[repeated[0]]} is listed twice. Keep one.", matrix.path)
    if not is_peak.all():
        others = matrix.features.filter(~is_peak)
        say(f"{matrix.path}: {len(others):,} features are not peaks and give no activity ({examples(others, 3)}).")
    return peaks[sort_order(peaks)]


def labelled_cells(matrices: Sequence[CountMatrix], labels: CellLabels) -> list[np.ndarray]:
    """For each cell of each matrix, its row in `labels`, or -1."""
    return match_barcodes([Seen(one.path, one.barcodes, np.ones(len(one.barcodes), int)) for one in matrices], labels)


def summed_by_group(
    matrix: CountMatrix, labels: CellLabels, columns: np.ndarray, powers: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's number of cells; and its sums of counts, and of their further powers, as powers x groups x columns.

    `columns` has each feature's, or -1.
    """
    (match,), shape = labelled_cells([matrix], labels), (powers, len(labels.groups), int(columns.max()) + 1)
    groups = np.where(match < 0, -1, labels.numbers[match]).astype(np.int64)
    sums = np.zeros(shape, np.float32 if math.prod(shape) > _MOST_DOUBLES else np.float64)
    for features, cells, values in matrix.counts():
        row, column = groups[cells], columns[features]
        wanted = (row >= 0) & (column >= 0)
        places, counts = (row * shape[2] + column)[wanted], values[wanted].astype(sums.dtype)
        for power, table in enumerate(sums, 1):
            np.add.at(table.ravel(), places, counts**power)
    return np.bincount(groups[groups >= 0], minlength=shape[1]), sums
