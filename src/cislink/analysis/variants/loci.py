"""The genes of each credible set, ranked by their best link, as in ABC-Max (Nasser et al. 2021)."""

import polars as pl

from cislink.analysis.variants.outcomes import LINKED
from cislink.analysis.variants.overlaps import Overlaps, with_names
from cislink.analysis.variants.sources import LinkSource
from cislink.files.frames import first_of_each

LEAST_PIP = 0.1
LOW_PIP, WEAK = "linked, low PIP", "below the threshold"
# In the order in which they rank.
_EVIDENCE = (LINKED, LOW_PIP, WEAK)
_WEAK_GENES = 3
_COLUMNS = (
    *("trait", "credible_set", "rank", "gene_name", "score", "pip_score", "status", "nearest_gene", "coding"),
    *("best_sample", "best_variant", "best_pip", "samples", "variants", "gene_id", "chrom", "element_start"),
    *("element_end", "class", "distance", "lead_variant", "lead_pip", "set_size", "coding_pip", "nearest_tss_gene"),
)


def ranked_genes(
    members: pl.DataFrame, outcomes: pl.DataFrame, overlaps: Overlaps, source: LinkSource, least_pip: float = LEAST_PIP
) -> pl.DataFrame:
    """A row for each set and gene. A set without any gene has one row, whose `status` gives the reason.

    `members` are the variants with their `site`, which is their row in `outcomes`. Where they have no sets, each one
    that lies in an element is a set of its own.
    """
    members = members.select("site", "chrom", "variant", "trait", "credible_set", "pip", "coding")
    members = _numbered(members.filter(pl.col("credible_set").is_not_null() | overlaps.in_element[members["site"]]))
    genes = _genes(members.select("set", "site", "pip"), overlaps, least_pip)
    genes = with_names(genes, source).with_columns(
        best_variant=outcomes["variant"].gather(genes["site"]),
        samples=_joined(genes["samples"], pl.Series(source.samples)),
        variants=_joined(genes["variants"], outcomes["variant"]),
    )
    loci = _sets(members, outcomes).join(genes.rename({"sample": "best_sample"}), on="set", how="left")
    status = pl.col("evidence").replace_strict(range(len(_EVIDENCE)), _EVIDENCE, return_dtype=pl.String)
    best_of_set = pl.col("evidence").min().over("set"), -pl.col("score").filter(pl.col("rank") == 1).max().over("set")
    loci = loci.with_columns(
        status=pl.coalesce(status, pl.col("reason").cast(pl.String)), rank=pl.col("rank").cast(pl.Int64)
    )
    return loci.sort("trait", *best_of_set, "set", "rank", nulls_last=True).select(_COLUMNS).cast({pl.Enum: pl.String})


def _numbered(members: pl.DataFrame) -> pl.DataFrame:
    """Each site once in each set, the most probable first, and the sets numbered."""
    alone = pl.when(pl.col("credible_set").is_null()).then("site")
    members = members.with_row_index("set").with_columns(pl.col("set").min().over("trait", "credible_set", alone))
    members = members.sort("set", -pl.col("pip"), "site", nulls_last=True)
    return first_of_each(members, "set", "site")


def _sets(members: pl.DataFrame, outcomes: pl.DataFrame) -> pl.DataFrame:
    about = outcomes.select("status", "nearest_gene", "nearest_tss_gene")[members["site"]]
    coding_pip = pl.when("coding").then("pip")
    return (
        members.hstack(about)
        .group_by("set")
        .agg(
            pl.col("trait", "chrom", "nearest_gene", "nearest_tss_gene").first(),
            credible_set=pl.coalesce("credible_set", "variant").first(),
            lead_variant=pl.col("variant").first(),
            lead_pip=pl.col("pip").first(),
            set_size=pl.len(),
            coding=pl.col("coding").max(),
            coding_pip=pl.when(coding_pip.is_not_null().any()).then(coding_pip.sum()),
            reason=pl.col("status").min(),
        )
    )


def _genes(members: pl.DataFrame, overlaps: Overlaps, least_pip: float) -> pl.DataFrame:
    """Each set's genes, described by the best kind of evidence that they have."""
    is_low = (pl.col("pip") < least_pip).fill_null(False)
    links = overlaps.genes.join(members, on="site").with_columns(evidence=is_low.cast(pl.UInt8))
    weak = overlaps.weak.join(members, on="site").with_columns(evidence=pl.lit(_EVIDENCE.index(WEAK), pl.UInt8))
    pairs = pl.concat([links, weak.join(links, on=("set", "gene"), how="anti")])
    pairs = pairs.sort(-pl.col("score"), -pl.col("pip"), "site", nulls_last=True)
    pip_score = pl.when(pl.col("pip").is_not_null().any()).then((pl.col("score") * pl.col("pip")).sum())
    genes = (
        pairs.with_columns(pip_score=pip_score.over("set", "gene"))
        .filter(pl.col("evidence") == pl.col("evidence").min().over("set", "gene"))
        .group_by("set", "gene")
        .agg(
            pl.col("evidence", "score", "pip_score", "site", "element_start", "element_end", "class").first(),
            pl.col("distance").first(),
            best_pip=pl.col("pip").first(),
            variants="site",
            samples=pl.col("samples").sort_by("strength", descending=True, maintain_order=True).explode(),
        )
        .with_columns(pl.col("samples").list.unique(maintain_order=True), sample=pl.col("samples").list.first())
        .sort("set", "evidence", -pl.col("score"), -pl.col("pip_score"), "distance", "gene")
    )
    is_shown = (pl.col("evidence") < _EVIDENCE.index(WEAK)) | (
        pl.int_range(pl.len()).over("set", "evidence") < _WEAK_GENES
    )
    return genes.filter(is_shown).with_columns(rank=pl.int_range(1, pl.len() + 1).over("set"))


def _joined(rows: pl.Series, names: pl.Series) -> pl.Series:
    """Each list of row numbers as names with commas between."""
    flat = rows.alias("row").to_frame().with_row_index().explode("row")
    named = flat.with_columns(name=names.gather(flat["row"]))
    return named.group_by("index", maintain_order=True).agg(pl.col("name").str.join(","))["name"]
