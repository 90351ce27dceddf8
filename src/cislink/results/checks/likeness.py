"""How much each sample resembles the others. Promoters are compared, because cell types differ least there."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from cislink.elements.classes import PROMOTER_REACH
from cislink.elements.element_set import ElementSet
from cislink.elements.signals import ranks
from cislink.results.checks.signal import FEWEST_PEERS
from cislink.results.sample import landscape_of

_FEWEST_GENES, _MOST_GENES = 100, 2000


def likeness(sets: Iterable[ElementSet]) -> dict[str, float]:
    """Each sample's rank correlation with the mean of the others that have the same genes, where there are enough."""
    by_genes: dict[tuple[str, ...], dict[str, np.ndarray]] = defaultdict(dict)
    for element_set in sets:
        if element_set.facts:
            by_genes[tuple(element_set.genes["gene_id"])].update(_promoter_activities(element_set))
    return {name: value for profiles in by_genes.values() for name, value in _correlations(profiles).items()}


def _promoter_activities(element_set: ElementSet) -> Iterator[tuple[str, np.ndarray]]:
    """The activity of the element at each gene's TSS, or 0."""
    landscape = landscape_of(element_set)
    tss = (landscape.gene_origins + landscape.genes["abc_tss"].to_numpy())[landscape.genes["in_abc"].to_numpy()]
    rows = np.searchsorted(landscape.starts, tss + PROMOTER_REACH // 2) - 1
    at_tss = (rows >= 0) & (landscape.ends[rows] > tss - PROMOTER_REACH // 2)
    for sample in element_set.facts:
        yield sample, element_set.activity(sample)[rows] * at_tss


def _correlations(profiles: Mapping[str, np.ndarray]) -> dict[str, float]:
    # Genes that most samples have nothing for would make any two of them look alike.
    genes = np.flatnonzero(2 * sum(profile > 0 for profile in profiles.values()) > len(profiles))
    if len(profiles) < FEWEST_PEERS or len(genes) < _FEWEST_GENES:
        return {}
    genes = genes[:: 1 + len(genes) // _MOST_GENES]
    own = np.array([ranks(profile[genes]) for profile in profiles.values()]) - (len(genes) + 1) / 2
    others = own.sum(axis=0) - own
    spread = np.sqrt((own**2).sum(axis=1) * (others**2).sum(axis=1))
    return dict(zip(profiles, ((own * others).sum(axis=1) / np.maximum(spread, 1)).round(3).tolist()))
