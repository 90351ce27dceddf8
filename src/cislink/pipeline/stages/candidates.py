"""The candidate elements of one sample, or of several that share them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.elements.candidates import REACH, candidate_elements, count_peaks, peak_shares
from cislink.elements.classes import promoters
from cislink.elements.pooling import SummitPool
from cislink.elements.signal_checks import add_signals, stated_lengths
from cislink.elements.signals import Signals, source_of
from cislink.genome.assemblies import Assembly
from cislink.genome.bed import read_bed
from cislink.genome.intervals import extents, with_one_spelling
from cislink.pipeline.stages.signals import listed_lengths, peak_replicates, peaks_of, signals_of
from cislink.pipeline.task import Job

_NO_ELEMENTS = pl.DataFrame(schema={"chrom": pl.String, "start": pl.Int64, "end": pl.Int64})


def choose_elements(
    job: Job, genes: pl.DataFrame, assembly: Assembly
) -> tuple[pl.DataFrame, dict[str, dict[str, Any]], dict[str, str]]:
    """The elements, each sample's number of peaks, and the cell groups that are skipped, with the reason."""
    samples, pool, most = job.args["samples"], None, job.args["top_peaks"]
    if len(samples) > 1 and not any(sample["peak_file"] for sample in samples):
        sources = {source_of(peak_replicates(signals)) for signals in _signals(job)}
        pool = SummitPool(2 * REACH, most, of_peak_files="peaks" in sources)
    tables: dict[str, pl.DataFrame] = {}
    facts, skipped = {}, {}
    for sample, signals in zip(samples, _signals(job)):
        add_signals(assembly, signals, genes)
        peaks = tables[sample["peak_file"]] if sample["peak_file"] in tables else _peaks(job, sample, genes, assembly)
        if reason := _reason_to_skip(job, sample, signals, peaks):
            skipped[sample["name"]] = reason
            continue
        facts[sample["name"]] = {"peaks": peaks.n_unique(["chrom", "start", "end"])}
        if pool is None:
            tables[sample["peak_file"] or f"called for {sample['name']}"] = peaks
        else:
            pool.add(peaks)
    if not facts:
        return _NO_ELEMENTS, facts, skipped

    peaks = pool.peaks() if pool else with_one_spelling(pl.concat(tables.values()))
    counts = np.ones(len(peaks)) if pool else _counts(job, peaks)
    if any(sample["is_group"] for sample in samples):
        around = peaks.select("chrom", start=(pl.col("start") - REACH).clip(0), end=pl.col("end") + REACH)
        assembly.require_promoters("The cells' fragments", around if pool else peaks, genes)
    try:
        return _candidates(job, peaks, counts, genes, len(peaks) if pool else most), facts, skipped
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


def _signals(job: Job) -> Iterator[Signals]:
    """One sample at a time, since each holds files open."""
    return (signals_of(job, sample["signals"]) for sample in job.args["samples"])


def _peaks(job: Job, sample: Mapping[str, Any], genes: pl.DataFrame, assembly: Assembly) -> pl.DataFrame:
    peaks, path = peaks_of(job, sample), job.files.get(sample["peak_file"])
    if path:
        assembly.add_reach(path, extents(peaks))
    if len(peaks) and (path or not sample["is_group"]):
        assembly.require_promoters(path or f"The sample {sample['name']}", peaks, genes)
    return peaks


def _counts(job: Job, peaks: pl.DataFrame) -> np.ndarray:
    samples = map(peak_replicates, _signals(job))
    if len(job.args["samples"]) == 1:
        return count_peaks(peaks, next(samples), job.args["doubled_chromosomes"])
    return peak_shares(peaks, samples, job.args["doubled_chromosomes"])


def _candidates(job: Job, peaks: pl.DataFrame, counts: np.ndarray, genes: pl.DataFrame, most: int) -> pl.DataFrame:
    include = (
        read_bed(job.files["include_list"]) if "include_list" in job.files else promoters(genes.filter("in_abc"), REACH)
    )
    blocklist = read_bed(job.files["blocklist"]) if "blocklist" in job.files else None
    return candidate_elements(
        peaks, counts, include, blocklist, listed_lengths(job) or stated_lengths(_signals(job)), most
    )
