"""The features that the published models read from ABC's tables, rounded as those print them."""

from functools import lru_cache

import numpy as np

from cislink.base.errors import InputError
from cislink.elements.activity import PROMOTER_QUANTILE_CUTOFF, ElementActivity, GeneActivity
from cislink.elements.signals import quantiles
from cislink.links.geometry import scored_genes
from cislink.links.landscape import Landscape
from cislink.links.models import Abc
from cislink.links.scores import Links
from cislink.predictors.published_tables import housekeeping
from cislink.results.sample import Sample

DECIMALS = 6


def values_to_store(
    elements: ElementActivity, promoters: GeneActivity
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """What a sample with H3K27ac must keep beside its activity: by element, and by gene that ABC scores."""
    if "h3k27ac" not in promoters.coverage:
        return {}, {}
    of_genes = {}
    for assay, own in promoters.coverage.items():
        # Where an assay covers only some chromosomes, a quantile of 0 would add up to 14 to the log-odds.
        quantile = np.where(own.measured, quantiles(own.rpkm, own.measured), promoters.promoter_quantile)
        of_genes["promoter_h3k27ac" if assay == "h3k27ac" else "promoter_access"] = quantile.round(DECIMALS)
    return {"normalised_h3k27ac": elements.normalised["h3k27ac"]}, of_genes


def abc_settings(sample: Sample) -> Abc:
    model = sample.cohort.models.get(Abc.name)
    return model if isinstance(model, Abc) else Abc()


@lru_cache(maxsize=2)
def _housekeeping(landscape: Landscape) -> np.ndarray:
    return housekeeping(landscape.genes)


class AbcValues:
    """Pairs must be ABC's own. Promoter values are quantiles among all genes. An unknown value is 0."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample

    def abc_distance(self, pairs: Links) -> np.ndarray:
        return pairs.distance

    def abc_contact(self, pairs: Links) -> np.ndarray:
        return pairs.contact.round(DECIMALS)

    def abc_score(self, pairs: Links) -> np.ndarray:
        """1 for a gene's own promoter."""
        return np.where(pairs.self_promoter, 1, pairs.score.round(DECIMALS))

    def open_promoter(self) -> np.ndarray:
        """The genes that ABC calls expressed when it is given no expression. The published models score only these."""
        scored = scored_genes(self._sample.cohort.landscape, abc_settings(self._sample))
        return scored & (self.promoter_quantile() >= PROMOTER_QUANTILE_CUTOFF)

    def promoter_quantile(self) -> np.ndarray:
        return self._stored("promoter_activity")

    def promoter_access(self) -> np.ndarray:
        """With one assay, the quantile of activity is that assay's."""
        has_two_assays = "h3k27ac" in self._sample.elements.columns
        return self._stored("promoter_access" if has_two_assays else "promoter_activity")

    def promoter_h3k27ac(self) -> np.ndarray:
        return self._stored("promoter_h3k27ac")

    def element_h3k27ac(self) -> np.ndarray:
        return self._stored("normalised_h3k27ac")

    def housekeeping(self) -> np.ndarray:
        return _housekeeping(self._sample.cohort.landscape).astype(np.float64)

    def _stored(self, name: str) -> np.ndarray:
        for table in (self._sample.genes, self._sample.elements):
            if name in table.columns:
                return table[name].fill_null(0).to_numpy().astype(np.float64).round(DECIMALS)
        raise InputError(
            f"the model needs the {name.replace('_', ' ')} of {self._sample.name}, which this run did not measure. "
            "Run it again from reads."
        )
