"""Interval arithmetic on tables with `chrom`, `start` and `end` columns.

Intervals are BED's: 0-based, end excluded. Two overlap if they share a base. To search a whole genome at once,
chromosomes are laid along one axis, far enough apart that no window reaches from one to the next.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from cislink.files.frames import places_in
from cislink.genome.chromosomes import alias, in_order, match_names

CHROMOSOME_SPACING = 1 << 34


def chromosomes_of(table: pl.DataFrame) -> list[str]:
    return in_order(table["chrom"].unique().to_list())


def extents(table: pl.DataFrame) -> dict[str, int]:
    """The last position that each chromosome's intervals reach, in chromosome order."""
    ends = dict(table.group_by("chrom").agg(pl.col("end").max()).iter_rows())
    return {chrom: ends[chrom] for chrom in in_order(ends)}


def origins(chroms: pl.Series, order: Sequence[str]) -> np.ndarray:
    """Where each row's chromosome begins on the common axis."""
    return places_in(order, chroms).astype(np.int64) * CHROMOSOME_SPACING


def on_axis(table: pl.DataFrame, order: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    origin = origins(table["chrom"], order)
    return origin + table["start"].to_numpy(), origin + table["end"].to_numpy()


def sort_order(table: pl.DataFrame) -> np.ndarray:
    """Row numbers by chromosome, start and end; ties keep their order."""
    starts, ends = on_axis(table, chromosomes_of(table))
    return np.lexsort((ends, starts))


def sort_intervals(table: pl.DataFrame) -> pl.DataFrame:
    return table[sort_order(table)]


def distinct_intervals(table: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray, np.ndarray]:
    """The sorted, distinct intervals; the row order that sorts the table; and where each interval first is in it."""
    rows = sort_order(table)
    ordered = table.select("chrom", "start", "end")[rows]
    is_new = ordered.select(pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))).to_series()
    return ordered.filter(is_new), rows, is_new.arg_true().to_numpy().astype(np.int64)


def with_one_spelling(table: pl.DataFrame) -> pl.DataFrame:
    """Give `chr1` and `1` one name, where a table has both."""
    names = chromosomes_of(table)
    spelling = {alias(name): name for name in names}
    return _renamed(table, {name: spelling[alias(name)] for name in names})


def renamed_like(table: pl.DataFrame, targets: Sequence[str]) -> pl.DataFrame:
    """The table with its chromosomes spelt as in `targets`; those with no counterpart keep their names."""
    return _renamed(table, match_names(chromosomes_of(table), targets))


def _renamed(table: pl.DataFrame, names: dict[str, str]) -> pl.DataFrame:
    return table if list(names) == list(names.values()) else table.with_columns(pl.col("chrom").replace(names))


def on_chromosomes(table: pl.DataFrame, names: Iterable[str]) -> np.ndarray:
    """Whether each row lies on one of these, under any alias."""
    return table["chrom"].is_in(list(match_names(chromosomes_of(table), names))).to_numpy()


def slices(starts: np.ndarray, ends: np.ndarray, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For intervals sorted by start, the shortest run of rows that holds all that overlap each [left, right).

    Where intervals nest, a run can also hold some that end before `left`.
    """
    first = np.searchsorted(np.maximum.accumulate(ends), left, side="right")
    return first, np.maximum(first, np.searchsorted(starts, right, side="left"))


def expand_slices(first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every (slice number, row) of the runs [first, last)."""
    sizes = last - first
    owners = np.repeat(np.arange(len(first)), sizes)
    return owners, np.arange(len(owners)) + np.repeat(first - (np.cumsum(sizes) - sizes), sizes)


def cut_evenly(table: pl.DataFrame, parts: np.ndarray) -> pl.DataFrame:
    """Each row as that many rows of about equal width."""
    rows, part = expand_slices(np.zeros_like(parts), parts)
    first, last = (table[edge].to_numpy()[rows] for edge in ("start", "end"))
    start, end = (first + at * (last - first) // parts[rows] for at in (part, part + 1))
    return table[rows].with_columns(start=start, end=end)


def overlapping(
    starts: np.ndarray, ends: np.ndarray, left: np.ndarray, right: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Every (window, row) where one of the intervals, sorted by start, overlaps a window [left, right)."""
    windows, rows = expand_slices(*slices(starts, ends, left, right))
    real = ends[rows] > left[windows]
    return windows[real], rows[real]


def overlap_pairs(table: pl.DataFrame, others: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The row numbers of each overlapping pair, ordered by the first table's. Chromosome aliases match."""
    left, right, starts, ends, rows = _on_one_axis(table, others)
    owners, hits = overlapping(starts, ends, left, right)
    return owners, rows[hits]


def overlaps_any(table: pl.DataFrame, others: pl.DataFrame) -> np.ndarray:
    """Whether each row overlaps any of `others`. Chromosome aliases match."""
    left, right, starts, ends, _ = _on_one_axis(table, others)
    first, last = slices(starts, ends, left, right)
    return last > first


def merge(table: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray]:
    """Join intervals that overlap or touch. Returns the sorted result, and the merged row that each input row is in."""
    rows = sort_order(table)
    ordered = table.select("chrom", "start", "end")[rows]
    starts, ends = on_axis(ordered, chromosomes_of(table))
    opens = np.ones(len(rows), bool)
    opens[1:] = starts[1:] > np.maximum.accumulate(ends)[:-1]
    membership = np.empty(len(rows), np.int64)
    membership[rows] = np.cumsum(opens) - 1
    merged_ends = np.maximum.reduceat(ordered["end"].to_numpy(), np.flatnonzero(opens))
    return ordered.filter(opens).with_columns(end=merged_ends), membership


def distance_to(starts: np.ndarray, ends: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Bases from each interval's nearest base to a 0-based position; 0 inside it."""
    return np.maximum(np.maximum(starts - positions, positions - (ends - 1)), 0)


def _on_one_axis(table: pl.DataFrame, others: pl.DataFrame) -> tuple[np.ndarray, ...]:
    others = renamed_like(others, chromosomes_of(table))
    order = in_order([*chromosomes_of(table), *chromosomes_of(others)])
    starts, ends = on_axis(others, order)
    rows = np.argsort(starts, kind="stable")
    return *on_axis(table, order), starts[rows], ends[rows], rows
