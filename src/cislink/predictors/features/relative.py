"""The features of cislink's own score. All are ranks, shares or ratios, so sequencing depth changes none."""

from functools import cached_property

import numpy as np

from cislink.base.jit import kernel
from cislink.contacts.powerlaw import SHORTEST_DISTANCE
from cislink.elements.classes import PROMOTER_REACH
from cislink.elements.signals import ranks
from cislink.links.scores import Links
from cislink.predictors.features.nearby_sums import Totals
from cislink.results.sample import Sample

SITE_REACH, NEARBY_ELEMENTS, NEARBY_PROMOTERS, COMPETING_PROMOTERS = 500, 5000, 100_000, 1_000_000
# Narrow peaks can lie beside a TSS, so a promoter counts as open from further off.
OPEN_REACH = 1000
LEAST_SHARE, LEAST_DISTANCE = 1e-5, 1000
# Sums of levels are rounded to this.
_UNIT = 2.0**-24


class Relative:
    """Each feature comes on the log scale on which its curve is fitted."""

    def __init__(self, sample: Sample) -> None:
        self._sample, self._landscape = sample, sample.cohort.landscape
        self.middles = (self._landscape.starts + self._landscape.ends) // 2
        self._level = _levels(sample.activity)
        self._activity_near = Totals(self._landscape.starts, self._landscape.ends, self._level, _UNIT)
        self.main_tss, at_promoter = self._busiest_tss()
        # Pseudogenes and the like mostly borrow a neighbour's promoter.
        self._counted = sample.genes["in_abc"].to_numpy() & (at_promoter > 0)
        self._promoter = _relative(at_promoter, at_promoter[self._counted])

    def site_share(self) -> np.ndarray:
        """Each element's part of the activity that a perturbation at its centre would silence."""
        site = np.maximum(self._activity_near(self.middles, SITE_REACH), self._level)
        return np.divide(self._level, site, out=np.zeros(len(site)), where=site > 0).astype(np.float32)

    def activity(self) -> np.ndarray:
        return np.log(self._level + 0.1)

    def surrounding_activity(self) -> np.ndarray:
        """That of the other elements nearby."""
        return self._of_others(least=_UNIT)

    def nearby_activity(self) -> np.ndarray:
        """The same in models of format 1, which keep the rounding errors. Those show if no element has a neighbour."""
        return self._of_others(least=0)

    def competing_promoters(self) -> np.ndarray:
        competing = _closeness(self.middles, *self._active_promoters)
        return np.log(_relative(competing, competing) + 0.02)

    def promoter_activity(self) -> np.ndarray:
        # Screens test expressed genes, where a weak promoter means more reliance on enhancers. Silent genes must not
        # pass for the extreme of that, so they count as average.
        return np.log(np.where(self._promoter > 0, self._promoter, 1))

    def promoter_openness(self) -> np.ndarray:
        """The activity around the gene's most open TSS, over its mean. This one is no logarithm."""
        return self._openness(self._activity_near)

    def promoter_reads(self) -> np.ndarray:
        """The same from the reads before normalisation, of H3K27ac if there are no others. Without reads, 0."""
        elements, starts, ends = self._sample.elements, self._landscape.starts, self._landscape.ends
        assay = next((name for name in ("dnase", "atac", "h3k27ac") if name in elements.columns), None)
        if assay is None:
            return np.zeros(len(self.main_tss))
        return self._openness(Totals(starts, ends, np.nan_to_num(elements[assay].to_numpy()) * (ends - starts)))

    def nearby_promoters(self) -> np.ndarray:
        tss, strength = self._active_promoters
        return np.log1p(Totals(tss, tss + 1, strength)(self.main_tss, NEARBY_PROMOTERS))

    def ubiquitous(self) -> np.ndarray:
        return self._sample.genes["ubiquitous"].to_numpy().astype(np.float64)

    def score(self, pairs: Links) -> np.ndarray:
        return np.log(pairs.score + LEAST_SHARE)

    def plain_score(self, pairs: Links) -> np.ndarray:
        """`pairs` must hold all candidates of its genes."""
        product = pairs.activity * pairs.contact
        total = np.bincount(pairs.gene, product).astype(np.float32)
        return np.log(product / _divisor(total)[pairs.gene] + LEAST_SHARE)

    def contact(self, pairs: Links) -> np.ndarray:
        """`pairs` must hold all candidates of its genes."""
        closest = np.zeros(len(self.main_tss), np.float32)
        np.maximum.at(closest, pairs.gene, pairs.contact)
        return np.log(pairs.contact / _divisor(closest)[pairs.gene] + LEAST_SHARE)

    def distance(self, pairs: Links) -> np.ndarray:
        distance = np.abs(self.middles[pairs.element] - self.main_tss[pairs.gene])
        return np.log(distance.astype(np.float32) + LEAST_DISTANCE)

    def _openness(self, near: Totals) -> np.ndarray:
        tss, offsets = self._landscape.all_tss
        signal = np.maximum.reduceat(near(tss, OPEN_REACH), offsets[:-1])
        return _relative(signal, signal[self._counted])

    def _of_others(self, least: float) -> np.ndarray:
        nearby = self._activity_near(self.middles, NEARBY_ELEMENTS) - self._level
        nearby[nearby < least] = 0
        return np.log(_relative(nearby, nearby) + 0.1)

    def _busiest_tss(self) -> tuple[np.ndarray, np.ndarray]:
        """Each gene's TSS with the most activity around it (the most 5' of equals), and that activity."""
        tss, offsets = self._landscape.all_tss
        gene = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        activity = self._activity_near(tss, PROMOTER_REACH)
        best = np.lexsort((np.abs(tss - self._landscape.five_prime_tss[gene]), -activity, gene))[offsets[:-1]]
        return tss[best], activity[best]

    @cached_property
    def _active_promoters(self) -> tuple[np.ndarray, np.ndarray]:
        """Sorted positions, and strengths that reach 1 at the mean promoter's activity."""
        tss, strength = self.main_tss[self._counted], np.minimum(self._promoter[self._counted], 1)
        order = np.argsort(tss, kind="stable")
        return tss[order], strength[order]


def _levels(activity: np.ndarray) -> np.ndarray:
    """Activity by rank among the active elements, spread like an exponential so that the strongest stand out."""
    levels, active = np.zeros(len(activity)), activity > 0
    levels[active] = -np.log1p(-(ranks(activity[active]) - 0.5) / active.sum())
    return levels


def _relative(values: np.ndarray, typical: np.ndarray) -> np.ndarray:
    return values / typical.mean() if typical.any() else values


def _divisor(values: np.ndarray) -> np.ndarray:
    return np.where(values > 0, values, 1)


@kernel()
def _closeness(positions: np.ndarray, tss: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """For each position, the sum of strength / distance over the promoters around it."""
    result = np.zeros(len(positions))
    for at, position in enumerate(positions):
        first = np.searchsorted(tss, position - COMPETING_PROMOTERS)
        for k in range(first, np.searchsorted(tss, position + COMPETING_PROMOTERS)):
            result[at] += strength[k] / max(abs(tss[k] - position), SHORTEST_DISTANCE)
    return result
