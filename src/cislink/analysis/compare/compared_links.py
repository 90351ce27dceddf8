"""Every link that any sample has, compared by its strength in all of them."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from cislink.analysis.compare.link_overlap import LinkOverlap
from cislink.analysis.strength.activity_scale import CLEAR_FOLD
from cislink.analysis.strength.strengths import Pairs, Strengths, Terms
from cislink.base.errors import InputError, examples
from cislink.results.folder import FinishedRun

# Each link takes 12 bytes for each sample in memory, and about as many in the file.
MOST_VALUES = 80_000_000
_LINKS_AT_ONCE = 1 << 22
# With this pseudocount, an element needs six times the average activity to stand out against none.
_SHALLOW = 3


def distinct_links(
    results: FinishedRun, strengths: Strengths, model: str, genes: pl.DataFrame
) -> tuple[Pairs, np.ndarray, list[int]]:
    """These genes' links in any sample, by gene and position; in how many samples each is; and each sample's count."""
    wanted, called = strengths.genes["gene_id"].is_in(genes["gene_id"].implode()), []
    held: list[pl.DataFrame] = []
    for sample in strengths.samples:
        links = results.scan_links([sample], model).select("chrom", "start", "end", "gene_id").collect()
        gene = strengths.gene_rows(links["gene_id"])
        keys = pl.Series("key", gene << 32 | strengths.activity.locate(links)).filter(wanted.gather(gene))
        called.append(len(keys))
        held.append(keys.unique().to_frame().with_columns(samples=pl.lit(1, pl.Int32)))
        if sum(map(len, held[1:])) > max(len(held[0]), _LINKS_AT_ONCE):
            held = [pl.concat(held).group_by("key").sum()]
    key, linked_in = (column.to_numpy() for column in pl.concat(held).group_by("key").sum().sort("key"))
    return strengths.pairs(key & 0xFFFFFFFF, key >> 32), linked_in, called


class ComparedLinks:
    """A link is present in every sample where it is not clearly weaker than in its strongest sample.

    `gene` is each link's row in `genes`. Two passes read one sample at a time.
    """

    def __init__(self, results: FinishedRun, strengths: Strengths, model: str, genes: pl.DataFrame) -> None:
        self._strengths, self._genes, self.model, self._samples = strengths, genes, model, strengths.samples
        self._pairs, self._linked_in, self._called = distinct_links(results, strengths, model, genes)
        size = len(self._linked_in)
        if not size:
            raise InputError(f"no sample has any {model} link. Run with a lower --threshold.", results.folder)
        row_of = np.zeros(len(strengths.genes), np.int64)
        row_of[strengths.gene_rows(genes["gene_id"])] = np.arange(len(genes))
        self.gene = row_of[self._pairs.gene]

        self._best = Terms(*np.zeros((len(Terms._fields), size), np.float32))
        self._strongest_in = np.zeros(size, np.int32)
        self._highest, self._sum = np.full(size, -1, np.float32), np.zeros(size)
        self._active_in_all = np.ones(size, bool)
        self._shallow: list[str] = []
        for row, sample in enumerate(self._samples):
            self._keep_the_stronger(row, strengths.terms(sample, self._pairs))
        self._fold = np.full(size, np.inf, np.float32)
        self.overlap = LinkOverlap(self._samples, size, self._presence())
        self._is_wide = size * len(self._samples) <= MOST_VALUES

    @property
    def notes(self) -> list[str]:
        notes = []
        if self._shallow:
            notes.append(
                f"Few links can be called different from {examples(self._shallow)}, which has too few reads. "
                "Pool small groups, or compare the others with --sample."
            )
        if not self._is_wide:
            notes.append(
                f"The table of links has no per-sample columns, because {len(self.gene):,} links in "
                f"{len(self._samples):,} samples are too many. To get them, choose fewer samples with --sample."
            )
        return notes

    def summary(self) -> pl.DataFrame:
        in_all = int((self._active_in_all & (self.overlap.sample_counts == len(self._samples))).sum())
        summary = self.overlap.summary().with_columns(links=pl.Series(self._called), links_in_all=in_all)
        return summary.select("sample", "links", "unique_links", "links_in_all", "unique_share", "present_links")

    def table(self) -> pl.DataFrame:
        strongest = pl.Series(self._samples).gather(self._strongest_in)
        links = self._strengths.activity.elements[self._pairs.element].with_columns(
            *self._genes["gene_id", "gene_name"][self.gene],
            samples=self.overlap.sample_counts,
            unique_to=pl.when(pl.Series(self.overlap.sample_counts == 1)).then(strongest),
            linked_in=self._linked_in,
            strongest_in=strongest,
            log2_fold_change=np.log2(np.maximum(self._fold, 1)),
            strength=self._highest,
            mean_strength=(self._sum / len(self._samples)).astype(np.float32),
        )
        return links.hstack(list(self._of_each_sample())) if self._is_wide else links

    def _keep_the_stronger(self, row: int, terms: Terms) -> None:
        strength = terms.strength
        stronger = np.flatnonzero(strength > self._highest)
        for best, own in zip((*self._best, self._highest, self._strongest_in), (*terms, strength, row)):
            best[stronger] = np.broadcast_to(own, len(strength))[stronger]  # type: ignore[index]
        self._sum += strength
        self._active_in_all &= strength > 0
        if terms.pseudocount > _SHALLOW:
            self._shallow.append(self._samples[row])

    def _presence(self) -> Iterator[np.ndarray]:
        for row, sample in enumerate(self._samples):
            fold = self._best.fold_over(self._strengths.terms(sample, self._pairs))
            np.minimum(self._fold, fold, out=self._fold, where=self._strongest_in != row)
            yield fold < CLEAR_FOLD

    def _of_each_sample(self) -> Iterator[pl.Series]:
        for sample in self._samples:
            terms = self._strengths.terms(sample, self._pairs)
            yield pl.Series(f"score_{sample}", self._strengths.scores(sample, self._pairs, self.model))
            yield pl.Series(f"activity_{sample}", terms.activity)
            yield pl.Series(f"strength_{sample}", terms.strength)
