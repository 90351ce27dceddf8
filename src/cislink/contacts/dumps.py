"""Text maps with one row a pixel: dumps as STARE and Juicer have them, and average Hi-C."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.contacts.companions import BEST_FIRST
from cislink.contacts.contact_map import AS_GIVEN, ContactMap, Kind
from cislink.contacts.folders import chromosome_of_folder, juicer_normalisation, write_folder
from cislink.contacts.normalise import normalised
from cislink.contacts.pixels import Piece, gather
from cislink.contacts.reader import USUAL_RESOLUTION, ContactSource, choose_resolution
from cislink.files.layout import Layout, is_number, positional_layout, split
from cislink.files.tables import Table, read_table, stream_table
from cislink.files.text import lines
from cislink.genome.chromosomes import alias

SAMPLED_LINES = 3000
ENOUGH_POSITIONS = 20


class DumpFiles(ContactSource):
    """One file a chromosome, with two positions and a value in each row."""

    def __init__(self, location: Path, files: dict[str, list[Path]], resolution: int | None) -> None:
        super().__init__(location)
        self._files, self.chromosomes = files, list(files)
        paths = [path for paths in files.values() for path in paths]
        self.is_average = all(chromosome_of_folder(path) and ".bed" in path.suffixes[-2:] for path in paths)
        self.format = "average" if self.is_average else "juicer" if any(map(_is_juicer, paths)) else "dump"
        layout = _dump_layout(max(paths, key=lambda path: path.stat().st_size))
        self.resolution = _resolution(layout, 0, resolution)
        for best, *_ in files.values():
            if juicer_normalisation(best) == "RAW" and not _is_juicer(best):
                self.caution = (
                    f"{best} is named as raw counts, but is used as it is. To have it balanced, put its norm vector "
                    "beside it, or lay the files out as chr1/chr1.RAWobserved.gz."
                )

    def _read(self, name: str, reach_bins: int) -> ContactMap | None:
        # Where balancing failed, Juicer leaves a file that is empty or all NaN.
        matrices = (self._read_file(path, reach_bins) for path in self._files[name])
        return next((matrix for matrix in matrices if matrix and matrix.pixels.off_diagonal), None)

    def _read_file(self, path: Path, reach_bins: int) -> ContactMap | None:
        layout, method = _dump_layout(path), juicer_normalisation(path)
        if not layout.width:
            return None

        def pieces() -> Iterator[Piece]:
            return (_piece(table, 0, self.resolution) for table in _tables(layout, 0))

        if method == "RAW" and _is_juicer(path):
            stored = ((name, _read_vector(vector)) for name, vector in _vectors(path).items())
            return normalised(pieces, stored, self.resolution, reach_bins)
        pixels = gather(pieces(), reach_bins)
        if method in (None, "RAW"):
            return ContactMap(pixels, self.resolution, Kind.FINAL if self.is_average else Kind.BALANCED)
        vector = _vectors(path).get(method or "")
        kind = Kind.JUICER_COVERAGE if "VC" in str(method) else Kind.JUICER_BALANCED
        return ContactMap(pixels, self.resolution, kind, method or AS_GIVEN, _read_vector(vector) if vector else None)


class AverageFile(ContactSource):
    """Average Hi-C as ENCODE offers it: one file of chromosome, two positions and a value."""

    format = "average"
    is_average = needs_splitting = True

    def __init__(self, path: Path, resolution: int | None) -> None:
        super().__init__(path)
        self._layout = positional_layout(path, (1, 2), "a chromosome, two positions and a value")
        name = self._layout.first_row[0]
        if is_number(name) and not re.fullmatch(r"0?[1-9]\d{0,2}", name):
            raise InputError(
                f"four columns must be a chromosome, two positions and a value, but the first holds '{name}'. "
                "Reorder them, or keep only the positions and the value.",
                path,
                self._layout.first_line,
            )
        self.resolution = _resolution(self._layout, 1, resolution)

    def _read(self, name: str, reach_bins: int) -> ContactMap:
        tables = (rows_on(table, 0, name) for table in _tables(self._layout, 1))
        pixels = gather((_piece(table, 1, self.resolution) for table in tables), reach_bins)
        return ContactMap(pixels, self.resolution, Kind.FINAL)

    def split(self, folder: Path) -> None:
        def pieces() -> Iterator[tuple[str, pl.DataFrame]]:
            for table in _tables(self._layout, 1):
                first, second, values = _piece(table, 1, 1)
                rows = pl.DataFrame({"x": first, "y": second, "value": values.astype(np.float32)})
                yield from by_chromosome(rows, table.text(0))

        write_folder(folder, ".bed", pieces())


def rows_on(table: Table, column: int, chrom: str) -> Table:
    names = table.text(column)
    return table.where(names.is_in([name for name in names.unique() if alias(name) == alias(chrom)]))


def by_chromosome(rows: pl.DataFrame, names: pl.Series) -> Iterator[tuple[str, pl.DataFrame]]:
    for (name,), part in rows.with_columns(of=names).partition_by("of", as_dict=True, include_key=False).items():
        yield str(name), part


def opening_rows(layout: Layout, columns: list[int]) -> np.ndarray:
    """Some columns of the first rows that hold numbers there. Faults are left for the full reading to name."""
    opening = islice(lines(layout.path), layout.first_line - 1, layout.first_line + SAMPLED_LINES)
    rows = [split(line, layout.separator) for _, line in opening]
    cells = [[row[column].replace(",", ".") for column in columns] for row in rows if len(row) > max(columns)]
    numbers = np.array([row for row in cells if all(is_number(cell) and cell.count(".") < 2 for cell in row)], float)
    numbers = numbers.reshape(-1, len(columns))
    return numbers[((numbers >= 0) & (numbers <= limits.COORDINATE) & (numbers == numbers.round())).all(axis=1)].astype(
        np.int64
    )


def _resolution(layout: Layout, column: int, wanted: int | None) -> int:
    if not layout.width:
        raise InputError("the file holds no contacts.", layout.path)
    positions = np.unique(opening_rows(layout, [column, column + 1]))
    step = int(np.gcd.reduce(np.diff(positions)))
    guess = wanted or USUAL_RESOLUTION
    if len(positions) < ENOUGH_POSITIONS and step % guess == 0 and (wanted or not step):
        step = guess  # a few positions may lie on a coarser grid by chance
    return choose_resolution([step], wanted, layout.path)


def _dump_layout(path: Path) -> Layout:
    layout = positional_layout(path, (0, 1), "two positions and a value")
    if layout.width > 3:
        raise InputError(
            f"expected two positions and a value, but found {layout.width} columns. Keep those three.",
            path,
            layout.first_line,
        )
    return layout


def _tables(layout: Layout, column: int) -> Iterator[Table]:
    types = {column: pl.Int64, column + 1: pl.Int64, column + 2: pl.Float64}
    return stream_table(layout, list(types), types)


def _piece(table: Table, column: int, resolution: int) -> Piece:
    first, second = (table.integers(at, most=limits.COORDINATE) // resolution for at in (column, column + 1))
    return first, second, table.numbers(column + 2, missing=True)


def _is_juicer(path: Path) -> bool:
    """STARE takes any file as normalised, so a lone dump of raw counts outside ABC's layout is taken so too."""
    method = juicer_normalisation(path)
    return method is not None and bool(method != "RAW" or chromosome_of_folder(path) or _vectors(path))


def _vectors(path: Path) -> dict[str, Path]:
    """The norm vectors beside a Juicer dump, best first."""
    stem, ending = re.split(rf"(?:{juicer_normalisation(path)}|NONE)observed", path.name, maxsplit=1)
    beside = ((name, path.with_name(f"{stem}{name}norm{end}")) for name in BEST_FIRST for end in ("", ".gz", ending))
    return {name: vector for name, vector in beside if vector.is_file()}


def _read_vector(path: Path) -> np.ndarray:
    """One factor a line. Newer Juicer versions write a title line first."""
    titled = next(lines(path), (1, ""))[1].startswith(("vector", "fixedStep"))
    table = read_table(Layout(path, "\t", 1 + titled, ("",)))
    rows = table.frame["line"].to_numpy() - 1 - titled
    factors = np.full(rows.max(initial=-1) + 1, np.nan)
    factors[rows] = table.numbers(0, missing=True)
    return factors
