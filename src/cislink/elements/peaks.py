"""Peaks, called from reads or read from the user's file, as tables with narrowPeak's columns.

`summit` counts from `start`, and is null for a peak without one. Unknown p- and q-values are -1.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.elements.peak_files import peaks_in
from cislink.elements.peak_formats import peak_layout
from cislink.elements.peak_signal import PeakSignal
from cislink.elements.signals import Signal, source_of
from cislink.elements.stored_reads import Reads
from cislink.genome.chromosomes import alias, in_order
from cislink.genome.intervals import renamed_like
from cislink.genome.peak_names import peak_names

MAPPABLE_SHARE = 0.875
_CALLED = {"chrom": str, "start": int, "end": int, "summit": int, "signal": float, "p_value": float}


def chromosomes_with_signal(replicates: Sequence[Signal]) -> list[str]:
    """Each under one of the replicates' spellings."""
    names = in_order(chrom for signal in replicates for chrom in signal.extents)
    return list({alias(chrom): chrom for chrom in names}.values())


def sample_peaks(
    replicates: Sequence[Signal],
    chromosomes: Sequence[str],
    genome_size: float | None,
    p_value: float,
    lengths: Mapping[str, int],
    as_listed: bool = False,
    caller: str = "cislink",
    require_signal: bool = False,
) -> pl.DataFrame:
    """The peaks on these chromosomes: those of the peak files, or called from the reads.

    MACS takes the read length from the first file. Unless `as_listed`, that is the one with the longest reads.
    """
    if source_of(replicates) == "bigwig":
        raise InputError("a bigWig holds no reads to call peaks from. Give the sample's peaks in the sheet.")
    if tables := [renamed_like(own.peaks, chromosomes) for own in replicates if isinstance(own, PeakSignal)]:
        return pl.concat(tables).filter(pl.col("chrom").is_in(chromosomes))
    reads = [own for own in replicates if isinstance(own, Reads)]
    if not as_listed:
        reads.sort(key=lambda own: own.tag_size, reverse=True)
    size = genome_size if genome_size else default_genome_size(reads, lengths)
    if caller == "macs3":
        from cislink.elements.macs_program import macs3_peaks

        return macs3_peaks(reads, chromosomes, size, p_value)
    return call_peaks(reads, chromosomes, size, p_value, require_signal)


def default_genome_size(reads: Sequence[Reads], lengths: Mapping[str, int] = {}) -> float:
    """The mappable share of the chromosomes that have reads, to two digits.

    A length comes from the files' headers, else from `lengths`, else it is as far as the reads reach.
    """
    known = {alias(name): size for table in (lengths, *(r.lengths for r in reads)) for name, size in table.items()}
    reach: Counter[str] = Counter()
    for replicate in reads:
        for name, end in replicate.extents.items():
            reach[alias(name)] = max(reach[alias(name)], end)
    total = sum(known.get(name, end) for name, end in reach.items())
    return float(f"{MAPPABLE_SHARE * total:.2g}")


def call_peaks(
    reads: Sequence[Reads],
    chromosomes: Sequence[str],
    genome_size: float,
    p_value: float = 0.1,
    require_signal: bool = False,
) -> pl.DataFrame:
    """These chromosomes' part of one genome-wide MACS call on the pooled replicates, without q-values.

    In a shallow library MACS finds even a pileup of 0 significant, so empty stretches join its peaks into giant ones.
    With `require_signal` they do not.
    """
    from cislink.elements.macs import PoissonTest, summits

    test = PoissonTest(sum(replicate.cut_total for replicate in reads) / max(genome_size, 1), p_value)
    replicates = [replicate.cuts(chromosomes) for replicate in reads]
    rows: list[tuple[object, ...]] = []
    for chrom in in_order(name for cuts in replicates for name in cuts):
        pooled = np.concatenate([cuts[chrom] for cuts in replicates if chrom in cuts])
        pooled.sort(kind="stable")
        rows.extend((chrom, *summit) for summit in summits(pooled, test, reads[0].tag_size, int(require_signal)))
    peaks = pl.DataFrame(rows, _CALLED, orient="row")
    return as_narrow_peak(peaks.with_columns(pl.col("summit") - pl.col("start")))


def read_peaks(path: Path) -> pl.DataFrame:
    """A peak caller's table or a BED file, in file order. `signal` is 0 if the file has none."""
    return as_narrow_peak(peaks_in(peak_layout(path)).with_columns(p_value=-1.0))


def has_peak_signal(path: Path) -> bool:
    """Whether the first rows show a peak caller's table with the strength of each peak."""
    try:
        return "signal" in peak_layout(path).roles
    except InputError:
        return False


def as_narrow_peak(peaks: pl.DataFrame) -> pl.DataFrame:
    return peaks.select(
        "chrom",
        "start",
        "end",
        name=peak_names(peaks),
        score=(10 * pl.col("p_value")).clip(0).cast(pl.Int64),
        strand=pl.lit("."),
        signal="signal",
        p_value="p_value",
        q_value=pl.lit(-1.0),
        summit="summit",
    )
