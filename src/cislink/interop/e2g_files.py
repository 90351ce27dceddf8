"""The prediction files of ENCODE-rE2G and scE2G, and the IGVF consortium's format."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from cislink.files.tsv import Column, TsvWriter, row_texts, write_tsv
from cislink.genome.assemblies import IGVF_HG38
from cislink.links.scores import NO_LINKS, Links, joined
from cislink.predictors.e2g import E2g
from cislink.predictors.e2g_variants import RE2G, SCE2G
from cislink.version import __version__

_METHODS = {RE2G: "ENCODE-rE2G", SCE2G: "scE2G"}
_PREFIXES = {RE2G: "encode_e2g_predictions", SCE2G: "scE2G_predictions"}
_REPOSITORIES = {RE2G: "ENCODE_rE2G", SCE2G: "scE2G"}

_IGVF_ASSAYS = {"dnase": "DNase-seq", "atac": "ATAC-seq", "h3k27ac": "H3K27ac ChIP-seq"}
# In the peers' order. `{}` stands for the accessibility assay.
_FEATURE_COLUMNS = {
    "promoter_access": "normalized{}_prom",
    "promoter_quantile": "activity_prom",
    "promoter_h3k27ac": "normalizedH3K27ac_prom",
    "element_h3k27ac": "normalizedH3K27ac_enh",
    "abc_contact": "contactFrequency",
    "abc_score": "ABC.Score",
    **dict.fromkeys(("element_rank", "distal_rank"), "numCandidateEnhGene"),
    **dict.fromkeys(("tss_count", "distal_tss_count"), "numTSSEnhGene"),
    "neighbours": "numNearbyEnhancers",
    **dict.fromkeys(("neighbour_activity", "neighbour_activity_by_gene"), "sumNearbyEnhancers"),
}


def write_predictions(e2g: E2g, folder: Path, all_pairs: bool = False) -> None:
    """The links as a table and as BEDPE, and all scored pairs if asked, under the peer's names for them."""
    folder.mkdir(parents=True, exist_ok=True)
    prefix, rows, threshold = _PREFIXES[e2g.variant.family], _PeerRows(e2g), e2g.threshold
    links = joined(list(e2g.linked_candidates()))
    rows.write(folder / f"{prefix}_threshold{threshold:g}.tsv.gz", [links])
    _write_bedpe(e2g, e2g.scored(links), folder / f"{prefix}_threshold{threshold:g}.bedpe")
    if all_pairs:
        rows.write(folder / f"{prefix}.tsv.gz", e2g.features.all_candidates(e2g.scored_genes & e2g.sample.reported))


def write_igvf(e2g: E2g, path: Path, all_pairs: bool = False) -> None:
    """The links, or all scored pairs. A run cannot know the sample's ontology term, so that stays empty."""
    sample = e2g.sample
    keys = _igvf_keys(e2g) | ({} if all_pairs else {"ScoreThreshold": f"Score >= {e2g.threshold:g}"})
    chrom = pl.col("chrom").str.replace(r"^(\d+|X|Y)$", "chr$1")
    elements = sample.elements.select(
        ElementChr=chrom,
        ElementStart="start",
        ElementEnd="end",
        ElementName=pl.format("{}:{}-{}", chrom, "start", "end"),
        ElementClass="class",
    )
    genes = sample.genes.select(
        GeneSymbol="gene_name", GeneEnsemblID="listed_id", GeneTSS="abc_tss", SampleSummaryShort=pl.lit(sample.name)
    )
    element_rows, gene_rows = row_texts(elements), row_texts(genes)
    opening = "".join(f"# {key}: {value}\n" for key, value in keys.items())
    header = [opening + elements.columns[0], *elements.columns[1:], *genes.columns, "Score", "isSelfPromoter"]
    batches = (pairs for pairs, _ in e2g.pairs(np.flatnonzero(sample.reported))) if all_pairs else e2g.links()
    with TsvWriter(path, header) as writer:
        for pairs in batches:
            writer.write([(element_rows, pairs.element), (gene_rows, pairs.gene), pairs.score, pairs.self_promoter])


def _igvf_keys(e2g: E2g) -> dict[str, str]:
    variant = e2g.variant
    assays = [title for assay, title in _IGVF_ASSAYS.items() if assay in e2g.sample.elements.columns]
    return {
        "Source": _METHODS[variant.family],
        "Version": f"{variant.name}, computed by cislink {__version__}",
        "GenomeReference": IGVF_HG38 if e2g.features.surroundings.has_published_tss else "",
        "URL": f"https://github.com/EngreitzLab/{_REPOSITORIES[variant.family]}",
        "Assays": ", ".join(assays + ["RNA-seq"] * variant.rna),
        "SampleAgnostic": "False",
        "SampleTermName": "",
        "SampleTermID": "",
        "SampleSummaryShort": e2g.sample.name,
        "ScoreType": "positive_score",
    }


def _write_bedpe(e2g: E2g, links: Links, path: Path) -> None:
    elements = e2g.sample.elements[links.element].select("chrom", "start", "end", name=_element_name())
    genes = e2g.sample.genes[links.gene]
    tss, name, dot = genes["abc_tss"], genes["gene_name"] + "_" + elements["name"], pl.lit(".")
    table = elements.drop("name").with_columns(other="chrom", left=tss, right=tss, name=name, score=links.score)
    write_tsv(path, table.with_columns(strand=dot, other_strand=dot), header=False)


def _element_name() -> pl.Expr:
    return pl.format("{}|{}:{}-{}", "class", "chrom", "start", "end")


class _PeerRows:
    """Pairs with the peer's columns: those that name them, the variant's features, and its scores."""

    def __init__(self, e2g: E2g) -> None:
        self._e2g, sample = e2g, e2g.sample
        self._is_re2g = e2g.variant.family == RE2G
        elements = sample.elements.select(pl.col("chrom").alias("chr"), "start", "end", _element_name().alias("name"))
        elements = elements.with_columns(sample.elements["class"])
        expressed = {"TargetGeneIsExpressed": pl.lit(True)} if self._is_re2g else {}
        genes = sample.genes.select(
            TargetGene="gene_name", TargetGeneTSS="abc_tss", **expressed, TargetGeneEnsembl_ID="listed_id"
        )
        self._header = [*elements.columns, *genes.columns]
        self._elements, self._genes = row_texts(elements), row_texts(genes)

    def write(self, path: Path, batches: Iterable[Links]) -> None:
        with TsvWriter(path, [*self._header, *self._values(NO_LINKS)]) as writer:
            for pairs in batches:
                names = (self._elements, pairs.element), (self._genes, pairs.gene)
                writer.write([*names, *self._values(pairs).values()])

    def _values(self, pairs: Links) -> dict[str, Column]:
        features, variant = self._e2g.features, self._e2g.variant
        is_release = self._is_re2g and variant.released
        values: dict[str, Column] = {
            "isSelfPromoter": pairs.self_promoter,
            "CellType": self._e2g.sample.name,
            "distanceToTSS" if is_release else "distance": row_texts(pl.DataFrame(pairs.distance), 1).to_frame(),
        }
        assay = "ATAC" if variant.accessibility == "atac" else "DNase"
        for name, column in _FEATURE_COLUMNS.items():
            if name in variant.weights or name == "abc_score":
                values[column.format(assay)] = features.of_pairs(name, pairs)
        ubiquitous = "ubiquitousExpressedGene" if self._is_re2g else "ubiqExpressed"
        values[ubiquitous] = features.of_pairs("housekeeping", pairs) > 0
        scores = self._e2g.scores(pairs)
        if variant.rna:
            values |= self._rna_values(pairs)
        values["ENCODE-rE2G.Score" if is_release else "E2G.Score"] = scores["raw"]
        if not self._is_re2g:
            values["E2G.Score.qnorm"] = scores["score"]
        if variant.rna:
            values["E2G.Score.qnorm.ignoreTPM"] = scores["calibrated"]
        return values

    def _rna_values(self, pairs: Links) -> dict[str, np.ndarray]:
        rna = self._e2g.features.rna
        return {
            "RNA_meanLogNorm": rna.multiome.mean_log_expression[pairs.gene],
            "RNA_pseudobulkTPM": rna.multiome.tpm[pairs.gene],
            "RNA_percentCellsDetected": rna.multiome.detected_share[pairs.gene],
            "Kendall": rna.kendall(pairs),
            "ARC.E2G.Score": rna.arc(pairs),
        }
