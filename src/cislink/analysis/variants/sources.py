"""The links and active elements of each sample, whether they come from a results folder or a published table."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import polars as pl

from cislink.analysis.selection import assembly_of, by_annotation, chosen_samples, default_model
from cislink.genome.assemblies import Assembly
from cislink.results.folder import FinishedRun

PLACE = ("chrom", "start", "end")


class LinkSource(ABC):
    """`genes` has at least chrom, tss, gene_id, gene_name and gene_type. `results` is None for published links."""

    samples: list[str]
    model: str
    genes: pl.DataFrame
    assembly: Assembly
    results: FinishedRun | None = None

    @abstractmethod
    def elements(self, sample: str) -> pl.DataFrame:
        """The sample's active elements, sorted: chrom, start, end, class, and whether each is `linked` to any gene."""


class RunLinks(LinkSource):
    results: FinishedRun

    def __init__(self, results: FinishedRun, model: str | None = None, samples: Sequence[str] | None = None) -> None:
        self.results, self.samples = results, chosen_samples(results, samples)
        self.model, self.assembly = model or default_model(results), assembly_of(results, self.samples[0])
        genes = pl.concat(genes for genes, _ in by_annotation(results, self.samples))
        self.genes = genes.unique("gene_id", keep="first", maintain_order=True)

    def elements(self, sample: str) -> pl.DataFrame:
        opened = self.results.sample(sample)
        linked = self.results.scan_links([sample], self.model).select(PLACE).unique().collect()
        elements = opened.cohort.element_set.elements.filter(opened.activity > 0)
        linked = linked.with_columns(pl.col("chrom").cast(pl.String), linked=True)
        elements = elements.join(linked, on=PLACE, how="left", maintain_order="left")
        return elements.select(*PLACE, pl.col("class").cast(pl.String), pl.col("linked").fill_null(False))
