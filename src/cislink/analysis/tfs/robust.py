"""Affinities that compare across motifs, for the elements of one or several samples."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from cislink.genome.bed import widths_of
from cislink.genome.intervals import overlap_pairs
from cislink.results.affinity_store import ElementAffinities
from cislink.results.folder import FinishedRun
from cislink.tfs.families import motif_families
from cislink.tfs.rank_scale import RankScale

REFERENCE_ELEMENTS = 8192
_MATCHED_ELEMENTS = 2048


class RobustAffinities:
    """Each motif's affinity for each of `elements`, on the `RankScale` of those elements. Read a few rows at a time.

    `sets` are the element sets that have affinities. An element takes those of the element that overlaps it most,
    in the first set that has one. `gc` is NaN for the elements that have none.
    """

    def __init__(self, sets: Sequence[tuple[pl.DataFrame, ElementAffinities]], elements: pl.DataFrame) -> None:
        self._sets = sets
        self.names = sets[0][1].names
        self._set, self._row = np.full((2, len(elements)), -1)
        self.gc, self.widths = np.full((2, len(elements)), np.nan)
        for number, (own, stored) in enumerate(sets):
            lacking = np.flatnonzero(self._set < 0)
            found, rows = _best_overlaps(elements[lacking], own, stored)
            found = lacking[found]
            self._set[found], self._row[found] = number, rows
            self.gc[found], self.widths[found] = stored.gc[rows], widths_of(own)[rows]
        self.sequenced = np.flatnonzero(self._set >= 0)

    def of(self, rows: np.ndarray) -> np.ndarray:
        """Rows x motifs, for rows that are `sequenced`."""
        return self._scale.scores(self._raw(rows))

    @cached_property
    def families(self) -> list[str]:
        return motif_families(self._sets[0][1].motifs)

    @cached_property
    def _scale(self) -> RankScale:
        return RankScale(self._raw(self.sequenced[spread(len(self.sequenced), REFERENCE_ELEMENTS)]))

    def _raw(self, rows: np.ndarray) -> np.ndarray:
        if len(self._sets) == 1:
            return self._sets[0][1].take(self._row[rows])
        values = np.empty((len(rows), len(self.names)), np.float32)
        for number in np.unique(self._set[rows]):
            here = self._set[rows] == number
            values[here] = self._sets[number][1].take(self._row[rows[here]]) * self._factors[number]
        return values

    @cached_property
    def _factors(self) -> np.ndarray:
        """Sets x motifs: what brings each set's affinities to the level of the first's, on the elements they share.

        TRAP's background is each set's own GC share. That shifts a motif's affinities in the whole set, which would
        pass for a difference between the samples.
        """
        (first, first_stored), factors = self._sets[0], np.ones((len(self._sets), len(self.names)), np.float32)
        for number, (own, stored) in enumerate(self._sets[1:], 1):
            rows, first_rows = _best_overlaps(own, first, first_stored)
            if len(some := spread(len(rows), _MATCHED_ELEMENTS)):
                tiny = np.finfo(np.float32).tiny
                ratios = np.log(first_stored.take(first_rows[some]) + tiny) - np.log(stored.take(rows[some]) + tiny)
                factors[number] = np.exp(np.median(np.ascontiguousarray(ratios.T), axis=1))
        return factors


def robust_affinities(
    results: FinishedRun, samples: Sequence[str], elements: pl.DataFrame | None = None
) -> RobustAffinities:
    """For `elements` (chrom, start, end; sorted), which are by default the first sample's own."""
    by_set = {results.record(sample)["elements"]: sample for sample in samples}
    sets = [
        (results.sample(sample).cohort.element_set.elements, results.affinities(sample))
        for _, sample in sorted(by_set.items())
    ]
    if elements is None:
        elements = results.sample(samples[0]).cohort.element_set.elements
    return RobustAffinities(sets, elements)


def spread(count: int, most: int) -> np.ndarray:
    """At most `most` evenly spaced row numbers."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def _best_overlaps(
    elements: pl.DataFrame, own: pl.DataFrame, stored: ElementAffinities
) -> tuple[np.ndarray, np.ndarray]:
    """The elements that overlap one of `own` with a sequence, and for each the one that fits it best."""
    sequenced = np.flatnonzero(~np.isnan(stored.gc))
    if elements.is_empty() or not len(sequenced):
        return sequenced[:0], sequenced[:0]
    if elements["chrom", "start", "end"].equals(own["chrom", "start", "end"]):
        return sequenced, sequenced
    rows, others = overlap_pairs(elements, own[sequenced])
    others = sequenced[others]
    misfit = np.abs(elements["start", "end"].to_numpy()[rows] - own["start", "end"].to_numpy()[others]).sum(axis=1)
    order = np.lexsort((misfit, rows))
    best = order[np.diff(rows[order], prepend=-1) > 0]
    return rows[best], others[best]
