"""What the locus figures of the best credible sets show, gathered from the tables of `cislink variants`."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import polars as pl

from cislink.analysis.variants.inputs import VARIANT
from cislink.analysis.variants.outcomes import LINKED
from cislink.analysis.variants.sources import LinkSource
from cislink.genome.bed import PLACE
from cislink.report.locus_view import Lane, Locus, in_view, view_around
from cislink.report.promoter_kinds import with_promoter_kind

MOST_SETS, MOST_GENES, MOST_SAMPLES = 3, 5, 8
_AS_TEXT: dict[Any, Any] = {pl.Categorical: pl.String, pl.Enum: pl.String}


def best_loci(variants: pl.DataFrame, links: pl.DataFrame, loci: pl.DataFrame, source: LinkSource) -> Iterator[Locus]:
    """The sets with the highest PIP-weighted score. Each trait gets one before any gets a second.

    Sets in promoters come last, since there is no distant link to see.
    """
    linked = loci.filter(pl.col("status") == LINKED, pl.col("rank") <= MOST_GENES).cast(_AS_TEXT)
    best = linked.filter(rank=1).sort(
        pl.col("class") != "promoter", "pip_score", "score", descending=True, nulls_last=True, maintain_order=True
    )
    best = best.sort(pl.int_range(pl.len()).over("trait"), maintain_order=True).head(MOST_SETS)
    elements = cache(lambda sample: _elements(source, sample))
    measure = "strength" if "strength" in links and links["strength"].is_not_null().any() else "score"
    genes = source.genes
    for trait, name in best.select("trait", "credible_set").rows():
        members = variants.filter(trait=trait, credible_set=name).cast(_AS_TEXT)
        focus = linked.filter(trait=trait, credible_set=name).sort("rank")["gene_id"].to_list()
        own = links.filter(pl.col("gene_id").is_in(focus)).cast(_AS_TEXT).join(members, on=VARIANT, how="semi")
        chrom = own["chrom"][0]
        members = members.filter(chrom=chrom)
        own = own.filter(chrom=chrom).sort(measure, descending=True, maintain_order=True)
        marked = {"Variant in a linked element": own.select("start", "end").unique(maintain_order=True)}
        own = own.select("sample", "class", "gene_id", "tss", start="element_start", end="element_end", height=measure)
        own = with_promoter_kind(own.unique(maintain_order=True), genes).with_columns(linked=True)
        view = view_around(min(members["start"]), max(members["end"]), own)
        samples, title = source.samples, f"{trait} · {name}"
        if len(samples) > MOST_SAMPLES:
            samples = own["sample"].unique(maintain_order=True).head(MOST_SAMPLES).to_list()
            title += f" · the strongest {len(samples)} of {len(source.samples):,} samples"
        lanes = [Lane(sample, in_view(elements(sample), chrom, view), own.filter(sample=sample)) for sample in samples]
        near = in_view(genes, chrom, view)
        yield Locus(title, chrom, view, source.model, measure, near, focus, lanes, marked, members)


def _elements(source: LinkSource, sample: str) -> pl.DataFrame:
    """With their activity in multiples of the sample's mean, which published links do not tell."""
    if source.results:
        return source.elements(sample).with_columns(pl.col("activity") / pl.col("activity").mean())
    known = (table.select(PLACE).cast(_AS_TEXT) for table in (source.elements(sample), source.enhancers(sample)))
    return pl.concat(known).unique(maintain_order=True).with_columns(activity=pl.lit(None, pl.Float32))
