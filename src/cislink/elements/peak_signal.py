"""A peak file's signal values as a source of signal."""

from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.elements.peaks import read_peaks
from cislink.files.store import load_json, load_parquet, save_json, save_parquet
from cislink.genome.intervals import extents, overlap_pairs, sort_intervals, with_one_spelling

PEAKS_FILE = "peaks.parquet"
# A peak up to the width of an element has its middle for a summit, if it names none.
_NARROW = 500


class PeakSignal:
    """A folder that `decode_peaks` wrote. It counts like a track that has each peak's value over the peak's bases."""

    def __init__(self, folder: Path) -> None:
        self._folder, index = folder, load_json(folder / "index.json")
        self.total: float = index["total"]
        self.extents: dict[str, int] = index["extents"]
        self.lengths: dict[str, int] = {}
        self.has_summits: bool = index["has_summits"]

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


def decode_peaks(path: Path, folder: Path) -> None:
    peaks = with_one_spelling(read_peaks(path))
    steps = _as_steps(peaks)
    if steps.is_empty():
        raise InputError(
            "no peak has a signal value above 0. Give reads or a bigWig as the sample's file, and these as its peaks.",
            path,
        )
    width = pl.col("end") - pl.col("start")
    peaks = peaks.with_columns(summit=pl.coalesce("summit", pl.when(width <= _NARROW).then(width // 2)))
    folder.mkdir(parents=True, exist_ok=True)
    save_parquet(folder / PEAKS_FILE, peaks)
    save_parquet(folder / "steps.parquet", steps)
    total = float(steps.select(width * pl.col("signal")).to_numpy().sum())
    index = {"total": total, "extents": extents(peaks), "has_summits": not peaks["summit"].has_nulls()}
    save_json(folder / "index.json", index)


def _as_steps(peaks: pl.DataFrame) -> pl.DataFrame:
    """Stretches that do not overlap, each with the highest value on it. MACS lists a peak once for each summit."""
    edges = pl.concat([peaks.select("chrom", start=side) for side in ("start", "end")]).unique().sort("chrom", "start")
    steps = sort_intervals(edges.with_columns(end=pl.col("start").shift(-1).over("chrom")).drop_nulls())
    rows, hits = overlap_pairs(steps, peaks)
    signal = np.zeros(len(steps))
    np.maximum.at(signal, rows, peaks["signal"].to_numpy()[hits])
    return steps.with_columns(signal=signal).filter(signal > 0)
