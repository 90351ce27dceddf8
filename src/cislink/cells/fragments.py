"""Splitting fragment files by group of cells.

Which barcode is which labelled cell is known only when all barcodes have been seen. So the text is read once into a
binary file, which is then put in order of group, in place and a batch at a time.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import BinaryIO

import numpy as np

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.base.progress import say
from cislink.cells.barcodes import Seen, match_barcodes
from cislink.cells.counts import MOST_NAMES
from cislink.cells.groups import group_numbers
from cislink.cells.labels import CellLabels, ordered_groups
from cislink.cells.numbering import BarcodeNumbers, ChromosomeNumbers
from cislink.cells.replicates import in_library
from cislink.elements.text_reads import reads_layout, stream_roles
from cislink.files.tables import Table
from cislink.genome.bed import PLACE, intervals_of

BATCH = 1 << 20
FRAGMENTS_PER_MESSAGE = 50_000_000
_CHROMOSOME, _START, _END, _CELL = range(4)
_ROW_BYTES = 16


@dataclass(frozen=True, eq=False)
class SplitFragments:
    """Fragments on disk, by group. `cells` and `fragments` count what was found of each of `groups`."""

    groups: list[str]
    cells: np.ndarray
    fragments: np.ndarray
    tables: list[CellLabels]
    chromosomes: list[str]
    path: Path
    bounds: np.ndarray  # for each batch, the row at which each group begins, and then where the last one ends

    def chunks(self, group: str) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """Yield a group's (chromosome, starts, ends). They are not sorted, and a chromosome may come several times."""
        return (chunk[:3] for chunk in self.cell_chunks(group))

    def cell_chunks(self, group: str) -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
        """The `chunks`, with each fragment's cell. Cells are numbered through `tables`, one after the other."""
        number = self.groups.index(group)
        with self.path.open("rb") as spill:
            for first, last in self.bounds[:, number : number + 2]:
                if first == last:
                    continue
                rows = _read_rows(spill, first, last)
                rows = rows.take(np.argsort(rows[:, _CHROMOSOME], kind="stable"), axis=0)
                for part in np.split(rows, np.flatnonzero(np.diff(rows[:, _CHROMOSOME])) + 1):
                    starts, ends = part[:, _START].astype(np.int64), part[:, _END].astype(np.int64)
                    yield self.chromosomes[part[0, _CHROMOSOME]], starts, ends, part[:, _CELL]


def check_fragments(path: Path) -> None:
    """Stop if the start of the file is not fragments with barcodes."""
    table = next(_tables(path))
    intervals_of(table)
    table.text("name")


def split_fragments(
    files: Sequence[tuple[Path, CellLabels]], folder: Path, threads: int = 1, libraries: Sequence[str] = ()
) -> SplitFragments:
    """Split fragments by the group of their cell, keeping them in a file in `folder` (16 bytes each).

    Groups of one name in several files are pooled, unless `libraries` gives each file a name.
    """
    groups = groups_in([labels for _, labels in files], libraries)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "fragments.bin"
    chromosomes: dict[str, int] = {}
    try:
        with path.open("w+b") as spill:
            seen = [_spill(file, spill, chromosomes, threads) for file, _ in files]
            tables, cells = _cell_numbers(seen, [labels for _, labels in files])
            # A last entry gives the cell -1 a group past all others.
            group_of_cell = np.r_[group_numbers(tables, groups), len(groups)].astype(np.uint16)
            if libraries:
                _refuse_shared_cells(seen, cells, libraries)
                _tell_libraries_apart(group_of_cell, tables, cells, libraries, groups)
            bounds = _order_by_group(spill, seen, cells, group_of_cell, len(groups))
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    found = np.bincount(group_of_cell[np.unique(np.concatenate(cells))], minlength=len(groups))[: len(groups)]
    return SplitFragments(groups, found, np.diff(bounds).sum(axis=0), tables, list(chromosomes), path, bounds)


def groups_in(tables: Sequence[CellLabels], libraries: Sequence[str] = ()) -> list[str]:
    """`tables` has each file's labels."""
    return ordered_groups(
        in_library(name, library) for labels, library in zip_longest(tables, libraries) for name in labels.groups
    )


def _refuse_shared_cells(seen: Sequence[Seen], cells: Sequence[np.ndarray], libraries: Sequence[str]) -> None:
    """A cell in the files of two replicates would count for only one of them."""
    file_of_cell = np.full(max(int(own.max(initial=0)) for own in cells) + 1, -1)
    for at, own in enumerate(cells):
        found = own[own >= 0]
        for other in np.unique(file_of_cell[found]):
            if other >= 0 and libraries[other] != libraries[at]:
                raise InputError(
                    f"this file has the same cells as {seen[other].path}, but the sheet makes it another replicate. "
                    "Join the files if they are parts of one library, or else give each its own table of cells.",
                    seen[at].path,
                )
        file_of_cell[found] = at


def _tell_libraries_apart(
    group_of_cell: np.ndarray,
    tables: Sequence[CellLabels],
    cells: Sequence[np.ndarray],
    libraries: Sequence[str],
    groups: Sequence[str],
) -> None:
    for library, own in zip(libraries, cells):
        renamed = [replace(labels, groups=[in_library(name, library) for name in labels.groups]) for labels in tables]
        found = own[own >= 0]
        group_of_cell[found] = group_numbers(renamed, groups)[found]


def _tables(path: Path) -> Iterator[Table]:
    layout = reads_layout(path)
    if not layout.opening("name"):
        raise InputError(
            "there is no barcode in column 4, so the fragments cannot be split by cell. "
            "Give the fragment file as Cell Ranger wrote it.",
            path,
            layout.first_line,
        )
    return stream_roles(layout, (*PLACE, "name"))


def _read_ahead(tables: Iterator[Table]) -> Iterator[Table]:
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, tables, None)
        while (table := coming.result()) is not None:
            coming = reader.submit(next, tables, None)
            yield table


def _spill(path: Path, spill: BinaryIO, chromosomes: dict[str, int], threads: int) -> Seen:
    """Append the file's fragments as rows of four numbers. The last is its barcode's."""
    tables = _tables(path)
    chromosome_numbers, barcode_numbers, total = ChromosomeNumbers(chromosomes), BarcodeNumbers(), 0
    for table in _read_ahead(tables) if threads > 1 else tables:
        intervals = intervals_of(table)
        rows = np.zeros((len(table), 4), np.uint32)
        rows[:, _CHROMOSOME] = chromosome_numbers.of(intervals["chrom"])
        rows[:, _START], rows[:, _END] = intervals["start"].to_numpy(), intervals["end"].to_numpy()
        rows[:, _CELL] = barcode_numbers.of(table.text("name"))
        limits.require(
            len(barcode_numbers.barcodes), MOST_NAMES, "values in column 4", path, "It should hold barcodes."
        )
        spill.write(rows.data)
        total += len(rows)
        if total % FRAGMENTS_PER_MESSAGE < len(rows):
            say(f"{path}: {total // 1_000_000} million fragments read")
    return Seen(path, barcode_numbers.barcodes.rechunk(), barcode_numbers.counts())


def _cell_numbers(seen: list[Seen], labels: list[CellLabels]) -> tuple[list[CellLabels], list[np.ndarray]]:
    """The distinct tables; and for each file each barcode's cell, numbered through those tables, or else -1."""
    sharing = defaultdict(list)
    for at, table in enumerate(labels):
        sharing[table.source.resolve(), table.column].append(at)
    tables: list[CellLabels] = []
    cells = {}
    for members in sharing.values():
        earlier = sum(len(table.barcodes) for table in tables)
        tables.append(labels[members[0]])
        for at, match in zip(members, match_barcodes([seen[at] for at in members], tables[-1])):
            cells[at] = np.where(match < 0, -1, earlier + match)
    return tables, [cells[at] for at in range(len(seen))]


def _order_by_group(
    spill: BinaryIO, seen: list[Seen], cells: list[np.ndarray], group_of_cell: np.ndarray, groups: int
) -> np.ndarray:
    bounds, read, written = [], 0, 0
    for file, cell_of_barcode in zip(seen, cells):
        end = read + int(file.depths.sum())
        for first in range(read, end, BATCH):
            rows = _read_rows(spill, first, min(first + BATCH, end)).copy()
            rows[:, _CELL] = cell = cell_of_barcode[rows[:, _CELL]]
            group = group_of_cell[cell]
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
