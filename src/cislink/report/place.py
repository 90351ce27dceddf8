"""A region or variant that a user asks to see."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from cislink.analysis.placement import places_in_ids
from cislink.base.errors import InputError, examples
from cislink.genome.chromosomes import match_names
from cislink.genome.peak_names import parse_peaks


class Place(NamedTuple):
    """In BED's coordinates."""

    name: str
    chrom: str
    start: int
    end: int
    is_variant: bool


def find_place(text: str, chromosomes: Sequence[str], variants: pl.DataFrame | None) -> Place | None:
    """One of the `variants` by name, a position such as chr1:100 or chr1:100:A:G, or a region such as chr1:100-600."""
    text = text.strip()
    if variants is not None and len(named := variants.filter(pl.col("variant").str.to_lowercase() == text.lower())):
        first = named.row(0, named=True)
        return _on(chromosomes, Place(first["variant"], first["chrom"], first["start"], first["end"], True))
    if re.fullmatch(r"(?i)rs\d+", text):
        remedy = "Give its position, as in chr1:3691528, or a file that lists it with --variants."
        raise InputError(f"the position of {text} is not known. {remedy}")
    bare = pl.Series([re.sub(r"[,\s]", "", text).replace("\N{EN DASH}", "-")])
    chrom, position, allele = places_in_ids(bare).row(0)
    if chrom is not None:
        return _on(chromosomes, Place(text, chrom, position - 1, position - 1 + (len(allele) if allele else 1), True))
    if ":" not in text and not text.lower().startswith("chr"):
        return None
    chrom, start, end = parse_peaks(bare).row(0)
    if chrom is not None:
        return _on(chromosomes, Place(f"{chrom}:{start:,}-{end:,}", chrom, start, end, False))
    if ":" in text:
        raise InputError(f"'{text}' is not a gene, a region such as chr1:100-600, or a variant such as chr1:100.")
    return None


def _on(chromosomes: Sequence[str], place: Place) -> Place:
    spelling = match_names([place.chrom], chromosomes)
    if not spelling:
        raise InputError(f"{place.name} is on '{place.chrom}', but these results have only {examples(chromosomes)}.")
    return place._replace(chrom=spelling[place.chrom])
