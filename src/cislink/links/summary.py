"""What became of each gene under one model."""

from collections.abc import Mapping

import numpy as np

from cislink.base.jit import kernel
from cislink.links.scores import Links
from cislink.links.weights import Weights

STATUSES = LINKED, NO_CANDIDATE, NO_ACTIVITY, TOO_LOW, NOT_SCORED, NOT_REPORTED, CLOSED_PROMOTER = (
    "linked",
    "no element in the window",
    "no active element in the window",
    "every score is below the threshold",
    "this model leaves out the gene's type or chromosome",
    "not expressed",
    "the promoter is closed",
)


class GeneSummary:
    """Fed piece by piece while a sample is scored."""

    def __init__(self, genes: int, left_out: Mapping[str, np.ndarray] = {}) -> None:
        """`left_out` has the genes that the model gives no link, by status."""
        self.candidates, self.links = np.zeros(genes, np.int64), np.zeros(genes, np.int64)
        self.from_map, self.has_signal = np.zeros(genes, bool), np.zeros(genes, bool)
        self._sums, self._left_out = np.zeros((3, genes)), left_out

    def add_genes(self, weights: Weights, totals: np.ndarray) -> None:
        self.candidates[weights.genes] = np.diff(weights.offsets)
        self.from_map[weights.genes], self.has_signal[weights.genes] = weights.from_map, totals > 0

    def take_genes(self, base: "GeneSummary", uses_map: bool) -> None:
        """In place of `add_genes`, for a model that scores the pairs of `base`."""
        self.candidates, self.has_signal, self.from_map = base.candidates, base.has_signal, base.from_map & uses_map

    def add(self, links: Links) -> None:
        _add_links(links.gene, (links.activity, links.contact, links.distance), self.links, self._sums)

    @property
    def means(self) -> np.ndarray:
        """Genes x (activity, contact, distance) over each gene's links; 0 without any."""
        return (self._sums / np.maximum(self.links, 1)).T

    def statuses(self, scored: np.ndarray, reported: np.ndarray) -> np.ndarray:
        """Each gene's number in STATUSES."""
        cases = [
            (LINKED, self.links > 0),
            (NOT_SCORED, ~scored),
            (NOT_REPORTED, ~reported),
            (NO_CANDIDATE, self.candidates == 0),
            (NO_ACTIVITY, ~self.has_signal),
            *self._left_out.items(),
        ]
        numbers = [STATUSES.index(status) for status, _ in cases]
        return np.select([genes for _, genes in cases], numbers, STATUSES.index(TOO_LOW))


@kernel()
def _add_links(genes: np.ndarray, values: tuple[np.ndarray, ...], counts: np.ndarray, sums: np.ndarray) -> None:
    for link, gene in enumerate(genes):
        counts[gene] += 1
        for kind in range(len(values)):
            sums[kind, gene] += values[kind][link]
