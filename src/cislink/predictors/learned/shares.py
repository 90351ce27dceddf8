"""The pairs that the learned score starts from: each element's plain share of a gene's activity x contact."""

from collections.abc import Iterator

import numpy as np

from cislink.base.jit import kernel
from cislink.links.scores import Kept, Links, links_of
from cislink.links.weights import Weights, Windows, is_candidate
from cislink.predictors.features.relative import LEAST_DISTANCE, LEAST_SHARE, Relative
from cislink.predictors.learned.curve import Curve
from cislink.results.weight_store import WeightStore

# A float32 without its last 20 bits names one of eight steps between two powers of 2.
_DROPPED_BITS = 20
_STEPS = (np.arange(2040, dtype=np.int32) << _DROPPED_BITS).view(np.float32)


class PlainShares(WeightStore):
    """Another store's pairs, with contact as their weight. That undoes gABC's adaptation."""

    def __init__(self, store: WeightStore) -> None:
        self.engine, self._store = store.engine, store

    def pieces(self, wanted: np.ndarray) -> Iterator[Weights]:
        return (weights._replace(weight=weights.contact) for weights in self._store.pieces(wanted))

    def reaching(
        self,
        activity: np.ndarray,
        relative: Relative,
        curves: tuple[Curve, Curve],
        given: np.ndarray,
        needed: np.ndarray,
    ) -> Iterator[Links]:
        """For each run of chromosomes, all pairs whose log-odds can reach a bar, and few others.

        `curves` are the straight lines of the share and of distance. Each element is `given` some log-odds, and each
        gene has `needed` ones, which are infinite if it is not wanted.
        """
        of_elements, of_genes = (activity, relative.middles, given), (relative.main_tss, needed)
        ceilings = _ceilings(curves[0], LEAST_SHARE), _ceilings(curves[1], LEAST_DISTANCE)
        for weights in self.pieces(np.isfinite(needed)):
            kept = Kept(*_select(weights, self.engine.windows, of_elements, of_genes, ceilings))
            yield links_of(weights, activity, kept, self.engine.geometry, self.engine.landscape)


def _ceilings(line: Curve, offset: float) -> np.ndarray:
    """The most that a feature adds within each step. Looking that up is far faster than taking a logarithm."""
    heights = line(np.log(_STEPS + offset))
    return np.maximum(heights[:-1], heights[1:])


@kernel(fastmath={"reassoc"})
def _select(
    weights: Weights, windows: Windows, of_elements: tuple, of_genes: tuple, ceilings: tuple
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The kept elements, gene after gene; where each gene's begin; and each gene's sum of activity x contact."""
    (activities, all_middles, all_given), (tss, needed), (by_share, by_distance) = of_elements, of_genes, ceilings
    borders, totals = np.zeros(len(weights.genes) + 1, np.int64), np.zeros(len(weights.genes))
    found, count = np.empty(weights.offsets[-1], np.int32), 0
    for k, gene in enumerate(weights.genes):
        first, contact = weights.first[k], weights.weight[weights.offsets[k] : weights.offsets[k + 1]]
        activity, middles, given = activities[first:], all_middles[first:], all_given[first:]
        total = 0.0
        if needed[gene] < np.inf:
            for i in range(len(contact)):
                total += np.float64(activity[i]) * np.float64(contact[i])
        if total > 0:
            per_total, position, bar = 1 / total, tss[gene], needed[gene]
            for i in range(len(contact)):
                share = abs(per_total * activity[i] * contact[i])
                distance = abs(middles[i] - position)
                most = given[i] + by_share[np.float32(share).view(np.uint32) >> _DROPPED_BITS]
                most += by_distance[np.float32(distance).view(np.uint32) >> _DROPPED_BITS]
                if most >= bar and is_candidate(windows, gene, first + i):
                    found[count] = first + i
                    count += 1
        borders[k + 1], totals[k] = count, total
    return found[:count], borders, totals
