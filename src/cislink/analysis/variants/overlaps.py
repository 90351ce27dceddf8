"""The elements that variants lie in, and those elements' genes."""

from typing import NamedTuple

import numpy as np
import polars as pl

from cislink.analysis.variants.sources import LinkSource
from cislink.elements.classes import CLASSES
from cislink.genome.intervals import chromosomes_of, overlap_pairs

# Each sample that is scored again costs time. So among very many variants, the first few samples are preferred.
MANY_VARIANTS, FEW_SAMPLES = 100_000, 10


class Overlaps(NamedTuple):
    """`links` has the row numbers `site`, `sample` and `gene`, the element, and the link's values.

    `genes` has its best row for each site and gene, with the `samples` that have such a link, strongest first.
    `weak` has the same for pairs below the threshold, of the sites in an element that links to no candidate gene.
    `other` has each site's best link to a gene that is no candidate.
    """

    links: pl.DataFrame
    genes: pl.DataFrame
    weak: pl.DataFrame
    other: pl.DataFrame
    in_element: np.ndarray
    summary: pl.DataFrame


def find_overlaps(sites: pl.DataFrame, source: LinkSource, is_candidate: np.ndarray) -> Overlaps:
    """`sites` are the distinct variants, sorted. An unlinked one is scored where its element is most active."""
    places = sites.select(pl.col("chrom").cast(pl.Enum(chromosomes_of(sites))), "start", "end").with_row_index("site")
    gene_ids, last_elements = pl.Enum(source.genes["gene_id"]), None
    highest, most_active = np.zeros(len(sites)), np.full(len(sites), -1)
    found, others, counts = [], [], []
    for number, sample in enumerate(source.samples):
        elements, activity = source.activity(sample)
        if elements is not last_elements:
            last_elements, (rows, hits) = elements, overlap_pairs(places, elements)
        level = activity[hits] / (activity.mean() if activity.any() else 1)
        is_better = level > highest[rows]
        if len(sites) > MANY_VARIANTS and number >= FEW_SAMPLES:
            is_better &= most_active[rows] < 0
        most_active[rows[is_better]] = number
        np.maximum.at(highest, rows, level)
        inside = places[pl.Series(rows[level > 0]).unique(maintain_order=True)]
        links = _held(inside, source.links(sample), number, source, gene_ids)
        wanted = is_candidate[links["gene"].to_numpy()]
        found.append(links.filter(wanted))
        others.append(best_of_sites(links.filter(~wanted).select("site", "gene", "score")))
        counts.append((len(inside), found[-1]["site"].n_unique(), found[-1]["gene"].n_unique()))
    links, in_element = pl.concat(found), most_active >= 0
    most_active[links["site"].to_numpy()] = -1
    weak, candidates = [links.clear()], source.genes["gene_id"].filter(is_candidate)
    for number in np.unique(most_active[most_active >= 0]).tolist():
        unlinked = places.filter(most_active == number)
        pairs = source.weak_pairs(source.samples[number], unlinked, candidates)
        weak.append(_held(unlinked, pairs, number, source, gene_ids))
    summary = pl.DataFrame({"sample": source.samples}).with_columns(model=pl.lit(source.model), variants=len(sites))
    summary = summary.hstack(pl.DataFrame(counts, ["in_elements", "linked", "genes"], orient="row"))
    return Overlaps(
        links, _by_gene(links), _by_gene(pl.concat(weak)), best_of_sites(pl.concat(others)), in_element, summary
    )


def with_names(table: pl.DataFrame, source: LinkSource) -> pl.DataFrame:
    """The sample's name in place of its number, and `gene_id` and `gene_name` beside the gene's."""
    return table.with_columns(
        *(gathered(source.genes[name], table["gene"]) for name in ("gene_id", "gene_name")),
        sample=gathered(pl.Series(source.samples), table["sample"]),
    )


def gathered(values: pl.Series, rows: pl.Series) -> pl.Series:
    """Text comes as an Enum, which takes a quarter of the memory."""
    if values.dtype == pl.String:
        values = values.cast(pl.Enum(values.drop_nulls().unique().sort()))
    return values.gather(rows)


def _held(places: pl.DataFrame, links: pl.DataFrame, sample: int, source: LinkSource, ids: pl.Enum) -> pl.DataFrame:
    rows, hits = overlap_pairs(places, links)
    links = links[hits].with_columns(pl.col("gene_id").cast(ids))
    return links.select(
        places["site"].gather(rows),
        pl.col("element_start", "element_end", "tss").cast(pl.Int64),
        pl.col("class").cast(pl.Enum(CLASSES), strict=False),
        pl.col("distance", "score").cast(pl.Float32),
        sample=pl.lit(sample, pl.UInt16),
        gene=pl.col("gene_id").to_physical().cast(pl.UInt32),
        strength=source.strengths(source.samples[sample], links),
    ).sort("site", -pl.col("score"), "gene", "element_start", "element_end")


def best_of_sites(links: pl.DataFrame) -> pl.DataFrame:
    return links.sort(-pl.col("score"), "gene").unique("site", keep="first")


def _by_gene(links: pl.DataFrame) -> pl.DataFrame:
    # Published links may have no strength. Their scores then decide.
    strength = pl.col("score" if links["strength"].has_nulls() else "strength")
    groups = (
        links.with_row_index("row")
        .group_by("site", "gene")
        .agg(
            row=pl.col("row").get(pl.col("score").arg_max()),
            strength=strength.max(),
            samples=pl.col("sample").sort_by(strength, descending=True, maintain_order=True),
        )
        .sort("row")
    )
    return links[groups["row"]].with_columns(groups["strength", "samples"]).drop("sample")
