from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import polars as pl

from cislink.base.errors import InputError
from cislink.elements.normalisation import read_normalisation_reference
from cislink.elements.peaks import read_peaks
from cislink.elements.signal_checks import stated_lengths
from cislink.elements.signals import main_assay
from cislink.files.store import save_json
from cislink.files.tsv import write_tsv
from cislink.genome.bed import read_chromosome_sizes, widths_of
from cislink.interop.abc_lists import Lists, lists_from_activity, lists_from_reads, write_neighborhoods
from cislink.interop.abc_metrics import count_links, qc_summary, write_metrics, write_values
from cislink.interop.abc_peaks import write_peak_counts, write_peaks
from cislink.interop.abc_predictions import file_tag, write_predictions
from cislink.links.models import Abc
from cislink.pipeline.cohorts import SampleBatch
from cislink.pipeline.decoded import CalledPeaks, SampleReads
from cislink.pipeline.settings import Settings
from cislink.pipeline.stage import (
    FACTS,
    ChromSizes,
    ElementFolder,
    Folders,
    QnormReference,
    Samples,
    WeightFolders,
    published,
)
from cislink.results import file_names
from cislink.results.sample import Sample

_GENE_FILE_COLUMNS = 8


def run(
    out: Path,
    elements: ElementFolder,
    weights: WeightFolders,
    settings: Settings,
    sample: Samples = (),
    folder: Folders = (),
    reads: Annotated[Sequence[Path], "One sample's folders from cislink-reads, whose counts ABC's tables show."] = (),
    called_peaks: Annotated[Sequence[Path], "With --reads: what cislink-peaks wrote."] = (),
    peaks: Annotated[Path | None, "With --reads: the sample's own peaks instead."] = None,
    chrom_sizes: ChromSizes = None,
    qnorm_reference: QnormReference = None,
) -> None:
    """Write samples' results as the files of the ABC pipeline."""
    batch = SampleBatch(elements, weights, sample, folder, settings)
    if not isinstance(model := batch.cohort.models.get(Abc.name), Abc) or (reads and len(batch.folders) > 1):
        raise InputError("give weights that include ABC's, and with --reads one --sample.")
    for one, name in batch:
        target, table = published(out, f"{file_names.SAMPLES}/{name}/abc"), None
        if reads:
            own = SampleReads(one.name, reads)
            signals, doubled = own.signals(), settings.doubled_chromosomes
            reference = read_normalisation_reference(qnorm_reference)
            lists = lists_from_reads(one, signals, reference, settings.normalisation, doubled, settings.require_signal)
            lengths = read_chromosome_sizes(chrom_sizes) if chrom_sizes else stated_lengths([signals])
            table = read_peaks(peaks) if peaks else CalledPeaks(called_peaks).of(own)
            table = write_peaks(target / "Peaks", table, lengths, one.cohort.landscape.elements)
            write_peak_counts(target / "Peaks", table, {main_assay(signals): signals[main_assay(signals)]}, doubled)
            calling = {key: getattr(settings, key) for key in ("top_peaks", "macs_p_value", "macs_genome_size")}
            write_values(target / "Peaks/params.txt", calling)
        else:
            lists = lists_from_activity(one)
        write_neighborhoods(target / "Neighborhoods", lists)
        write_tsv(target / "processed_genes_file.bed", lists.genes[:, :_GENE_FILE_COLUMNS], header=False)
        _predict(target, one, model, lists, table, batch.contact_map is not None)
    save_json(out / FACTS, {"stage": "export_abc", "samples": batch.folders})


def _predict(folder: Path, sample: Sample, model: Abc, lists: Lists, peaks: pl.DataFrame | None, has_map: bool) -> None:
    from cislink.report.figures.abc_qc import abc_qc_figure
    from cislink.report.figures.style import save_figure

    links = write_predictions(folder / "Predictions", sample, model, lists, has_map)
    parameters = asdict(model) | {"threshold": sample.thresholds[model.name], "cellType": sample.name}
    write_values(folder / "Predictions/parameters.predict.txt", parameters)
    tag, counts = file_tag(sample, model), count_links(lists, links)
    write_metrics(folder / "Metrics", tag, counts, qc_summary(lists, counts, links["distance"], peaks))
    widths = widths_of(lists.enhancers)
    save_figure(abc_qc_figure(counts, links, widths, model.power_law), folder / f"Metrics/QCPlots_{tag}.pdf")
