"""The gene table."""

import polars as pl

from cislink.genome.gene_types import NOT_FOR_ABC
from cislink.genome.intervals import chromosomes_of, extents

ROW_COLUMNS = ("chrom", "start", "end", "strand", "kind", "gene_id", "gene_name", "gene_type", "listed_id", "canonical")


def genes_from_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """One row a gene, from rows whose `kind` is `gene`, `transcript` or `listed` (a line of a BED file).

    The rows may have a `transcript_id`, and a `locus` that tells apart the places of one ID.

    chrom, start, end, strand   the gene body, in BED coordinates
    gene_id                     unique; a further copy gets its chromosome's name as a suffix, and then a number
    gene_name, gene_type
    listed_id                   the ID as the file has it, which genes of a BED file may share
    tss                         the 5' TSS, 1-based
    all_tss                     every transcript's TSS, 1-based and sorted; transcripts that share one each count
    abc_tss                     ABC's one TSS: the canonical transcript's BED start on `+`, its end on `-`
    in_abc                      False for the kinds of gene that ABC leaves out
    has_gene_row                False if the file has only transcripts or exons for it
    transcript_ids              as the file spells them, sorted
    """
    minus = pl.col("strand") == "-"
    absent = {"transcript_id": pl.lit(None, pl.String), "locus": pl.lit(0)}
    rows = rows.with_columns(**{name: value for name, value in absent.items() if name not in rows.columns})
    rows = rows.with_columns(
        tss=pl.when(minus).then("end").otherwise(pl.col("start") + 1), is_gene=pl.col("kind") == "gene"
    )

    def of_gene_rows(column: str) -> pl.Expr:
        return pl.when("is_gene").then(column)

    genes = rows.group_by("chrom", "gene_id", "locus").agg(
        pl.col("strand").first(),
        pl.col("gene_name", "gene_type", "listed_id").first(ignore_nulls=True),
        start=pl.coalesce(of_gene_rows("start").min(), pl.col("start").min()),
        end=pl.coalesce(of_gene_rows("end").max(), pl.col("end").max()),
        all_tss=pl.col("tss").filter(~pl.col("is_gene")),
        transcript_ids=pl.when(~pl.col("is_gene")).then("transcript_id").drop_nulls(),
        canonical_tss=pl.when(pl.col("canonical") & ~pl.col("is_gene")).then("tss").min(),
        has_gene_row=(pl.col("kind") != "transcript").any(),
        is_listed=(pl.col("kind") == "listed").any(),
    )
    order = pl.col("chrom").cast(pl.Enum(chromosomes_of(genes)))
    genes = genes.sort(order, "start", "end", "gene_id", "strand").with_columns(
        tss=pl.when(minus).then("end").otherwise(pl.col("start") + 1)
    )
    return genes.select(
        "chrom",
        "start",
        "end",
        "strand",
        gene_id=_distinct_ids(genes),
        gene_name=pl.coalesce("gene_name", "gene_id"),
        gene_type=pl.col("gene_type").fill_null(""),
        listed_id=pl.col("listed_id").fill_null(""),
        tss="tss",
        all_tss=pl.when(pl.col("all_tss").list.len() > 0)
        .then(pl.col("all_tss").list.sort())
        .otherwise(pl.concat_list("tss")),
        abc_tss=pl.coalesce("canonical_tss", "tss") - (~minus).cast(pl.Int64),
        in_abc=pl.col("is_listed") | ~pl.col("gene_type").fill_null("").str.contains(NOT_FOR_ABC),
        has_gene_row="has_gene_row",
        transcript_ids=pl.col("transcript_ids").list.sort(),
    )


def _distinct_ids(genes: pl.DataFrame) -> pl.Series:
    gene_id, is_first = pl.col("gene_id"), pl.col("gene_id").is_first_distinct()
    ids = genes.select(pl.when(is_first).then(gene_id).otherwise(pl.format("{}_{}", gene_id, "chrom")).alias("gene_id"))
    if ids["gene_id"].is_duplicated().any():
        copy = pl.int_range(1, pl.len() + 1).over(gene_id)
        ids = ids.select(pl.when(is_first).then(gene_id).otherwise(pl.format("{}_{}", gene_id, copy)).alias("gene_id"))
    return ids["gene_id"]


def gene_reach(genes: pl.DataFrame) -> dict[str, int]:
    """How long each chromosome must be. Only starts count: GFF3 lets a gene run past the end of a circular one."""
    return extents(genes.select("chrom", end=pl.col("start") + 1))
