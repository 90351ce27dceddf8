"""Peaks that are named after their place."""

import polars as pl

from cislink.base import limits

_LEAST_PEAK_END = 100  # IGHV3-30-52 is a gene


def are_peak_names(names: pl.Series) -> pl.Series:
    return (parse_peaks(names)["end"] >= _LEAST_PEAK_END).fill_null(False)


def peak_names(peaks: pl.DataFrame) -> pl.Series:
    return peaks.select(pl.format("{}:{}-{}", "chrom", "start", "end")).to_series()


def parse_peaks(names: pl.Series) -> pl.DataFrame:
    """`chrom`, `start` and `end` from names like chr1:100-600, chr1-100-600 or chr1_100_600; null for other names."""
    distinct = names.unique()
    number = r"(\d+(?:\.\d+)?e\+\d+|\d+)"  # R pastes 100000 into a name as 1e+05
    parts = distinct.str.extract_groups(rf"^(\S+?)[-:_.]{number}[-:_.]{number}$")
    peaks = (
        parts.struct.rename_fields(["chrom", "start", "end"])
        .struct.unnest()
        .with_columns(pl.col("start", "end").cast(pl.Float64).cast(pl.Int64, strict=False), name=distinct)
        .filter(pl.col("start") < pl.col("end"), pl.col("end") <= limits.COORDINATE)
    )
    return names.to_frame("name").join(peaks, on="name", how="left", maintain_order="left").drop("name")
