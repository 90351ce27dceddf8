"""The regions that count towards each gene in one sample's gene-TF matrix."""

import numpy as np

from cislink.links.models import preferred_model
from cislink.links.scores import joined
from cislink.results.affinity_store import ElementAffinities
from cislink.results.sample import Sample
from cislink.results.scoring import scored_links
from cislink.tfs.assignment import Assignment, by_links, by_promoter, by_window
from cislink.tfs.matrix import gene_tf_matrix


def gene_regions(
    sample: Sample, mode: str, window: int, decay: bool, unsequenced: list[str], links: Assignment | None = None
) -> Assignment:
    """`links` take the place of the sample's own. Genes on the `unsequenced` chromosomes are left out."""
    landscape = sample.cohort.landscape
    if mode == "promoter":
        assignment = by_promoter(landscape, window // 2)
    elif mode == "window":
        assignment = by_window(landscape, sample.activity, window // 2, decay)
    else:
        assignment = by_links(landscape, sample.activity, _scored(sample) if links is None else links)
    sequenced = ~landscape.genes["chrom"].is_in(unsequenced).to_numpy()
    return assignment.where((sample.reported & sequenced)[assignment.gene])


def genes_with_regions(assignment: Assignment) -> np.ndarray:
    return np.flatnonzero(np.bincount(assignment.gene))


def summed_affinities(assignment: Assignment, affinities: ElementAffinities) -> np.ndarray:
    """The gene-TF matrix, with a row for each of `genes_with_regions`."""
    return gene_tf_matrix(assignment, genes_with_regions(assignment), affinities.blocks(), affinities.lengths)


def _scored(sample: Sample) -> Assignment:
    links = joined(list(scored_links(sample, preferred_model(list(sample.cohort.models)))))
    return Assignment(links.gene, links.element, links.adapted_activity)
