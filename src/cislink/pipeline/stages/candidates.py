"""The candidate elements of one sample, or of several that share them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.elements.candidates import REACH, candidate_elements, count_peaks, peak_shares
from cislink.elements.classes import promoters
from cislink.elements.pooling import SummitPool
from cislink.elements.signals import Signals
from cislink.genome.bed import read_bed
from cislink.genome.chromosomes import require_shared, require_within
from cislink.genome.intervals import extents, with_one_spelling
from cislink.pipeline.stages.signals import listed_lengths, peak_replicates, peaks_of, signals_of
from cislink.pipeline.task import Job

# Shifted or soft-clipped reads can reach a little past a chromosome's end.
_OVERHANG = 1000
_NO_ELEMENTS = pl.DataFrame(schema={"chrom": pl.String, "start": pl.Int64, "end": pl.Int64})


def choose_elements(job: Job, genes: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, dict[str, Any]], dict[str, str]]:
    """The elements, each sample's number of peaks, and the cell groups that are skipped, with the reason."""
    samples = job.args["samples"]
    pooled = len(samples) > 1 and not any(sample["peak_file"] for sample in samples)
    tables: dict[str, pl.DataFrame] = {}
    pool, facts, skipped = SummitPool(2 * REACH), {}, {}
    for sample in samples:
        signals = signals_of(job, sample["signals"])
        _check_assembly(job, signals, genes)
        peaks = tables[sample["peak_file"]] if sample["peak_file"] in tables else peaks_of(job, sample)
        if reason := _reason_to_skip(job, sample, signals, peaks):
            skipped[sample["name"]] = reason
            continue
        facts[sample["name"]] = {"peaks": peaks.n_unique(["chrom", "start", "end"])}
        if pooled:
            pool.add(peaks, pl.col("p_value"))
        else:
            tables[sample["peak_file"] or f"called for {sample['name']}"] = peaks
    if not facts:
        return _NO_ELEMENTS, facts, skipped

    peaks = pool.peaks(job.args["top_peaks"]) if pooled else with_one_spelling(pl.concat(tables.values()))
    try:
        return _candidates(job, peaks, np.ones(len(peaks)) if pooled else _counts(job, peaks), genes), facts, skipped
    except InputError as error:
        if len(samples) == 1 and samples[0]["is_group"]:
            return _NO_ELEMENTS, {}, {samples[0]["name"]: str(error).partition(". ")[0]}
        raise InputError(f"{samples[0]['name']}: {error}" if len(samples) == 1 else str(error)) from None


def _reason_to_skip(job: Job, sample: Mapping[str, Any], signals: Signals, peaks: pl.DataFrame) -> str | None:
    """A cell group that yields nothing is skipped; a bulk sample stops the run."""
    if sample["is_group"]:
        if not any(signal.total for signal in peak_replicates(signals)):
            return "none of its cells has a fragment"
        if sample["peak_file"] and not count_peaks(peaks, peak_replicates(signals)).any():
            return "it has no fragment in any peak"
        return "it yields no peak" if peaks.is_empty() else None
    if peaks.is_empty():
        raise InputError(
            f"the sample {sample['name']} has no peak at p < {job.args['macs_p_value']}. "
            "Check that its reads are enriched and deep enough, or give its peaks in the sheet."
        )
    return None


def _check_assembly(job: Job, signals: Signals, genes: pl.DataFrame) -> None:
    """Files without a header show their chromosomes only once they are decoded."""
    for label, signal in (replicate for replicates in signals.values() for replicate in replicates):
        if signal.extents:
            require_shared(signal.extents, label, extents(genes), "the annotation")
            reach = {chrom: extent - _OVERHANG for chrom, extent in signal.extents.items()}
            require_within(reach, label, job.args["lengths"], job.args["length_source"])


def _counts(job: Job, peaks: pl.DataFrame) -> np.ndarray:
    samples = (peak_replicates(signals_of(job, sample["signals"])) for sample in job.args["samples"])
    if len(job.args["samples"]) == 1:
        return count_peaks(peaks, next(samples), job.args["doubled_chromosomes"])
    return peak_shares(peaks, samples, job.args["doubled_chromosomes"])


def _candidates(job: Job, peaks: pl.DataFrame, counts: np.ndarray, genes: pl.DataFrame) -> pl.DataFrame:
    include = (
        read_bed(job.files["include_list"]) if "include_list" in job.files else promoters(genes.filter("in_abc"), REACH)
    )
    blocklist = read_bed(job.files["blocklist"]) if "blocklist" in job.files else None
    return candidate_elements(
        peaks, counts, include, blocklist, listed_lengths(job) or job.args["lengths"], job.args["top_peaks"]
    )
