"""Which rows of an annotation make one gene, where its IDs do not say so."""

from pathlib import Path

import numpy as np
import polars as pl

from cislink.base.progress import warn
from cislink.genome.intervals import merge

# Transcripts of one name are one gene across this gap. Rows that only mark TSSs can be as far apart as a gene is long.
WIDEST_GAP, LONGEST_GENE, WIDEST_TSS_WINDOW = 100_000, 2_500_000, 5000
_GENE = ("chrom", "gene_id")
# UCSC marks a transcript's further copies like this.
_ACCESSION = pl.col("transcript_id").str.replace(r"_dup\d+$", "").str.replace(r"^([NX][MR]_[\d.]+)_\d+$", "$1")


def with_loci(rows: pl.DataFrame) -> pl.DataFrame:
    """Number the places at which one ID or name occurs, as `locus`. A single gene row holds its transcripts together.

    A row without a strand takes its gene's.
    """
    is_gene, known = pl.col("kind") == "gene", pl.when(pl.col("strand").is_in(["+", "-"])).then("strand")
    if not rows["strand"].is_in(["+", "-"]).all():
        of_gene = pl.coalesce(known.filter(is_gene).max().over(_GENE), known.max().over(_GENE))
        rows = rows.with_columns(strand=pl.coalesce(known, of_gene, "strand"))
    rows = rows.with_row_index("row").with_columns(gene_rows=is_gene.sum().over(_GENE), locus=pl.lit(0, pl.UInt32))
    loose = rows.filter(pl.col("gene_rows") != 1)
    if loose.is_empty():
        return rows
    has_copies = (
        (pl.col("gene_rows") > 1)
        | (pl.col("listed_id").drop_nulls().n_unique().over(_GENE) > 1)
        | (pl.col("transcript_id").n_unique() > _ACCESSION.n_unique()).over(_GENE)
    )
    gap = pl.when(has_copies).then(0).otherwise(LONGEST_GENE if _marks_tss(loose) else WIDEST_GAP)
    # Ensembl's gene IDs tell genes apart even where they overlap.
    run = [*_GENE, "strand", "stable_id"]
    loose = loose.with_columns(gap=gap, stable_id=pl.col("listed_id").str.extract(r"^(ENS[A-Z]*G\d+)"))
    loose = loose.sort(*run, "start").with_columns(reached=pl.col("end").cum_max().shift().over(run))
    opens = (pl.col("start") > pl.col("reached") + pl.col("gap")).fill_null(True)
    return rows.update(loose.select("row", locus=opens.cum_sum()), on="row")


def _marks_tss(rows: pl.DataFrame) -> bool:
    """Whether most rows are short and of one length."""
    length, count = (rows["end"] - rows["start"]).value_counts(sort=True).row(0)
    return bool(length <= WIDEST_TSS_WINDOW and 2 * count > len(rows))


def with_transcripts_joined(rows: pl.DataFrame, exons: pl.DataFrame | None, path: Path) -> pl.DataFrame:
    """Make genes where a file calls each transcript one, as UCSC's table browser does.

    A stated gene name joins transcripts. Without one, overlapping exons on one strand do, and the gene is named after
    its first transcript.
    """
    alone = (pl.col("gene_id") == pl.col("transcript_id")) | (pl.col("gene_id") == _ACCESSION)
    if (rows["kind"] == "gene").any() or 2 * rows.select(alone.sum()).item() <= len(rows):
        return rows
    named = pl.col("gene_name") != pl.col("gene_id")
    if rows.select(named.any()).item():
        return rows.with_columns(gene_id=pl.when(alone & named).then("gene_name").otherwise("gene_id"))

    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows, keys = rows.with_row_index("row"), ["chrom", "strand", "transcript_id"]
    pieces = rows.filter(alone)
    if exons is not None and len(exons):
        pieces = pieces.select("row", *keys).join(exons.select(*keys, "start", "end"), on=keys)
    _, merged = merge(pieces.select("start", "end", chrom=pl.col("chrom") + "/" + pl.col("strand")))
    nodes = len(rows) + len(pieces)
    graph = coo_array((np.ones(len(pieces)), (pieces["row"].to_numpy(), len(rows) + merged)), (nodes, nodes))
    groups = pl.Series(connected_components(graph, directed=False)[1][: len(rows)])
    joined = rows.drop("row").with_columns(group=groups)
    joined = joined.with_columns(pl.col("gene_id", "gene_name", "listed_id").min().over("group"))
    if groups.n_unique() < len(rows):
        warn(
            f"{path.name} names no genes, so transcripts whose exons overlap were joined (transcripts: {len(rows):,}, "
            f"genes: {groups.n_unique():,}). Each gene is named after one of its transcripts."
        )
    return joined
