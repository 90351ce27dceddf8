"""Count matrices as CSV or TSV, with cells as columns or as rows.

Rows are parsed whole: with a column for each of 100,000 cells, a table reader spends all its time on the columns.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base.errors import InputError, examples
from cislink.cells import counts
from cislink.cells.barcodes import look_like_cells
from cislink.cells.counts import CountMatrix, Entries, dense_entries, require_few_names
from cislink.cells.labels import CellLabels
from cislink.files.kinds import Positional, TableKind, find_layout, is_filled
from cislink.files.layout import BLANKS, Layout, is_number, split
from cislink.files.text import lines

_THOUSANDS = re.compile(r"\d\.\d{3}\b")  # as spreadsheets that save with semicolons write 1200
_MATRIX = TableKind("a name and then counts", {}, [Positional("a matrix", (is_filled, is_number))], ragged=True)
_Row = tuple[int, str, str]  # line number, name, the text of the counts


def open_dense(path: Path, labels: CellLabels | None, most_rows: int | None = None) -> CountMatrix:
    """Open the matrix, or only its first rows. Without labels to tell otherwise, cells are taken to be columns."""
    layout, across, down = _names(path, most_rows)
    in_columns, in_rows = look_like_cells(across, labels), look_like_cells(down, labels)
    if labels and in_columns == in_rows:
        raise InputError(
            f"it is not clear whether the cells are its columns ({examples(across, 3)}) or its rows "
            f"({examples(down, 3)}); {labels.source} has {examples(labels.barcodes, 3)}. "
            "Spell the barcodes the same way in both files.",
            path,
        )
    barcodes, features = (down, across) if in_rows else (across, down)
    return CountMatrix(path, barcodes, features, None, partial(_entries, layout, len(across), most_rows, in_rows))


def has_cells(path: Path, labels: CellLabels | None) -> bool:
    """Whether a text file is a table of numbers with barcodes along one side."""
    try:
        _, across, down = _names(path, 100)
    except InputError:
        return False
    return look_like_cells(across, labels) or look_like_cells(down, labels)


def _names(path: Path, most_rows: int | None) -> tuple[Layout, pl.Series, pl.Series]:
    layout = find_layout(path, _MATRIX)
    if not layout.header:
        raise InputError("expected a matrix of counts whose first row and column name the cells and features.", path)
    if any(map(is_number, layout.header[2:])):
        found = layout.header[1][:80]
        raise InputError(f"{layout.header[0]} holds '{found}', but needs plain numbers. Fix this row.", path)
    require_few_names(layout.width, path)
    names, down = (name for _, name, _ in islice(_rows(layout), most_rows)), pl.Series(dtype=pl.String)
    while batch := list(islice(names, 1 << 16)):
        require_few_names(len(down.append(pl.Series(batch))), path)
    return layout, pl.Series(layout.header[1:], dtype=pl.String), down.rechunk()


def _rows(layout: Layout) -> Iterator[_Row]:
    mark = r"\s" if layout.separator == BLANKS else layout.separator
    first_field = re.compile(rf' *("[^"]*" *|[^{mark}]*)(?:{mark}|$)')
    for number, line in lines(layout.path):
        if number >= layout.first_line and (line := line.rstrip("\t;, ")).strip('\t;," ') and line[0] != "#":
            found = first_field.match(line)
            if not found or not (name := found[1].strip('" ')):
                raise InputError("the row has no name. Fix or remove it.", layout.path, number)
            yield number, name, line[found.end() :]


def _entries(layout: Layout, width: int, most_rows: int | None, cells_in_rows: bool) -> Iterator[Entries]:
    rows, first = islice(_rows(layout), most_rows), 0
    while batch := list(islice(rows, max(1, counts.ENTRIES_AT_ONCE // width))):
        yield dense_entries(_numbers(batch, layout, width), first, cells_in_rows)
        first += len(batch)


def _numbers(batch: list[_Row], layout: Layout, width: int) -> np.ndarray:
    delimiter = None if layout.separator == BLANKS else layout.separator
    try:
        texts = [text if text else "none" for _, _, text in batch]  # loadtxt would skip an empty row
        block = np.loadtxt(texts, delimiter=delimiter, quotechar='"', comments=None, ndmin=2)
        if block.shape == (len(batch), width) and not (delimiter == ";" and any(map(_THOUSANDS.search, texts))):
            return block
    except ValueError:
        pass
    if len(batch) > 1:
        return np.concatenate([_numbers([row], layout, width) for row in batch])
    number, name, text = batch[0]
    fields = split(text, layout.separator)
    odd = next((field for field in fields if not is_number(field) or "," in field or _THOUSANDS.search(field)), None)
    found = f"has {len(fields):,} values" if odd is None else f"holds '{odd[:80]}'"
    raise InputError(f"{name} {found}, but needs {width:,} plain numbers. Fix this row.", layout.path, number)
