"""One set of summits for many samples, by iterative overlap removal (as ArchR does)."""

import numpy as np
import polars as pl

from cislink.base.jit import kernel
from cislink.genome.intervals import chromosomes_of, origins, with_one_spelling

_WAITING_ROWS = 2_000_000


class SummitPool:
    """Gathers samples' summits. The result does not depend on their order, nor the memory on their number.

    Only the strongest summit in each bin of half a `width` is held. Merging the samples' peaks instead would chain
    them into ever wider elements as samples are added. `most` limits the summits of all samples together, since
    calling is lenient. Peak files hold only significant peaks, so there it limits those of each sample.
    """

    def __init__(self, width: int, most: int, of_peak_files: bool = False) -> None:
        self._width, self._most, self._of_peak_files = width, most, of_peak_files
        self._tables, self._waiting = list[pl.DataFrame](), 0

    def add(self, peaks: pl.DataFrame) -> None:
        # Each peak caller has its own scale, so only ranks within a sample compare.
        strength = -peaks["signal"].rank(descending=True) if self._of_peak_files else peaks["p_value"]
        summits = peaks.select("chrom", position=pl.col("start") + pl.col("summit"), strength=strength.cast(pl.Float64))
        if self._of_peak_files:
            summits = pool_summits(summits, self._width, self._most)
        self._tables.append(summits)
        self._waiting += len(summits)
        if self._waiting > _WAITING_ROWS:
            self._tables, self._waiting = [self._strongest_in_bins()], 0

    def peaks(self) -> pl.DataFrame:
        """The chosen summits, as peaks of one base."""
        summits = self._strongest_in_bins()
        summits = pool_summits(summits, self._width, len(summits) if self._of_peak_files else self._most)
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
