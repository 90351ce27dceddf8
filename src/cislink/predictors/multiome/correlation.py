"""How each gene's RNA and each element's accessibility vary together over a group's cells (Sheth, Qiu et al. 2024)."""

from pathlib import Path

import numpy as np
import polars as pl

from cislink.base.jit import kernel
from cislink.genome.intervals import CHROMOSOME_SPACING, distinct_intervals, on_axis, overlaps_any, renamed_like, slices
from cislink.links.geometry import geometry_of
from cislink.links.landscape import Landscape
from cislink.predictors.features.abc_values import AbcValues, abc_settings
from cislink.predictors.multiome.kendall import Rows, kendall
from cislink.predictors.multiome.open_cells import CellFragments
from cislink.predictors.multiome.rna import read_rna
from cislink.predictors.multiome.stored import Multiome
from cislink.results.sample import Sample


def correlate(sample: Sample, peaks: pl.DataFrame, fragment_folder: Path, rna_folder: Path) -> Multiome:
    """Correlation is taken on whole peaks, and an element gets the largest among those that overlap or touch it.

    The folders are the group's, from `save_cell_fragments` and `split_rna`.
    """
    landscape, settings, rna = sample.cohort.landscape, abc_settings(sample), read_rna(rna_folder)
    fragments = CellFragments(fragment_folder, rna.cells, landscape.chromosomes)
    starts, ends = _peaks_at_elements(peaks, landscape)
    first_met, last_met = slices(starts, ends, landscape.starts - 1, landscape.ends + 1)
    of_elements, furthest_met = (first_met, last_met, landscape.starts), np.maximum.accumulate(last_met)

    tss = geometry_of(landscape, settings).tss
    first, last = slices(landscape.starts, landscape.ends, tss - settings.reach, tss + settings.reach)
    last = np.where(AbcValues(sample).open_promoter() & (rna.detected_share > 0), last, first)
    offsets = np.r_[0, (last - first).cumsum()]
    by_element = np.empty(offsets[-1], np.float32)
    for chrom, rows in landscape.genes_by_chromosome(range(len(tss))).items():
        genes = rows.start + np.flatnonzero(last[rows] > first[rows])
        if not len(genes):
            continue
        first_peak, last_peak = first_met[first[genes]], furthest_met[last[genes] - 1]
        own, origin = slice(first_peak.min(), last_peak.max()), tss[genes[0]] // CHROMOSOME_SPACING * CHROMOSOME_SPACING
        open_cells = fragments.open_cells(chrom, starts[own] - origin, ends[own] - origin)
        tau = kendall(rna.expression, open_cells, len(rna.cells), genes, first_peak - own.start, last_peak - own.start)
        _fill_largest(tau, first_peak, ends, of_elements, first[genes], offsets, genes, by_element)
    return Multiome(first, offsets, by_element, rna.tpm, rna.mean_log_expression, rna.detected_share)


def _peaks_at_elements(peaks: pl.DataFrame, landscape: Landscape) -> tuple[np.ndarray, np.ndarray]:
    peaks = distinct_intervals(renamed_like(peaks, landscape.chromosomes))[0]
    widened = peaks.select("chrom", pl.col("start") - 1, pl.col("end") + 1)
    return on_axis(peaks.filter(overlaps_any(widened, landscape.elements)), landscape.chromosomes)


@kernel()
def _fill_largest(
    tau: Rows,
    first_peaks: np.ndarray,
    peak_ends: np.ndarray,
    of_elements: tuple[np.ndarray, ...],
    first_elements: np.ndarray,
    offsets: np.ndarray,
    genes: np.ndarray,
    result: np.ndarray,
) -> None:
    first_met, last_met, starts = of_elements
    for k, gene in enumerate(genes):
        own = tau.values[tau.offsets[k] : tau.offsets[k + 1]]
        for at in range(offsets[gene], offsets[gene + 1]):
            element, largest = first_elements[k] + at - offsets[gene], np.float32(np.nan)
            for peak in range(first_met[element], last_met[element]):
                if peak_ends[peak] >= starts[element]:
                    largest = np.fmax(largest, own[peak - first_peaks[k]])
            result[at] = largest
