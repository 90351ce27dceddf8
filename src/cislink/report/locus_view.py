"""What a locus figure shows, gathered from a results folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from cislink.analysis.selection import assembly_of, distinct_names
from cislink.analysis.strength import Strengths
from cislink.base.errors import InputError
from cislink.files.names import plain_name
from cislink.genome.bed import read_bed
from cislink.genome.chromosomes import match_names, require_shared
from cislink.genome.genes import match_genes
from cislink.genome.intervals import chromosomes_of, renamed_like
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
    """`elements` has start, end and activity. `links` has start, end, gene_id, tss, `promoter` and `height`."""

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


def locus_of(
    results: FinishedRun,
    what: str,
    samples: Sequence[str] | None,
    model: str | None,
    reach: int | None,
    variants: Path | None = None,
    tracks: Tracks = (),
) -> Locus:
    """The links of a gene, a region or a variant. The view reaches `reach` bases to each side, or else holds them."""
    names, model = shown_samples(results, samples), shown_model(results, model)
    if len(names) > MOST_LANES:
        raise InputError(f"a figure holds at most {MOST_LANES} samples. Choose fewer with --sample.")
    first = results.sample(names[0])
    geometry = first.cohort.models[results.record(first.name)["models"][model]["tss_of"]] if model else Gabc()
    genes = first.genes.with_columns(tss=shown_tss(first.genes, geometry))
    listed = None if variants is None else _variants(results, first.name, variants)
    place = (
        find_place(what, chromosomes_of(genes), listed)
        if match_genes(pl.Series([what.strip()]), genes).is_empty()
        else None
    )
    scanned = results.scan_links(names, model).select(_LINK_COLUMNS)
    if place is None:
        gene = genes.row(gene_row(first, what), named=True)
        title = " · ".join(dict.fromkeys((gene["gene_name"], gene["gene_id"])))
        place, focus = Place(title, gene["chrom"], gene["tss"], gene["tss"] + 1, False), [gene["gene_id"]]
        links, marked = scanned.filter(gene_id=gene["gene_id"]).collect(), {}
        view = view_around(place, links if len(links) else genes.filter(gene_id=gene["gene_id"]), reach)
    else:
        links, view, marked = _at_place(place, scanned, reach)
        focus = []
    strengths = Strengths(results, names)
    links = with_promoter_kind(links, genes).with_columns(height=strengths.of_links(links))
    focus += links.sort("height", descending=True, maintain_order=True)["gene_id"].to_list() if marked else []
    common = strengths.activity
    lanes = [
        Lane(
            name,
            in_view(common.elements.with_columns(activity=common.of(name)), place.chrom, view),
            links.filter(sample=name),
        )
        for name in names
    ]
    shown = {name: in_view(table, place.chrom, view) for name, table in _read_tracks(tracks, genes).items()}
    listed = None if listed is None else in_view(listed, place.chrom, view)
    near, focus = in_view(genes, place.chrom, view), list(dict.fromkeys(focus))
    return Locus(place.name, place.chrom, view, model, "strength", near, focus, lanes, marked, listed, shown)


def in_view(table: pl.DataFrame, chrom: str, view: tuple[float, float]) -> pl.DataFrame:
    spelt = match_names([chrom], chromosomes_of(table)).get(chrom, chrom)
    return table.filter(pl.col("chrom") == spelt, pl.col("start") < view[1], pl.col("end") > view[0])


def view_around(place: Place, links: pl.DataFrame, reach: int | None = None) -> tuple[float, float]:
    """`reach` bases to each side of the place, or else wide enough for both ends of the links."""
    if reach:
        return max(place.start - reach, 0), place.end - 1 + reach
    low = min([place.start - _LEAST_REACH, *links["start"], *links["tss"]])
    high = max([place.end + _LEAST_REACH, *links["end"], *links["tss"]])
    return max(low - _MARGIN * (high - low), 0), high + _MARGIN * (high - low)


def _at_place(
    place: Place, scanned: pl.LazyFrame, reach: int | None
) -> tuple[pl.DataFrame, tuple[float, float], dict[str, pl.DataFrame]]:
    """The links, the view and what is marked: for a small place its elements' links, else those with an end in it."""
    overlaps = (pl.col("start") < place.end) & (pl.col("end") > place.start)
    is_wide = place.end - place.start >= LEAST_REGION
    links = scanned.filter(overlaps | (pl.col("tss").is_between(place.start, place.end) & is_wide)).collect()
    links = renamed_like(links, [place.chrom]).filter(chrom=place.chrom)
    if is_wide:
        return links, view_around(place, links, reach) if reach else (place.start, place.end), {}
    mark = pl.DataFrame({"start": [place.start], "end": [place.end]})
    return links, view_around(place, links, reach), {"Chosen variant" if place.is_variant else "Chosen region": mark}


def _variants(results: FinishedRun, sample: str, path: Path) -> pl.DataFrame:
    from cislink.analysis.variants.inputs import load_variants

    return load_variants([path], results.sample(sample).genes, assembly_of(results, sample)).table


def _read_tracks(tracks: Tracks, genes: pl.DataFrame) -> dict[str, pl.DataFrame]:
    if not isinstance(tracks, Mapping):
        tracks = dict(zip(distinct_names([plain_name(path) for path in tracks]), tracks))
    tables = {name: track if isinstance(track, pl.DataFrame) else read_bed(track) for name, track in tracks.items()}
    for name, table in tables.items():
        if len(table):
            require_shared(chromosomes_of(table), f"the track {name}", chromosomes_of(genes), "the annotation")
    return tables
