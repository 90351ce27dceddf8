"""STARE's interaction and GeneInfo files."""

from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from cislink.files.tsv import TsvWriter, row_texts
from cislink.links.models import Gabc
from cislink.links.scores import Links
from cislink.links.summary import GeneSummary
from cislink.links.weights import candidate_maxima, run_maxima
from cislink.results.sample import Sample
from cislink.results.scoring import in_blocks, scored_links
from cislink.results.weight_store import WeightStore

_GENE_HEADER = (
    *("Ensembl ID", "Gene Name", "chr", "TSS", "#Enhancer"),
    *("Avg_EnhancerActivity", "Avg_EnhancerContact", "Avg_EnhancerDistance", "Failure"),
)
_FAILURES = ("-", "No candidate regions in gene window", "Score of candidate regions too low")
_CHROM = pl.col("chrom").str.strip_prefix("chr")


class StareLinks:
    """Holds what is the same for all samples that share weights."""

    def __init__(self, store: WeightStore, model: Gabc) -> None:
        self.store, self.model, self.landscape = store, model, store.engine.landscape
        self._every_gene = np.ones(len(self.landscape.genes), bool)

    @property
    def header(self) -> list[str]:
        activity = "adaptedActivity" if self.model.adapted else "scaledActivity"
        names = ["#chr", "start", "end", "Ensembl ID", "Gene Name", "PeakID", "signalValue", "Contact", activity]
        return [*names, "scaledContact", "intergenicScore", "TSS-dist", "ABC-Score"]

    def write(self, sample: Sample, links_file: Path, genes_file: Path) -> int:
        """Returns the number of links."""
        summary, largest = GeneSummary(len(self.landscape.genes)), self._largest_activity(sample.activity)
        with TsvWriter(links_file, self.header) as writer:
            for links in in_blocks(scored_links(sample, self.model.name, summary)):
                summary.add(links)
                self._write_links(writer, links, largest)
        self._write_genes(genes_file, summary, sample.genes["listed"].to_numpy())
        return int(summary.links.sum())

    def _write_links(self, writer: TsvWriter, links: Links, largest_activity: np.ndarray | None) -> None:
        places, names, peak_ids = self._texts
        adapted = links.adapted_activity
        activity = adapted if largest_activity is None else links.activity / largest_activity[links.gene] * 100
        scaled_contact = links.contact * self._percent_of_largest_contact[links.gene]
        text = (places, links.element), (names, links.gene), (peak_ids, links.element)
        writer.write(
            [*text, links.activity, links.contact, activity, scaled_contact, adapted, links.distance, links.score]
        )

    def _largest_activity(self, activity: np.ndarray) -> np.ndarray | None:
        """Among each gene's candidates; only plain scores are scaled by it."""
        if self.model.adapted:
            return None
        return np.concatenate(
            [
                candidate_maxima(weights, activity, self.store.engine.windows)
                for weights in self.store.pieces(self._every_gene)
            ]
        )

    def _write_genes(self, path: Path, summary: GeneSummary, listed: np.ndarray) -> None:
        rows = np.flatnonzero(listed)
        failures = np.select([summary.links > 0, summary.candidates == 0], [0, 1], 2)
        with TsvWriter(path, _GENE_HEADER) as writer:
            writer.write([(self._genes, rows), summary.links[rows], summary.means[rows], (_FAILURES, failures[rows])])

    @cached_property
    def _texts(self) -> tuple[pl.Series, pl.Series, pl.Series]:
        places = row_texts(self.landscape.elements.select(_CHROM, "start", "end"))
        peak_ids = self.landscape.elements.select(pl.format("{}:{}-{}", _CHROM, "start", "end")).to_series()
        return places, row_texts(self.landscape.genes.select("gene_id", "gene_name")), peak_ids

    @cached_property
    def _genes(self) -> pl.Series:
        tss = pl.col("all_tss").cast(pl.List(pl.String)).list.join(",") if self.model.all_tss else pl.col("tss")
        return row_texts(self.landscape.genes.select("gene_id", "gene_name", _CHROM, tss))

    @cached_property
    def _percent_of_largest_contact(self) -> np.ndarray:
        largest = np.concatenate(
            [run_maxima(piece.contact, piece.offsets) for piece in self.store.pieces(self._every_gene)]
        )
        return np.divide(100, largest, out=np.zeros(len(largest)), where=largest > 0, dtype=np.float64)
