"""Signal over intervals, from decoded reads, bigWig tracks or peak files."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.elements.peak_signal import PEAKS_FILE, PeakSignal
from cislink.elements.stored_reads import Reads
from cislink.genome.bed import widths_of
from cislink.genome.chromosomes import alias

ASSAYS = {"h3k27ac": "H3K27ac", "atac": "ATAC", "dnase": "DHS"}  # with ABC's names, in ABC's order
# Where a bigWig lies, as it is, in a folder of decoded signal.
TRACK = "track"
# A chromosome counts as left out if its intervals have signal this much less often than is usual in the assay.
_STRAY_SHARE = 0.05


class Signal(Protocol):
    total: float
    lengths: dict[str, int]
    extents: dict[str, int]

    def count(self, intervals: pl.DataFrame) -> np.ndarray: ...


Signals = Mapping[str, Sequence[tuple[str, Signal]]]  # each assay's replicates, with a label for each


@dataclass(frozen=True)
class Coverage:
    """One assay over some intervals. `counts`, `file_rpm` and `file_rpkm` have one row a replicate.

    `measured` is false for intervals without signal on chromosomes that the assay leaves out.
    """

    labels: list[str]
    counts: np.ndarray
    file_rpm: np.ndarray
    file_rpkm: np.ndarray
    measured: np.ndarray

    @property
    def rpm(self) -> np.ndarray:
        return mean_of_replicates(self.file_rpm)

    @property
    def rpkm(self) -> np.ndarray:
        return mean_of_replicates(self.file_rpkm)


def main_assay(assays: Collection[str]) -> str:
    """The assay that gives the peaks: accessibility, where there is any."""
    return next(assay for assay in ("dnase", "atac", "h3k27ac") if assay in assays)


def mean_of_replicates(values: np.ndarray) -> np.ndarray:
    """Sorting keeps the replicates' order out of the rounding."""
    return np.sort(values, axis=0).mean(axis=0) if len(values) > 2 else values.mean(axis=0)


def open_signal(path: Path) -> Signal:
    """A folder that `decode_signal` wrote, or a bigWig file."""
    if (path / TRACK).is_dir():
        (path,) = (path / TRACK).iterdir()
    if path.is_dir():
        return PeakSignal(path) if (path / PEAKS_FILE).exists() else Reads(path)
    from cislink.elements.bigwig import BigWig

    return BigWig(path)


def source_of(replicates: Sequence[Signal]) -> str:
    """`reads`, `peaks`, or `bigwig` if any of the replicates is one."""
    are_peaks = [isinstance(signal, PeakSignal) for signal in replicates]
    if all(are_peaks):
        return "peaks"
    if any(are_peaks):
        raise InputError(
            "a sample has both a peak file and reads or a bigWig for one assay, and these cannot be replicates. "
            "Move the peak file to the sheet's column 'peaks'."
        )
    return "reads" if all(isinstance(signal, Reads) for signal in replicates) else "bigwig"


def count_replicates(
    intervals: pl.DataFrame, replicates: Sequence[Signal], doubled: Collection[str] = ()
) -> np.ndarray:
    """Counts with one row a replicate, twice as high on the `doubled` chromosomes."""
    counts = np.array([signal.count(intervals) for signal in replicates])
    if doubled:
        aliases = set(map(alias, doubled))
        names = [name for name in intervals["chrom"].unique() if alias(name) in aliases]
        counts *= 1 + intervals["chrom"].is_in(names).to_numpy()
    return counts


def library_sizes(replicates: Sequence[Signal]) -> np.ndarray:
    """A column to divide counts by. An empty library has the size 1."""
    return np.array([[signal.total if signal.total else 1] for signal in replicates])


def measure(
    intervals: pl.DataFrame, signals: Signals, doubled: Collection[str] = (), require_signal: bool = True
) -> dict[str, Coverage]:
    """The coverage of each assay that has files. Without `require_signal`, every interval counts as measured."""
    if signals.get("dnase") and signals.get("atac"):
        raise InputError("a sample has both DNase and ATAC files. Keep one assay, or make two samples of them.")
    widths = np.maximum(widths_of(intervals), 1)
    coverage = {}
    for assay in filter(signals.get, ASSAYS):
        labels, replicates = zip(*signals[assay])
        counts = count_replicates(intervals, replicates, doubled)
        # The order of operations is ABC's, since rounding decides which values tie.
        rpm = 1e6 * counts / library_sizes(replicates)
        measured = measured_in(intervals, counts.sum(axis=0) > 0) if require_signal else np.ones(len(intervals), bool)
        coverage[assay] = Coverage(list(labels), counts, rpm, 1e3 * rpm / widths, measured)
    return coverage


def measured_in(intervals: pl.DataFrame, has_signal: np.ndarray) -> np.ndarray:
    """A few stray reads, as on a female's chrY, do not make a chromosome's other intervals measured."""
    if not has_signal.any():
        return has_signal
    table = pl.DataFrame({"chrom": intervals["chrom"], "has_signal": has_signal})
    share = table.select(pl.col("has_signal").mean().over("chrom")).to_series().to_numpy()
    return has_signal | (share >= _STRAY_SHARE * np.median(share[has_signal]))


def ranks(values: np.ndarray) -> np.ndarray:
    """Ascending from 1; ties share their mean rank."""
    return pl.Series(values).rank("average").to_numpy()


def quantiles(values: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
    """Values that are not `among` those to rank get 0."""
    rows = slice(None) if among is None else among
    found = np.zeros(len(values))
    found[rows] = ranks(values[rows]) / len(values[rows])
    return found
