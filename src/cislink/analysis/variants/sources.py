"""The links and active elements of each sample, whether they come from a results folder or a published table."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from cislink.analysis.selection import assembly_of, by_annotation, chosen_model, chosen_samples
from cislink.analysis.strength.pair_scores import scored_pairs
from cislink.analysis.strength.strengths import Strengths
from cislink.files.frames import first_of_each
from cislink.genome.assemblies import Assembly
from cislink.genome.bed import PLACE
from cislink.genome.intervals import CHROMOSOME_SPACING, expand_slices, overlap_pairs
from cislink.links.scores import NO_LINKS, joined
from cislink.links.table import links_table
from cislink.predictors.opening import open_model
from cislink.results.folder import FinishedRun

# Published links may be trimmed, so that a variant must lie in PLACE, which is narrower than the element.
LINK = (*PLACE, "element_start", "element_end", "class", "gene_id", "tss", "distance", "score")
# Below the threshold, an element is scored with this many genes on each side.
GENES_A_SIDE = 10
_WHOLE = {"element_start": "start", "element_end": "end"}


class LinkSource(ABC):
    """`genes` has at least PLACE, tss, gene_id, gene_name and gene_type. `results` is None for published links."""

    samples: list[str]
    model: str
    genes: pl.DataFrame
    assembly: Assembly
    results: FinishedRun | None = None

    def elements(self, sample: str) -> pl.DataFrame:
        """PLACE and `activity` of the active elements; at least of those that hold a variant."""
        elements, activity = self.activity(sample)
        return elements.select(PLACE).with_columns(activity=activity).filter(activity > 0)

    @abstractmethod
    def activity(self, sample: str) -> tuple[pl.DataFrame, np.ndarray]:
        """The elements and their activity. Samples that share their elements get the same table."""

    @abstractmethod
    def enhancers(self, sample: str) -> pl.DataFrame:
        """PLACE, and `activity` if known, of all active elements that are no promoter and link to any gene."""

    @abstractmethod
    def links(self, sample: str) -> pl.DataFrame:
        """LINK, for active elements; at least for those that hold a variant."""

    @abstractmethod
    def weak_pairs(self, sample: str, places: pl.DataFrame, gene_ids: pl.Series) -> pl.DataFrame:
        """LINK, for the pairs of these places' elements with these genes that are scored but are no links."""

    @abstractmethod
    def strengths(self, sample: str, links: pl.DataFrame) -> pl.Series:
        """What compares between samples, for some of the sample's links or weak pairs. Null where it is unknown."""


class RunLinks(LinkSource):
    results: FinishedRun

    def __init__(self, results: FinishedRun, model: str | None = None, samples: Sequence[str] | None = None) -> None:
        self.results, self.samples = results, chosen_samples(results, samples)
        self.model, self.assembly = chosen_model(results, model), assembly_of(results, self.samples[0])
        tables = (genes for genes, _ in by_annotation(results, self.samples))
        self.genes = first_of_each(pl.concat(tables), "gene_id")

    def activity(self, sample: str) -> tuple[pl.DataFrame, np.ndarray]:
        opened = self.results.sample(sample)
        return opened.cohort.element_set.elements, opened.activity

    def enhancers(self, sample: str) -> pl.DataFrame:
        links = self._scan(sample).filter(pl.col("class") != "promoter").select(*PLACE, "activity").collect()
        is_first = pl.any_horizontal(pl.col(PLACE).ne_missing(pl.col(PLACE).shift()))
        return links.filter(is_first).cast({"chrom": pl.String})

    def links(self, sample: str) -> pl.DataFrame:
        return self._scan(sample).with_columns(**_WHOLE).select(LINK).collect()

    def weak_pairs(self, sample: str, places: pl.DataFrame, gene_ids: pl.Series) -> pl.DataFrame:
        opened = self.results.sample(sample)
        landscape, model = opened.cohort.landscape, open_model(self.results, opened, self.model)
        elements = np.unique(overlap_pairs(places, landscape.elements)[1])
        elements = elements[opened.activity[elements] > 0]
        genes = np.flatnonzero(landscape.genes["gene_id"].is_in(gene_ids.implode()).to_numpy() & opened.reported)
        genes = genes[np.argsort(landscape.five_prime_tss[genes], kind="stable")]
        middle = np.searchsorted(landscape.five_prime_tss[genes], landscape.starts[elements])
        owner, near = expand_slices((middle - GENES_A_SIDE).clip(0), (middle + GENES_A_SIDE).clip(0, len(genes)))
        keys = np.sort(genes[near] * CHROMOSOME_SPACING + elements[owner])
        gene, element = np.divmod(keys, CHROMOSOME_SPACING)
        pairs = joined([NO_LINKS, *scored_pairs(model, element, gene)])
        is_asked = np.isin(pairs.gene.astype(np.int64) * CHROMOSOME_SPACING + pairs.element, keys)
        return links_table(model.engine, pairs.where(is_asked & (pairs.score > 0))).with_columns(**_WHOLE).select(LINK)

    def strengths(self, sample: str, links: pl.DataFrame) -> pl.Series:
        if links.is_empty():
            return pl.Series(dtype=pl.Float32)
        return pl.Series(self._strengths.terms(sample, self._strengths.locate(links)).strength, dtype=pl.Float32)

    @cached_property
    def _strengths(self) -> Strengths:
        return Strengths(self.results, self.samples)

    def _scan(self, sample: str) -> pl.LazyFrame:
        return self.results.scan_links([sample], self.model).filter(pl.col("activity") > 0)
