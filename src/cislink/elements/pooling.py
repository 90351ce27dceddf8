"""One set of summits for many samples, by iterative overlap removal (as ArchR does)."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from cislink.base.jit import kernel
from cislink.elements.peak_signal import PeakSignal
from cislink.elements.signals import Signal
from cislink.genome.intervals import chromosomes_of, origins, with_one_spelling

_WAITING_ROWS = 2_000_000


def pooling_strength(replicates: Iterable[Signal]) -> pl.Expr | None:
    """How peaks from these files compare between samples. None if some are broad, and so have no summit to pool."""
    summits = {signal.has_summits for signal in replicates if isinstance(signal, PeakSignal)}
    if False in summits:
        return None
    if not summits:
        return pl.col("p_value")
    # Each peak caller has its own scale, so only ranks within a sample compare.
    return -pl.col("signal").rank("average", descending=True)


class SummitPool:
    """Gathers samples' summits. The result does not depend on their order, nor the memory on their number.

    Only the strongest summit in each bin of half a `width` is held. Merging the samples' peaks instead would chain
    them into ever wider elements as samples are added.
    """

    def __init__(self, width: int) -> None:
        self._width, self._waiting = width, 0
        self._tables: list[pl.DataFrame] = []

    def add(self, peaks: pl.DataFrame, strength: pl.Expr) -> None:
        position = pl.col("start") + pl.col("summit")
        self._tables.append(peaks.select("chrom", position=position, strength=strength.cast(pl.Float64)))
        self._waiting += len(peaks)
        if self._waiting > _WAITING_ROWS:
            self._tables, self._waiting = [self._strongest_in_bins()], 0

    def peaks(self, most: int) -> pl.DataFrame:
        """The chosen summits, as peaks of one base."""
        summits = pool_summits(self._strongest_in_bins(), self._width, most)
        return summits.select("chrom", start="position", end=pl.col("position") + 1, summit=0)

    def _strongest_in_bins(self) -> pl.DataFrame:
        summits = with_one_spelling(pl.concat(self._tables)).sort("strength", "position", descending=[True, False])
        bins = summits.with_columns(bin=pl.col("position") // (self._width // 2))
        return bins.unique(["chrom", "bin"], keep="first").drop("bin")


def pool_summits(summits: pl.DataFrame, width: int, most: int) -> pl.DataFrame:
    """The `most` strongest summits, leaving out each that is within `width` of a stronger one that is kept.

    `summits` has `chrom`, `position` and `strength`. Of two that are equally strong, the earlier in the genome wins.
    """
    places = origins(summits["chrom"], chromosomes_of(summits)) + summits["position"].to_numpy()
    by_place = np.argsort(places, kind="stable")
    by_strength = np.argsort(-summits["strength"].to_numpy()[by_place], kind="stable")
    ordered = places[by_place]
    kept = _apart(by_strength, ordered.searchsorted(ordered - width), ordered.searchsorted(ordered + width + 1))
    return summits[by_place[np.sort(by_strength[kept[by_strength]][:most])]]


@kernel()
def _apart(by_strength: np.ndarray, first_neighbour: np.ndarray, last_neighbour: np.ndarray) -> np.ndarray:
    covered, kept = np.zeros(len(by_strength), np.bool_), np.zeros(len(by_strength), np.bool_)
    for at in by_strength:
        if not covered[at]:
            kept[at] = True
            covered[first_neighbour[at] : last_neighbour[at]] = True
    return kept
