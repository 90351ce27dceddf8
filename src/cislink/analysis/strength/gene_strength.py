"""One value for each gene and sample that compares across samples."""

import numpy as np

from cislink.analysis.strength.strengths import Strengths
from cislink.genome.intervals import overlapping

REACH = 100_000


def gene_strengths(strengths: Strengths, genes: np.ndarray, tss: np.ndarray) -> np.ndarray:
    """Samples x `genes` (rows of `strengths.genes`): the summed strength of the elements within `REACH` of the TSS.

    All samples are summed over the same pairs, linked or not, so that no threshold makes a difference between them.
    """
    activity = strengths.activity
    centres = activity.origins(strengths.genes["chrom"][genes]) + tss
    column, element = overlapping(activity.starts, activity.ends, centres - REACH, centres + REACH + 1)
    pairs = strengths.pairs(element, genes[column])
    values = np.empty((len(strengths.samples), len(genes)), np.float32)
    for row, sample in zip(values, strengths.samples):
        row[:] = np.bincount(column, strengths.terms(sample, pairs).strength, len(genes))
    return values
