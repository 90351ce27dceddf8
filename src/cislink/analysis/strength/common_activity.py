"""The activity of several samples on one set of elements, normalised so that it compares across them."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from cislink.analysis.selection import chosen_samples
from cislink.analysis.strength.activity_scale import counts_in, curve_onto, mean_of_active, pseudocount_of
from cislink.base.errors import examples
from cislink.elements.activity import with_h3k27ac
from cislink.elements.element_set import ElementSet
from cislink.elements.signals import measured_in
from cislink.files.frames import places_in
from cislink.genome.bed import widths_of
from cislink.genome.chromosomes import match_names
from cislink.genome.intervals import (
    CHROMOSOME_SPACING,
    chromosomes_of,
    cut_evenly,
    expand_slices,
    merge,
    on_axis,
    slices,
    with_one_spelling,
)
from cislink.results import file_names
from cislink.results.folder import FinishedRun

ACCESSIBILITY, H3K27AC = "accessibility", "H3K27ac"
_ASSAYS = {ACCESSIBILITY: ("dnase", "atac"), H3K27AC: ("h3k27ac",)}
# The peaks of hundreds of samples can chain into long runs, which are cut into parts at least this wide.
_PART = 5000
_CANDIDATE_REFERENCES = 24
_VALUES_KEPT = 1 << 25


class Level(NamedTuple):
    """A sample's activity on the common elements, and what to add before a ratio. Of two, use the larger."""

    activity: np.ndarray
    pseudocount: float


class CommonActivity:
    """Activity on a scale where the average active element has about 1. Samples are read when they are asked for.

    Samples that share their elements keep them. Otherwise overlapping elements are merged, and a sample has 0 where
    it has no element. If the samples differ in their assays, the one that all have is used.
    """

    def __init__(self, results: FinishedRun, samples: Sequence[str] | None = None) -> None:
        self.samples = chosen_samples(results, samples)
        self._records = {sample: results.record(sample) for sample in self.samples}
        self._sets = list(dict.fromkeys(record["elements"] for record in self._records.values()))
        self._open = lru_cache(_CANDIDATE_REFERENCES)(
            lambda name: ElementSet(results.folder / file_names.ELEMENT_SETS / name)
        )
        self.shares_elements = len(self._sets) == 1
        self.elements = self._common_elements()
        self.chromosomes = chromosomes_of(self.elements)
        self.starts, self.ends = on_axis(self.elements, self.chromosomes)
        self.level = lru_cache(max(1, _VALUES_KEPT // max(1, len(self.elements))))(self._level)
        self._all_reads = all(
            record["assays"] and len(_assays_with_reads(record)) == len(record["assays"])
            for record in self._records.values()
        )
        self.notes: list[str] = []
        self.only_assay = self._only_assay()

    def of(self, sample: str) -> np.ndarray:
        """One float32 for each common element. Do not change it in place."""
        return self.level(sample).activity

    def matrix(self) -> np.ndarray:
        """Samples x common elements."""
        values = np.empty((len(self.samples), len(self.elements)), np.float32)
        for row, sample in zip(values, self.samples):
            row[:] = self.of(sample)
        return values

    def element_set(self, sample: str) -> ElementSet:
        return self._open(self._records[sample]["elements"])

    def rows(self, sample: str) -> np.ndarray:
        """The common element of each of the sample's own."""
        if self.shares_elements:
            return np.arange(len(self.elements))
        return self.locate(self.element_set(sample).elements)

    def locate(self, intervals: pl.DataFrame) -> np.ndarray:
        """The common element that fits each interval best; -1 if none overlaps it."""
        left, right = self._on_axis(intervals)
        first, last = slices(self.starts, self.ends, left, right)
        rows, several = np.where(last > first, first, -1), np.flatnonzero(last - first > 1)
        owner, element = expand_slices(first[several], last[several])
        shared = self._shared_bases(element, left[several][owner], right[several][owner])
        order = np.lexsort(((self.ends - self.starts)[element], -shared, owner))
        rows[several] = element[order[np.searchsorted(owner, np.arange(len(several)))]]
        return rows

    def origins(self, chroms: pl.Series) -> np.ndarray:
        """Where each chromosome begins on the axis of `starts` and `ends`; before all if it has no element."""
        names = chroms.unique().cast(pl.String).to_list()
        number = {chrom: at for at, chrom in enumerate(self.chromosomes)}
        matched = match_names(names, self.chromosomes)
        numbers = np.array([number[matched[name]] if name in matched else -1 for name in names], np.int64)
        return numbers[places_in(names, chroms)] * CHROMOSOME_SPACING

    def _on_axis(self, intervals: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        origin = self.origins(intervals["chrom"])
        left = origin + intervals["start"].to_numpy()
        return left, np.maximum(origin + intervals["end"].to_numpy(), left + 1)

    def _shared_bases(self, element: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.minimum(self.ends[element], right) - np.maximum(self.starts[element], left)

    def _common_elements(self) -> pl.DataFrame:
        merged = self._open(self._sets[0]).elements.select("chrom", "start", "end")
        if self.shares_elements:
            return merged
        for first in range(1, len(self._sets), _CANDIDATE_REFERENCES):
            more = (self._open(name).elements[merged.columns] for name in self._sets[first:][:_CANDIDATE_REFERENCES])
            merged, _ = merge(with_one_spelling(pl.concat([merged, *more])))
        return cut_evenly(merged, np.maximum(widths_of(merged) // _PART, 1))

    def _only_assay(self) -> str | None:
        """ACCESSIBILITY or H3K27AC if the samples differ in their assays and all have that one."""
        assays = {sample: record["assays"] for sample, record in self._records.items() if record["assays"]}
        unmarked = [sample for sample, own in assays.items() if "h3k27ac" not in own]
        only_marked = [sample for sample, own in assays.items() if set(own) == {"h3k27ac"}]
        odd = unmarked if unmarked else only_marked
        if len(odd) in (0, len(assays)):
            return None
        marked = [sample for sample in assays if sample not in unmarked]
        if unmarked and all(self._accessibility(sample) is not None for sample in marked):
            self.notes.append(f"There is no H3K27ac for {examples(unmarked)}, so all are compared by accessibility.")
            return ACCESSIBILITY
        if not unmarked and all(self._h3k27ac(sample) is not None for sample in self.samples):
            self.notes.append(f"There is only H3K27ac for {examples(only_marked)}, so all are compared by H3K27ac.")
            return H3K27AC
        self.notes.append(
            f"The assays of {examples(odd)} differ from the other samples', and these results "
            "have no assay that all samples share. Some differences will be due to the assay."
        )
        return None

    def _h3k27ac(self, sample: str) -> np.ndarray | None:
        element_set = self.element_set(sample)
        values = element_set.element_values(sample)
        return values["h3k27ac"] * widths_of(element_set.elements) if "h3k27ac" in values else None

    def _accessibility(self, sample: str) -> np.ndarray | None:
        """In the unit of the activity of a sample without H3K27ac: by element from reads, by base from a matrix."""
        element_set = self.element_set(sample)
        values, widths = element_set.element_values(sample), widths_of(element_set.elements)
        for assay in _ASSAYS[ACCESSIBILITY]:
            if assay in values:
                return values[assay] * widths
            if assay in element_set.replicates.assays([sample]):
                return element_set.replicates.values(sample, assay).sum(axis=0) / widths
        return None

    def _signal(self, sample: str) -> np.ndarray:
        """Reads are taken as counted, since the run's normalisation by rank can make much of a few reads."""
        element_set, assays = self.element_set(sample), self._records[sample]["assays"]
        if self.only_assay == H3K27AC and (h3k27ac := self._h3k27ac(sample)) is not None:
            return h3k27ac
        accessibility = self._accessibility(sample) if self.only_assay or self._all_reads else None
        if accessibility is not None and (self.only_assay or "h3k27ac" not in assays):
            return accessibility
        if not self._all_reads:
            return element_set.activity(sample)
        h3k27ac = _reads(element_set, sample, "h3k27ac")
        if accessibility is None:
            return h3k27ac
        # Half a read keeps an open element active where H3K27ac happens to have none.
        return with_h3k27ac(accessibility, h3k27ac + 0.5, measured_in(element_set.elements, h3k27ac > 0))

    def _level(self, sample: str) -> Level:
        reference, own = self._reference, self._unscaled(sample)
        curve = curve_onto(reference.activity, own.activity, (reference.pseudocount, own.pseudocount))
        return Level(curve(own.activity).astype(np.float32), float(curve(own.pseudocount)))

    @cached_property
    def _reference(self) -> Level:
        """The sample with the least noise, among a few."""
        names = sorted(self.samples)[:: -(-len(self.samples) // _CANDIDATE_REFERENCES)]
        levels = (self._unscaled(name) for name in names)
        return min(levels, key=lambda level: round(level.pseudocount, 3) if level.activity.any() else np.inf)

    def _unscaled(self, sample: str) -> Level:
        """On the common elements, and divided by its own mean."""
        element_set, activity = self.element_set(sample), self._signal(sample)
        pseudocount = pseudocount_of(activity, self._counts(sample, activity))
        if not self.shares_elements:
            activity = self._spread(element_set.elements, activity)
        mean = mean_of_active(activity)
        return Level(activity / mean, pseudocount / mean)

    def _spread(self, elements: pl.DataFrame, activity: np.ndarray) -> np.ndarray:
        left, right = self._on_axis(elements)
        own, common = expand_slices(*slices(self.starts, self.ends, left, right))
        shares = self._shared_bases(common, left[own], right[own]) / (right - left)[own]
        return np.bincount(common, activity[own] * shares, len(self.starts))

    def _counts(self, sample: str, activity: np.ndarray) -> np.ndarray | None:
        """The reads in each element, of the assay that has the fewest. Peak files and bigWigs do not tell them."""
        element_set, facts = self.element_set(sample), self._records[sample]["facts"]
        if "reads" in facts:
            assays = _assays_with_reads(self._records[sample])
            used = (assay for assay in assays if not self.only_assay or assay in _ASSAYS[self.only_assay])
            return min((_reads(element_set, sample, assay) for assay in used), key=np.sum, default=None)
        if "fragments" in facts:
            shares = activity * widths_of(element_set.elements)
            return shares * (facts["fragments"] / shares.sum())
        # A count table's activity has been divided by the regions' lengths.
        stored = element_set.replicates.assays([sample])
        return counts_in(element_set.replicates.values(sample, stored[0]).sum(axis=0) if stored else activity)


def _assays_with_reads(record: dict) -> list[str]:
    return [assay for assay, own in record["facts"].get("reads", {}).items() if own.get("source", "reads") == "reads"]


def _reads(element_set: ElementSet, sample: str, assay: str) -> np.ndarray:
    """From the RPKM, which results of every format have."""
    total = element_set.facts[sample]["reads"][assay]["total"]
    return element_set.element_values(sample)[assay] * widths_of(element_set.elements) * (total / 1e9)
