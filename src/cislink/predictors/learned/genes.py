"""The genes that get no learned link."""

import numpy as np

from cislink.elements.classes import CLASSES
from cislink.links.summary import CLOSED_PROMOTER, NOT_REPORTED
from cislink.predictors.features import Features
from cislink.results.sample import Sample

# As a share of the mean promoter's activity. In K562, as few genes are expressed below this as without any signal.
LEAST_PROMOTER_ACTIVITY = 0.1
# Elements from reads include all promoters, and closed ones have background signal. So the weakest fifth
# count as closed too, if they are well below the mean and there are enough genes to tell.
_WEAKEST, _WELL_BELOW, _FEWEST_GENES = 0.2, 0.7, 100
# Whole peak sets have a tenth or more of their elements at promoters.
_LEAST_AT_PROMOTERS = 0.01


def has_promoters(sample: Sample) -> bool:
    """A list of enhancers alone says nothing about which promoters are open."""
    classes = sample.cohort.landscape.element_classes[sample.activity > 0]
    return bool((classes == CLASSES.index("promoter")).sum() > _LEAST_AT_PROMOTERS * len(classes))


def genes_left_out(features: Features) -> dict[str, np.ndarray]:
    """Masks, by gene status."""
    genes = features.sample.genes
    known = expressed = np.zeros(len(genes), bool)
    if "expression" in genes.columns:
        known = genes["expression"].is_not_null().to_numpy()
        expressed = known & genes["expressed"].fill_null(False).to_numpy()
    closed = np.zeros(len(genes), bool)
    if has_promoters(features.sample):
        openness = features["promoter_openness"]
        closed = (openness < LEAST_PROMOTER_ACTIVITY) | (
            (openness < _background(features.sample, openness)) & ~expressed
        )
    return {NOT_REPORTED: known & ~expressed, CLOSED_PROMOTER: closed}


def genes_kept(features: Features) -> np.ndarray:
    return ~np.logical_or(*genes_left_out(features).values())


def _background(sample: Sample, openness: np.ndarray) -> float:
    chromosomes = sample.cohort.landscape.gene_chromosomes
    has_signal = np.bincount(chromosomes, openness)[chromosomes] > 0
    usual = openness[has_signal & sample.genes["in_abc"].to_numpy()]
    if len(usual) < _FEWEST_GENES:
        return 0
    return min(float(np.quantile(usual, _WEAKEST)), _WELL_BELOW)
