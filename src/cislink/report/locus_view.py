"""What a locus figure shows, gathered from a results folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from cislink.analysis.selection import assembly_of, distinct_names
from cislink.analysis.strength.strengths import Strengths
from cislink.analysis.variants.inputs import load_variants
from cislink.base.errors import InputError
from cislink.base.progress import warn
from cislink.files.folders import plain_name
from cislink.files.frames import first_of_each
from cislink.genome.bed import read_bed
from cislink.genome.chromosomes import match_names, require_shared
from cislink.genome.gene_names import match_genes
from cislink.genome.gene_types import CODING_TYPES
from cislink.genome.intervals import chromosomes_of
from cislink.links.geometry import shown_tss
from cislink.links.models import Gabc
from cislink.report.choice import gene_row, shown_model, shown_samples
from cislink.report.place import Place, find_place
from cislink.report.promoter_kinds import with_promoter_kind
from cislink.results.folder import FinishedRun

MOST_LANES = 200
# A narrower region is taken for an enhancer, and the view widens to its genes.
LEAST_REGION = 10_000
_LEAST_REACH, _MARGIN = 10_000, 0.04
_LINK_COLUMNS = "sample", "chrom", "start", "end", "class", "gene_id", "tss", "score"

Tracks = Sequence[Path] | Mapping[str, Path | pl.DataFrame]


class Lane(NamedTuple):
    """`elements` has start, end and activity. `links` has start, end, tss, promoter, height and linked."""

    sample: str
    elements: pl.DataFrame
    links: pl.DataFrame


class Locus(NamedTuple):
    """`genes` are those in view, and `focus` the IDs of the ones that matter, best first.

    `measure` says what the links' height is. `marked` intervals are drawn through all lanes.
    """

    title: str
    chrom: str
    view: tuple[float, float]
    model: str | None
    measure: str
    genes: pl.DataFrame
    focus: list[str]
    lanes: list[Lane]
    marked: Mapping[str, pl.DataFrame]
    variants: pl.DataFrame | None = None
    tracks: Mapping[str, pl.DataFrame] = {}


class _Choice(NamedTuple):
    title: str
    chrom: str
    view: tuple[float, float]
    links: pl.DataFrame
    focus: list[str]
    marked: dict[str, pl.DataFrame]


def locus_of(
    results: FinishedRun,
    what: str,
    samples: Sequence[str] | None = None,
    model: str | None = None,
    reach: int | None = None,
    variants: Path | None = None,
    tracks: Tracks = (),
    chain: Path | None = None,
) -> Locus:
    """The links of a gene, a region or a variant. The view reaches `reach` bases to each side, or else holds them."""
    names, model = shown_samples(results, samples), shown_model(results, model)
    if len(names) > MOST_LANES:
        raise InputError(f"a figure holds at most {MOST_LANES} samples. Choose fewer with --sample.")
    first = results.sample(names[0])
    geometry = first.cohort.models[results.record(first.name)["models"][model]["tss_of"]] if model else Gabc()
    genes = first.genes.with_columns(tss=shown_tss(first.genes, geometry))
    if chain and not variants:
        raise InputError("--chain lifts the file given with --variants. Add that file, or leave --chain out.")
    listed = load_variants([variants], first.genes, assembly_of(results, first.name), chain).table if variants else None
    is_gene = len(match_genes(pl.Series([what.strip()]), genes)) > 0
    place = None if is_gene else find_place(what, chromosomes_of(genes), listed)
    scanned = results.scan_links(names, model).select(_LINK_COLUMNS)
    if place is None:
        choice = _of_gene(genes[gene_row(first, what)], scanned, reach)
    elif place.end - place.start >= LEAST_REGION:
        choice = _of_region(place, scanned, genes, reach)
    else:
        choice = _of_elements(place, scanned, reach)
    title, chrom, view, links, focus, marked = choice
    strengths, lanes = Strengths(results, names), []
    links = _with_strength(with_promoter_kind(links, genes), strengths)
    for name in names:
        elements = strengths.activity.elements.with_columns(activity=strengths.activity.of(name))
        lanes.append(Lane(name, in_view(elements, chrom, view), links.filter(sample=name)))
    shown = {name: in_view(table, chrom, view) for name, table in _read_tracks(tracks, genes).items()}
    listed = None if listed is None else in_view(listed, chrom, view)
    return Locus(
        title, chrom, view, model, "strength", in_view(genes, chrom, view), focus, lanes, marked, listed, shown
    )


def in_view(table: pl.DataFrame, chrom: str, view: tuple[float, float]) -> pl.DataFrame:
    spelt = match_names([chrom], chromosomes_of(table)).get(chrom, chrom)
    return table.filter(pl.col("chrom") == spelt, pl.col("start") < view[1], pl.col("end") > view[0])


def view_around(start: int, end: int, links: pl.DataFrame, reach: int | None = None) -> tuple[float, float]:
    """`reach` bases to each side of an interval, or else wide enough for both ends of the links."""
    if reach:
        return max(start - reach, 0), end + reach
    low = min([start - _LEAST_REACH, *links["start"], *links["tss"]])
    high = max([end + _LEAST_REACH, *links["end"], *links["tss"]])
    return max(low - _MARGIN * (high - low), 0), high + _MARGIN * (high - low)


def _of_gene(gene: pl.DataFrame, scanned: pl.LazyFrame, reach: int | None) -> _Choice:
    name, gene_id, chrom, tss = gene["gene_name", "gene_id", "chrom", "tss"].row(0)
    links = scanned.filter(gene_id=gene_id).collect()
    view = view_around(tss, tss, links if len(links) else gene, reach)
    return _Choice(" · ".join(dict.fromkeys((name, gene_id))), chrom, view, links, [gene_id], {})


def _of_elements(place: Place, scanned: pl.LazyFrame, reach: int | None) -> _Choice:
    """All links of the elements at a variant or a small region."""
    links = scanned.filter(pl.col("start") < place.end, pl.col("end") > place.start).collect()
    links = in_view(links, place.chrom, (place.start, place.end))
    if links.is_empty():
        warn(f"No linked element lies at {place.name}.")
    focus = links.sort("score", descending=True, maintain_order=True)["gene_id"].unique(maintain_order=True).to_list()
    mark = pl.DataFrame({"start": [place.start], "end": [place.end]})
    view = view_around(place.start, place.end, links, reach)
    return _Choice(
        place.name, place.chrom, view, links, focus, {"Chosen variant" if place.is_variant else "Chosen region": mark}
    )


def _of_region(place: Place, scanned: pl.LazyFrame, genes: pl.DataFrame, reach: int | None) -> _Choice:
    """The links within a region. Those of non-coding genes would hide the others, so they give way."""
    margin = 0 if reach is None else reach
    view, title = (max(place.start - margin, 0), place.end + margin), place.name
    links = in_view(scanned.filter(pl.col("tss").is_between(*view)).collect(), place.chrom, view)
    coding_genes = genes.filter(pl.col("gene_type").str.contains(CODING_TYPES))
    coding = links.join(coding_genes, on="gene_id", how="semi", maintain_order="left")
    if 0 < len(coding) < len(links):
        links, title = coding, f"{title} · links to protein-coding genes"
    return _Choice(title, place.chrom, view, links, links["gene_id"].unique(maintain_order=True).to_list(), {})


def _with_strength(links: pl.DataFrame, strengths: Strengths) -> pl.DataFrame:
    """Add `height`, and the pairs that a sample does not link though it has them stronger than a sample that does.

    A score is a share, so a gene with many strong enhancers leaves some of them below the threshold.
    """
    links = links.with_columns(height=strengths.of_links(links), linked=True, element=strengths.activity.locate(links))
    pairs = first_of_each(links.sort("height", maintain_order=True), "element", "gene_id")
    found = strengths.table(pairs, scores=False)
    others = pairs[found["pair"]].with_columns(sample=found["sample"], height=found["strength"], linked=False)
    others = others.filter(found["strength"] > pairs["height"].gather(found["pair"]))
    others = others.join(links, on=["sample", "element", "gene_id"], how="anti", maintain_order="left")
    return pl.concat([links, others], how="vertical_relaxed")


def _read_tracks(tracks: Tracks, genes: pl.DataFrame) -> dict[str, pl.DataFrame]:
    if not isinstance(tracks, Mapping):
        tracks = dict(zip(distinct_names([plain_name(path) for path in tracks]), tracks))
    tables = {name: track if isinstance(track, pl.DataFrame) else read_bed(track) for name, track in tracks.items()}
    for name, table in tables.items():
        if len(table):
            require_shared(chromosomes_of(table), f"the track {name}", chromosomes_of(genes), "the annotation")
    return tables
