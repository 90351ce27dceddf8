"""ABC's folder Predictions, streamed a few genes at a time."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl

from cislink.files.tsv import TsvWriter, row_texts, write_tsv
from cislink.interop.abc_lists import DECIMALS, Lists
from cislink.interop.abc_pairs import SCORE, AbcPairs, PairFormat, PairScorer
from cislink.links.geometry import gene_batches, scored_genes
from cislink.links.models import Abc
from cislink.links.scores import EVERY_PAIR
from cislink.results.sample import Sample

_ALL = "EnhancerPredictionsAllPutative"
_VARIANT_REACH, _VARIANT_TRIM = 2_000_000, 150
_VARIANT_SCORE, _VARIANT_SCORE_OF_PROMOTERS = 0.015, 0.1


def file_tag(sample: Sample, model: Abc) -> str:
    """The threshold and the two switches, as ABC's file names carry them."""
    switches = {"self_promoter": model.self_promoters, "only_expr_genes": sample.only_expressed_genes}
    threshold = np.format_float_positional(float(sample.thresholds[model.name]), trim="0")
    return f"threshold{threshold}_{'__'.join(name for name, on in switches.items() if on)}".rstrip("_")


def write_predictions(folder: Path, sample: Sample, model: Abc, lists: Lists, has_map: bool) -> pl.DataFrame:
    """Returns the links: `element` and `gene` as rows of the lists, `distance`, and with a map `hic_contact`."""
    folder.mkdir(parents=True)
    store, tag, listed = sample.store(model.name), file_tag(sample, model), sample.genes["listed"].to_numpy()
    scorer = PairScorer(store.engine, model, sample.activity, lists, has_map)
    kept, found = ["distance", *(["hic_contact"] if has_map else [])], []
    with ExitStack() as files:
        tables = _Tables(folder, tag, lists, has_map, files)
        for weights in store.pieces(listed):
            for genes in gene_batches(weights, listed, sample.cohort.landscape):
                tables.add_pairs(scorer.pairs(weights, EVERY_PAIR, genes))
            links = scorer.pairs(weights, sample.thresholds[model.name], sample.reported)
            tables.add_links(links)
            values = {name: links.values[name] for name in kept}
            found.append(pl.DataFrame({"element": links.element, "gene": links.gene} | values))
    statistics = _gene_statistics(lists, scorer, linked := pl.concat(found))
    scored = (listed & scored_genes(sample.cohort.landscape, model))[sample.genes["in_abc"].to_numpy()]
    write_tsv(folder / f"GenePredictionStats_{tag}.tsv", statistics.filter(scored).sort(statistics.columns[:3]))
    return linked


class _Tables:
    def __init__(self, folder: Path, tag: str, lists: Lists, has_map: bool, files: ExitStack) -> None:
        def opened(name: str, header: list[str], missing: str = "") -> TsvWriter:
            return files.enter_context(TsvWriter(folder / name, header, missing, DECIMALS))

        self._lists, self._is_promoter = lists, lists.enhancers["isPromoterElement"].to_numpy()
        # Where nothing is known of any gene's expression, all pairs go into the main table.
        self._expressed = lists.expressed.fill_null(lists.expressed.is_null().all()).to_numpy()
        self._all_format, self._full_format = PairFormat(lists, has_map, "NaN"), PairFormat(lists, has_map)
        self._variant_format = PairFormat(lists, has_map, trim=_VARIANT_TRIM)
        elements = lists.enhancers.select("chr", "start", "end", "name")
        genes = lists.genes.select(TargetGene="symbol", TargetGeneTSS="tss", CellType=pl.lit(lists.cell_type))
        self._elements, self._genes = row_texts(elements), row_texts(genes)
        header = self._all_format.header
        self._all = [opened(f"{_ALL}{kind}.tsv.gz", header, "NaN") for kind in ("NonExpressedGenes", "")]
        self._variants = opened(f"{_ALL}.ForVariantOverlap.shrunk{_VARIANT_TRIM}bp.tsv.gz", header)
        self._full = opened(f"EnhancerPredictionsFull_{tag}.tsv", header)
        self._slim = opened(f"EnhancerPredictions_{tag}.tsv", [*elements.columns, *genes.columns, SCORE])
        self._bedpe = opened(f"EnhancerPredictionsFull_{tag}.bedpe.gz", [])

    def add_pairs(self, pairs: AbcPairs) -> None:
        for expressed, table in enumerate(self._all):
            table.write(self._all_format.columns(pairs.where(self._expressed[pairs.gene] == expressed)))
        least = np.where(self._is_promoter[pairs.element], _VARIANT_SCORE_OF_PROMOTERS, _VARIANT_SCORE)
        strong = (pairs.values[SCORE] > least) & (pairs.values["distance"] <= _VARIANT_REACH)
        self._variants.write(self._variant_format.columns(pairs.where(strong)))

    def add_links(self, links: AbcPairs) -> None:
        score = links.values[SCORE]
        self._full.write(self._full_format.columns(links))
        self._slim.write([(self._elements, links.element), (self._genes, links.gene), score])
        self._bedpe.write([self._loops(links), score, ".\t."])

    def _loops(self, links: AbcPairs) -> pl.DataFrame:
        elements = self._lists.enhancers.select("chr", "start", "end")[links.element]
        pairs = elements.hstack(self._lists.genes.select("symbol", "tss")[links.gene])
        name = pl.format("{}|{}:{}-{}", "symbol", "chr", "start", "end")
        return pairs.select("chr", "start", "end", chr2="chr", start2="tss", end2="tss", name=name)


def _gene_statistics(lists: Lists, scorer: PairScorer, links: pl.DataFrame) -> pl.DataFrame:
    """ABC counts only the pairs that pass; here every gene is listed, with all of its candidates."""
    distal = links["gene"].filter(~lists.enhancers["isPromoterElement"].gather(links["element"]))
    return lists.genes.select("chr", TargetGene="symbol", TargetGeneTSS="tss").with_columns(
        geneIsExpressed=lists.expressed,
        geneFailed=scorer.powerlaw_totals == 0,
        nEnhancersConsidered=scorer.candidates,
        nDistalEnhancersPredicted=np.bincount(distal.to_numpy(), minlength=len(lists.genes)),
    )
