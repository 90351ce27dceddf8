"""One sample's results as the files of the ABC pipeline."""

from dataclasses import asdict
from pathlib import Path
from typing import cast

import polars as pl

from cislink.elements.signal_checks import stated_lengths
from cislink.elements.signals import Signals, main_assay
from cislink.files.tsv import write_tsv
from cislink.interop.abc_lists import Lists, lists_from_activity, lists_from_reads, write_neighborhoods
from cislink.interop.abc_metrics import count_links, qc_summary, write_metrics, write_values
from cislink.interop.abc_peaks import write_peak_counts, write_peaks
from cislink.interop.abc_predictions import file_tag, write_predictions
from cislink.links.models import Abc
from cislink.pipeline.stages.cohorts import cohort_of, samples_of
from cislink.pipeline.stages.signals import listed_lengths, peaks_of, reference_of, signals_of
from cislink.pipeline.task import Job
from cislink.report.figures.abc_qc import abc_qc_figure
from cislink.report.figures.style import save_figure
from cislink.results import layout
from cislink.results.sample import Sample

_PEAK_SETTINGS = "top_peaks", "macs_p_value", "macs_genome_size"
_GENE_FILE_COLUMNS = 8


def run(job: Job) -> None:
    for sample, entry in samples_of(job, cohort_of(job)):
        folder = job.output(f"{layout.SAMPLES}/{entry['folder']}/abc")
        lists, peaks = (
            _from_reads(job, sample, folder) if job.args["from_reads"] else (lists_from_activity(sample), None)
        )
        write_neighborhoods(folder / "Neighborhoods", lists)
        write_tsv(folder / "processed_genes_file.bed", lists.genes[:, :_GENE_FILE_COLUMNS], header=False)
        _predict(folder, sample, lists, peaks, job.args["has_map"])


def _from_reads(job: Job, sample: Sample, folder: Path) -> tuple[Lists, pl.DataFrame]:
    origin = job.args["from_reads"]
    signals = signals_of(job, origin["samples"][0]["signals"])
    reference = reference_of(job)
    lists = lists_from_reads(
        sample, signals, reference, origin["normalisation"], origin["doubled_chromosomes"], origin["require_signal"]
    )
    return lists, _write_peaks(job, folder / "Peaks", signals, sample.cohort.landscape.elements)


def _write_peaks(job: Job, folder: Path, signals: Signals, elements: pl.DataFrame) -> pl.DataFrame:
    origin, assay = job.args["from_reads"], main_assay(signals)
    peaks = write_peaks(
        folder, peaks_of(job, origin["samples"][0]), listed_lengths(job) or stated_lengths([signals]), elements
    )
    write_peak_counts(folder, peaks, {assay: signals[assay]}, origin["doubled_chromosomes"])
    write_values(folder / "params.txt", {name: origin[name] for name in _PEAK_SETTINGS})
    return peaks


def _predict(folder: Path, sample: Sample, lists: Lists, peaks: pl.DataFrame | None, has_map: bool) -> None:
    model = cast(Abc, sample.cohort.models[Abc.name])
    links = write_predictions(folder / "Predictions", sample, model, lists, has_map)
    parameters = asdict(model) | {"threshold": sample.thresholds[model.name], "cellType": sample.name}
    write_values(folder / "Predictions/parameters.predict.txt", parameters)

    tag, counts = file_tag(sample, model), count_links(lists, links)
    write_metrics(folder / "Metrics", tag, counts, qc_summary(lists, counts, links["distance"], peaks))
    widths = (lists.enhancers["end"] - lists.enhancers["start"]).to_numpy()
    save_figure(abc_qc_figure(counts, links, widths, model.power_law), folder / f"Metrics/QCPlots_{tag}.pdf")
