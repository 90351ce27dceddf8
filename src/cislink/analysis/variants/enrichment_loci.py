"""What an enrichment test compares, laid along the genome's axis: a trait's loci, and a sample's enhancers."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cislink.analysis.variants.enrichment_null import Enhancers, Loci
from cislink.genome.intervals import CHROMOSOME_SPACING, merge, on_axis, renamed_like

# Credible sets this close are one locus. A longer chain of them, as in a dense list of variants, is cut.
LOCUS_GAP, LONGEST_LOCUS = 100_000, 2_000_000
NONCODING = ~pl.col("coding").fill_null(False)
# No PIP is known more finely, and a product of smaller weights could round to 0.
_LEAST_WEIGHT = 1e-12


def positions_of(variants: pl.DataFrame, chromosomes: Sequence[str]) -> np.ndarray:
    starts, ends = on_axis(variants, chromosomes)
    return (starts + ends) // 2


def weighted_loci(variants: pl.DataFrame, chromosomes: Sequence[str]) -> tuple[list[str], Loci, np.ndarray]:
    """The traits, their loci, and each non-coding variant's weight: its PIP, or else an equal share of its set.

    Variants that have neither share their locus equally, since neighbours in a plain list are usually in LD.
    """
    table = variants.select(pl.col("trait", "credible_set").cast(pl.String), "pip", noncoding=NONCODING)
    table = table.with_columns(position=positions_of(variants, chromosomes))
    table = table.group_by("trait", "credible_set", "position").agg(pl.col("pip").max(), pl.col("noncoding").all())
    table = _with_locus(table.with_columns(chromosome=pl.col("position") // CHROMOSOME_SPACING))
    table = table.with_columns(weight=pl.col("pip").fill_null(1 / pl.len().over("locus", "credible_set")))
    table = table.filter("noncoding", pl.col("weight") > _LEAST_WEIGHT)
    # A variant that several methods or cohorts put in their sets counts once.
    table = table.group_by("trait", "chromosome", "locus", "position").agg(pl.col("weight").max())
    table = table.sort("locus", "position")
    offsets = np.flatnonzero(np.diff(table["locus"].cast(pl.Int64), prepend=-1, append=-1))
    firsts = table[offsets[:-1]].with_columns(pl.col("trait").rle_id().cast(pl.Int64))
    loci = Loci(table["position"].to_numpy(), offsets, firsts["trait"].to_numpy(), firsts["chromosome"].to_numpy())
    return table["trait"].unique(maintain_order=True).to_list(), loci, table["weight"].to_numpy()


def weighted_enhancers(intervals: pl.DataFrame, chromosomes: Sequence[str]) -> Enhancers:
    """Those on the chromosomes. An enhancer's level is the rank of its `activity`, if given, and is 1 on average.

    Many weak elements are open in most cell types, and at full weight they hide which type a trait acts in.
    """
    activity = pl.col("activity").fill_null(0) if "activity" in intervals.columns else pl.lit(1)
    intervals = intervals.with_columns(pl.col("chrom").cast(pl.String), activity=activity)
    intervals = renamed_like(intervals.with_columns(level=2 * pl.col("activity").rank() / (pl.len() + 1)), chromosomes)
    intervals = intervals.filter(pl.col("chrom").is_in(chromosomes))
    merged, membership = merge(intervals)
    starts, ends = on_axis(merged, chromosomes)
    level, (low, high) = np.zeros(len(merged)), np.zeros((2, len(chromosomes)), np.int64)
    np.maximum.at(level, membership, intervals["level"].to_numpy())
    present, first, count = np.unique(starts // CHROMOSOME_SPACING, return_index=True, return_counts=True)
    low[present], high[present] = starts[first], ends[first + count - 1]
    return Enhancers(starts, ends, level, low, high)


def _with_locus(table: pl.DataFrame) -> pl.DataFrame:
    """Number the loci in the order of trait and place. A credible set is never divided."""
    position, has_set = pl.col("position"), pl.col("credible_set").is_not_null()
    first, last = (
        pl.when(has_set).then(edge.over("trait", "credible_set", "chromosome")).otherwise(position)
        for edge in (position.min(), position.max())
    )
    table, first = table.with_columns(first=first, last=last).sort("trait", "first"), pl.col("first")
    opens = (first > pl.col("last").cum_max().shift().over("trait") + LOCUS_GAP).fill_null(True)
    piece = (first - first.min().over("chain")) // LONGEST_LOCUS
    return table.with_columns(chain=opens.cum_sum()).with_columns(locus=pl.struct("chain", piece).rle_id())
