"""A ready table of regions, with one activity column a sample."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError, did_you_mean
from cislink.files.layout import Layout, is_number
from cislink.files.tables import stream_table
from cislink.genome.bed import COORDINATE_TYPES, bed_layout, intervals_of
from cislink.genome.chromosomes import match_names
from cislink.genome.intervals import chromosomes_of, distinct_intervals, with_one_spelling

NO_COLUMNS = "none"
_SIGNAL_OF_PEAKS = 6
_LARGEST_ACTIVITY = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Regions:
    """Sorted, distinct intervals, and their activity as samples x regions."""

    table: pl.DataFrame
    samples: list[str]
    activity: np.ndarray

    def where(self, keep: np.ndarray) -> "Regions":
        return self if keep.all() else Regions(self.table.filter(keep), self.samples, self.activity[:, keep])

    def on_chromosomes(self, names: Iterable[str]) -> "Regions":
        listed = match_names(chromosomes_of(self.table), names)
        return self.where(self.table["chrom"].is_in(list(listed)).to_numpy())


def tidy_regions(table: pl.DataFrame, samples: list[str], activity: np.ndarray) -> Regions:
    """Sort the regions. One that is listed several times keeps its largest activity."""
    if len(table) > limits.ELEMENTS:
        raise InputError(f"there are more than {limits.ELEMENTS:,} regions, which is the limit. Merge or filter them.")
    distinct, rows, firsts = distinct_intervals(with_one_spelling(table))
    for values in activity:
        values[: len(firsts)] = values[rows] if len(firsts) == len(rows) else np.maximum.reduceat(values[rows], firsts)
    return Regions(distinct, samples, activity[:, : len(firsts)])


def read_regions(path: Path, columns: str | None = None) -> Regions:
    """Read the chosen activity columns; with `none`, every region has the activity 1."""
    layout = bed_layout(path)
    if not layout.width:
        raise InputError("the file holds no region.", path)
    chosen = activity_columns(layout, columns)
    types = COORDINATE_TYPES | dict.fromkeys(chosen, pl.Float64)
    tables, pieces = [], []
    for piece in stream_table(layout, (0, 1, 2, *chosen), types):
        tables.append(intervals_of(piece))
        piece.refuse(tables[-1]["start"] == tables[-1]["end"], 2, "an end after the start")
        pieces.append(piece.matrix(chosen, 0, _LARGEST_ACTIVITY) if chosen else np.ones((1, len(piece)), np.float32))
        if sum(map(len, tables)) > limits.ELEMENTS:
            raise InputError(f"there are more than {limits.ELEMENTS:,} regions, which is the limit.", path)
    activity = np.concatenate(pieces, axis=1)
    pieces.clear()
    return tidy_regions(pl.concat(tables), sample_names(layout, chosen), activity)


def activity_columns(layout: Layout, choice: str | None) -> list[int]:
    """The columns, counting from 0, that `4`, `4-6`, `4,7`, `4+` or header names mean."""
    if choice is not None and choice.casefold() == NO_COLUMNS:
        return []
    if choice is not None:
        columns = [column for part in choice.split(",") for column in _columns_of(part.strip(), layout)]
    else:
        columns = [_SIGNAL_OF_PEAKS] if _is_peak_file(layout) else list(range(3, layout.width))
        _require_numbers(layout, columns)
    if len(columns) > limits.SAMPLES:
        raise InputError(f"there are {len(columns):,} activity columns; the limit is {limits.SAMPLES:,}.", layout.path)
    return list(dict.fromkeys(columns))


def sample_names(layout: Layout, columns: list[int]) -> list[str]:
    """Header names; or the file's name for a peak file, and `c<number>` for other columns without one."""
    if not columns or (_is_peak_file(layout) and not layout.header and columns == [_SIGNAL_OF_PEAKS]):
        return [
            re.sub(r"(\.(gz|bgz|bed|txt|tsv|csv|narrowpeak|broadpeak))+$", "", layout.path.name, flags=re.I)
            or "regions"
        ]
    names = [(layout.header[at] if at < len(layout.header) else "") or f"c{at + 1}" for at in columns]
    if len(set(names)) < len(names):
        repeated = pl.Series(names).filter(pl.Series(names).is_duplicated())[0]
        raise InputError(f"two activity columns are named '{repeated}'. Give each its own name.", layout.path)
    return names


def _is_peak_file(layout: Layout) -> bool:
    row = layout.first_row
    return len(row) in (9, 10) and row[5] in (".", "+", "-") and is_number(row[_SIGNAL_OF_PEAKS])


def _require_numbers(layout: Layout, columns: list[int]) -> None:
    """Text in the first row suggests a name or strand column, which has another remedy than a damaged row."""
    for column, value in zip(columns, layout.first_row[columns[0] :] if columns else ()):
        if not is_number(value):
            raise InputError(
                f"{layout.describe(column)} holds '{value}', but activity must be a number. "
                "Mend the row, or choose the columns with --activity-columns.",
                layout.path,
                layout.first_line,
            )


def _columns_of(part: str, layout: Layout) -> range:
    numbers = re.fullmatch(r"([0-9]{1,9})(?:(\+)|-([0-9]{1,9}))?", part)
    if numbers:
        first = int(numbers[1])
        last = max(first, layout.width) if numbers[2] else int(numbers[3] or first)
        if not 4 <= first <= last <= layout.width:
            raise InputError(
                f"there is no activity column {part}. The file has {layout.width} columns; "
                "count from 1, with activity from column 4 on.",
                layout.path,
                layout.first_line,
            )
        return range(first - 1, last)
    column = layout.header.index(part) if part in layout.header else layout.find(part)
    if column is None or column < 3:
        raise InputError(f"there is no activity column '{part}'.{did_you_mean(part, layout.header[3:])}", layout.path)
    return range(column, column + 1)
