"""What the gene search draws from, packed sample by sample until the page is full. assets/genome.js unpacks it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from isal import igzip

from cislink.analysis.strength.activity_scale import CLEAR_FOLD
from cislink.analysis.strength.strengths import CLOSED, Strengths
from cislink.contacts.powerlaw import SHORTEST_DISTANCE
from cislink.elements.classes import PROMOTER_REACH
from cislink.genome.gene_types import CODING_TYPES
from cislink.links import summary
from cislink.links.geometry import shown_tss
from cislink.links.models import Abc, Gabc
from cislink.report import top_tfs
from cislink.report.choice import shown_model
from cislink.report.first_gene import FirstGene
from cislink.report.kept_links import KeptLinks, kept_links
from cislink.report.packing import (
    STEPS_A_DOUBLING,
    expression_codes,
    pack_arrays,
    pack_record,
    ratio_codes,
    score_of,
    steps,
    without_sign,
)
from cislink.report.tf_ranks import TfRanks
from cislink.results import file_names
from cislink.results.folder import FinishedRun
from cislink.results.sample import Sample

_PROMOTER_STEPS = 255
_BYTES_A_LINK = 1.6
_GENE_COLUMNS = [
    *("chrom", "start", "end", "strand", "gene_id", "gene_name", "gene_type", "tss", "abc_tss", "all_tss", "in_abc")
]
_NOT_LISTED = "not on the run's gene list"
_REASONS = (*summary.STATUSES, _NOT_LISTED)
_RULES = {
    "reasons": ["" if reason == summary.LINKED else reason for reason in _REASONS],
    "brief_reasons": {
        summary.NOT_REPORTED: "not expressed",
        summary.CLOSED_PROMOTER: "promoter closed",
        summary.NOT_SCORED: "not scored",
    },
    "below_threshold": summary.TOO_LOW,
    "steps_a_doubling": STEPS_A_DOUBLING,
    "promoter_steps": _PROMOTER_STEPS,
    "promoter_reach": PROMOTER_REACH,
    "tf_note": top_tfs.NOTE,
}


class GeneSearch:
    """`index` refers to `blocks` by number. Samples share the blocks of their genes and elements."""

    def __init__(self, results: FinishedRun, room: int, tfs: TfRanks) -> None:
        self._results, self._strengths, self.models = results, Strengths(results), _models_that_fit(results, room)
        self.blocks: list[str] = []
        self._sets: dict[str, dict[str, Any]] = {}
        self._genes: list[tuple[pl.DataFrame, dict[str, int]]] = []
        self._first_gene, self._tfs = FirstGene(self._strengths.genes["gene_id"]), tfs
        starts, ends = (self._strengths.activity.elements[edge].to_numpy() for edge in ("start", "end"))
        self._common = self._block(pack_arrays(steps(starts), ends - starts))
        self.samples: list[dict[str, Any]] = []
        self._room, self.is_full = room, False

    @property
    def index(self) -> dict[str, Any]:
        strength = {"shortest": SHORTEST_DISTANCE, "closed": CLOSED, "clear_fold": CLEAR_FOLD}
        return _RULES | {
            "samples": self.samples,
            "common": self._common,
            "first_gene": self._first_gene.chosen(),
            "motifs": self._tfs.motifs,
            "strength": strength | {"uses_maps": self._strengths.uses_maps},
        }

    def add(self, sample: Sample) -> None:
        """Add the sample if all of it fits; if not, the page is full."""
        before = len(self.blocks) if self.samples else 0
        gene_rows = self._strengths.gene_rows(sample.cohort.landscape.genes["gene_id"])
        common_rows, level = self._strengths.activity.rows(sample.name), self._strengths.activity.level(sample.name)
        promoters = self._strengths.promoters(sample.name)[gene_rows]
        values = ratio_codes(level.activity), np.rint(_PROMOTER_STEPS * promoters), _expression(sample)
        links = {model: kept_links(self._results, sample, model) for model in self.models}
        tfs = self._tfs.packed(sample)
        entry = self._set_blocks(sample, common_rows) | {
            "name": sample.name,
            "pseudocount": float(f"{level.pseudocount:.3g}"),
            "values": self._block(pack_arrays(*values)),
            "tfs": self._block(tfs) if tfs else None,
            "models": self._model_blocks(sample, links, gene_rows, common_rows),
        }
        self.is_full = sum(map(len, self.blocks)) > self._room
        if self.is_full:
            del self.blocks[before:]
            return
        self.samples.append(entry)
        if model := shown_model(self._results):
            shown = links[model]
            activity = level.activity[common_rows[shown.element]] * promoters[shown.gene]
            self._first_gene.add(gene_rows, sample.cohort.landscape.genes, gene_rows[shown.gene], activity)

    def _block(self, text: str) -> int:
        self.blocks.append(text)
        return len(self.blocks) - 1

    def _set_blocks(self, sample: Sample, common_rows: np.ndarray) -> dict[str, Any]:
        landscape, name = sample.cohort.landscape, self._results.record(sample.name)["elements"]
        if name not in self._sets:
            # An element goes as its offsets from the common one that it is part of, which are mostly 0.
            own, common = landscape.elements, self._strengths.activity.elements["start", "end"][common_rows]
            offsets = (without_sign((own[edge] - common[edge]).to_numpy()) for edge in ("start", "end"))
            self._sets[name] = self._gene_blocks(landscape.genes) | {
                "elements": self._block(pack_arrays(steps(common_rows), *offsets, landscape.element_classes)),
                "element_runs": self._block(pack_record(_runs(own))),
            }
        return self._sets[name]

    def _gene_blocks(self, genes: pl.DataFrame) -> dict[str, int]:
        genes = genes.select(_GENE_COLUMNS)
        for known, blocks in self._genes:
            if known.equals(genes):
                return blocks
        names = {"ids": genes["gene_id"].to_list(), "names": genes["gene_name"].to_list(), "runs": _runs(genes)}
        blocks = {"gene_names": self._block(pack_record(names)), "genes": self._block(_packed_genes(genes))}
        self._genes.append((genes, blocks))
        return blocks

    def _model_blocks(
        self, sample: Sample, kept: Mapping[str, KeptLinks], gene_rows: np.ndarray, common_rows: np.ndarray
    ) -> dict[str, Any]:
        """The page computes contact from distance itself, so it needs only how far a map departs from that."""
        blocks, reasons, loops = {}, _reasons(self._results, sample, self.models), np.empty(0)
        for model, links in kept.items():
            if self._strengths.uses_maps:
                pairs = self._strengths.pairs(common_rows[links.element], gene_rows[links.gene])
                loops = ratio_codes(self._strengths.terms(sample.name, pairs).contact / pairs.contact)
            record = self._results.record(sample.name)["models"][model]
            blocks[model] = {name: record[name] for name in ("threshold", "tss_of")} | {
                "links": self._block(_packed_links(links, loops, reasons[model])),
                "least": score_of(links.least),
            }
        return blocks


def _models_that_fit(results: FinishedRun, room: int) -> list[str]:
    """Where the links of all models would crowd out samples, only those of the default model."""
    links = sum(model["links"] for sample in results.run["samples"].values() for model in sample["models"].values())
    if _BYTES_A_LINK * links <= room:
        return results.models
    return [model for model in results.models if model == shown_model(results)]


def _packed_genes(genes: pl.DataFrame) -> str:
    start, end, minus = genes["start"].to_numpy(), genes["end"].to_numpy(), (genes["strand"] == "-").to_numpy()
    five_prime, counts = shown_tss(genes, Gabc()), genes["all_tss"].list.len().to_numpy().astype(np.int64)
    # A gene's first TSS goes as its offset from the 5' one, which is mostly 0, and each other from the one before.
    tss, firsts = genes["all_tss"].explode().to_numpy().astype(np.int64) - 1, counts.cumsum() - counts
    gaps = np.diff(tss, prepend=0)
    gaps[firsts] = tss[firsts] - five_prime
    is_coding = genes["gene_type"].str.contains(CODING_TYPES).to_numpy()
    places = steps(start), end - start, minus, without_sign(shown_tss(genes, Abc()) - five_prime)
    return pack_arrays(*places, is_coding, genes["in_abc"].to_numpy(), counts, without_sign(gaps))


def _packed_links(links: KeptLinks, loops: np.ndarray, reasons: np.ndarray) -> str:
    counts = np.bincount(links.gene, minlength=len(reasons))
    return pack_arrays(counts, steps(links.element), links.score, loops, reasons)


def _expression(sample: Sample) -> np.ndarray:
    return expression_codes(sample.cohort.element_set.gene_values(sample.name).get("expression", np.empty(0)))


def _reasons(results: FinishedRun, sample: Sample, models: list[str]) -> dict[str, np.ndarray]:
    """By model, each gene's number in _REASONS. The sample's gene table has the listed genes, in order."""
    if not models:
        return {}
    text = igzip.decompress((results.sample_folder(sample.name) / file_names.GENES).read_bytes())
    columns = [f"{model}_status" for model in models]
    table = pl.read_csv(text, separator="\t", quote_char=None, columns=columns, infer_schema=False)
    listed = sample.cohort.landscape.genes["listed"].to_numpy()
    numbers = np.full((len(models), len(listed)), _REASONS.index(_NOT_LISTED))
    numbers[:, listed] = table.select(pl.col(columns).cast(pl.Enum(_REASONS)).to_physical()).to_numpy().T
    return dict(zip(models, numbers))


def _runs(table: pl.DataFrame) -> list[tuple[Any, ...]]:
    """The number of rows of each chromosome, and its name."""
    return table["chrom"].rle().struct.unnest().rows()
