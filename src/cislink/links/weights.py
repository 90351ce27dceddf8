"""What a score owes to position alone. All samples with the same elements and contacts share it."""

from typing import NamedTuple

import numpy as np

from cislink.base.jit import kernel


class Windows(NamedTuple):
    """Where elements nest, a gene's run of them can hold some outside its window. Those have the weight 0.

    Element e is a candidate for gene g if `left[g] < marks[e] < right[g]`.
    """

    marks: np.ndarray
    left: np.ndarray
    right: np.ndarray


class Weights(NamedTuple):
    """Some whole chromosomes' gene-element pairs.

    Gene `genes[k]` has the pairs `offsets[k]:offsets[k + 1]`, with the elements from `first[k]` on. Its score for an
    element is activity x weight, as a share of the sum over its pairs.
    """

    genes: np.ndarray
    first: np.ndarray
    offsets: np.ndarray
    weight: np.ndarray
    # The mean over the gene's TSSs; empty where it equals the weight.
    mean_contact: np.ndarray
    # By element, from `first.min()` on: what divides activity x contact to give the adapted activity.
    contact_scale: np.ndarray
    # By gene: whether contact came from a map rather than from distance.
    from_map: np.ndarray
    # The `contact_scale` of the genes that fell back on distance; empty where it is the same.
    distance_scale: np.ndarray = np.empty(0)
    # By pair: a map's contact before ABC scales it and adds the pseudocount. Kept only for ABC's files.
    map_contact: np.ndarray = np.empty(0, np.float32)

    @property
    def contact(self) -> np.ndarray:
        return self.mean_contact if len(self.mean_contact) else self.weight


def chromosome_maxima(by_gene: np.ndarray, gene_chromosomes: np.ndarray, element_chromosomes: np.ndarray) -> np.ndarray:
    """For each element, the largest value among its chromosome's genes."""
    maxima = np.zeros(max(gene_chromosomes.max(initial=0), element_chromosomes.max(initial=0)) + 1)
    np.maximum.at(maxima, gene_chromosomes, by_gene)
    return maxima[element_chromosomes]


def run_maxima(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The largest of each run `offsets[k]:offsets[k + 1]`, or 0 for an empty one."""
    maxima, filled = np.zeros(len(offsets) - 1, values.dtype), np.diff(offsets) > 0
    maxima[filled] = np.maximum.reduceat(values, offsets[:-1][filled])
    return maxima


def candidate_maxima(weights: Weights, by_element: np.ndarray, windows: Windows) -> np.ndarray:
    """For each gene, the largest value among its candidates."""
    return _candidate_maxima(weights.genes, weights.first, weights.offsets, by_element, windows)


@kernel()
def _candidate_maxima(
    genes: np.ndarray, first: np.ndarray, offsets: np.ndarray, by_element: np.ndarray, windows: Windows
) -> np.ndarray:
    maxima = np.zeros(len(genes), by_element.dtype)
    for k, gene in enumerate(genes):
        values, largest = by_element[first[k] :], maxima[k]
        for i in range(offsets[k + 1] - offsets[k]):
            if values[i] > largest and is_candidate(windows, gene, first[k] + i):
                largest = values[i]
        maxima[k] = largest
    return maxima


@kernel(inline="always")
def is_candidate(windows: Windows, gene: int, element: int) -> bool:
    return windows.left[gene] < windows.marks[element] < windows.right[gene]
