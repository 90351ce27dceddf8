"""A bigWig track as a source of signal."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import pybigtools

from cislink.base.errors import InputError
from cislink.files.text import reading
from cislink.genome.intervals import renamed_like


class BigWig:
    """The face of `Reads` on a track: a count is the sum of the values over an interval's bases."""

    def __init__(self, path: Path) -> None:
        with reading(path, pybigtools.BBIReadError, ValueError):
            self._path, self._track = path, pybigtools.open(path.open("rb"))
            summary = self._track.info()["summary"]
        if summary["min"] < 0 or not summary["sum"] > 0:
            problem = f"the track's minimum is {summary['min']:g} and its sum {summary['sum']:g}."
            raise InputError(f"{problem} Give coverage or fold change, which is never negative.", path)
        self.total: float = summary["sum"]
        self.lengths: dict[str, int] = self._track.chroms()
        self.extents = self.lengths

    def count(self, intervals: pl.DataFrame) -> np.ndarray:
        length = pl.col("chrom").replace_strict(self.lengths, default=0, return_dtype=pl.Int64)
        inside = (
            renamed_like(intervals.select("chrom", "start", "end"), list(self.lengths))
            .with_columns(pl.col("start").clip(0), pl.col("end").clip(0, length))
            .with_row_index()
            .filter(pl.col("start") < pl.col("end"))
        )
        counts = np.zeros(len(intervals))
        with tempfile.NamedTemporaryFile() as bed:  # the library's fast path takes only a file
            inside.drop("index").write_csv(bed.name, separator="\t", include_header=False, quote_style="never")
            with reading(self._path, pybigtools.BBIReadError):
                counts[inside["index"].to_numpy()] = self._sums(bed.name)
        return counts

    def _sums(self, bed: str) -> list[float]:
        try:
            return list(self._track.average_over_bed(bed, stats="sum"))
        except BaseException as error:
            # A damaged block is a Rust panic, whose class cannot be imported and is no Exception.
            if type(error).__name__ == "PanicException":
                raise OSError(error) from None
            raise
