"""The motifs that stand out at each gene."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from cislink.analysis.tfs.adjustment import Adjustment
from cislink.analysis.tfs.robust import REFERENCE_ELEMENTS, RobustAffinities, spread
from cislink.base.jit import kernel
from cislink.results.folder import FinishedRun
from cislink.tfs.assignment import Assignment
from cislink.tfs.matrix import gene_tf_matrix
from cislink.tfs.rank_scale import RankScale

TOP = 5
NOTE = (
    "The motifs with the highest affinity ranks in this gene's regions, as z-scores. "
    "A motif match does not show that the TF is expressed or bound."
)
# Both the mean and the standard deviation of a RankScale's scores.
_UNIT = float(np.log2(np.e))


class RankedMotifs(NamedTuple):
    names: list[str]
    gene_ids: pl.Series
    # Genes x TOP, best first: the motifs' numbers, and their z-scores.
    best: np.ndarray
    scores: np.ndarray


def ranked_motifs(results: FinishedRun, sample: str, affinities: RobustAffinities | None) -> RankedMotifs:
    """`affinities` are those of the sample's elements. Results of format 1 have none."""
    if affinities is not None:
        genes, z = z_of_elements(affinities, results.gene_regions(sample))
        gene_ids = results.sample(sample).cohort.landscape.genes["gene_id"][genes]
        return RankedMotifs(affinities.names, gene_ids, *_best(z))
    gene_ids, *columns = results.gene_tf(sample)
    best = top_motifs([column.to_numpy() for column in columns])
    return RankedMotifs([column.name for column in columns], gene_ids, *best)


def z_of_elements(affinities: RobustAffinities, regions: Assignment) -> tuple[np.ndarray, np.ndarray]:
    """The genes that have a region, and for each the weighted z-score of its regions' adjusted robust affinities."""
    gene, element, weight = regions.where((regions.weight > 0) & ~np.isnan(affinities.gc)[regions.element])
    genes, (rows, position) = np.unique(gene), np.unique(element, return_inverse=True)
    if not len(genes):
        return genes, np.zeros((0, len(affinities.names)), np.float32)
    scaled = weight / np.sqrt(np.bincount(gene, np.square(weight, dtype=float)))[gene]
    pieces = ((piece.start, adjusted) for piece, _, adjusted in Adjustment(affinities, rows).pieces())
    units = np.full(len(affinities.names), _UNIT)
    return genes, gene_tf_matrix(Assignment(gene, position, scaled), genes, pieces, units)


def top_motifs(columns: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Where the results keep only the genes' sums: their ranks, once each gene is divided by its geometric mean."""
    matrix = np.column_stack(columns)
    level = np.exp(np.log(matrix + np.finfo(np.float32).tiny).mean(axis=1, keepdims=True))
    relative = matrix / level
    return _best(RankScale(relative[spread(len(matrix), REFERENCE_ELEMENTS)]).scores(relative) / _UNIT - 1)


@kernel()
def _best(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's TOP columns and their values, best first."""
    last = min(TOP, z.shape[1]) - 1
    best, scores = np.zeros((len(z), last + 1), np.int32), np.full((len(z), last + 1), -np.inf, np.float32)
    for gene in range(len(z)):
        for motif in range(z.shape[1]):
            if z[gene, motif] > scores[gene, last]:
                place = last
                while place and z[gene, motif] > scores[gene, place - 1]:
                    scores[gene, place], best[gene, place] = scores[gene, place - 1], best[gene, place - 1]
                    place -= 1
                scores[gene, place], best[gene, place] = z[gene, motif], motif
    return best, scores
