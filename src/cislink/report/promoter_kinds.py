"""Whose promoter an element is, seen from the gene that it is paired with."""

import polars as pl

from cislink.elements.classes import PROMOTER_REACH

OWN, ALTERNATIVE, OTHER = "own promoter", "own alternative promoter", "another gene's promoter"


def with_promoter_kind(pairs: pl.DataFrame, genes: pl.DataFrame) -> pl.DataFrame:
    """Add `promoter`, null for an enhancer. `pairs` has start, end, class, gene_id and the `tss` that is shown."""
    starts = genes.select("gene_id", any_tss=pl.col("all_tss") if "all_tss" in genes else pl.concat_list("tss"))
    alternatives = (
        pairs.select("start", "end", "gene_id").with_row_index().join(starts, on="gene_id").explode("any_tss")
    )
    at_any_tss = pl.int_range(pl.len()).is_in(alternatives.filter(_is_at(pl.col("any_tss") - 1))["index"].implode())
    kinds = {OWN: _is_at(pl.col("tss")), ALTERNATIVE: at_any_tss, OTHER: pl.col("class") == "promoter"}
    return pairs.with_columns(promoter=pl.coalesce(pl.when(case).then(pl.lit(kind)) for kind, case in kinds.items()))


def _is_at(tss: pl.Expr) -> pl.Expr:
    return (pl.col("start") <= tss + PROMOTER_REACH) & (pl.col("end") > tss - PROMOTER_REACH)
