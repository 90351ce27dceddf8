"""A matrix of counts in any format, read a piece at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.files.layout import Layout
from cislink.files.tables import Table, stream_table, within_limit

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

    def counts(self, most_pieces: int | None = None) -> Iterator[Entries]:
        """The entries, stopping if they are not counts. Some may be fractions, as from reads that map twice."""
        fractions = total = 0
        for features, cells, values in islice(self.entries(), most_pieces):
            if ((features < 0) | (features >= len(self.features)) | (cells < 0) | (cells >= len(self.barcodes))).any():
                raise InputError("the matrix is larger than its lists of features and barcodes.", self.path)
            bad = ~np.isfinite(values) | (values < 0)
            if bad.any():
                at = bad.argmax()
                feature, cell = self.features[int(features[at])], self.barcodes[int(cells[at])]
                raise InputError(f"{feature} has the value {values[at]:g} in cell {cell}. {_REMEDY}", self.path)
            fractions += int(np.count_nonzero(values != np.floor(values))) if values.dtype.kind == "f" else 0
            total += int(np.count_nonzero(values))
            yield features, cells, values
        if 2 * fractions > total:
            raise InputError(f"most values are not whole numbers. {_REMEDY} Round estimated counts.", self.path)


def require_few_names(count: int, path: Path) -> None:
    limits.require(count, MOST_NAMES, "cells or features", path, "Filter them first.")


def read_names(layout: Layout) -> Table:
    """A table with a row for each cell or feature. Reading stops at the limit."""
    pieces = within_limit(stream_table(layout), MOST_NAMES, "cells or features", "Filter them first.")
    return Table(layout, pl.concat(piece.frame for piece in pieces))


def dense_entries(block: np.ndarray, first_row: int, cells_in_rows: bool) -> Entries:
    rows, columns = np.nonzero(block)
    values = block[rows, columns]
    return (columns, rows + first_row, values) if cells_in_rows else (rows + first_row, columns, values)
