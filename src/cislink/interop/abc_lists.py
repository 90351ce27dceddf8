"""ABC's element and gene lists, and its folder Neighborhoods."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from cislink.elements.abc_tables import enhancer_list, file_labels, gene_list
from cislink.elements.activity import ElementActivity, GeneActivity, element_activity, gene_activity
from cislink.elements.classes import promoters
from cislink.elements.normalisation import Method
from cislink.elements.signals import ASSAYS, Coverage, Signals, measure
from cislink.files.names import safe_names
from cislink.files.tsv import write_tsv
from cislink.results.sample import Sample

DECIMALS = 6
ELEMENTS, PROMOTERS, BODIES = "Enhancers", "Genes.TSS1kb", "Genes"


@dataclass(frozen=True)
class Lists:
    """`genes` are those that ABC scores. `coverage` is by kind of interval and then by assay; empty without reads."""

    cell_type: str
    enhancers: pl.DataFrame
    genes: pl.DataFrame
    expressed: pl.Series
    coverage: dict[str, dict[str, Coverage]] = field(default_factory=dict)

    @property
    def assays(self) -> list[str]:
        return list(self.coverage.get(ELEMENTS, ()))


def lists_from_reads(
    sample: Sample,
    signals: Signals,
    reference: pl.DataFrame | None,
    normalisation: Method | Literal["auto"],
    doubled: Collection[str],
    require_signal: bool,
) -> Lists:
    """The results keep no counts of single files, so these are counted again."""
    elements, genes = sample.cohort.landscape.elements, _abc_genes(sample)
    is_promoter = (elements["class"] == "promoter").to_numpy()
    activity = element_activity(elements, is_promoter, signals, reference, normalisation, doubled, require_signal)
    of_genes = gene_activity(genes, signals, genes["expression"].to_numpy(), doubled, require_signal)
    bodies = measure(genes, signals, doubled, require_signal)
    return Lists(
        sample.name,
        enhancer_list(elements, elements["class"], genes, activity),
        gene_list(genes, of_genes, bodies, _ubiquitous(genes)),
        genes["expressed"],
        {ELEMENTS: activity.coverage, PROMOTERS: of_genes.coverage, BODIES: bodies},
    )


def lists_from_activity(sample: Sample) -> Lists:
    """Without reads there is no signal block, and what follows from it is missing."""
    elements, genes = sample.cohort.landscape.elements, _abc_genes(sample)
    unknown = np.full((1, len(elements)), np.nan)
    coverage = {"dnase": Coverage([], unknown, unknown, unknown, np.ones(len(elements), bool))}
    activity = ElementActivity(
        _as_given(pl.Series(sample.activity)).to_numpy(), "none", coverage, {"dnase": unknown[0]}
    )
    enhancers = enhancer_list(elements, elements["class"], genes, activity).select(pl.exclude(r"^DHS\..*$"))
    of_genes = GeneActivity(np.full(len(genes), np.nan), genes["expression"].to_numpy(), np.zeros(0), {})
    return Lists(sample.name, enhancers, gene_list(genes, of_genes, {}, _ubiquitous(genes)), genes["expressed"])


def write_neighborhoods(folder: Path, lists: Lists) -> None:
    folder.mkdir(parents=True)
    write_tsv(folder / "EnhancerList.txt", lists.enhancers, DECIMALS)
    write_tsv(folder / "GeneList.txt", lists.genes, DECIMALS)
    windows = promoters(lists.genes.select(chrom="chr", abc_tss="tss"))
    genes = lists.genes.select("chr", "start", "end", "name", "score", "strand")
    intervals = {
        ELEMENTS: lists.enhancers.select("chr", "start", "end", "name"),
        PROMOTERS: genes.with_columns(windows["start"], windows["end"]),
        BODIES: genes,
    }
    for name, table in zip(("EnhancerList.bed", "GeneList.TSS1kb.bed", "GeneList.bed"), intervals.values()):
        write_tsv(folder / name, table, header=False)
    for kind, assays in lists.coverage.items():
        for assay, coverage in assays.items():
            for name, counts in zip(count_file_names(coverage), coverage.counts):
                write_counts(folder / f"{kind}.{ASSAYS[assay]}.{name}.CountReads.bedgraph", intervals[kind], counts)


def count_file_names(coverage: Coverage) -> list[str]:
    return safe_names(file_labels(coverage))


def write_counts(path: Path, intervals: pl.DataFrame, counts: np.ndarray) -> None:
    write_tsv(path, intervals[:, :3].with_columns(count=counts), header=False)


def _abc_genes(sample: Sample) -> pl.DataFrame:
    unknown = {"expression": pl.lit(None, pl.Float32), "expressed": pl.lit(None, pl.Boolean)}
    genes = sample.genes.with_columns(**{name: value for name, value in unknown.items() if name not in sample.genes})
    return genes.with_columns(_as_given(genes["expression"])).filter("in_abc")


def _ubiquitous(genes: pl.DataFrame) -> list[str]:
    return genes.filter("ubiquitous")["gene_name"].to_list()


def _as_given(values: pl.Series) -> pl.Series:
    """32-bit numbers with the decimals that they were read from, which plain widening would blur."""
    return values.cast(pl.String).cast(pl.Float64)
