"""The peaks in a user's file, with their signal and summits."""

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.base.progress import warn
from cislink.files.layout import Layout, cell, is_number
from cislink.files.tables import Table
from cislink.genome.bed import counts_from_one, stream_intervals, widths_of
from cislink.genome.peak_names import parse_peaks


def peaks_in(layout: Layout, with_summits: bool = True) -> pl.DataFrame:
    """chrom, start, end, `signal` (0 if the file has none) and `summit` (from the start, or null), in file order."""
    signal = layout.roles.get("signal")
    summit = _summit_column(layout) if with_summits else None
    pieces = []
    for peaks, table in stream_intervals(layout, [at for at in (signal, summit) if at is not None]):
        values = 0.0 if signal is None else _strength(table, "signal")
        summits = np.full(len(peaks), -1) if summit is None else _summits(table, summit, peaks)
        pieces.append(peaks.with_columns(signal=values, summit=pl.Series(summits).replace(-1, None)))
    if not sum(map(len, pieces)):
        raise InputError("the file holds no peak.", layout.path)
    peaks = pl.concat(pieces)
    return peaks if peaks["signal"].sum() else _with_another_strength(peaks, layout)


def _with_another_strength(peaks: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """IDR fills in only the measure that it ranked by, and MACS3's hmmratac only the score."""
    for role in ("p-value", "q-value", "score"):
        if role not in layout.roles:
            continue
        values = np.concatenate([_strength(table, role) for _, table in stream_intervals(layout, [role])])
        if np.ptp(values):
            warn(f"{layout.path.name} has no signal value above 0, so the peaks' {role} is their signal.")
            return peaks.with_columns(signal=values)
    return peaks


def _strength(table: Table, role: str) -> np.ndarray:
    """These formats write -1 for a value that is not known."""
    return np.nan_to_num(table.numbers(role, missing=role != "signal")).clip(0)


def _summit_column(layout: Layout) -> int | None:
    if layout.format == "SEACR":
        return layout.roles["summit"]
    column = layout.roles.get("summit", layout.find("abs_summit", "summit"))
    return column if column is not None and is_number(cell(layout.first_row, column)) else None


def _summits(table: Table, column: int, peaks: pl.DataFrame) -> np.ndarray:
    """From offsets or from positions on the chromosome; -1 where there is none."""
    starts, widths = peaks["start"].to_numpy(), widths_of(peaks)
    if table.layout.format == "SEACR":
        highest = parse_peaks(table.text(column))
        summits = ((highest["start"] + highest["end"]) // 2 - peaks["start"]).fill_null(-1).to_numpy()
    else:
        summits = table.integers(column, least=-1)
        if "summit" not in table.layout.roles and (summits >= starts).all():
            summits = summits - starts - counts_from_one(table.layout)
    table.refuse((summits < -1) | (summits > widths), column, "a summit within the peak, or -1")
    return summits
