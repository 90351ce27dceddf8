from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.elements.activity import element_activity, gene_activity
from cislink.elements.candidates import REACH, candidate_elements
from cislink.elements.classes import classify, promoters
from cislink.elements.normalisation import read_normalisation_reference
from cislink.elements.regions import Regions
from cislink.elements.signal_checks import signal_facts, stated_lengths
from cislink.elements.signals import count_replicates, source_of
from cislink.genome.bed import NO_INTERVALS, read_bed, read_chromosome_sizes
from cislink.pipeline.candidates import PeakGatherer
from cislink.pipeline.decoded import CalledPeaks, SampleReads, reads_by_sample
from cislink.pipeline.element_sets import NewElementSet
from cislink.pipeline.settings import Settings
from cislink.pipeline.stage import (
    Blocklist,
    ChromSizes,
    Expression,
    GeneFolder,
    Given,
    QnormReference,
    SampleFile,
    files_by_sample,
)
from cislink.predictors.features.abc_values import values_to_store


def run(
    out: Path,
    genes: GeneFolder,
    reads: Annotated[Sequence[SampleFile], "What cislink-reads wrote; repeat for each file of each sample."],
    settings: Settings,
    called_peaks: Annotated[Sequence[Path], "What cislink-peaks wrote; repeat until all is covered."] = (),
    peaks: Annotated[Sequence[SampleFile], Given("A sample's own peaks, in place of called ones.")] = (),
    expression: Expression = (),
    cells: Annotated[Sequence[SampleFile], Given("The table of cells, for RNA counts per cell.")] = (),
    include_list: Annotated[Path | None, Given("Regions that are always elements. Default: the promoters.")] = None,
    blocklist: Blocklist = None,
    chrom_sizes: ChromSizes = None,
    qnorm_reference: QnormReference = None,
) -> None:
    """Choose the elements that these samples share, and measure their activity.

    This gathers all chromosomes, because the strongest peaks and the quantiles span them.
    """
    samples, new = list(reads_by_sample(reads).values()), NewElementSet(genes, "the reads")
    new.note_files(blocklist=blocklist, include_list=include_list, qnorm_reference=qnorm_reference)
    own_peaks = files_by_sample(peaks, (sample.name for sample in samples))
    elements = NO_INTERVALS
    if found := PeakGatherer(samples, CalledPeaks(called_peaks), own_peaks, new, settings).peaks():
        table, counts, most = found
        include = read_bed(include_list) if include_list else promoters(new.genes.filter("in_abc"), REACH)
        excluded = read_bed(blocklist) if blocklist else None
        lengths = read_chromosome_sizes(chrom_sizes) if chrom_sizes else stated_lengths(s.signals() for s in samples)
        try:
            elements = candidate_elements(table, counts, include, excluded, lengths, most)
        except InputError as error:
            if len(samples) > 1:
                raise
            if not samples[0].depth:
                raise InputError(f"{samples[0].name}: {error}") from None
            new.skipped[samples[0].name] = str(error).partition(". ")[0]
    samples = [sample for sample in samples if sample.name not in new.skipped]
    names = [sample.name for sample in samples]
    pooled = [sample.name for sample in samples if sample.has_fragments]
    new.add_expression(names, expression, cells, settings.group_column, pooled)
    reference = read_normalisation_reference(qnorm_reference)
    activity = _measure(samples, elements, new, reference, settings)
    new.save(out, Regions(elements, names, activity), {sample.name: sample.assays for sample in samples})


def _measure(
    samples: Sequence[SampleReads],
    elements: pl.DataFrame,
    new: NewElementSet,
    reference: pl.DataFrame,
    settings: Settings,
) -> np.ndarray:
    """Returns the activity. Each assay's signal, the promoters' and the samples' facts go into `new`."""

    def unknown(columns: int) -> np.ndarray:
        return np.full((len(samples), columns), np.nan, np.float32)

    in_abc, options = new.genes["in_abc"].to_numpy(), (settings.doubled_chromosomes, settings.require_signal)
    abc_genes, activity = new.genes.filter(in_abc), unknown(len(elements))
    is_promoter = (classify(elements, abc_genes) == "promoter").to_numpy()
    expression = new.of_genes.get("expression", unknown(len(in_abc)))
    new.of_elements = defaultdict(lambda: unknown(len(elements)))
    new.of_genes = defaultdict(lambda: unknown(len(in_abc)), new.of_genes)
    for row, sample in enumerate(samples):
        signals = sample.signals()
        measured = element_activity(elements, is_promoter, signals, reference, settings.normalisation, *options)
        activity[row] = measured.values
        for assay, coverage in measured.coverage.items():
            new.of_elements[assay][row] = coverage.rpkm
            files = [signal for _, signal in signals[assay]]
            raw = count_replicates(elements, files) if settings.doubled_chromosomes else coverage.counts
            new.replicates.add(sample.name, assay, raw, source_of(files) == "reads")
        at_promoters = gene_activity(abc_genes, signals, expression[row, in_abc].astype(float), *options)
        new.of_genes["promoter_activity"][row, in_abc] = at_promoters.promoter_quantile
        new.of_genes["expressed"][row, in_abc] = at_promoters.expressed
        of_elements, of_genes = values_to_store(measured, at_promoters)
        for name, values in of_elements.items():
            new.of_elements[name][row] = values
        for name, values in of_genes.items():
            new.of_genes[name][row, in_abc] = values
        of_signals = signal_facts(sample.name, elements, signals, measured)
        new.facts[sample.name] = of_signals | new.facts[sample.name] | sample.depth
    return activity
