"""Splitting fragment files by group of cells.

Which barcode is which labelled cell is known only when all barcodes have been seen. So the text is read once into a
binary file, which is then put in order of group, in place and a batch at a time.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.base.progress import say
from cislink.cells.barcodes import Seen, match_barcodes
from cislink.cells.labels import CellLabels, ordered_groups
from cislink.cells.numbering import BarcodeNumbers, ChromosomeNumbers
from cislink.files.layout import Layout, positional_layout
from cislink.files.tables import Table, stream_table
from cislink.genome.bed import COORDINATE_TYPES, intervals_of

BULK = ""  # the group of a file without labels; no labelled group has this name
BATCH = 1 << 20
MOST_BARCODES = 20_000_000
FRAGMENTS_PER_MESSAGE = 50_000_000
_CHROMOSOME, _START, _END, _BARCODE = range(4)
_ROW_BYTES = 16


@dataclass(frozen=True, eq=False)
class SplitFragments:
    """Fragments on disk, by group. `cells` and `fragments` count what was found of each of `groups`."""

    groups: list[str]
    cells: np.ndarray
    fragments: np.ndarray
    chromosomes: list[str]
    path: Path
    bounds: np.ndarray  # for each batch, the row at which each group begins, and then where the last one ends

    def chunks(self, group: str) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """Yield a group's (chromosome, starts, ends). They are not sorted, and a chromosome may come several times."""
        number = self.groups.index(group)
        with self.path.open("rb") as spill:
            for first, last in self.bounds[:, number : number + 2]:
                rows = _read_rows(spill, first, last)
                rows = rows.take(np.argsort(rows[:, _CHROMOSOME], kind="stable"), axis=0)
                for part in np.split(rows, np.flatnonzero(np.diff(rows[:, _CHROMOSOME])) + 1) if len(rows) else ():
                    starts, ends = part[:, _START].astype(np.int64), part[:, _END].astype(np.int64)
                    yield self.chromosomes[part[0, _CHROMOSOME]], starts, ends


def check_fragments(path: Path, labelled: bool = True) -> None:
    """Stop if the start of the file is not fragments. Only a file with labels needs barcodes."""
    for table in _tables(path, labelled):
        intervals_of(table)
        if labelled:
            table.text(_BARCODE)
        return


def split_fragments(files: Sequence[tuple[Path, CellLabels | None]], folder: Path, threads: int = 1) -> SplitFragments:
    """Split fragments by the group of their cell, keeping them in a file in `folder` (16 bytes each).

    Groups of one name in several files are pooled. All of a file without labels goes to the group `BULK`.
    """
    groups = ordered_groups(name for _, labels in files for name in (labels.groups if labels else [BULK]))
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "fragments.bin"
    chromosomes: dict[str, int] = {}
    try:
        with path.open("w+b") as spill:
            seen = [_spill(file, labels is not None, spill, chromosomes, threads) for file, labels in files]
            numbers, cells = _group_numbers(seen, [labels for _, labels in files], groups)
            bounds = _order_by_group(spill, seen, numbers, len(groups))
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return SplitFragments(groups, cells, np.diff(bounds).sum(axis=0), list(chromosomes), path, bounds)


def _layout(path: Path, labelled: bool) -> Layout:
    layout = positional_layout(path, (1, 2), "a fragment (chromosome, start, end, barcode)")
    if not layout.first_row:
        raise InputError("the file holds no fragments.", path)
    if labelled and len(layout.first_row) <= _BARCODE:
        raise InputError(
            "there is no barcode in column 4, so the fragments cannot be split by cell. "
            "Give the fragment file as Cell Ranger wrote it.",
            path,
            layout.first_line,
        )
    return layout


def _tables(path: Path, labelled: bool) -> Iterator[Table]:
    return stream_table(_layout(path, labelled), range(4 if labelled else 3), COORDINATE_TYPES)


def _read_ahead(tables: Iterator[Table]) -> Iterator[Table]:
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, tables, None)
        while (table := coming.result()) is not None:
            coming = reader.submit(next, tables, None)
            yield table


def _spill(path: Path, labelled: bool, spill: BinaryIO, chromosomes: dict[str, int], threads: int) -> Seen:
    """Append the file's fragments as rows of four numbers. Without labels, all have the one barcode ''."""
    tables = _tables(path, labelled)
    chromosome_numbers, barcode_numbers, total = ChromosomeNumbers(chromosomes), BarcodeNumbers(), 0
    for table in _read_ahead(tables) if threads > 1 else tables:
        intervals = intervals_of(table)
        rows = np.zeros((len(table), 4), np.uint32)
        rows[:, _CHROMOSOME] = chromosome_numbers.of(intervals["chrom"])
        rows[:, _START], rows[:, _END] = intervals["start"].to_numpy(), intervals["end"].to_numpy()
        if labelled:
            rows[:, _BARCODE] = barcode_numbers.of(table.text(_BARCODE))
        if len(barcode_numbers.barcodes) > MOST_BARCODES:
            raise InputError(f"column 4 has over {MOST_BARCODES:,} different values. It should hold barcodes.", path)
        spill.write(rows.data)
        total += len(rows)
        if total % FRAGMENTS_PER_MESSAGE < len(rows):
            say(f"{path}: {total // 1_000_000} million fragments read")
    if not labelled:
        return Seen(path, pl.Series([""]), np.array([total]))
    return Seen(path, barcode_numbers.barcodes.rechunk(), barcode_numbers.counts())


def _group_numbers(
    seen: list[Seen], tables: list[CellLabels | None], groups: list[str]
) -> tuple[list[np.ndarray], np.ndarray]:
    """For each file, each barcode's group, or `len(groups)` if it has none; and the cells found of each group."""
    number_of = {name: number for number, name in enumerate(groups)}
    numbers = [np.array([number_of.get(BULK, 0)], np.uint16) for _ in seen]
    cells = np.zeros(len(groups), np.int64)
    sharing = defaultdict(list)
    for at, labels in enumerate(tables):
        if labels:
            sharing[labels.source.resolve(), labels.column].append((at, labels))
    for members in sharing.values():
        labels = members[0][1]
        group_of_cell = np.array([number_of[name] for name in labels.groups], np.uint16)[labels.numbers]
        matches = match_barcodes([seen[at] for at, _ in members], labels)
        for (at, _), match in zip(members, matches):
            numbers[at] = np.where(match < 0, len(groups), group_of_cell[match]).astype(np.uint16)
        found = np.unique(np.concatenate([match[match >= 0] for match in matches]))
        cells += np.bincount(group_of_cell[found], minlength=len(groups))
    return numbers, cells


def _order_by_group(spill: BinaryIO, seen: list[Seen], numbers: list[np.ndarray], groups: int) -> np.ndarray:
    bounds, read, written = [], 0, 0
    for file, group_of_barcode in zip(seen, numbers):
        end = read + int(file.depths.sum())
        for first in range(read, end, BATCH):
            rows = _read_rows(spill, first, min(first + BATCH, end))
            group = group_of_barcode[rows[:, _BARCODE]]
            starts = np.concatenate([[0], np.bincount(group, minlength=groups)[:groups].cumsum()])
            spill.seek(written * _ROW_BYTES)
            spill.write(rows.take(np.argsort(group, kind="stable")[: starts[-1]], axis=0).data)
            bounds.append(written + starts)
            written += int(starts[-1])
        read = end
    spill.truncate(written * _ROW_BYTES)
    return np.array(bounds)


def _read_rows(spill: BinaryIO, first: int, last: int) -> np.ndarray:
    spill.seek(first * _ROW_BYTES)
    return np.frombuffer(spill.read((last - first) * _ROW_BYTES), np.uint32).reshape(-1, 4)
