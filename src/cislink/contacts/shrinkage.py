"""Maps that cannot stand in for distance. They only adjust it, by observed over expected, shrunk toward 1."""

from dataclasses import dataclass

import numpy as np

from cislink.base.jit import kernel
from cislink.contacts.band import Band
from cislink.contacts.contact_map import ContactMap
from cislink.contacts.powerlaw import SHORTEST_DISTANCE
from cislink.contacts.usage import Use

WIDEST_BIN = 500_000
# A deep map has a value in most pixels this near the diagonal, where most links lie.
NEAR = 100_000
LEAST_FILL = 0.8
# Real maps fall with a power of 0.7 to 1.3, and maps of observed over expected not at all.
LEAST_DECAY = 0.3
PRIOR_READS = 5.0
LARGEST_RATIO = 4.0
# A pixel says little of a pair that is closer than its bins are wide. At this many bins it counts half.
HALF_TRUSTED_BINS = 2.0


def use_of(contact_map: ContactMap) -> Use:
    if contact_map.resolution > WIDEST_BIN:
        return Use.TOO_COARSE
    if contact_map.resolution > SHORTEST_DISTANCE:
        return Use.COARSE
    means, fill = (values[1 : NEAR // contact_map.resolution + 1] for values in contact_map.profile)
    if len(fill) < 2 or np.median(fill) < LEAST_FILL:
        return Use.SHALLOW
    offsets = np.flatnonzero(means)
    slope = np.polyfit(np.log(offsets + 1), np.log(means[offsets]), 1)[0] if len(offsets) > 1 else 0
    return Use.AS_IT_IS if slope < -LEAST_DECAY else Use.FLAT


@dataclass(frozen=True)
class Ratios:
    """How much more contact a pair has than its distance and its bins' coverage predict. In an empty bin that is 1."""

    band: Band  # in reads
    expected: np.ndarray  # reads by offset, between bins of mean coverage
    coverage: np.ndarray

    @property
    def contact_map(self) -> ContactMap:
        return self.band.contact_map

    def lookup(self, anchors: np.ndarray, first: np.ndarray, last: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """For the pairs of `Band.lookup`."""
        values = self.band.lookup(anchors, first, last, positions)
        low, contact_map = first.min(), self.contact_map
        positions = positions[low : last.max()]
        rows, columns = ((each, self.coverage[contact_map.bins_of(each)]) for each in (anchors, positions))
        _shrink(self.expected, contact_map.resolution, rows, first - low, last - low, columns, values)
        return values


def ratios_of(contact_map: ContactMap) -> Ratios:
    pixels, (means, fill) = contact_map.pixels, contact_map.profile
    read = _value_of_one_read(means, fill, pixels.values)
    sums = pixels.row_sums
    # Where bins are uneven, a row's sum tells how finely it was cut rather than how well it is covered.
    coverage = sums / sums[sums > 0].mean() if contact_map.edges is None else np.sign(sums)
    band = Band(contact_map, pixels.diagonal, np.full(pixels.bins, read))
    return Ratios(band, np.append(means / read, 0), np.append(coverage, 0))


def _value_of_one_read(means: np.ndarray, fill: np.ndarray, values: np.ndarray) -> float:
    """Balancing hides the counts, but the share of empty pixels gives their Poisson mean, unless few are empty."""
    sparse = (fill > 0) & (fill < LEAST_FILL)
    return float(means[sparse].sum() / -np.log1p(-fill[sparse]).sum() if sparse.any() else values.min())


@kernel()
def _shrink(
    by_offset: np.ndarray,
    resolution: int,
    rows: tuple[np.ndarray, np.ndarray],
    first: np.ndarray,
    last: np.ndarray,
    columns: tuple[np.ndarray, np.ndarray],
    values: np.ndarray,
) -> None:
    """Turn reads into ratios. Rows and columns are positions, with their bins' coverage."""
    (anchors, anchor_coverage), (positions, coverage) = rows, columns
    bins, at = positions // resolution, 0
    for k in range(len(anchors)):
        row = anchors[k] // resolution
        for i in range(first[k], last[k]):
            expected = by_offset[min(abs(bins[i] - row), len(by_offset) - 1)] * anchor_coverage[k] * coverage[i]
            ratio = min((values[at] + PRIOR_READS) / (expected + PRIOR_READS), LARGEST_RATIO) if expected else 1.0
            distance = abs(positions[i] - anchors[k])
            values[at] = 1 + (ratio - 1) * distance / (distance + HALF_TRUSTED_BINS * resolution)
            at += 1
