"""Elements and genes on one axis."""

from functools import cached_property

import numpy as np
import polars as pl

from cislink.elements.classes import CLASSES
from cislink.files.frames import places_in
from cislink.genome.chromosomes import in_order
from cislink.genome.intervals import CHROMOSOME_SPACING, chromosomes_of, on_axis, origins


class Landscape:
    """Sorted elements and genes that spell their chromosomes alike. All else refers to them by row number."""

    def __init__(self, elements: pl.DataFrame, genes: pl.DataFrame) -> None:
        self.elements, self.genes = elements, genes
        self.chromosomes = in_order([*chromosomes_of(elements), *chromosomes_of(genes)])
        self.starts, self.ends = on_axis(elements, self.chromosomes)
        self.gene_origins = origins(genes["chrom"], self.chromosomes)

    @cached_property
    def element_chromosomes(self) -> np.ndarray:
        return self.starts // CHROMOSOME_SPACING

    @cached_property
    def gene_chromosomes(self) -> np.ndarray:
        return self.gene_origins // CHROMOSOME_SPACING

    @cached_property
    def element_classes(self) -> np.ndarray:
        """Each element's number in CLASSES."""
        return places_in(CLASSES, self.elements["class"])

    @cached_property
    def gene_names(self) -> tuple[pl.Series, np.ndarray]:
        """The distinct names, and each gene's number among them."""
        names = self.genes["gene_name"]
        return names.unique().sort(), names.rank("dense").to_numpy() - 1

    @cached_property
    def five_prime_tss(self) -> np.ndarray:
        """Each gene's 5' TSS on the axis, 0-based."""
        return self.gene_origins + self.genes["tss"].to_numpy() - 1

    @cached_property
    def all_tss(self) -> tuple[np.ndarray, np.ndarray]:
        return all_tss_on_axis(self.genes, self.gene_origins)

    def elements_around(self, genes: range) -> range:
        """The elements from the first of these genes' chromosomes to the last."""
        if not genes:
            return range(0)
        borders = self.gene_origins[genes[0]], self.gene_origins[genes[-1]] + CHROMOSOME_SPACING
        return range(*np.searchsorted(self.starts, borders))

    def genes_by_chromosome(self, genes: range) -> dict[str, range]:
        numbers, firsts = np.unique(self.gene_chromosomes[genes.start : genes.stop], return_index=True)
        borders = [*(firsts + genes.start).tolist(), genes.stop]
        return {self.chromosomes[number]: range(borders[at], borders[at + 1]) for at, number in enumerate(numbers)}


def all_tss_on_axis(genes: pl.DataFrame, gene_origins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every TSS, 0-based, and the offsets at which each gene's begin."""
    counts = genes["all_tss"].list.len().to_numpy().astype(np.int64)
    return np.repeat(gene_origins, counts) + genes["all_tss"].explode().to_numpy() - 1, np.r_[0, counts.cumsum()]
