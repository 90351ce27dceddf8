"""A peak file's signal values as a source of signal."""

from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.files.store import load_json, load_parquet, save_json, save_parquet
from cislink.genome.bed import widths_of
from cislink.genome.intervals import (
    cut_evenly,
    extents,
    overlap_pairs,
    sort_intervals,
    with_one_spelling,
)

PEAKS_FILE = "peaks.parquet"
# A peak that names no summit is cut into parts at least this wide, each with a summit in its middle.
# As one element, a domain of 100 kb would be linked to every gene around it.
_PART = 1000


class PeakSignal:
    """A folder that `store_peaks` wrote. It counts like a track that has each peak's value over the peak's bases."""

    def __init__(self, folder: Path) -> None:
        self._folder, index = folder, load_json(folder / "index.json")
        self.total: float = index["total"]
        self.extents: dict[str, int] = index["extents"]
        self.lengths: dict[str, int] = {}

    @property
    def peaks(self) -> pl.DataFrame:
        return load_parquet(self._folder / PEAKS_FILE)

    @cached_property
    def _steps(self) -> pl.DataFrame:
        return load_parquet(self._folder / "steps.parquet")

    def count(self, intervals: pl.DataFrame) -> np.ndarray:
        rows, hits = overlap_pairs(intervals, self._steps)
        own, steps = intervals.select("start", "end")[rows], self._steps[hits]
        bases = np.minimum(own["end"], steps["end"]) - np.maximum(own["start"], steps["start"])
        return np.bincount(rows, (bases * steps["signal"]).to_numpy(), len(intervals)).astype(float)


def store_peaks(peaks: pl.DataFrame, path: Path, folder: Path) -> None:
    peaks = with_one_spelling(peaks)
    steps = _as_steps(peaks)
    if steps.is_empty():
        raise InputError(
            "no peak has a signal value above 0. Give reads or a bigWig as the sample's file, and these as its peaks.",
            path,
        )
    total = float((widths_of(steps) * steps["signal"].to_numpy()).sum())
    folder.mkdir(parents=True, exist_ok=True)
    save_parquet(folder / PEAKS_FILE, _with_summits(peaks, path))
    save_parquet(folder / "steps.parquet", steps)
    save_json(folder / "index.json", {"total": total, "extents": extents(peaks)})


def _with_summits(peaks: pl.DataFrame, path: Path) -> pl.DataFrame:
    parts = np.where(peaks["summit"].is_null(), np.maximum(widths_of(peaks) // _PART, 1), 1)
    limits.require(int(parts.sum()), limits.ELEMENTS, "elements in these peaks", path)
    return cut_evenly(peaks, parts).with_columns(pl.col("summit").fill_null((pl.col("end") - pl.col("start")) // 2))


def _as_steps(peaks: pl.DataFrame) -> pl.DataFrame:
    """Stretches that do not overlap, each with the highest value on it. MACS lists a peak once for each summit."""
    edges = pl.concat([peaks.select("chrom", start=side) for side in ("start", "end")]).unique().sort("chrom", "start")
    steps = sort_intervals(edges.with_columns(end=pl.col("start").shift(-1).over("chrom")).drop_nulls())
    rows, hits = overlap_pairs(steps, peaks)
    signal = np.zeros(len(steps))
    np.maximum.at(signal, rows, peaks["signal"].to_numpy()[hits])
    return steps.with_columns(signal=signal).filter(signal > 0)
