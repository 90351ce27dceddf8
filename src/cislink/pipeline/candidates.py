"""The candidate elements of one sample, or of several that share them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.elements.candidates import REACH, count_peaks, peak_shares, warn_if_wide
from cislink.elements.peaks import read_peaks
from cislink.elements.pooling import SummitPool
from cislink.elements.signal_checks import add_signals
from cislink.elements.signals import source_of
from cislink.genome.intervals import with_one_spelling
from cislink.pipeline.decoded import CalledPeaks, SampleReads
from cislink.pipeline.element_sets import NewElementSet
from cislink.pipeline.settings import Settings


@dataclass
class PeakGatherer:
    """Joins the samples' peaks, called ones by summit. It records in `new` what it did and what it skipped."""

    samples: Sequence[SampleReads]
    called: CalledPeaks
    files: Mapping[str, Path]
    new: NewElementSet
    settings: Settings

    def peaks(self) -> tuple[pl.DataFrame, np.ndarray, int] | None:
        """The peaks, their strength and how many to keep, unless all samples are skipped."""
        pool = None
        if len(self.samples) > 1 and not self.files:
            sources = {source_of(sample.peak_replicates()) for sample in self.samples}
            pool = SummitPool(2 * REACH, self.settings.top_peaks, of_peak_files="peaks" in sources)
        tables: dict[Path | str, pl.DataFrame] = {}
        for sample in self.samples:
            add_signals(self.new.assembly, sample.signals(), self.new.genes)
            source = self.files.get(sample.name, sample.name)
            peaks = tables[source] if source in tables else self._checked_peaks(sample)
            if reason := self._reason_to_skip(sample, peaks):
                self.new.skipped[sample.name] = reason
                continue
            self.new.facts[sample.name] = {
                "peaks": peaks.n_unique(["chrom", "start", "end"]),
                "peak_choice": self._choice(sample, peaks, pool is not None),
            }
            if pool is None:
                tables[source] = peaks
            else:
                pool.add(peaks)
        if not self.new.facts:
            return None
        peaks = pool.peaks() if pool else with_one_spelling(pl.concat(tables.values()))
        if any(sample.depth for sample in self.samples):
            around = peaks.select("chrom", start=(pl.col("start") - REACH).clip(0), end=pl.col("end") + REACH)
            self.new.assembly.require_promoters("The cells' fragments", around if pool else peaks, self.new.genes)
        if pool:
            return peaks, np.ones(len(peaks)), len(peaks)
        return peaks, self._counts(peaks), self.settings.top_peaks

    def _choice(self, sample: SampleReads, peaks: pl.DataFrame, by_summit: bool) -> dict[str, str]:
        """Where the sample's peaks came from and how they became elements, for the report's methods."""
        if sample.name in self.files:
            choice = {"source": "given", "file": self.files[sample.name].name}
        elif source_of(sample.peak_replicates()) == "peaks":
            choice = {"source": "signal files"}
        else:
            choice = {"source": "called"}
        lacking = peaks["summit"].null_count()
        choice["summits"] = {0: "all", len(peaks): "none"}.get(lacking, "some")
        if len(self.samples) > 1:
            choice["pooling"] = "summits" if by_summit else "merged"
        return choice

    def _checked_peaks(self, sample: SampleReads) -> pl.DataFrame:
        if path := self.files.get(sample.name):
            self.new.assembly.add_regions(path, peaks := read_peaks(path), self.new.genes)
            return peaks
        peaks = self.called.of(sample)
        if source_of(sample.peak_replicates()) != "peaks":
            warn_if_wide(peaks, sample.name)
        if len(peaks) and not sample.depth:
            self.new.assembly.require_promoters(f"The sample {sample.name}", peaks, self.new.genes)
        return peaks

    def _reason_to_skip(self, sample: SampleReads, peaks: pl.DataFrame) -> str | None:
        """A cell group that yields nothing is skipped; a bulk sample stops the run."""
        if sample.depth:
            if not any(signal.total for signal in sample.peak_replicates()):
                return "none of its cells has a fragment"
            if sample.name in self.files and not count_peaks(peaks, sample.peak_replicates()).any():
                return "it has no fragment in any peak"
            return "it yields no peak" if peaks.is_empty() else None
        if peaks.is_empty():
            raise InputError(
                f"the sample {sample.name} has no peak at p < {self.settings.macs_p_value}. "
                "Check that its reads are enriched and deep enough, or give its peaks in the sheet."
            )
        return None

    def _counts(self, peaks: pl.DataFrame) -> np.ndarray:
        replicates = (sample.peak_replicates() for sample in self.samples)
        if len(self.samples) == 1:
            return count_peaks(peaks, next(replicates), self.settings.doubled_chromosomes)
        return peak_shares(peaks, replicates, self.settings.doubled_chromosomes)
