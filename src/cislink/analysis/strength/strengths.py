"""A link's strength: activity x contact x promoter state. Unlike a score, it compares across samples."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from cislink.analysis.selection import base_model, chosen_model, genes_of_samples
from cislink.analysis.strength.common_activity import CommonActivity
from cislink.analysis.strength.pair_contacts import candidates_in, contact_by_distance, over_expected
from cislink.base.errors import examples
from cislink.base.jit import kernel
from cislink.genome.intervals import expand_slices, overlapping
from cislink.links.landscape import all_tss_on_axis
from cislink.predictors.features.relative import OPEN_REACH, SITE_REACH
from cislink.predictors.learned.genes import has_promoters
from cislink.results.folder import FinishedRun
from cislink.results.sample import Sample

# A closed promoter weakens a link elevenfold but does not erase it, so that links to silent genes can still be ranked.
CLOSED = 0.1
GENE_REACH = 100_000


class Pairs(NamedTuple):
    """Rows of the common elements and of `Strengths.genes` (-1 where there is none), and contact by distance."""

    element: np.ndarray
    gene: np.ndarray
    contact: np.ndarray

    def where(self, rows: np.ndarray) -> "Pairs":
        return Pairs(*(column[rows] for column in self))


class Terms(NamedTuple):
    """What some pairs' strength is made of, in one sample.

    `promoter` is the promoter's activity, up to 1. `beside` is the activity of the element's close neighbours.
    """

    activity: np.ndarray
    contact: np.ndarray
    promoter: np.ndarray
    beside: np.ndarray
    pseudocount: np.ndarray | float

    def promoter_state(self, pseudocount: np.ndarray | float = CLOSED) -> np.ndarray:
        return (self.promoter + pseudocount) / (1 + pseudocount)

    @property
    def strength(self) -> np.ndarray:
        return self.activity * self.contact * self.promoter_state()

    def fold_over(self, other: "Terms") -> np.ndarray:
        """The ratio of strengths, with the pseudocount of the noisier sample. Weak links come out near 1."""
        pseudocount = np.maximum(self.pseudocount, other.pseudocount, dtype=np.float32)
        floor = np.maximum(pseudocount * np.maximum(self.contact, other.contact), np.finfo(np.float32).tiny)
        at_promoter = np.maximum(pseudocount, np.float32(CLOSED))
        # Where the other sample has no peak but more activity next door, its peak was probably called a little aside.
        moved = np.maximum(other.beside - self.beside, 0) * (other.activity == 0)
        ours = self.activity * self.contact * self.promoter_state(at_promoter)
        theirs = (other.activity + moved) * other.contact * other.promoter_state(at_promoter)
        return (ours + floor) / (theirs + floor)


class Strengths:
    """The strength of any element-gene pair in any of the samples, which may have their own elements."""

    def __init__(self, results: FinishedRun, samples: Sequence[str] | None = None) -> None:
        self._results, self.activity = results, CommonActivity(results, samples)
        self.samples = self.activity.samples
        self.genes = genes_of_samples(results, self.samples, "all_tss").drop("listed", "in_all")
        self._tss, self._tss_offsets = all_tss_on_axis(self.genes, self.activity.origins(self.genes["chrom"]))
        self._gene_ids = pl.Enum(self.genes["gene_id"])
        unmapped = [name for name in self.samples if results.record(name)["weights"] not in results.run["contacts"]]
        # A map counts only if every sample has one. Otherwise its loops would look specific to those that do.
        self.uses_maps = not unmapped
        # What had to be left out so that the samples compare.
        self.notes = list(self.activity.notes)
        if 0 < len(unmapped) < len(self.samples):
            self.notes.append(f"There is no contact map for {examples(unmapped)}, so all are compared by distance.")
        self._map_cache: tuple[str, Pairs, np.ndarray] | None = None

    def table(self, pairs: pl.DataFrame, model: str | None = None, scores: bool = True) -> pl.DataFrame:
        """Each sample's values for pairs with `chrom`, `start`, `end` and `gene_id`: one row for each sample and pair.

        The columns are `pair` (its row number), `sample`, `activity`, `contact`, `promoter`, `strength` and `score`.
        """
        located, parts = self.locate(pairs), []
        for sample in self.samples:
            terms = self.terms(sample, located)
            part = pl.DataFrame({"pair": np.arange(len(pairs))}).with_columns(
                sample=pl.lit(sample),
                activity=terms.activity,
                contact=terms.contact,
                promoter=terms.promoter_state(),
                strength=terms.strength,
            )
            parts.append(part.with_columns(score=self.scores(sample, located, model)) if scores else part)
        return pl.concat(parts)

    def of_links(self, links: pl.DataFrame) -> pl.Series:
        """The strength of each row in its own `sample`. Rows also need `chrom`, `start`, `end` and `gene_id`."""
        located, strength = self.locate(links), np.zeros(len(links), np.float32)
        for (sample,), part in links.select("sample").with_row_index().group_by("sample"):
            rows = part["index"].to_numpy()
            strength[rows] = self.terms(str(sample), located.where(rows)).strength
        return pl.Series("strength", strength)

    def of_genes(self, genes: pl.DataFrame) -> np.ndarray:
        """Samples x genes: the summed strength of the elements within `GENE_REACH` of each gene's `tss`.

        All samples are summed over the same pairs, linked or not, so that no threshold makes a difference between them.
        """
        rows, common = self.gene_rows(genes["gene_id"]), self.activity
        centres = common.origins(self.genes["chrom"][rows]) + genes["tss"].to_numpy()
        column, element = overlapping(common.starts, common.ends, centres - GENE_REACH, centres + GENE_REACH + 1)
        pairs, values = self.pairs(element, rows[column]), np.empty((len(self.samples), len(rows)), np.float32)
        for row, sample in zip(values, self.samples):
            row[:] = np.bincount(column, self.terms(sample, pairs).strength, len(rows))
        return values

    def locate(self, pairs: pl.DataFrame) -> Pairs:
        return self.pairs(self.activity.locate(pairs), self.gene_rows(pairs["gene_id"]))

    def gene_rows(self, ids: pl.Series) -> np.ndarray:
        """-1 for unknown IDs."""
        return ids.cast(self._gene_ids, strict=False).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()

    def pairs(self, element: np.ndarray, gene: np.ndarray) -> Pairs:
        edges = self.activity.starts, self.activity.ends
        return Pairs(element, gene, contact_by_distance(element, gene, *edges, self._tss, self._tss_offsets))

    def terms(self, sample: str, pairs: Pairs) -> Terms:
        activity, pseudocount = self.activity.level(sample)
        contact = pairs.contact * self._over_distance(sample, pairs) if self.uses_maps else pairs.contact
        element, neighbour = self._neighbours
        beside = np.bincount(element, activity[neighbour], len(activity)).astype(np.float32)
        promoter = _picked(self.promoters(sample), pairs.gene)
        return Terms(_picked(activity, pairs.element), contact, promoter, _picked(beside, pairs.element), pseudocount)

    def promoters(self, sample: str) -> np.ndarray:
        """The activity around each gene's most active TSS, up to that of the average element, which is 1."""
        if not self.uses_promoters:
            return np.ones(len(self.genes), np.float32)
        tss, element = self._at_tss
        near = np.bincount(tss, self.activity.of(sample)[element], len(self._tss))
        return np.minimum(np.maximum.reduceat(near, self._tss_offsets[:-1]), 1).astype(np.float32)

    def scores(self, sample: str, pairs: Pairs, model: str | None = None) -> np.ndarray:
        """The model's score, also below its threshold: the best among the sample's own elements there, or else 0."""
        from cislink.analysis.strength.pair_scores import scored_pairs
        from cislink.predictors.opening import open_model

        own, scores = self._results.sample(sample), np.zeros(len(pairs.gene), np.float32)
        pair, element, gene = self._own_pairs(own, pairs)
        keys, found = gene << 32 | element, np.zeros(len(pair), np.float32)
        opened = open_model(self._results, own, chosen_model(self._results, model))
        for scored in scored_pairs(opened, element, gene):
            _copy_scores(scored.gene.astype(np.int64) << 32 | scored.element, scored.score, keys, found)
        np.maximum.at(scores, pair, found)
        return scores

    @property
    def method(self) -> str:
        signal = self.activity.only_assay if self.activity.only_assay else "activity"
        contact = "contact from Hi-C" if self.uses_maps else "contact from distance"
        promoter = f" and by the {signal} of the gene's promoter" if self.uses_promoters else ""
        return (
            f"Strength was the element's {signal}, quantile-normalised between samples on the elements that did not "
            f"differ, multiplied by {contact}{promoter}."
        )

    @cached_property
    def uses_promoters(self) -> bool:
        """A list of enhancers alone says nothing about promoters."""
        one_of_each = {self._results.record(sample)["elements"]: sample for sample in self.samples}
        return all(has_promoters(self._results.sample(sample)) for sample in one_of_each.values())

    @cached_property
    def _at_tss(self) -> tuple[np.ndarray, np.ndarray]:
        return overlapping(self.activity.starts, self.activity.ends, self._tss - OPEN_REACH, self._tss + OPEN_REACH)

    @cached_property
    def _neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        starts, ends = self.activity.starts, self.activity.ends
        element, other = overlapping(starts, ends, starts - SITE_REACH, ends + SITE_REACH)
        return element[element != other], other[element != other]

    def _own_pairs(self, sample: Sample, pairs: Pairs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each pair's number, with the sample's own elements there and its own row of the gene; sorted by those."""
        genes = np.full(len(self.genes) + 1, -1)
        genes[self.gene_rows(sample.cohort.element_set.genes["gene_id"])] = np.arange(len(sample.reported))
        common = self.activity.rows(sample.name)
        by_common = np.argsort(common, kind="stable")
        borders = np.r_[0, np.bincount(common, minlength=len(self.activity.elements)).cumsum()]
        known = np.flatnonzero((pairs.element >= 0) & (genes[pairs.gene] >= 0))
        owner, place = expand_slices(borders[pairs.element[known]], borders[pairs.element[known] + 1])
        pair, element = known[owner], by_common[place]
        order = np.argsort(genes[pairs.gene[pair]] << 32 | element, kind="stable")
        return pair[order], element[order], genes[pairs.gene[pair[order]]]

    def _over_distance(self, sample: str, pairs: Pairs) -> np.ndarray:
        """The map's contact over what is usual at that distance, averaged with 1 as ABC's pseudocount does."""
        key = self._results.record(sample)["weights"]
        if self._map_cache is None or self._map_cache[0] != key or self._map_cache[1] is not pairs:
            own = self._results.sample(sample)
            pair, element, gene = self._own_pairs(own, pairs)
            store, ratios = own.store(base_model(self._results)), np.full(len(pair), np.nan)
            for weights in store.pieces(np.bincount(gene, minlength=len(own.reported)) > 0):
                rows, places = candidates_in(weights, element, gene)
                ratios[rows] = over_expected(store.engine, weights, places)
            known = ~np.isnan(ratios)
            sums, sizes = (np.bincount(pair[known], some, len(pairs.gene)) for some in (ratios[known], None))
            mean = np.divide(sums, sizes, out=np.ones(len(sums)), where=sizes > 0)
            self._map_cache = key, pairs, ((mean + 1) / 2).astype(np.float32)
        return self._map_cache[2]


def _picked(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The row -1 gives 0."""
    return np.append(values, np.float32(0))[rows]


@kernel()
def _copy_scores(scored: np.ndarray, scores: np.ndarray, keys: np.ndarray, found: np.ndarray) -> None:
    """`keys` are sorted, and may repeat."""
    if not len(scored):
        return
    first, last = np.searchsorted(keys, scored.min()), np.searchsorted(keys, scored.max(), side="right")
    near = keys[first:last]
    for key, score in zip(scored, scores):
        at = np.searchsorted(near, key)
        while at < len(near) and near[at] == key:
            found[first + at] = score
            at += 1
