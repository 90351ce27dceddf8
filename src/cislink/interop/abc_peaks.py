"""ABC's folder Peaks."""

from collections.abc import Collection, Mapping
from pathlib import Path
from string import ascii_lowercase

import polars as pl

from cislink.elements.signals import Signals, measure
from cislink.files.tsv import write_tsv
from cislink.genome.chromosomes import match_names
from cislink.genome.intervals import chromosomes_of
from cislink.interop.abc_lists import count_file_names, write_counts

_RAW = "macs2_peaks.narrowPeak"
_SORTED = f"{_RAW}.sorted"


def write_peaks(folder: Path, peaks: pl.DataFrame, lengths: Mapping[str, int], elements: pl.DataFrame) -> pl.DataFrame:
    """Returns the sorted peaks: those on the chromosomes of `lengths`, in their order."""
    folder.mkdir(parents=True)
    peaks = _named_as_by_macs(peaks.sort("chrom", "start", "end", "summit"))
    summit = pl.col("start") + pl.col("summit")
    summits = peaks.drop_nulls("summit").select("chrom", summit, (summit + 1).alias("end"), "name", "p_value")
    peaks = peaks.with_columns(pl.col("summit").fill_null(-1))
    listed, candidates = _in_listed_order(peaks, lengths), _in_listed_order(elements[:, :3], lengths)
    tables = {_RAW: peaks, "macs2_summits.bed": summits, _SORTED: listed, f"{_SORTED}.candidateRegions.bed": candidates}
    for name, table in tables.items():
        write_tsv(folder / name, table, header=False)
    return listed


def write_peak_counts(folder: Path, peaks: pl.DataFrame, signals: Signals, doubled: Collection[str]) -> None:
    """`signals` holds the one assay that the peaks came from."""
    (coverage,) = measure(peaks, signals, doubled).values()
    for name, counts in zip(count_file_names(coverage), coverage.counts):
        write_counts(folder / f"{_SORTED}.{name}.Counts.bed", peaks, counts)
    if len(coverage.counts) > 1:
        write_counts(folder / f"{_SORTED}.averageAccessibility.Counts.bed", peaks, coverage.counts.mean(axis=0))


def _in_listed_order(table: pl.DataFrame, lengths: Mapping[str, int]) -> pl.DataFrame:
    present = chromosomes_of(table)
    order = list(dict.fromkeys(match_names(lengths, present).values())) if lengths else present
    return table.filter(pl.col("chrom").is_in(order)).sort(pl.col("chrom").cast(pl.Enum(order)), maintain_order=True)


def _named_as_by_macs(peaks: pl.DataFrame) -> pl.DataFrame:
    """Peaks are numbered, and the summits of one that has several are lettered a to z, aa, ab and so on."""
    peaks = peaks.with_columns(name=pl.struct("chrom", "start", "end").rle_id() + 1)
    places = peaks.select(pl.when(pl.len().over("name") > 1).then(pl.row_index().over("name") + 1).otherwise(0))
    place = places.to_series()
    letters = place.replace_strict({number: _letters(number) for number in place.unique()}, return_dtype=pl.String)
    return peaks.with_columns(name=pl.format("macs2_peak_{}{}", "name", letters))


def _letters(number: int) -> str:
    return _letters((number - 1) // 26) + ascii_lowercase[(number - 1) % 26] if number else ""
