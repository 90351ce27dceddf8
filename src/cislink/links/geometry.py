"""Where a model puts TSSs, and how it measures distance to an element."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from cislink.base.jit import kernel
from cislink.genome.chromosomes import alias
from cislink.genome.intervals import CHROMOSOME_SPACING
from cislink.links.landscape import Landscape
from cislink.links.models import Abc, Model
from cislink.links.weights import Weights, Windows

PAIRS_AT_ONCE = 1 << 17


class Geometry(NamedTuple):
    """Gene g has the TSSs `tss[tss_offsets[g]:tss_offsets[g + 1]]`, on the landscape's axis.

    Distance is measured to the nearest point from `near` to `far`: gABC's whole element, or ABC's midpoint.
    Those two are in half bases, since a midpoint can fall between two.
    """

    tss: np.ndarray
    tss_offsets: np.ndarray
    near: np.ndarray
    far: np.ndarray


def geometry_of(landscape: Landscape, model: Model) -> Geometry:
    genes, one_each = landscape.genes, np.arange(len(landscape.genes) + 1)
    if isinstance(model, Abc):
        middle = landscape.starts + landscape.ends
        return Geometry(landscape.gene_origins + genes["abc_tss"].to_numpy(), one_each, middle, middle)
    edges = 2 * landscape.starts, 2 * (landscape.ends - 1)
    if not model.all_tss:
        return Geometry(landscape.five_prime_tss, one_each, *edges)
    return Geometry(*landscape.all_tss, *edges)


def windows_of(landscape: Landscape, geometry: Geometry, model: Model) -> Windows:
    """ABC takes the elements whose midpoints are within reach, and gABC those that overlap its window."""
    if isinstance(model, Abc):
        return Windows(geometry.near, 2 * (geometry.tss - model.reach), 2 * (geometry.tss + model.reach))
    left = geometry.tss[geometry.tss_offsets[:-1]] - model.window // 2
    return Windows(landscape.ends, left, np.full(len(left), np.iinfo(np.int64).max))


def shown_tss(genes: pl.DataFrame, model: Model) -> np.ndarray:
    """The 0-based position of the one TSS that tables and figures show for each gene."""
    if isinstance(model, Abc):
        return genes["abc_tss"].to_numpy() - (genes["strand"] == "-").to_numpy()
    return genes["tss"].to_numpy() - 1


def scored_genes(landscape: Landscape, model: Model) -> np.ndarray:
    if not isinstance(model, Abc):
        return np.ones(len(landscape.genes), bool)
    allowed = np.array([model.chry or alias(chrom) != "y" for chrom in landscape.chromosomes])
    return landscape.genes["in_abc"].to_numpy() & allowed[landscape.gene_chromosomes]


def batches(sizes: np.ndarray) -> Iterator[slice]:
    """Runs of rows whose sizes add up to what a processor cache holds."""
    borders = np.flatnonzero(np.diff(sizes.cumsum() // PAIRS_AT_ONCE)) + 1
    return (slice(a, b) for a, b in pairwise([0, *borders.tolist(), len(sizes)]))


def gene_batches(weights: Weights, wanted: np.ndarray, landscape: Landscape) -> Iterator[np.ndarray]:
    """The wanted genes of some weights, a few at a time, as masks.

    A chromosome is cut in the same places whichever others share its weights, so no order depends on the cores.
    """
    genes, sizes = (values[wanted[weights.genes]] for values in (weights.genes, np.diff(weights.offsets)))
    before, chromosomes = sizes.cumsum() - sizes, landscape.gene_chromosomes[genes]
    origins = before[np.searchsorted(chromosomes, chromosomes)]
    within, between = (np.diff(pairs // PAIRS_AT_ONCE) > 0 for pairs in (before - origins, origins))
    return (
        np.bincount(some, minlength=len(wanted)) > 0 for some in np.split(genes, np.flatnonzero(within | between) + 1)
    )


@kernel(inline="always")
def half_bases_between(tss: int, near: int, far: int) -> int:
    return max(near - 2 * tss, 2 * tss - far, 0)


class Ruler:
    """Measures from TSSs to some elements. Places are kept as floats, with which more processors use vectors."""

    def __init__(self, near: np.ndarray, far: np.ndarray) -> None:
        self._near, self._far = _within_chromosome(near), _within_chromosome(far)

    def distances(self, tss: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """From each TSS to its elements `first:last`, one TSS after another."""
        result = np.empty((last - first).sum(), np.float32)
        _fill_distances(_within_chromosome(2 * tss), first, last, self._near, self._far, result)
        return result


def _within_chromosome(half_bases: np.ndarray) -> np.ndarray:
    return (half_bases % (2 * CHROMOSOME_SPACING)).astype(np.float64)


@kernel(fastmath={"nnan", "nsz"})
def _fill_distances(
    tss: np.ndarray, first: np.ndarray, last: np.ndarray, near: np.ndarray, far: np.ndarray, result: np.ndarray
) -> None:
    at = 0
    for k in range(len(tss)):
        row, nears, fars = result[at:], near[first[k] : last[k]], far[first[k] : last[k]]
        position = tss[k]
        for i in range(len(nears)):
            row[i] = np.float32(max(nears[i] - position, position - fars[i], 0.0)) * np.float32(0.5)
        at += len(nears)
