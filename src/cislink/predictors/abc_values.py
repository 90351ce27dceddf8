"""ABC's values for any pairs, as its tables print them."""

from collections.abc import Iterator

import numpy as np

from cislink.base.jit import kernel
from cislink.elements.classes import PROMOTER_REACH
from cislink.links.models import Abc
from cislink.links.scores import Links
from cislink.links.weights import Weights
from cislink.predictors.signals import DECIMALS
from cislink.results.sample import Sample
from cislink.results.weight_store import WeightStore


class AbcValues:
    """The pairs are those of `base`. If that is gABC, they are looked up in ABC's weights; one it lacks has 0."""

    def __init__(self, sample: Sample, base: WeightStore) -> None:
        self._is_base = isinstance(base.engine.model, Abc)
        self._store = base if self._is_base else sample.store(Abc.name)
        self._activity, self._landscape = sample.activity, sample.cohort.landscape
        self._tss, self._half_bases = self._store.engine.geometry.tss, self._store.engine.geometry.near
        self._held: list[Weights] = []
        self._totals = np.full(len(self._tss), np.nan)

    def abc_distance(self, pairs: Links) -> np.ndarray:
        if self._is_base:
            return pairs.distance
        return np.abs(self._half_bases[pairs.element] - 2 * self._tss[pairs.gene]).astype(np.float32) / 2

    def abc_contact(self, pairs: Links) -> np.ndarray:
        return (pairs.contact if self._is_base else self._contact(pairs)).round(DECIMALS)

    def abc_score(self, pairs: Links) -> np.ndarray:
        """1 for a gene's own promoter."""
        if self._is_base:
            return np.where(pairs.self_promoter, 1, pairs.score.round(DECIMALS))
        products, totals = pairs.activity * self._contact(pairs), self._totals[pairs.gene]
        shares = np.divide(products, totals, out=np.zeros_like(products), where=totals > 0)
        tss, starts, ends = self._tss[pairs.gene], self._landscape.starts, self._landscape.ends
        is_own = (starts[pairs.element] - PROMOTER_REACH < tss) & (tss < ends[pairs.element] + PROMOTER_REACH)
        return np.where(is_own & (totals >= 0), 1, shares.round(DECIMALS))

    def _contact(self, pairs: Links) -> np.ndarray:
        contact = np.zeros(len(pairs.gene), np.float32)
        for weights in self._weights(pairs.gene):
            _look_up(weights, self._activity, pairs.element, pairs.gene, contact, self._totals)
        return contact

    def _weights(self, genes: np.ndarray) -> Iterator[Weights]:
        """Batches come in genome order, so the last one's weights mostly serve the next."""
        wanted = np.bincount(genes, minlength=len(self._tss)) > 0
        self._held = [weights for weights in self._held if wanted[weights.genes].any()]
        for weights in self._held:
            wanted[weights.genes] = False
        self._held += self._store.pieces(wanted)
        return iter(self._held)


@kernel()
def _look_up(
    weights: Weights,
    activity: np.ndarray,
    elements: np.ndarray,
    genes: np.ndarray,
    contact: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Fill in the pairs that these weights hold, and their genes' sums of activity x contact where not yet known."""
    first, offsets, weight, lowest = weights.first, weights.offsets, weights.weight, weights.genes[0]
    for row, gene in enumerate(genes):
        k = gene - lowest
        if 0 <= k < len(first) and 0 <= elements[row] - first[k] < offsets[k + 1] - offsets[k]:
            contact[row] = abs(weight[offsets[k] + elements[row] - first[k]])
            if np.isnan(totals[gene]):
                total = 0.0
                for at in range(offsets[k + 1] - offsets[k]):
                    total += np.float64(activity[first[k] + at]) * weight[offsets[k] + at]
                totals[gene] = total
