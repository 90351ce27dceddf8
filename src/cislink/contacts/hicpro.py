"""HiC-Pro's maps (Servant et al. 2015): one table of bin numbers and values, and beside it one of the bins."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.contacts.companions import hicpro_bin_names
from cislink.contacts.folders import LENGTHS, by_chromosome, write_folder
from cislink.contacts.reader import ContactSource, choose_resolution
from cislink.contacts.text_formats import contact_tables, values
from cislink.files.kinds import Column, Positional, TableKind, find_layout, is_filled
from cislink.files.layout import Layout, is_number
from cislink.files.store import save_json
from cislink.files.tables import read_table

_BINS = TableKind(
    "HiC-Pro's bins: chromosome, start, end and number",
    {"number": Column(("bin",), is_number)},
    [Positional("bins", (is_filled, is_number, is_number, is_number), {"number": 3})],
)


class HicPro(ContactSource):
    format = "hicpro"
    needs_splitting = True

    def __init__(self, layout: Layout, bins_path: Path, resolution: int | None) -> None:
        super().__init__(layout.path)
        self._layout = layout
        table = read_table(find_layout(bins_path, _BINS).with_rows("bins"), range(4))
        start, end, number = (table.integers(column, most=limits.COORDINATE) for column in (1, 2, 3))
        self._first_number, size = number[0], int((end - start).max())
        table.refuse(number - number[0] != np.arange(len(table)), 3, "the bins' numbers in order")
        table.refuse(start % max(size, 1) != 0, 1, "bins of one size, not restriction fragments")
        self.resolution = choose_resolution([size], resolution, layout.path)
        self._bins = pl.DataFrame({"chrom": table.text(0), "start": start, "end": end})
        ends = dict(self._bins.group_by("chrom", maintain_order=True).agg(pl.col("end").max()).iter_rows())
        self.chromosomes = list(ends)
        # The last bin ends with its chromosome, unless the bins were rounded or cut.
        self.lengths = {chrom: length for chrom, length in ends.items() if length % size}

    def split(self, folder: Path) -> None:
        write_folder(folder, ".ICEobserved" if "_iced." in self._layout.path.name else ".RAWobserved", self._pixels())
        save_json(folder / LENGTHS, self.lengths)

    def _pixels(self) -> Iterator[tuple[str, pl.DataFrame]]:
        """The pixels within each chromosome, as positions and values."""
        low, high = self._first_number, self._first_number + len(self._bins) - 1
        for table in contact_tables(self._layout):
            one, other = (self._bins[table.integers(role, low, high) - low] for role in ("start1", "start2"))
            rows = pl.DataFrame({"x": one["start"], "y": other["start"], "value": values(table).astype(np.float32)})
            within = one["chrom"] == other["chrom"]
            yield from by_chromosome(rows.filter(within), one["chrom"].filter(within))


def has_bin_numbers(layout: Layout) -> bool:
    """Positions are never next to one another."""
    places = set(layout.opening("start2"))
    return any(str(int(place) + 1) in places for place in places if place.isdecimal() and len(place) < 10)


def bins_beside(path: Path) -> Path | None:
    return next((bins for name in hicpro_bin_names(path.name) if (bins := path.with_name(name)).is_file()), None)
