"""The elements that variants lie in, and those elements' genes."""

from typing import NamedTuple

import numpy as np
import polars as pl

from cislink.analysis.variants.sources import PLACE, LinkSource
from cislink.elements.classes import CLASSES
from cislink.genome.intervals import chromosomes_of, overlap_pairs


class Overlaps(NamedTuple):
    """`links` and `weak` have the row numbers `site`, `sample` and `gene`, the element, and the pair's values.

    `links` go to candidate genes. `weak` holds pairs below the threshold, for the sites in an element without such a
    link, in the sample where that element is most active. `other` has each site's best link to any other gene.
    """

    links: pl.DataFrame
    weak: pl.DataFrame
    other: pl.DataFrame
    in_element: np.ndarray
    summary: pl.DataFrame


def find_overlaps(sites: pl.DataFrame, source: LinkSource, is_candidate: np.ndarray) -> Overlaps:
    """`sites` are the distinct variants, sorted."""
    places = sites.select(pl.col("chrom").cast(pl.Enum(chromosomes_of(sites))), "start", "end").with_row_index("site")
    gene_ids = pl.Enum(source.genes["gene_id"])
    highest, most_active = np.zeros(len(sites)), np.full(len(sites), -1)
    found, others, counts = [], [], []
    for number, sample in enumerate(source.samples):
        elements = source.elements(sample)
        rows, hits = overlap_pairs(places, elements)
        activity = (elements["activity"] / elements["activity"].mean()).to_numpy()[hits]
        most_active[rows[activity > highest[rows]]] = number
        np.maximum.at(highest, rows, activity)
        inside = np.unique(rows)
        links = _held(places[inside], source.links(sample), number, gene_ids)
        wanted = is_candidate[links["gene"].to_numpy()]
        found.append(links.filter(wanted))
        others.append(_best(links.filter(~wanted).select("site", "gene", "score")))
        counts.append((len(inside), found[-1]["site"].n_unique(), found[-1]["gene"].n_unique()))
    links, in_element = pl.concat(found), most_active >= 0
    most_active[links["site"].to_numpy()] = -1
    weak, candidates = [links.clear()], source.genes["gene_id"].filter(is_candidate)
    for number in np.unique(most_active[most_active >= 0]):
        unlinked = places.filter(most_active == number)
        pairs = source.weak_pairs(source.samples[number], unlinked, candidates)
        weak.append(_held(unlinked, pairs, number, gene_ids))
    both = pl.concat([links, *weak])
    both = both.with_columns(strength=_strengths(both, places, source))
    summary = pl.DataFrame({"sample": source.samples}).with_columns(model=pl.lit(source.model), variants=len(sites))
    summary = summary.hstack(pl.DataFrame(counts, ["in_elements", "linked", "genes"], orient="row"))
    return Overlaps(both.head(len(links)), both.slice(len(links)), _best(pl.concat(others)), in_element, summary)


def with_names(table: pl.DataFrame, source: LinkSource) -> pl.DataFrame:
    """The sample's name in place of its number, and `gene_id` and `gene_name` beside the gene's."""
    genes = source.genes.select("gene_id", "gene_name")[table["gene"]]
    return table.with_columns(*genes, sample=pl.Series(source.samples).gather(table["sample"]))


def _held(places: pl.DataFrame, links: pl.DataFrame, sample: int, gene_ids: pl.Enum) -> pl.DataFrame:
    rows, hits = overlap_pairs(places, links)
    return (
        links[hits]
        .select(
            site=places["site"].gather(rows),
            sample=pl.lit(sample, pl.UInt16),
            element_start=pl.col("start").cast(pl.Int64),
            element_end=pl.col("end").cast(pl.Int64),
            kind=pl.col("class").cast(pl.Enum(CLASSES), strict=False),
            gene=pl.col("gene_id").cast(gene_ids).to_physical().cast(pl.UInt32),
            tss=pl.col("tss").cast(pl.Int64),
            distance=pl.col("distance").cast(pl.Float32),
            score=pl.col("score").cast(pl.Float32),
        )
        .rename({"kind": "class"})
        .sort("site", -pl.col("score"), "gene", "element_start", "element_end")
    )


def _best(links: pl.DataFrame) -> pl.DataFrame:
    return links.sort(-pl.col("score"), "gene").unique("site", keep="first")


def _strengths(pairs: pl.DataFrame, places: pl.DataFrame, source: LinkSource) -> pl.Series:
    if pairs.is_empty():
        return pl.Series(dtype=pl.Float32)
    named = pairs.select(
        pl.Series("sample", source.samples, pl.Enum(source.samples)).gather(pairs["sample"]),
        source.genes["gene_id"].cast(pl.Enum(source.genes["gene_id"])).gather(pairs["gene"]),
        places["chrom"].gather(pairs["site"]),
        start="element_start",
        end="element_end",
    )
    return source.strengths(named.select("sample", *PLACE, "gene_id")).cast(pl.Float32)
