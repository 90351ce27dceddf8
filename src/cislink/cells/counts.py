"""A matrix of counts in any format, read a piece at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.files.layout import Layout
from cislink.files.tables import Table, stream_table

Entries = tuple[np.ndarray, np.ndarray, np.ndarray]  # feature numbers, cell numbers, values
ENTRIES_AT_ONCE = 1 << 22
MOST_NAMES = 20_000_000
_REMEDY = "Give the raw counts, not normalised or scaled values."


@dataclass(frozen=True, eq=False)
class CountMatrix:
    """`kinds` are the features' types, such as "Peaks", and `ids` their IDs, if the file states them."""

    path: Path
    barcodes: pl.Series
    features: pl.Series
    kinds: pl.Series | None
    entries: Callable[[], Iterator[Entries]]
    ids: pl.Series | None = None


def require_few_names(count: int, path: Path) -> None:
    if count > MOST_NAMES:
        raise InputError(f"there are more cells or features than the limit of {MOST_NAMES:,}. Filter them first.", path)


def read_names(layout: Layout) -> Table:
    """A table with a row for each cell or feature. Reading stops at the limit."""
    frames, rows = [], 0
    for table in stream_table(layout):
        frames.append(table.frame)
        rows += len(table)
        require_few_names(rows, layout.path)
    return Table(layout, pl.concat(frames))


def dense_entries(block: np.ndarray, first_row: int, cells_in_rows: bool) -> Entries:
    rows, columns = np.nonzero(block)
    values = block[rows, columns]
    return (columns, rows + first_row, values) if cells_in_rows else (rows + first_row, columns, values)


def checked(matrix: CountMatrix, pieces: Iterable[Entries]) -> Iterator[Entries]:
    """Pass on the entries, stopping if they are not counts. Some may be fractions, as from reads that map twice."""
    fractions = total = 0
    for features, cells, values in pieces:
        if ((features < 0) | (features >= len(matrix.features)) | (cells < 0) | (cells >= len(matrix.barcodes))).any():
            raise InputError("the matrix is larger than its lists of features and barcodes.", matrix.path)
        bad = ~np.isfinite(values) | (values < 0)
        if bad.any():
            at = bad.argmax()
            feature, cell = matrix.features[int(features[at])], matrix.barcodes[int(cells[at])]
            raise InputError(f"{feature} has the value {values[at]:g} in cell {cell}. {_REMEDY}", matrix.path)
        fractions += int(np.count_nonzero(values != np.floor(values))) if values.dtype.kind == "f" else 0
        total += int(np.count_nonzero(values))
        yield features, cells, values
    if 2 * fractions > total:
        raise InputError(f"most values are not whole numbers. {_REMEDY} Round estimated counts.", matrix.path)


def sum_by_group(matrix: CountMatrix, columns: np.ndarray, rows: np.ndarray, groups: int) -> np.ndarray:
    """Add each count to its cell's row and its feature's column; -1 leaves a cell or a feature out."""
    width = int(columns.max()) + 1
    # So large a result means many groups of few cells, whose sums float32 holds exactly.
    sums = np.zeros(groups * width, np.float32 if groups * width > 1 << 26 else np.float64)
    for features, cells, values in checked(matrix, matrix.entries()):
        row, column = rows[cells], columns[features]
        wanted = (row >= 0) & (column >= 0)
        np.add.at(sums, (row.astype(np.int64) * width + column)[wanted], values[wanted].astype(sums.dtype))
    return sums.reshape(groups, width)
