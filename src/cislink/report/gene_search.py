"""What the gene search draws from, packed sample by sample until the page is full."""

from collections.abc import Mapping
from concurrent.futures import Executor, Future
from typing import Any

import numpy as np
import polars as pl

from cislink.links.geometry import shown_tss
from cislink.links.landscape import Landscape
from cislink.links.models import Abc, Gabc
from cislink.report.link_rows import LinkRows
from cislink.report.packing import activity_codes, pack_arrays, pack_record, score_codes, score_of, steps
from cislink.report.top_tfs import top_motifs
from cislink.results.folder import FinishedRun
from cislink.results.sample import Sample

MOST_LINKS = 2_000_000
LEAST_Z = 1
_GENE_COLUMNS = ["chrom", "start", "end", "strand", "gene_id", "gene_name", "tss", "abc_tss", "listed"]
# The motifs, the genes that have a row, and for each its best motifs and their z-scores.
_Ranking = tuple[list[str], pl.Series, np.ndarray, np.ndarray]


class KeptLinks:
    """One model's links in one sample, fed piece by piece; only the strongest if there are over MOST_LINKS."""

    def __init__(self) -> None:
        self.least = 0
        # Gene, element and score in one number, so that one sort orders all three.
        self._keys = np.empty(0, np.int64)

    def add(self, links: LinkRows) -> None:
        self._keys = np.concatenate([self._keys, links.gene << 36 | links.element << 8 | score_codes(links.score)])
        if self.least or len(self._keys) > MOST_LINKS:
            codes = self._keys & 255
            at_least = np.bincount(codes)[::-1].cumsum()[::-1]
            self.least = max(self.least, int((at_least > MOST_LINKS).sum()))
            self._keys = self._keys[codes >= self.least]

    def counts(self, genes: int) -> np.ndarray:
        return np.bincount(self._keys >> 36, minlength=genes)

    def packed(self, genes: int) -> str:
        self._keys.sort()
        return pack_arrays(self.counts(genes), steps(self._keys >> 8 & (1 << 28) - 1), self._keys & 255)


class GeneSearch:
    """`index` refers to `blocks` by number. Samples share the blocks of their genes and elements."""

    def __init__(self, results: FinishedRun, room: int, workers: Executor, ahead: int) -> None:
        """The `workers` rank the TFs of the next `ahead` samples, which takes longer than all else."""
        self._workers, self._ahead, self._rankings = workers, ahead, dict[str, Future[_Ranking]]()
        self.results, self.room, self.is_full = results, room, False
        self.blocks: list[str] = []
        self.index: dict[str, Any] = {"samples": [], "first_gene": None, "motifs": []}
        self._sets: dict[str, dict[str, int]] = {}
        self._genes: list[tuple[pl.DataFrame, dict[str, int]]] = []

    def add(self, sample: Sample, links: Mapping[str, KeptLinks]) -> None:
        """Add the sample if all of it fits; if not, the page is full."""
        landscape, record, before = sample.cohort.landscape, self.results.record(sample.name), len(self.blocks)
        if record["elements"] not in self._sets:
            self._sets[record["elements"]] = self._gene_blocks(landscape.genes) | self._element_blocks(landscape)
        entry = self._sets[record["elements"]] | {
            "name": sample.name,
            "activity": self._block(pack_arrays(activity_codes(sample.activity))),
            "tfs": self._tf_block(sample) if self.results.has_gene_tf(sample.name) else None,
            "models": {
                model: {"links": self._block(kept.packed(len(landscape.genes))), "least": score_of(kept.least)}
                | {name: record["models"][model][name] for name in ("threshold", "tss_of")}
                for model, kept in links.items()
            },
        }
        self.room -= sum(map(len, self.blocks[before:]))
        self.is_full = self.room < 0
        if self.is_full:
            del self.blocks[before:]
            return
        self.index["samples"].append(entry)
        self.index["first_gene"] = self.index["first_gene"] or _first_gene(landscape.genes, links)

    def _block(self, text: str) -> int:
        self.blocks.append(text)
        return len(self.blocks) - 1

    def _gene_blocks(self, genes: pl.DataFrame) -> dict[str, int]:
        genes = genes.select(_GENE_COLUMNS)
        for known, blocks in self._genes:
            if known.equals(genes):
                return blocks
        names = {"ids": genes["gene_id"].to_list(), "names": genes["gene_name"].to_list(), "runs": _runs(genes)}
        start, end, minus = genes["start"].to_numpy(), genes["end"].to_numpy(), (genes["strand"] == "-").to_numpy()
        five_prime = shown_tss(genes, Gabc())
        # ABC's TSS goes as its offset from the 5' one, which is mostly 0 and then costs nothing.
        offset = steps((shown_tss(genes, Abc()) - five_prime).cumsum())
        places = pack_arrays(steps(start), end - start, minus, offset, genes["listed"].to_numpy())
        self._genes.append((genes, {"gene_names": self._block(pack_record(names)), "genes": self._block(places)}))
        return self._genes[-1][1]

    def _element_blocks(self, landscape: Landscape) -> dict[str, int]:
        starts, widths = steps(landscape.elements["start"].to_numpy()), landscape.ends - landscape.starts
        return {
            "element_runs": self._block(pack_record(_runs(landscape.elements))),
            "elements": self._block(pack_arrays(starts, widths, landscape.element_classes)),
        }

    def _tf_block(self, sample: Sample) -> int:
        for name in self.results.samples[len(self.index["samples"]) :][: self._ahead]:
            if name not in self._rankings:
                self._rankings[name] = self._workers.submit(_ranking, self.results, name)
        self.index["motifs"], ranked, motifs, scores = self._rankings.pop(sample.name).result()
        gene_ids = sample.cohort.landscape.genes["gene_id"]
        packed = np.zeros((2, len(gene_ids), motifs.shape[1]), np.uint32)
        rows = ranked.cast(pl.Enum(gene_ids)).to_physical().to_numpy()
        packed[:, rows] = motifs, np.rint(scores * 10) * (scores >= LEAST_Z)
        return self._block(pack_arrays(packed[0].ravel(), packed[1].ravel()))


def _ranking(results: FinishedRun, sample: str) -> _Ranking:
    gene_ids, *columns = results.gene_tf(sample)
    best = top_motifs([column.to_numpy() for column in columns]) if len(gene_ids) else (np.zeros((0, 0)),) * 2
    return [column.name for column in columns], gene_ids, best[0], best[1]


def _runs(table: pl.DataFrame) -> list[tuple[Any, ...]]:
    """The number of rows of each chromosome, and its name."""
    return table["chrom"].rle().struct.unnest().rows()


def _first_gene(genes: pl.DataFrame, links: Mapping[str, KeptLinks]) -> str:
    """The gene that the page opens with: protein-coding if there is one, and with about ten links."""
    counts = np.mean([kept.counts(len(genes)) for kept in links.values()] or [np.zeros(len(genes))], axis=0)
    coding = (genes["gene_type"] == "protein_coding").to_numpy()
    merit = 4 * genes["listed"].to_numpy() + 2 * (counts > 0) + coding + 1 / (2 + abs(counts - 10))
    return genes["gene_id"][int(merit.argmax())]
