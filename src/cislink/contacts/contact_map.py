"""One chromosome of a contact map, whatever format it came in."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from cislink.base.jit import kernel
from cislink.contacts.pixels import Pixels

AS_GIVEN = "as given"
PROFILE_REACH = 1_000_000


class Kind(Enum):
    """What the values are, which decides how the ABC model treats them."""

    BALANCED = auto()
    JUICER_BALANCED = auto()
    JUICER_COVERAGE = auto()
    FINAL = auto()  # averages and BEDPE, whose values are contact frequencies already


@dataclass(frozen=True)
class ContactMap:
    pixels: Pixels
    resolution: int
    kind: Kind
    normalisation: str = AS_GIVEN
    factors: np.ndarray | None = None  # each bin's coverage, about 1 for a typical bin
    edges: np.ndarray | None = None  # the bins' boundaries, from 0, where they are not multiples of the resolution

    def bins_of(self, positions: np.ndarray) -> np.ndarray:
        """Positions past the last pixel share one empty bin."""
        positions = np.asarray(positions).astype(np.int64, copy=False)
        if self.edges is None:
            return (positions // self.resolution).clip(0, self.pixels.bins)
        return (np.searchsorted(self.edges, positions, side="right") - 1).clip(0, self.pixels.bins)

    def covers(self, positions: np.ndarray) -> np.ndarray:
        """Whether each position's bin has any contact."""
        return np.append(self.pixels.row_sums > 0, False)[self.bins_of(positions)]

    def boundaries(self) -> np.ndarray:
        if self.edges is None:
            return np.arange(self.pixels.bins + 1) * self.resolution
        return self.edges[: self.pixels.bins + 1]

    def unit(self) -> float:
        """What the values are divided by to give contact frequencies: as a rule, the mean row sum."""
        if self.kind is Kind.FINAL:
            return 1.0
        mean = float(self.pixels.row_sums[self.pixels.row_sums > 0].mean())
        return 1.0 if self.kind is Kind.JUICER_BALANCED and abs(mean - 1) < 0.001 else mean

    def holds_counts(self) -> bool:
        """Whether values in a format for contact frequencies cannot be such, since those add up to about 1 a row."""
        return self.kind is Kind.FINAL and self.pixels.row_sums[self.pixels.row_sums > 0].mean() > 10

    def covered_span(self) -> int:
        """How many steps of the resolution lie between the outermost bins that have a value."""
        covered, edges = np.flatnonzero(self.pixels.row_sums), self.boundaries()
        return int((edges[covered[-1] + 1] - 1) // self.resolution - edges[covered[0]] // self.resolution)

    @cached_property
    def profile(self) -> tuple[np.ndarray, np.ndarray]:
        """At 0, 1, 2... times the resolution: the mean value among covered bins, and the share that is not empty."""
        sums, counts = (each[: self.covered_span() + 1] for each in self.by_offset(PROFILE_REACH))
        covered = self.covers(np.arange(self.resolution // 2, self.boundaries()[-1], self.resolution))
        pairs = [np.count_nonzero(covered[offset:] & covered[: len(covered) - offset]) for offset in range(len(sums))]
        places = np.maximum(pairs, counts.clip(1))
        return sums / places, counts / places

    def by_offset(self, longest: int) -> tuple[np.ndarray, np.ndarray]:
        """The sum and the number of the values at 0, 1, 2... times the resolution, up to `longest` bp."""
        sums, counts = np.zeros((2, longest // self.resolution + 1))
        edges = self.boundaries() / self.resolution
        middles, widths = (edges[:-1] + edges[1:]) / 2, np.diff(edges)
        _add_by_offset(self.pixels.starts, self.pixels.columns, self.pixels.values, middles, widths, sums, counts)
        return sums, counts


@kernel()
def _add_by_offset(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    middles: np.ndarray,
    widths: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    """A pixel counts by its area, so that wide anchors weigh as much as the narrow ones they stand for."""
    for row in range(len(middles)):
        middle, width = middles[row], widths[row]
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            column = np.uint32(columns[at])
            offset = int(middles[column] - middle + 0.5)
            if column >= row and offset < len(sums):
                sums[offset] += values[at] * width * widths[column]
                counts[offset] += width * widths[column]
