"""Contacts between anchors of any size, as BEDPE: one file, or one a chromosome."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.contacts.contact_map import ContactMap, Kind
from cislink.contacts.folders import by_chromosome, write_folder
from cislink.contacts.pixels import Piece, gather
from cislink.contacts.reader import FINEST_RESOLUTION, USUAL_RESOLUTION, ContactSource, choose_resolution
from cislink.contacts.text_formats import (
    COOLER_DUMP,
    FITHICHIP,
    POSITIONS,
    contact_layout,
    contact_tables,
    opening_positions,
    positions,
    rows_on,
    values,
)
from cislink.files.layout import Layout
from cislink.genome.chromosomes import alias
from cislink.genome.intervals import expand_slices

MOST_PIXELS = 200_000_000
LINES_AT_ONCE = 1 << 18


class Bedpe(ContactSource):
    """Anchors need no grid, so any resolution is accepted: it only sets the steps in which decay is fitted."""

    format = "bedpe"

    def __init__(self, location: Path, files: dict[str, list[Path]], sample: Layout, resolution: int | None) -> None:
        super().__init__(location)
        self._files, self._sample = {name: paths[0] for name, paths in files.items()}, sample
        self.chromosomes, self.needs_splitting = list(files), not files
        self.resolution = choose_resolution([resolution if resolution else _grid(sample)], resolution, location)
        is_part = bool(files) and resolution is not None  # Some chromosomes of a map may have no values.
        if not is_part and not any(pairs["value"].is_not_nan().any() for pairs in _pairs(sample)):
            raise InputError(
                f"{sample.describe('value')} holds no contact values for pairs within a chromosome. "
                "Put each pair's contact there, or give the .hic or cooler map.",
                sample.path,
            )

    def _read(self, name: str, reach_bins: int) -> ContactMap | None:
        layout = contact_layout(self._files[name])
        if layout.width and "chrom2" not in layout.roles:
            raise InputError("this is a dump, but the folder's other files are BEDPE. Keep one format.", layout.path)
        parts = [_within(pairs, reach_bins * self.resolution) for pairs in _pairs(layout, name)]
        if not sum(map(len, parts)):
            return None
        pairs = pl.concat(parts)
        edges = np.unique(np.concatenate([[0], *(pairs[end].unique().to_numpy() for end in POSITIONS)]))
        bounds = np.array([np.searchsorted(edges, pairs[end].to_numpy()).astype(np.int32) for end in POSITIONS])
        remedy = "They overlap too much. Use fewer anchor sizes, or a .cool file."
        limits.require(_areas(bounds).sum(), MOST_PIXELS, f"pixels in the anchors on {name}", layout.path, remedy)
        pixels = gather(_pixels(bounds, pairs["value"].to_numpy()), len(edges))
        return ContactMap(pixels, self.resolution, _kind(layout), edges=edges)

    def split(self, folder: Path) -> None:
        # Without a name, the rows are those of a cooler's dump.
        name = [pl.lit(".")] if _kind(self._sample) is Kind.FINAL else []
        columns = ["chrom", "start1", "end1", pl.col("chrom").alias("again"), "start2", "end2", *name, "value"]
        parts = (part for rows in _pairs(self._sample) for part in by_chromosome(rows.select(columns), rows["chrom"]))
        write_folder(folder, ".bedpe", parts)


def _kind(layout: Layout) -> Kind:
    return Kind.BALANCED if layout.format in (COOLER_DUMP, FITHICHIP) else Kind.FINAL


def _grid(layout: Layout) -> int:
    """The width of the narrow anchors, if the anchors lie on a grid."""
    starts, ends = opening_positions(layout, "start1", "end1")
    widths = np.maximum(ends - starts, 1)
    regular = (starts % widths == 0) & (widths >= FINEST_RESOLUTION)
    if regular.sum() <= 0.9 * len(regular):
        return USUAL_RESOLUTION
    return int(np.quantile(widths[regular], 0.02, method="higher"))


def _pairs(layout: Layout, chrom: str | None = None) -> Iterator[pl.DataFrame]:
    """The pairs within one chromosome or within any, checked."""
    for whole in contact_tables(layout):
        table = rows_on(whole, chrom) if chrom else whole
        one, other = table.text("chrom1"), table.text("chrom2")
        if (one != other).any():
            aliases = {name: alias(name) for name in pl.concat([one, other]).unique()}
            within = one.replace(aliases) == other.replace(aliases)
            table, one = table.where(within), one.filter(within)
        ends = {role: positions(table, role) for role in POSITIONS}
        for start, end in ("start1", "end1"), ("start2", "end2"):
            table.refuse(ends[end] <= ends[start], end, "an end that lies after its start")
        yield pl.DataFrame({"chrom": one, **ends, "value": values(table).astype(np.float32)})


def _within(pairs: pl.DataFrame, reach: int) -> pl.DataFrame:
    near = (pl.col("start2") - pl.col("end1") <= reach) & (pl.col("start1") - pl.col("end2") <= reach)
    return pairs.filter(near & pl.col("value").is_not_nan()).select(pl.col(POSITIONS).cast(pl.UInt32), "value")


def _areas(bounds: np.ndarray) -> np.ndarray:
    return (bounds[1] - bounds[0]).astype(np.int64) * (bounds[3] - bounds[2])


def _pixels(bounds: np.ndarray, given: np.ndarray) -> Iterator[Piece]:
    """Each pair of anchors as all the pixels that it covers."""
    for at in range(0, len(given), LINES_AT_ONCE):
        these = bounds[:, at : at + LINES_AT_ONCE]
        areas = _areas(these)
        line, pixel = expand_slices(np.zeros_like(areas), areas)
        down, across = np.divmod(pixel, (these[3] - these[2])[line])
        yield these[0][line] + down, these[2][line] + across, given[at:][line]
