"""Links that another run wrote: cislink's, STARE's, ABC's, ENCODE-rE2G's, scE2G's or Cicero's."""

import glob
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError, examples
from cislink.files.kinds import Column, TableKind, Titled, find_layout, is_filled
from cislink.files.layout import Layout
from cislink.files.store import scan_parquet
from cislink.files.tables import Table, stream_table, within_limit
from cislink.genome.bed import BED, intervals_of
from cislink.genome.gene_names import match_genes
from cislink.genome.intervals import chromosomes_of, on_chromosomes, overlap_pairs, overlaps_any
from cislink.links.landscape import Landscape
from cislink.links.models import preferred_model
from cislink.tfs.assignment import Assignment, decayed

_GENE = ("gene_id", "Ensembl ID", "TargetGene", "GeneEnsemblID", "gene_name", "GeneSymbol", "gene")
_OWN_WEIGHT = ("adapted_activity", "intergenicScore")
_CONTACT = ("hic_contact_pl_scaled_adj", "powerlaw_contact")
# ENCODE-rE2G's and scE2G's tables hold the ABC score too, as a feature.
SCORE_TITLES = ("E2G.Score.qnorm", "ENCODE-rE2G.Score", "E2G.Score", "ABC.Score", "score")
_VALUES = (*_OWN_WEIGHT, *_CONTACT, *SCORE_TITLES)
SAMPLE_TITLES = ("CellType", "sample", "SampleSummaryShort", "CellAnnotation")
_LEAST_JOINED = 0.25
CICERO = "Cicero"
_LINKS = TableKind(
    "links of cislink, STARE or ABC (chrom, start, end, gene and a score), or Cicero's table",
    {"gene": Column(_GENE, is_filled), **BED.columns},
    [
        Titled(CICERO, ("Peak1", "Peak2"), dict.fromkeys(("gene", *BED.columns), "Peak1")),
        Titled("IGVF", ("ElementChr",), {"chrom": "ElementChr", "start": "ElementStart", "end": "ElementEnd"}),
    ],
)


def link_file_of(path: Path, sample: str, folder: str, alone: bool) -> str:
    """Check the links given for a sample. If `path` is an earlier run's folder, returns its file in there."""
    if not path.is_dir():
        if check_link_file(path) and not alone:
            raise InputError(
                "these links carry one sample's activity, but the run has several. Give their run's folder.", path
            )
        return ""
    column, name = glob.escape(sample.replace(" ", "_").replace("/", "_")), glob.escape(folder)
    patterns = [
        *(f"samples/{name}/{model}.links.tsv.gz" for model in ("gabc", "abc")),
        *(
            f"{parent}*_ABCpp_scoredInteractions_{ending}.txt.gz"
            for parent in ("", "ABC_output/")
            for ending in (column, name)
        ),
        f"{name}/Predictions/EnhancerPredictionsFull_*.tsv",
        f"{name}/*/*_predictions_threshold*[0-9].tsv.gz",
    ]
    if (path / "samples" / folder).is_dir():
        patterns.append("links.parquet")  # A large run writes no link tables.
    for pattern in patterns:
        if len(found := list(path.glob(pattern))) > 1:
            raise InputError(
                f"several files hold links for '{sample}' ({examples(sorted(f.name for f in found))}). Keep one.", path
            )
        if found:
            check_link_file(found[0])
            return found[0].relative_to(path).as_posix()
    raise InputError(
        f"this folder has no links of cislink, STARE, ABC or an E2G model for the sample '{sample}'.", path
    )


def check_link_file(path: Path) -> bool:
    """Whether the file's weights belong to one sample."""
    if path.suffix == ".parquet" or (layout := find_links(path)).format == CICERO:
        return False
    return layout.require(*_VALUES) == layout.find(*_OWN_WEIGHT)


def read_assignment(
    path: Path, sample: str, landscape: Landscape, activity: np.ndarray, allow_few: bool = False
) -> tuple[Assignment, float]:
    """The file's links between the landscape's elements and genes, and the share of them that were found there."""
    links = _read(path, sample, landscape.genes)
    rows, element = _elements_of(links, landscape.elements)
    found = links[rows].with_columns(element=element, row=rows).drop_nulls("gene")
    if found.is_empty():
        raise InputError(f"none of the {len(links):,} links joins one of this run's regions to one of its genes.", path)
    share = found["row"].n_unique() / len(links)
    possible = on_chromosomes(links.drop_nulls("gene"), chromosomes_of(landscape.elements)).sum()
    if not allow_few and found["row"].n_unique() < _LEAST_JOINED * possible:
        raise InputError(
            f"only {found['row'].n_unique():,} of {possible:,} links lie on this run's regions, as if by chance. "
            "Give links of the same assembly and cell type.",
            path,
        )
    found = found.group_by("element", "gene").agg(pl.col("^(weight|per_activity)$").max()).sort("element", "gene")
    gene, element = found["gene"].to_numpy(), found["element"].to_numpy()
    if "weight" in found.columns:
        return Assignment(gene, element, found["weight"].to_numpy()), share
    if "per_activity" in found.columns:
        return Assignment(gene, element, found["per_activity"].to_numpy() * activity[element]), share
    return decayed(landscape, activity, gene, element), share


def read_scores(path: Path, genes: pl.DataFrame, regions: pl.DataFrame) -> pl.DataFrame:
    """chrom, start, end, gene (a row number) and score, for the file's links whose element overlaps the regions."""
    layout = find_links(path)
    if layout.format == CICERO:
        links = _coaccessible(path, genes, -np.inf).with_columns(pl.col("score").clip(0))
        return links.filter(overlaps_any(links, regions))
    value, sample = layout.require(*SCORE_TITLES, "powerlaw.Score"), layout.find(*SAMPLE_TITLES)
    pieces, samples = [], set[str]()
    for table in stream_table(layout.with_rows("links"), (*layout.roles, value, 0 if sample is None else sample)):
        links, scores = _links_of(table, value)
        pieces.append(links.with_columns(score=scores).filter(overlaps_any(links, regions)))
        limits.require(sum(map(len, pieces)), limits.LINKS, "links that overlap the regions", path)
        if sample is not None:
            samples.update(table.text(sample, required=False).unique())
    if len(samples) > 1:
        raise InputError(f"this table mixes several samples ({examples(sorted(samples))}). Keep one.", path)
    return _with_genes(pl.concat(pieces), genes).drop_nulls("gene")


def find_links(path: Path) -> Layout:
    layout = find_layout(path, _LINKS)
    if not layout.width:
        raise InputError("the file is empty.", path)
    return layout


def _read(path: Path, sample: str, genes: pl.DataFrame) -> pl.DataFrame:
    """chrom, start, end, gene (a row number or null), and a `weight`, a factor `per_activity`, or neither."""
    if path.suffix == ".parquet":
        links = scan_parquet(path).filter(sample=sample).collect()
        if links.is_empty():
            raise InputError(f"there are no links for the sample '{sample}'.", path)
        links = links.filter(model=preferred_model(links["model"].unique().to_list()))
        links = links.select("chrom", "start", "end", name="gene_id", weight="adapted_activity")
    elif (layout := find_links(path)).format == CICERO:
        return _coaccessible(path, genes, 0).drop("score")
    else:
        links = _read_scored(layout)
    return _with_genes(links, genes)


def _coaccessible(path: Path, genes: pl.DataFrame, least: float) -> pl.DataFrame:
    from cislink.cells.coaccessibility import coaccessible_links, read_coaccessibility

    return coaccessible_links(read_coaccessibility(path), genes, least)


def _with_genes(links: pl.DataFrame, genes: pl.DataFrame) -> pl.DataFrame:
    names = links["name"].unique()
    matched = match_genes(names, genes).with_columns(name=pl.lit(names).gather("name"))
    return links.join(matched, on="name", how="left", maintain_order="left").drop("name")


def _read_scored(layout: Layout) -> pl.DataFrame:
    value = layout.require(*_VALUES)
    tables = within_limit(stream_table(layout.with_rows("links"), (*layout.roles, value)), limits.LINKS, "links")
    pieces = [_links_of(table, value) for table in tables]
    links, values = pl.concat(links for links, _ in pieces), np.concatenate([values for _, values in pieces])
    if value == layout.find(*_OWN_WEIGHT):
        return links.with_columns(weight=values)
    links = links.with_columns(per_activity=values)
    if value == layout.find(*_CONTACT):  # as STARE weights plain ABC links
        return links.with_columns((pl.col("per_activity") / pl.col("per_activity").max().over("chrom")).fill_nan(0))
    return links


def _links_of(table: Table, value: int) -> tuple[pl.DataFrame, np.ndarray]:
    """chrom, start, end and the gene's `name`; and the values of one column, with 0 for those missing."""
    links = intervals_of(table).with_columns(name=table.text("gene"))
    return links, np.nan_to_num(table.numbers(value, least=0, missing=True))


def _elements_of(links: pl.DataFrame, elements: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each link's element: the one with its coordinates, or else all that it overlaps."""
    rows, element = overlap_pairs(links, elements)
    same = np.logical_and(
        *(links[edge].to_numpy()[rows] == elements[edge].to_numpy()[element] for edge in ("start", "end"))
    )
    keep = same | (np.bincount(rows[same], minlength=len(links)) == 0)[rows]
    return rows[keep], element[keep]
