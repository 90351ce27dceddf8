"""STARE's interaction and GeneInfo files."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from cislink.files.tsv import Column, Labels, TsvWriter, row_texts
from cislink.links.models import Gabc
from cislink.links.scores import Links
from cislink.links.summary import GeneSummary
from cislink.links.weights import Weights, candidate_maxima, run_maxima
from cislink.results.sample import Sample
from cislink.results.scoring import links_in
from cislink.results.weight_store import WeightStore

_GENE_HEADER = (
    *("Ensembl ID", "Gene Name", "chr", "TSS", "#Enhancer"),
    *("Avg_EnhancerActivity", "Avg_EnhancerContact", "Avg_EnhancerDistance", "Failure"),
)
_FAILURES = ("-", "No candidate regions in gene window", "Score of candidate regions too low")
_CHROM = pl.col("chrom").str.strip_prefix("chr")


class SampleFiles(NamedTuple):
    sample: Sample
    links_file: Path
    genes_file: Path


class StareLinks:
    """Holds what is the same for all samples that share weights."""

    def __init__(self, store: WeightStore, model: Gabc) -> None:
        self.store, self.model, self.landscape = store, model, store.engine.landscape

    @property
    def header(self) -> list[str]:
        activity = "adaptedActivity" if self.model.adapted else "scaledActivity"
        names = ["#chr", "start", "end", "Ensembl ID", "Gene Name", "PeakID", "signalValue", "Contact", activity]
        return [*names, "scaledContact", "intergenicScore", "TSS-dist", "ABC-Score"]

    def write(self, outputs: Sequence[SampleFiles]) -> list[int]:
        """Each piece of weights serves all samples while it is at hand. Returns each sample's number of links."""
        summaries = [GeneSummary(len(self.landscape.genes)) for _ in outputs]
        with ExitStack() as files:
            writers = [files.enter_context(TsvWriter(output.links_file, self.header)) for output in outputs]
            for weights in self.store.pieces(np.logical_or.reduce([output.sample.reported for output in outputs])):
                piece = _Piece(self, weights)
                for output, writer, summary in zip(outputs, writers, summaries):
                    links = links_in(weights, output.sample, self.model.name, summary)
                    summary.add(links)
                    writer.write(piece.columns(links, output.sample.activity))
        for output, summary in zip(outputs, summaries):
            self._write_genes(output.genes_file, summary, output.sample.genes["listed"].to_numpy())
        return [int(summary.links.sum()) for summary in summaries]

    def _write_genes(self, path: Path, summary: GeneSummary, listed: np.ndarray) -> None:
        rows = np.flatnonzero(listed)
        failures = np.select([summary.links > 0, summary.candidates == 0], [0, 1], 2)
        with TsvWriter(path, _GENE_HEADER) as writer:
            writer.write([(self._genes, rows), summary.links[rows], summary.means[rows], (_FAILURES, failures[rows])])

    @cached_property
    def texts(self) -> tuple[Labels, Labels, Labels]:
        places = row_texts(self.landscape.elements.select(_CHROM, "start", "end"))
        peak_ids = self.landscape.elements.select(pl.format("{}:{}-{}", _CHROM, "start", "end")).to_series()
        names = row_texts(self.landscape.genes.select("gene_id", "gene_name"))
        return Labels.of(places), Labels.of(names), Labels.of(peak_ids)

    @cached_property
    def _genes(self) -> Labels:
        tss = pl.col("all_tss").cast(pl.List(pl.String)).list.join(",") if self.model.all_tss else pl.col("tss")
        return Labels.of(row_texts(self.landscape.genes.select("gene_id", "gene_name", _CHROM, tss)))


class _Piece:
    """The columns of the links that come from one piece of weights."""

    def __init__(self, owner: StareLinks, weights: Weights) -> None:
        self._owner, self._weights = owner, weights
        largest = run_maxima(weights.contact, weights.offsets)
        self._percent = np.divide(100, largest, out=np.zeros(len(largest)), where=largest > 0, dtype=np.float64)

    def columns(self, links: Links, activities: np.ndarray) -> list[Column]:
        places, names, peak_ids = self._owner.texts
        gene, activity = links.gene - self._weights.genes[0], links.adapted_activity
        if not self._owner.model.adapted:
            largest = candidate_maxima(self._weights, activities, self._owner.store.engine.windows)
            activity = links.activity / largest[gene] * 100
        text = (places, links.element), (names, links.gene), (peak_ids, links.element)
        scaled = activity, links.contact * self._percent[gene]
        return [*text, links.activity, links.contact, *scaled, links.adapted_activity, links.distance, links.score]
