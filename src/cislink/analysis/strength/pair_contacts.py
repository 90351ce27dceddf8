"""The contact of chosen element-gene pairs, on a scale that no map's depth or decay changes."""

import numpy as np

from cislink.base.jit import kernel
from cislink.contacts.powerlaw import SHORTEST_DISTANCE
from cislink.links.engine import Engine
from cislink.links.weights import Weights

_PAIRS_FOR_DECAY = 200_000
_BINS_PER_DOUBLING = 2


@kernel()
def contact_by_distance(
    element: np.ndarray, gene: np.ndarray, starts: np.ndarray, ends: np.ndarray, tss: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """As in gABC, the mean of 1 / distance over a gene's TSSs, but scaled to 1 at the shortest. A row of -1 gives 0."""
    contact = np.zeros(len(element), np.float32)
    for pair in range(len(element)):
        if element[pair] >= 0 and gene[pair] >= 0:
            start, last, total = starts[element[pair]], ends[element[pair]] - 1, 0.0
            for position in tss[offsets[gene[pair]] : offsets[gene[pair] + 1]]:
                total += SHORTEST_DISTANCE / max(start - position, position - last, SHORTEST_DISTANCE)
            contact[pair] = total / (offsets[gene[pair] + 1] - offsets[gene[pair]])
    return contact


def candidates_in(weights: Weights, element: np.ndarray, gene: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of the pairs (sorted by gene) these weights hold, and where."""
    first, last = np.searchsorted(gene, [weights.genes[0], weights.genes[-1] + 1])
    within = gene[first:last] - weights.genes[0]
    step = element[first:last] - weights.first[within]
    rows = np.flatnonzero((step >= 0) & (step < np.diff(weights.offsets)[within]))
    return rows + first, weights.offsets[within[rows]] + step[rows]


def over_expected(engine: Engine, weights: Weights, places: np.ndarray) -> np.ndarray:
    """The contact at some places of the weights, over the map's mean at that distance. NaN where no map was used."""
    usual = np.arange(0, weights.offsets[-1], max(1, weights.offsets[-1] // _PAIRS_FOR_DECAY))
    (usual_ratios, usual_bins), (ratios, bins) = (_over_distance(engine, weights, some) for some in (usual, places))
    mapped = ~np.isnan(usual_ratios)
    sizes = np.bincount(usual_bins[mapped], minlength=bins.max(initial=0) + 1)
    sums = np.bincount(usual_bins[mapped], usual_ratios[mapped], len(sizes))
    return ratios * np.divide(sizes, sums, out=np.full(len(sizes), np.nan), where=sums > 0)[bins]


def _over_distance(engine: Engine, weights: Weights, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Contact over that from distance, and the bin of that distance."""
    within = np.searchsorted(weights.offsets, places, side="right") - 1
    element, gene = weights.first[within] + places - weights.offsets[within], weights.genes[within]
    landscape, geometry = engine.landscape, engine.geometry
    expected = contact_by_distance(element, gene, landscape.starts, landscape.ends, geometry.tss, geometry.tss_offsets)
    bins = (-_BINS_PER_DOUBLING * np.log2(expected)).astype(np.int64)
    return np.where(weights.from_map[within], weights.contact[places] / expected, np.nan), bins
