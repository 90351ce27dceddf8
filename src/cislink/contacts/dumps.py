"""Text maps with one row a pixel: dumps as STARE and Juicer have them, and average Hi-C."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.contacts.companions import juicer_normalisation, norm_vector_names
from cislink.contacts.contact_map import ContactMap, Kind
from cislink.contacts.folders import by_chromosome, write_folder
from cislink.contacts.normalise import normalised
from cislink.contacts.pixels import Piece, gather
from cislink.contacts.reader import USUAL_RESOLUTION, ContactSource, choose_resolution
from cislink.contacts.text_formats import contact_layout, contact_tables, opening_positions, positions, rows_on, values
from cislink.files.layout import Layout
from cislink.files.tables import Table, read_table
from cislink.files.text import lines

ENOUGH_POSITIONS = 20


class DumpFiles(ContactSource):
    """One file a chromosome, with two positions and a value in each row. `as_abc` if they lie or are named as ABC's."""

    def __init__(
        self, location: Path, files: dict[str, list[Path]], sample: Layout, resolution: int | None, as_abc: bool
    ) -> None:
        super().__init__(location)
        self._files, self.chromosomes, self._as_abc = files, list(files), as_abc
        paths = [path for paths in files.values() for path in paths]
        self.is_average = as_abc and all(".bed" in path.suffixes[-2:] for path in paths)
        self.format = "average" if self.is_average else "juicer" if any(map(self._method, paths)) else "dump"
        # Some chromosomes of a map, read apart from the rest, may all be empty.
        self.resolution = (
            resolution if resolution and not sample.width and location.is_dir() else _resolution(sample, resolution)
        )
        for best, *_ in files.values():
            if juicer_normalisation(best.name) and not self._method(best):
                self.caution = (
                    "raw counts are used as they are, as STARE does. To have them balanced, put the norm "
                    "vector beside each file, or lay the files out as chr1/chr1.RAWobserved.gz."
                )

    def _method(self, path: Path) -> str | None:
        """STARE takes any file as normalised, so a lone dump of raw counts that is not ABC's is taken so too."""
        method = juicer_normalisation(path.name)
        return method if method != "RAW" or self._as_abc or _vectors(path) else None

    def _read(self, name: str, reach_bins: int) -> ContactMap | None:
        # Where balancing failed, Juicer leaves a file that is empty or all NaN.
        maps = (self._read_file(path, name, reach_bins) for path in self._files[name])
        return next((found for found in maps if found and found.pixels.off_diagonal), None)

    def _read_file(self, path: Path, name: str, reach_bins: int) -> ContactMap | None:
        layout, method = contact_layout(path), self._method(path)
        if not layout.width:
            return None
        if "chrom2" in layout.roles:
            raise InputError("this is BEDPE, but the folder's other files are dumps. Keep one format.", path)

        pieces = partial(_pieces, layout, name, self.resolution)
        stored = ((kind, _read_vector(vector)) for kind, vector in _vectors(path).items())
        if method == "RAW":
            return normalised(pieces, stored, self.resolution, reach_bins)
        pixels = gather(pieces(), reach_bins)
        if method is None:
            return ContactMap(pixels, self.resolution, Kind.FINAL if self.is_average else Kind.BALANCED)
        kind = Kind.JUICER_COVERAGE if "VC" in method else Kind.JUICER_BALANCED
        return ContactMap(pixels, self.resolution, kind, method, dict(stored).get(method))


class AverageFile(ContactSource):
    """Average Hi-C as ENCODE offers it: one file of chromosome, two positions and a value."""

    format = "average"
    is_average = needs_splitting = True

    def __init__(self, layout: Layout, resolution: int | None) -> None:
        super().__init__(layout.path)
        self._layout, self.resolution = layout, _resolution(layout, resolution)

    def split(self, folder: Path) -> None:
        def pieces() -> Iterator[tuple[str, pl.DataFrame]]:
            for table in contact_tables(self._layout):
                first, second, given = _piece(table, 1)
                rows = pl.DataFrame({"x": first, "y": second, "value": given.astype(np.float32)})
                yield from by_chromosome(rows, table.text("chrom1"))

        write_folder(folder, ".bed", pieces())


def _resolution(layout: Layout, wanted: int | None) -> int:
    places = np.unique(opening_positions(layout, "start1", "start2"))
    step = int(np.gcd.reduce(np.diff(places)))
    guess = wanted if wanted else USUAL_RESOLUTION
    if len(places) < ENOUGH_POSITIONS and step % guess == 0 and (wanted or not step):
        step = guess  # a few positions may lie on a coarser grid by chance
    return choose_resolution([step], wanted, layout.path)


def _pieces(layout: Layout, chrom: str, resolution: int) -> Iterator[Piece]:
    for table in contact_tables(layout):
        yield _piece(rows_on(table, chrom) if "chrom1" in layout.roles else table, resolution)


def _piece(table: Table, resolution: int) -> Piece:
    return positions(table, "start1") // resolution, positions(table, "start2") // resolution, values(table)


def _vectors(path: Path) -> dict[str, Path]:
    """The norm vectors beside a Juicer dump, best first."""
    beside = ((method, path.with_name(name)) for name, method in norm_vector_names(path.name).items())
    return {method: vector for method, vector in beside if vector.is_file()}


def _read_vector(path: Path) -> np.ndarray:
    """One factor a line. Newer Juicer versions write a title line first."""
    titled = next(lines(path), (1, ""))[1].startswith(("vector", "fixedStep"))
    table = read_table(Layout(path, "\t", 1 + titled, ("",)))
    rows = table.frame["line"].to_numpy() - 1 - titled
    factors = np.full(rows.max(initial=-1) + 1, np.nan)
    factors[rows] = table.numbers(0, missing=True)
    return factors
