"""A sample's decoded reads and peaks, as the plan lists them in a task."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from cislink.elements.normalisation import read_normalisation_reference
from cislink.elements.peaks import read_peaks
from cislink.elements.presets import NORMALISATION_CURVE
from cislink.elements.signals import Signal, Signals, main_assay, open_signal
from cislink.files.store import load_parquet
from cislink.genome.bed import read_chromosome_sizes
from cislink.pipeline.stages.folders import PEAKS, READS
from cislink.pipeline.task import Job

Sources = Mapping[str, list[dict[str, Any]]]


def source_path(job: Job, source: Mapping[str, Any]) -> Path:
    """A source is a user's bigWig (`file`), or a `folder` that an earlier `task` wrote."""
    return job.files[source["file"]] if "file" in source else job.need(source["task"]) / READS / source["folder"]


def signals_of(job: Job, sources: Sources) -> Signals:
    return {
        assay: [(own["label"], open_signal(source_path(job, own))) for own in files] for assay, files in sources.items()
    }


def peak_replicates(signals: Signals) -> list[Signal]:
    return [signal for _, signal in signals[main_assay(signals)]]


def peaks_of(job: Job, sample: Mapping[str, Any]) -> pl.DataFrame:
    if sample["peak_file"]:
        return read_peaks(job.files[sample["peak_file"]])
    return pl.concat(
        load_parquet(job.need(task) / PEAKS / f"{sample['folder']}.parquet") for task in sample["peak_tasks"]
    )


def listed_lengths(job: Job) -> dict[str, int]:
    return read_chromosome_sizes(job.files["chrom_sizes"]) if "chrom_sizes" in job.files else {}


def reference_of(job: Job) -> pl.DataFrame:
    return read_normalisation_reference(job.files.get("qnorm_reference", NORMALISATION_CURVE))
