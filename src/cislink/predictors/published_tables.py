"""The published models' tables of genes and scores."""

from functools import cache

import numpy as np
import polars as pl

from cislink.genome.gene_names import named_genes
from cislink.genome.intervals import chromosomes_of, renamed_like
from cislink.predictors.e2g_variants import DATA

SCE2G_GENES = DATA / "genes.sce2g.bed.gz"
# Another assembly or annotation shares less than a tenth of its TSSs with a table.
_LEAST_SHARED = 0.9


def _read(name: str) -> pl.DataFrame:
    return pl.read_csv((DATA / name).read_bytes(), separator="\t")


@cache
def published_tss(table: str) -> pl.DataFrame:
    """`chrom` and `tss`, of the table `refseq`, `abc` or `sce2g`."""
    if table != "sce2g":
        return _read(f"tss.{table}.tsv.gz")
    return _read(SCE2G_GENES.name).select(chrom="#chr", tss=pl.when(strand="-").then("end").otherwise("start"))


def tss_to_count(table: str, genes: pl.DataFrame) -> tuple[pl.DataFrame, bool]:
    """The published TSSs if the genes are those of the table, and otherwise the genes' own; and whether the former.

    A gene's own TSS is always among them: a count of 0 would add up to 7 to the log-odds.
    """
    own = genes.filter("in_abc").select("chrom", tss=pl.col("abc_tss").cast(pl.Int64))
    published = renamed_like(published_tss(table), chromosomes_of(genes))
    lacking = own.join(published, on=["chrom", "tss"], how="anti")
    if len(lacking) > (1 - _LEAST_SHARED) * len(own):
        return own, False
    return pl.concat([published.filter(pl.col("chrom").is_in(chromosomes_of(genes))), lacking]), True


def housekeeping(genes: pl.DataFrame) -> np.ndarray:
    """Which genes the models take as ubiquitously expressed. The symbols are old, so IDs count too."""
    listed = _read("ubiquitous_genes.tsv.gz")
    return named_genes(pl.concat([listed["symbol"], listed["gene_id"].drop_nulls()]), genes)[0]


@cache
def score_quantiles(variant: str) -> np.ndarray:
    """An scE2G variant's reference scores, at evenly spaced quantiles from 0 to 1."""
    return _read("score_quantiles.tsv.gz")[variant].to_numpy()
