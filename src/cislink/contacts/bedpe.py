"""Contacts between anchors of any size, as BEDPE: one file, or one a chromosome."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.contacts.contact_map import ContactMap, Kind
from cislink.contacts.dumps import by_chromosome, opening_rows, rows_on
from cislink.contacts.folders import write_folder
from cislink.contacts.pixels import Piece, gather
from cislink.contacts.reader import FINEST_RESOLUTION, USUAL_RESOLUTION, ContactSource, choose_resolution
from cislink.files.layout import Layout, positional_layout
from cislink.files.tables import Table, stream_table
from cislink.genome.chromosomes import alias

ANCHORS = {"x1": 1, "x2": 2, "y1": 4, "y2": 5}
MOST_PIXELS = 200_000_000
LINES_AT_ONCE = 1 << 18


class Bedpe(ContactSource):
    """Anchors need no grid, so any resolution is accepted: it only sets the steps in which decay is fitted."""

    format = "bedpe"

    def __init__(self, location: Path, files: dict[str, list[Path]] | None, resolution: int | None) -> None:
        super().__init__(location)
        self._files = {name: paths[0] for name, paths in (files or {}).items()}
        self.chromosomes, self.needs_splitting = list(self._files) or None, not files
        layout = _layout(max(self._files.values(), key=lambda path: path.stat().st_size, default=location))
        self.resolution = choose_resolution([resolution or _grid(layout)], resolution, location)
        if not any(table.frame["value"].is_not_nan().any() for table in _tables(layout)):
            raise InputError(
                f"{layout.describe(_value_column(layout))} holds no contact values for pairs within a chromosome. "
                "Put each pair's contact there.",
                layout.path,
            )

    def _read(self, name: str, reach_bins: int) -> ContactMap | None:
        layout = _layout(self._files.get(name, Path(self.location)))
        parts = [_within(rows_on(table, 0, name).frame, reach_bins * self.resolution) for table in _tables(layout)]
        if not sum(map(len, parts)):
            return None
        pairs = pl.concat(parts)
        edges = np.unique(np.concatenate([[0], *(pairs[end].unique().to_numpy() for end in ANCHORS)]))
        bounds = np.array([np.searchsorted(edges, pairs[end].to_numpy()).astype(np.int32) for end in ANCHORS])
        if _areas(bounds).sum() > MOST_PIXELS:
            raise InputError(
                f"the anchors on {name} cut one another into more than the limit of {MOST_PIXELS:,} pixels. "
                "Use fewer anchor sizes, or a .cool file.",
                layout.path,
            )
        pixels = gather(_pixels(bounds, pairs["value"].to_numpy()), len(edges))
        return ContactMap(pixels, self.resolution, Kind.FINAL, edges=edges)

    def split(self, folder: Path) -> None:
        chrom = pl.col("0")
        columns = chrom, "x1", "x2", chrom.alias("3"), "y1", "y2", pl.lit(".").alias("name"), "value"
        frames = (table.frame for table in _tables(_layout(Path(self.location))))
        write_folder(
            folder, ".bedpe", (part for frame in frames for part in by_chromosome(frame.select(columns), frame["0"]))
        )


def _layout(path: Path) -> Layout:
    return positional_layout(path, list(ANCHORS.values()), "two anchors (chromosome, start, end), a name and a value")


def _value_column(layout: Layout) -> int:
    """Seven columns are what `cooler dump --join` writes: there is no name."""
    return 6 if layout.width == 7 else 7


def _grid(layout: Layout) -> int:
    """The width of the narrow anchors, if the anchors lie on a grid."""
    starts, ends = opening_rows(layout, [1, 2]).T
    widths = np.maximum(ends - starts, 1)
    regular = (starts % widths == 0) & (widths >= FINEST_RESOLUTION)
    if regular.sum() <= 0.9 * len(regular):
        return USUAL_RESOLUTION
    return int(np.quantile(widths[regular], 0.02, method="higher"))


def _tables(layout: Layout) -> Iterator[Table]:
    """The pairs within a chromosome, checked. The chromosome stays in column 0."""
    value = _value_column(layout)
    types = dict.fromkeys(ANCHORS.values(), pl.Int64) | {value: pl.Float64}
    for table in stream_table(layout, [0, 3, *types], types):
        one, other = table.text(0), table.text(3)
        if (one != other).any():
            aliases = {name: alias(name) for name in pl.concat([one, other]).unique()}
            table = table.where(one.replace(aliases) == other.replace(aliases))
        ends = {name: table.integers(column, most=limits.COORDINATE) for name, column in ANCHORS.items()}
        for start, end in ("x1", "x2"), ("y1", "y2"):
            table.refuse(ends[end] <= ends[start], ANCHORS[end], "an end that lies after its start")
        values = table.numbers(value, missing=True).astype(np.float32)
        yield Table(layout, pl.DataFrame({"0": table.text(0), **ends, "value": values}))


def _within(pairs: pl.DataFrame, reach: int) -> pl.DataFrame:
    near = (pl.col("y1") - pl.col("x2") <= reach) & (pl.col("x1") - pl.col("y2") <= reach)
    return pairs.filter(near & pl.col("value").is_not_nan()).select(pl.col(list(ANCHORS)).cast(pl.UInt32), "value")


def _areas(bounds: np.ndarray) -> np.ndarray:
    return (bounds[1] - bounds[0]).astype(np.int64) * (bounds[3] - bounds[2])


def _pixels(bounds: np.ndarray, values: np.ndarray) -> Iterator[Piece]:
    """Each pair of anchors as all the pixels that it covers."""
    for at in range(0, len(values), LINES_AT_ONCE):
        these = bounds[:, at : at + LINES_AT_ONCE]
        areas = _areas(these)
        line = np.repeat(np.arange(len(areas)), areas)
        down, across = np.divmod(np.arange(len(line)) - (areas.cumsum() - areas)[line], (these[3] - these[2])[line])
        yield these[0][line] + down, these[2][line] + across, values[at:][line]
