"""Candidate elements: windows around the summits of the strongest peaks, and promoters."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.base.progress import warn
from cislink.elements.signals import Signal, count_replicates, library_sizes, mean_of_replicates
from cislink.genome.bed import widths_of
from cislink.genome.chromosomes import alias, match_names
from cislink.genome.intervals import chromosomes_of, merge, overlaps_any, renamed_like
from cislink.genome.peak_names import peak_names

TOP_PEAKS = 150_000
REACH = 250
WIDE_PEAK = 100_000


def count_peaks(peaks: pl.DataFrame, replicates: Sequence[Signal], doubled: Collection[str] = ()) -> np.ndarray:
    """The replicates' mean raw count over each peak."""
    return mean_of_replicates(count_replicates(peaks, replicates, doubled))


def peak_shares(peaks: pl.DataFrame, samples: Iterable[Sequence[Signal]], doubled: Collection[str] = ()) -> np.ndarray:
    """The sum over samples of each peak's share of the signal, in whole trillionths, so that no order matters."""
    shares = np.zeros(len(peaks), np.int64)
    for replicates in samples:
        own = count_replicates(peaks, replicates, doubled) / library_sizes(replicates)
        shares += (1e12 * mean_of_replicates(own)).astype(np.int64)
    return shares


def candidate_elements(
    peaks: pl.DataFrame,
    peak_counts: np.ndarray,
    include: pl.DataFrame | None = None,
    blocklist: pl.DataFrame | None = None,
    lengths: Mapping[str, int] = {},
    top_peaks: int = TOP_PEAKS,
) -> pl.DataFrame:
    """Sorted, disjoint elements, with the peaks' chromosome names. Chromosomes that `lengths` omits are left out."""
    peaks = _on_listed(peaks.with_columns(count=pl.Series(peak_counts)), lengths)
    if peaks.is_empty():
        raise InputError(
            "there is no peak on the chromosomes in use. Check that the reads are enriched and from the right "
            "assembly, or give your own peaks."
        )
    windows, _ = merge(_windows(_strongest(peaks, top_peaks)))
    if blocklist is not None and len(blocklist):
        windows = windows.filter(~overlaps_any(windows, blocklist))
    added = windows.clear()
    if include is not None:
        added = _on_listed(renamed_like(include, list(lengths)), lengths)
        added = renamed_like(
            added.select("chrom", "start", end=pl.min_horizontal("end", "length")), chromosomes_of(peaks)
        )
    if overlaps_any(windows, added).all():
        raise InputError(
            "every peak is at a promoter or in the blocklist, so there is no candidate enhancer. "
            "Check the depth of the reads, the blocklist and the number of top peaks."
        )
    elements, _ = merge(pl.concat([windows, added]))
    limits.require(len(elements), limits.ELEMENTS, "elements", remedy="Lower --top-peaks.")
    return elements


def _on_listed(table: pl.DataFrame, lengths: Mapping[str, int]) -> pl.DataFrame:
    """The rows that lie on a listed chromosome, with its `length`."""
    if not lengths:
        return table.with_columns(length=pl.lit(limits.COORDINATE, pl.Int64))
    own = {name: lengths[listed] for name, listed in match_names(chromosomes_of(table), lengths).items()}
    length = pl.col("chrom").replace_strict(own, default=0, return_dtype=pl.Int64)
    return table.with_columns(length=length).filter(pl.col("start") < pl.col("length"))


def warn_if_wide(peaks: pl.DataFrame, sample: str) -> None:
    """For peaks that were called here. A user's own may be broad domains."""
    wide = peaks.select("chrom", "start", "end").filter(widths_of(peaks) > WIDE_PEAK).unique(maintain_order=True)
    if len(wide):
        warn(
            f"{sample}: {len(wide):,} peaks are wider than {WIDE_PEAK:,} bases, such as {peak_names(wide)[0]}. "
            "MACS's peaks get so wide when there are few reads for the genome size."
        )


def _strongest(peaks: pl.DataFrame, top_peaks: int) -> pl.DataFrame:
    """The rows of the merged peaks with the highest counts. As in ABC, ties go by the position as text, descending."""
    merged, membership = merge(peaks)
    counts = np.full(len(merged), -np.inf)
    np.maximum.at(counts, membership, peaks["count"].to_numpy())
    bare = pl.col("chrom").replace_strict({name: alias(name) for name in chromosomes_of(merged)})
    ranked = merged.with_row_index().sort(
        pl.Series(counts), pl.format("{}\t{}\t{}", bare, "start", "end"), descending=True
    )
    return peaks.filter(np.isin(membership, ranked["index"].head(top_peaks).to_numpy()))


def _windows(peaks: pl.DataFrame) -> pl.DataFrame:
    """A summit's window stays one base from the chromosome's ends, as ABC's does. Other peaks are extended whole."""
    summit, length = pl.col("start") + pl.col("summit"), pl.col("length")
    start, end = (pl.col("start") - REACH).clip(0), pl.min_horizontal(pl.col("end") + REACH, length)
    padding = (2 * REACH - (end - start)).clip(0) // 2
    return peaks.select(
        "chrom",
        start=pl.coalesce((summit - REACH).clip(1), (start - padding).clip(0)),
        end=pl.coalesce((summit + REACH).clip(0, length - 1), (end + padding).clip(0, length)),
    ).filter(pl.col("start") < pl.col("end"))
