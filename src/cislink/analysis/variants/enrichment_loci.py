"""What an enrichment test compares, laid along the genome's axis: a trait's loci, and a sample's enhancers."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cislink.analysis.variants.enrichment_null import Enhancers, Loci
from cislink.genome.intervals import CHROMOSOME_SPACING, expand_slices, merge, on_axis, renamed_like, slices

# Credible sets this close are one locus. A longer chain of them, as in a dense list of variants, is cut.
LOCUS_GAP, LONGEST_LOCUS = 100_000, 2_000_000
# A higher PIP counts as this, so that one or two certain variants cannot decide a whole trait's test.
MOST_PIP = 0.5
NEAR_TSS = 5000
NONCODING = ~pl.col("coding").fill_null(False)
# No PIP is known more finely, and a product of smaller weights could round to 0.
_LEAST_WEIGHT = 1e-12


def positions_of(variants: pl.DataFrame, chromosomes: Sequence[str]) -> np.ndarray:
    starts, ends = on_axis(variants, chromosomes)
    return (starts + ends) // 2


def weighted_loci(variants: pl.DataFrame, chromosomes: Sequence[str], genes: pl.DataFrame) -> tuple[list[str], Loci]:
    """The traits and their non-coding variants. A variant's weight is its PIP, or else an equal share of its set.

    Variants that have neither share their locus equally, since neighbours in a plain list are usually in LD.
    """
    traits = pl.Enum(variants["trait"].cast(pl.String).unique().sort())
    names = pl.col("trait", "credible_set").cast(pl.String)
    table = variants.select(
        names, pl.col("pip").clip(0, MOST_PIP), noncoding=NONCODING, position=positions_of(variants, chromosomes)
    )
    table = table.with_columns(
        pl.col("trait").cast(traits).to_physical().cast(pl.Int64),
        pl.col("credible_set").cast(pl.Categorical).to_physical(),
        chromosome=pl.col("position") // CHROMOSOME_SPACING,
    )
    table = _with_locus(table)
    if table["pip"].has_nulls():
        table = table.with_columns(
            pl.col("pip").fill_null(1 / pl.col("position").n_unique().over("locus", "credible_set"))
        )
    # A variant that several methods or cohorts put in their sets counts once, with its highest PIP.
    table = table.filter("noncoding", pl.col("pip") > _LEAST_WEIGHT).sort("locus", "position", -pl.col("pip"))
    table = table.filter(pl.struct("locus", "position").rle_id().is_first_distinct())
    offsets = np.flatnonzero(np.diff(table["locus"].cast(pl.Int64), prepend=-1, append=-1))
    trait, chromosome = (column.to_numpy() for column in table["trait", "chromosome"][offsets[:-1]])
    near = _near_tss(genes, chromosomes)
    loci = Loci(table["position"].to_numpy(), table["pip"].to_numpy(), offsets, trait, chromosome, *near)
    return traits.categories.to_list(), loci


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
    level = np.zeros(len(merged))
    np.maximum.at(level, membership, intervals["level"].to_numpy())
    return _with_extents(starts, ends, level, len(chromosomes))


def not_shared(enhancers: Enhancers, others: Enhancers) -> Enhancers:
    """The enhancers that overlap none of the `others`."""
    first, last = slices(others.starts, others.ends, enhancers.starts, enhancers.ends)
    own = last <= first
    return _with_extents(enhancers.starts[own], enhancers.ends[own], enhancers.level[own], len(enhancers.low))


def of_traits(loci: Loci, traits: Sequence[int]) -> Loci:
    kept = np.flatnonzero(np.isin(loci.trait, traits))
    _, rows = expand_slices(loci.offsets[kept], loci.offsets[kept + 1])
    offsets = np.r_[0, np.diff(loci.offsets)[kept].cumsum()]
    of_kept = loci.position[rows], loci.weight[rows], offsets, loci.trait[kept], loci.chromosome[kept]
    return Loci(*of_kept, loci.near_starts, loci.near_ends)


def _near_tss(genes: pl.DataFrame, chromosomes: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    tss = pl.col("tss").cast(pl.Int64)
    near = genes.select(pl.col("chrom").cast(pl.String), start=(tss - NEAR_TSS).clip(0), end=tss + NEAR_TSS)
    near = renamed_like(near.drop_nulls(), chromosomes).filter(pl.col("chrom").is_in(chromosomes))
    return on_axis(merge(near)[0], chromosomes)


def _with_extents(starts: np.ndarray, ends: np.ndarray, level: np.ndarray, chromosomes: int) -> Enhancers:
    low, high = np.zeros((2, chromosomes), np.int64)
    present, first, count = np.unique(starts // CHROMOSOME_SPACING, return_index=True, return_counts=True)
    low[present], high[present] = starts[first], ends[first + count - 1]
    return Enhancers(starts, ends, level, low, high)


def _with_locus(table: pl.DataFrame) -> pl.DataFrame:
    """Number the loci in the order of trait and place. A credible set is never divided."""
    position, first, last = pl.col("position"), pl.col("first"), pl.col("last")
    key = "trait", "credible_set", "chromosome"
    spans = table.drop_nulls("credible_set").group_by(key).agg(first=position.min(), last=position.max())
    table = table.join(spans, on=key, how="left").with_columns(first.fill_null(position), last.fill_null(position))
    opens = (first > last.cum_max().shift().over("trait") + LOCUS_GAP).fill_null(True)
    table = table.sort("trait", "first").with_columns(opens=opens)
    chain = pl.when("opens").then(first).forward_fill()
    return table.with_columns(locus=pl.struct("trait", chain=chain, piece=(first - chain) // LONGEST_LOCUS).rle_id())
