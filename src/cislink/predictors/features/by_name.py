"""The feature engine. A model asks for features by name, and only those are computed.

What belongs to an element or a gene is computed once. Pairs come a few genes at a time, as `Links` with the base
model's score, so no table of a genome's pairs is ever held.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

import numpy as np

from cislink.base.errors import InputError
from cislink.links.geometry import gene_batches
from cislink.links.scores import EVERY_PAIR, NO_LINKS, Links, joined
from cislink.links.weights import Weights
from cislink.predictors.features.abc_values import AbcValues
from cislink.predictors.features.arc import Arc
from cislink.predictors.features.relative import Relative
from cislink.predictors.features.surroundings import Surroundings
from cislink.predictors.multiome.stored import Multiome
from cislink.results.sample import Sample
from cislink.results.weight_store import WeightStore

Term = Callable[[np.ndarray], np.ndarray]


def _catalogue(**families: str) -> dict[str, str]:
    return {name: family for family, names in families.items() for name in names.split()}


# Each feature is the method of that name in its family, which is the attribute of that name in `Features`.
OF_ELEMENTS = _catalogue(
    relative="activity nearby_activity surrounding_activity competing_promoters site_share",
    surroundings="neighbours neighbour_activity neighbour_activity_by_gene",
    abc_values="element_h3k27ac",
)
OF_GENES = _catalogue(
    relative="promoter_activity promoter_openness promoter_reads nearby_promoters ubiquitous",
    abc_values="open_promoter promoter_quantile promoter_access promoter_h3k27ac housekeeping",
)
OF_PAIRS = _catalogue(
    relative="score plain_score contact distance",
    abc_values="abc_score abc_contact abc_distance",
    surroundings="tss_count distal_tss_count element_rank distal_rank",
    rna="kendall arc",
)
FEATURES = OF_PAIRS | OF_ELEMENTS | OF_GENES


class Features:
    """A sample's features, for the candidate pairs of the model whose weights `base` holds."""

    def __init__(
        self, sample: Sample, base: WeightStore, tss_table: str = "refseq", multiome: Multiome | None = None
    ) -> None:
        self.sample, self.base, self._tss_table, self._multiome = sample, base, tss_table, multiome
        self._known: dict[str, np.ndarray] = {}

    def __getitem__(self, name: str) -> np.ndarray:
        """A feature of elements or of genes, for all of them."""
        if name not in self._known:
            self._known[name] = self._method(name)()
        return self._known[name]

    def of_pairs(self, name: str, pairs: Links) -> np.ndarray:
        """Any feature, for one batch of `candidates`."""
        if name in OF_PAIRS:
            return self._method(name)(pairs)
        return self[name].take(pairs.element if name in OF_ELEMENTS else pairs.gene)

    def candidates(self, wanted: np.ndarray) -> Iterator[Iterator[Links]]:
        """For each run of whole chromosomes, all pairs of the wanted genes (a mask), a few genes at a time."""
        return (self._batches(weights, wanted) for weights in self.base.pieces(wanted))

    def all_candidates(self, wanted: np.ndarray) -> Iterator[Links]:
        return (pairs for piece in self.candidates(wanted) for pairs in piece)

    def _batches(self, weights: Weights, wanted: np.ndarray) -> Iterator[Links]:
        for genes in gene_batches(weights, wanted, self.base.engine.landscape):
            pairs, _ = self.base.engine.links(weights, self.sample.activity, EVERY_PAIR, genes)
            if len(pairs.gene):
                yield pairs

    def _method(self, name: str) -> Callable[..., np.ndarray]:
        return getattr(getattr(self, FEATURES[name]), name)

    @cached_property
    def relative(self) -> Relative:
        return Relative(self.sample)

    @cached_property
    def surroundings(self) -> Surroundings:
        return Surroundings(self.sample, self._tss_table)

    @cached_property
    def abc_values(self) -> AbcValues:
        return AbcValues(self.sample)

    @cached_property
    def rna(self) -> Arc:
        if self._multiome is None:
            raise InputError(f"the model needs each cell's fragments and RNA counts, which {self.sample.name} lacks.")
        return Arc(self._multiome, self.abc_values, lambda: self.all_candidates(self["open_promoter"]))


class LogOdds:
    """Gives pairs their log-odds: the intercept, and what each term makes of its feature.

    What belongs to elements and to genes is added up once.
    """

    def __init__(self, features: Features, terms: Mapping[str, Term], intercept: float) -> None:
        self._features, self._of_pairs = features, {name: terms[name] for name in terms if name in OF_PAIRS}
        self.of_elements = np.zeros(len(features.sample.activity), np.float32)
        self.of_genes = np.full(len(features.sample.genes), intercept, np.float32)
        for name, term in terms.items():
            if name not in OF_PAIRS:
                total = self.of_elements if name in OF_ELEMENTS else self.of_genes
                total += term(features[name])

    def __call__(self, pairs: Links) -> np.ndarray:
        total = self.of_elements.take(pairs.element) + self.of_genes.take(pairs.gene)
        for name, term in self._of_pairs.items():
            total += term(self._features.of_pairs(name, pairs))
        return total


def logistic(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(log_odds, -80)))


def in_link_order(parts: Iterable[Links]) -> Links:
    """What was kept of one run of chromosomes' batches, sorted by element and then by gene."""
    links = joined([NO_LINKS, *parts])
    return links.where(np.argsort(links.element, kind="stable"))
