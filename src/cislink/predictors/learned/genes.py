"""The genes that get no learned link."""

import numpy as np

from cislink.elements.classes import CLASSES
from cislink.links.summary import CLOSED_PROMOTER, NOT_REPORTED
from cislink.predictors.features.by_name import Features
from cislink.results.sample import Sample

# As a share of the mean promoter's activity. In K562, as few genes are expressed below this as without any signal.
LEAST_PROMOTER_ACTIVITY = 0.1
# Normalisation to K562 gives the weakest third of promoters almost no activity, even if all are open. So their reads
# must be few too. Background alone can reach a tenth of the mean.
_LEAST_PROMOTER_READS = 0.25
# Whole peak sets have a tenth or more of their elements at promoters.
_LEAST_AT_PROMOTERS = 0.01


def has_promoters(sample: Sample) -> bool:
    """A list of enhancers alone says nothing about which promoters are open."""
    classes = sample.cohort.landscape.element_classes[sample.activity > 0]
    return bool((classes == CLASSES.index("promoter")).sum() > _LEAST_AT_PROMOTERS * len(classes))


def genes_left_out(features: Features) -> dict[str, np.ndarray]:
    """Masks, by gene status."""
    genes = features.sample.genes
    silent = closed = np.zeros(len(genes), bool)
    if "expression" in genes.columns:
        silent = (genes["expression"].is_not_null() & ~genes["expressed"].fill_null(True)).to_numpy()
    if has_promoters(features.sample):
        closed = features["promoter_openness"] < LEAST_PROMOTER_ACTIVITY
        closed &= features["promoter_reads"] < _LEAST_PROMOTER_READS
    return {NOT_REPORTED: silent, CLOSED_PROMOTER: closed}


def genes_kept(features: Features) -> np.ndarray:
    return ~np.logical_or(*genes_left_out(features).values())
