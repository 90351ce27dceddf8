"""In which cells each peak is open, from a group's fragments."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from cislink.base.jit import kernel
from cislink.files.store import load_json, save_json
from cislink.genome.chromosomes import match_names
from cislink.predictors.multiome.kendall import Rows
from cislink.predictors.multiome.spill import append_rows, read_rows

_FRAGMENT = np.dtype([("start", np.uint32), ("end", np.uint32), ("cell", np.uint32)])
_CHROMOSOMES = "chromosomes.json"


def save_cell_fragments(chunks: Iterable[tuple[str, np.ndarray, np.ndarray, np.ndarray]], folder: Path) -> None:
    """Keep one group's (chromosome, starts, ends, cell numbers), given in any order, in 12 bytes a fragment."""
    folder.mkdir(parents=True, exist_ok=True)
    numbers: dict[str, int] = {}
    for chrom, starts, ends, cells in chunks:
        rows = np.empty(len(starts), _FRAGMENT)
        rows["start"], rows["end"], rows["cell"] = starts, ends, cells
        append_rows(folder / f"{numbers.setdefault(chrom, len(numbers))}.bin", rows)
    save_json(folder / _CHROMOSOMES, numbers)


class CellFragments:
    """A folder that `save_cell_fragments` wrote. Only `cells` count, and each is known by its place among them."""

    def __init__(self, folder: Path, cells: np.ndarray, chromosomes: Iterable[str]) -> None:
        numbers = load_json(folder / _CHROMOSOMES)
        self._paths = {
            chrom: folder / f"{numbers[own]}.bin" for chrom, own in match_names(chromosomes, numbers).items()
        }
        self._places = np.full(cells.max(initial=0) + 1, -1, np.int32)
        self._places[cells] = np.arange(len(cells))

    def open_cells(self, chrom: str, starts: np.ndarray, ends: np.ndarray) -> Rows:
        """For peaks sorted by start, the cells with a fragment that overlaps the peak or ends at its start."""
        peaks, places = (starts, ends, np.maximum.accumulate(ends)), np.zeros(len(starts), np.int64)
        self._visit(chrom, peaks, places, np.empty(0, np.int32))
        offsets = np.r_[0, places.cumsum()]
        members = np.empty(offsets[-1], np.int32)
        self._visit(chrom, peaks, offsets[:-1].copy(), members)
        _drop_repeats(offsets, members, len(self._places))
        return Rows(offsets, members[: offsets[-1]])

    def _visit(self, chrom: str, peaks: tuple[np.ndarray, ...], places: np.ndarray, members: np.ndarray) -> None:
        if chrom in self._paths and len(places):
            for fragments in read_rows(self._paths[chrom], _FRAGMENT):
                _add_cells(fragments, self._places, *peaks, places, members)


@kernel()
def _add_cells(
    fragments: np.ndarray,
    cells: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    furthest_ends: np.ndarray,
    places: np.ndarray,
    members: np.ndarray,
) -> None:
    """Write each fragment's cell at the next place of each of its peaks. With no `members`, only count."""
    first = 0
    for fragment in fragments:
        start, end, cell = np.int64(fragment["start"]), np.int64(fragment["end"]), fragment["cell"]
        if cell >= len(cells) or cells[cell] < 0:
            continue
        # Files are mostly sorted, so the last fragment's first peak mostly holds for this one.
        if (first > 0 and furthest_ends[first - 1] > start) or (first < len(ends) and furthest_ends[first] <= start):
            first = int(np.searchsorted(furthest_ends, start, side="right"))
        peak = first
        while peak < len(starts) and starts[peak] <= end:
            if ends[peak] > start:
                if len(members):
                    members[places[peak]] = cells[cell]
                places[peak] += 1
            peak += 1


@kernel()
def _drop_repeats(offsets: np.ndarray, members: np.ndarray, cells: int) -> None:
    last_peak, start, kept = np.full(cells, -1), 0, 0
    for peak in range(len(offsets) - 1):
        for at in range(start, offsets[peak + 1]):
            cell = members[kept] = members[at]
            kept += last_peak[cell] != peak
            last_peak[cell] = peak
        start, offsets[peak + 1] = offsets[peak + 1], kept
