"""What lies around an element and between it and a gene, as ENCODE-rE2G defines it (Gschwind et al. 2023).

The released rE2G models were fitted to three features with faults, which therefore have a second form here:
`distal_tss_count` and `distal_rank` are 0 for promoters, and `neighbour_activity_by_gene` counts each neighbour once
for each of its genes. New models should use the plain forms.
"""

from functools import cached_property

import numpy as np

from cislink.base.jit import kernel
from cislink.elements.classes import CLASSES
from cislink.genome.intervals import origins
from cislink.links.scores import Links
from cislink.predictors.features.abc_values import AbcValues, abc_settings
from cislink.predictors.features.nearby_sums import Totals
from cislink.predictors.published_tables import tss_to_count
from cislink.results.sample import Sample

TSS_REACH, NEIGHBOUR_REACH = 250, 5000


class Surroundings:
    def __init__(self, sample: Sample, tss_table: str) -> None:
        self._sample, self._landscape = sample, sample.cohort.landscape
        self._counted_tss, self.has_published_tss = tss_to_count(tss_table, self._landscape.genes)
        self._tss = self._landscape.gene_origins + self._landscape.genes["abc_tss"].to_numpy()
        self._half_bases = self._landscape.starts + self._landscape.ends
        self._middles = self._half_bases // 2
        self.is_distal = self._landscape.element_classes != CLASSES.index("promoter")

    def tss_count(self, pairs: Links) -> np.ndarray:
        """The TSS windows from the far edge of the element to the gene's TSS, whose own window counts."""
        return _tss_counts(pairs.element, pairs.gene, self._half_bases, self._tss, *self._windows)

    def distal_tss_count(self, pairs: Links) -> np.ndarray:
        return self.tss_count(pairs) * self.is_distal.take(pairs.element)

    def element_rank(self, pairs: Links) -> np.ndarray:
        """1 for the nearest element on each side of the TSS, 2 for the next, and so on."""
        return _ranks(pairs.element, pairs.gene, *self._places_of_all)

    def distal_rank(self, pairs: Links) -> np.ndarray:
        return _ranks(pairs.element, pairs.gene, *self._places_of_distal) * self.is_distal.take(pairs.element)

    def neighbours(self) -> np.ndarray:
        return self._of_neighbours(1.0 * (self._genes_in_reach > 0))

    def neighbour_activity(self) -> np.ndarray:
        return self._of_neighbours(1.0 * (self._genes_in_reach > 0) * self._sample.activity)

    def neighbour_activity_by_gene(self) -> np.ndarray:
        return self._of_neighbours(self._genes_in_reach * self._sample.activity)

    def _of_neighbours(self, values: np.ndarray) -> np.ndarray:
        totals = Totals(self._landscape.starts, self._landscape.ends, values)(self._middles, NEIGHBOUR_REACH)
        return np.maximum(totals - values, 0)

    @cached_property
    def _genes_in_reach(self) -> np.ndarray:
        tss = 2 * np.sort(self._tss[AbcValues(self._sample).open_promoter()])
        reach = 2 * abc_settings(self._sample).reach
        return np.searchsorted(tss, self._half_bases + reach) - np.searchsorted(tss, self._half_bases - reach, "right")

    @cached_property
    def _windows(self) -> tuple[np.ndarray, np.ndarray]:
        """By element and by gene: the windows that end before it, and those that start before its end.

        For genes, the third column is the second for a stretch that ends one base short of the TSS.
        """
        table, landscape = self._counted_tss, self._landscape
        centres = np.sort(origins(table["chrom"], landscape.chromosomes) + table["tss"].to_numpy())

        def counts(start: np.ndarray, *ends: np.ndarray) -> np.ndarray:
            ended = np.searchsorted(centres + TSS_REACH, start, "right")
            return np.column_stack([ended, *(np.searchsorted(centres - TSS_REACH, end) for end in ends)])

        return counts(landscape.starts, landscape.ends), counts(self._tss, self._tss, self._tss - 1)

    @cached_property
    def _places_of_all(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._places(np.arange(len(self._middles)))

    @cached_property
    def _places_of_distal(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._places(np.flatnonzero(self.is_distal))

    def _places(self, elements: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each element's place among these by its middle, and how many lie before each TSS, and up to it."""
        ordered = elements[np.argsort(self._middles[elements], kind="stable")]
        places, middles = np.zeros(len(self._middles), np.int64), self._middles[ordered]
        places[ordered] = np.arange(len(ordered))
        return places, np.searchsorted(middles, self._tss), np.searchsorted(middles, self._tss, "right")


@kernel()
def _tss_counts(
    elements: np.ndarray,
    genes: np.ndarray,
    half_bases: np.ndarray,
    tss: np.ndarray,
    at_elements: np.ndarray,
    at_genes: np.ndarray,
) -> np.ndarray:
    counts = np.empty(len(genes), np.float32)
    for row in range(len(genes)):
        element, gene = elements[row], genes[row]
        middle = half_bases[element] >> 1
        if tss[gene] < middle:
            counts[row] = at_elements[element, 1] - at_genes[gene, 0]
        else:
            falls_short = half_bases[element] & 1 & (middle < tss[gene])
            counts[row] = at_genes[gene, 1 + falls_short] - at_elements[element, 0]
    return counts


@kernel()
def _ranks(
    elements: np.ndarray, genes: np.ndarray, places: np.ndarray, before: np.ndarray, up_to: np.ndarray
) -> np.ndarray:
    ranks = np.empty(len(genes), np.float32)
    for row in range(len(genes)):
        place, gene = places[elements[row]], genes[row]
        ranks[row] = max(before[gene] - place, place + 1 - up_to[gene], 0)
    return ranks
