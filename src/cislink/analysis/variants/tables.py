"""From variants and links to the tables of genes."""

from typing import NamedTuple

import numpy as np
import polars as pl

from cislink.analysis.variants.inputs import DESCRIPTION, OWN, SET, VARIANT, Variants
from cislink.analysis.variants.loci import LEAST_PIP, ranked_genes
from cislink.analysis.variants.outcomes import outcome_notes, variant_outcomes
from cislink.analysis.variants.overlaps import Overlaps, find_overlaps, gathered, with_names
from cislink.analysis.variants.sources import LinkSource

_OF_LINKS = ("element_start", "element_end", "class", "gene_id", "gene_name", "distance", "score", "strength", "tss")


class GeneTables(NamedTuple):
    """docs/variants.md describes the tables. `in_elements` are the distinct variants in an active element."""

    summary: pl.DataFrame
    links: pl.DataFrame
    variants: pl.DataFrame
    loci: pl.DataFrame
    in_elements: pl.DataFrame
    notes: list[str]


def gene_tables(
    variants: Variants, source: LinkSource, is_candidate: np.ndarray, least_pip: float = LEAST_PIP
) -> GeneTables:
    # The rows of one variant follow one another.
    is_new = pl.any_horizontal(pl.col(VARIANT).ne_missing(pl.col(VARIANT).shift()))
    rows, sites = variants.rows.with_columns(site=is_new.cum_sum() - 1), variants.rows.select(VARIANT).filter(is_new)
    overlaps = find_overlaps(sites, source, is_candidate)
    outcomes = variant_outcomes(sites, overlaps, source, is_candidate)
    loci = ranked_genes(rows.filter("in_set"), outcomes, overlaps, source, least_pip)
    given = [
        name for name in DESCRIPTION if rows[name].is_not_null().any() and (name != "trait" or variants.has_traits)
    ]
    links = _named_links(overlaps, rows, [name for name in given if name in (*SET, "pip")], source)
    table = outcomes.cast({"status": pl.String})[rows["site"]].hstack(rows.select(given))
    notes = outcome_notes(outcomes)
    return GeneTables(
        overlaps.summary, links, with_own_columns(table, rows), loci, sites.filter(overlaps.in_element), notes
    )


def _named_links(overlaps: Overlaps, rows: pl.DataFrame, of_sets: list[str], source: LinkSource) -> pl.DataFrame:
    """A variant that is in several sets has its links once for each."""
    members = rows.select("site", *VARIANT, *of_sets).filter(overlaps.in_element[rows["site"]])
    members = members.unique(maintain_order=True)
    links = overlaps.links.join(members.select("site").with_row_index(), on="site", maintain_order="left_right")
    links = with_names(links, source).with_columns(gathered(column, links["index"]) for column in members.drop("site"))
    return links.select("sample", *VARIANT, *_OF_LINKS, *of_sets)


def with_own_columns(table: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Add the user's columns. One whose title is taken keeps its prefix, or is left out if it says the same."""
    for column in rows.select(pl.selectors.starts_with(OWN)):
        title = column.name.removeprefix(OWN)
        if title not in table.columns:
            table = table.with_columns(column.alias(title))
        elif not _says_the_same(column, table[title]):
            table = table.with_columns(column)
    return table


def _says_the_same(text: pl.Series, ours: pl.Series) -> bool:
    if ours.dtype.is_numeric():
        return text.cast(pl.Float64, strict=False).equals(ours.cast(pl.Float64))
    return text.equals(ours.cast(pl.String))
