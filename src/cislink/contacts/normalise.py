"""From raw counts to a balanced matrix: with the map's own factors if it has any, else with computed ones."""

from collections.abc import Callable, Iterable

import numpy as np

from cislink.base.jit import kernel
from cislink.contacts.contact_map import ContactMap, Kind
from cislink.contacts.pixels import Piece, Pixels, gather

COMPUTED = "balanced by cislink"
BALANCING_REACH = 5_000_000
FEWEST_PARTNERS = 10
TOLERANCE = 1e-4
MOST_STEPS = 200


def normalised(
    counts: Callable[[], Iterable[Piece]], stored: Iterable[tuple[str, np.ndarray]], resolution: int, reach_bins: int
) -> ContactMap | None:
    """Divide the counts by the first usable of the `stored` factors. `counts` starts a pass over the chromosome."""
    usable = ((name, factors) for name, factors in stored if (np.isfinite(factors) & (factors > 0)).any())
    name, factors = next(usable, (COMPUTED, None))
    if factors is None:
        factors = balancing_factors(gather(counts(), max(BALANCING_REACH // resolution, 1000)))
    factors = np.where(np.isfinite(factors) & (factors > 0), factors, np.nan).astype(float)
    if np.isnan(factors).all():
        return None
    factors /= np.nanmedian(factors)
    pixels = gather(counts(), reach_bins, factors)
    if not pixels.off_diagonal:
        return None
    # Juicer scales its factors to keep the total count. Cooler's have any scale, and are brought to the same one.
    scale = pixels.total_before_factors / pixels.row_sums.sum()
    for array in (pixels.values, pixels.diagonal, pixels.row_sums, pixels.far_sums):
        array *= np.float32(scale)
    return ContactMap(pixels, resolution, Kind.BALANCED, name, factors / np.sqrt(scale))


def balancing_factors(counts: Pixels) -> np.ndarray:
    """Factors that give all rows one sum (iterative correction, Imakaev et al. 2012). Sparse bins get NaN."""
    partners = np.diff(counts.starts) - (counts.diagonal > 0)
    if not partners.any():
        return np.full(counts.bins, np.nan)
    usable = partners >= min(FEWEST_PARTNERS, np.median(partners[partners > 0]) / 2)
    weights = usable.astype(float)
    for step in range(1, 5 * MOST_STEPS):
        sums = weights * _weighted_counts(counts, weights)
        usable &= sums > 0
        if step % MOST_STEPS == 0:  # a few isolated bins can keep a sparse matrix from ever balancing
            usable &= abs(sums / np.median(sums[usable]) - 1) < 0.01
        if not usable.any():
            break
        excess = np.where(usable, sums / sums[usable].mean(), 1)
        weights = usable * weights / np.sqrt(excess)
        if step % MOST_STEPS and abs(excess - 1).max() < TOLERANCE:
            break
    return 1 / np.where(usable, weights, np.nan)


def _weighted_counts(counts: Pixels, weights: np.ndarray) -> np.ndarray:
    """Far pixels are known only by their row's sum, so they take the mean weight of all far pixels."""
    far_weight = np.average(weights, weights=counts.far_sums) if counts.far_sums.any() else 0
    return _multiply(counts.starts, counts.columns, counts.values, weights) + counts.far_sums * far_weight


@kernel()
def _multiply(starts: np.ndarray, columns: np.ndarray, values: np.ndarray, vector: np.ndarray) -> np.ndarray:
    product = np.empty(len(vector))
    for row in range(len(vector)):
        total = 0.0
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total += values[at] * vector[np.uint32(columns[at])]
        product[row] = total
    return product
