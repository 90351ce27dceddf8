"""Whether variants lie on the assembly of the genes."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from cislink.analysis.placement import assembly_in_name
from cislink.base.errors import InputError
from cislink.genome.assemblies import LENGTHS, Assembly
from cislink.genome.genes import match_genes
from cislink.genome.intervals import extents

_UPSTREAM = 20_000
_FEWEST_GENES, _MISPLACED_SHARE = 5, 0.15


def require_fit(path: Path, variants: pl.DataFrame, stated: Mapping[str, int], assembly: Assembly) -> None:
    """Add to `assembly` the lengths that the file states, the assembly in its name, and how far its variants reach."""
    if not assembly.trusted:
        assembly.add_lengths(path, stated)
        if not stated and (name := assembly_in_name(path)):
            assembly.add_lengths(f"{path}, whose name says {name}", LENGTHS[name])
    assembly.add_reach(path, extents(variants))


def require_in_genes(path: Path, variants: pl.DataFrame, genes: pl.DataFrame) -> None:
    """A variant cannot lie far upstream of the gene that the file says it is in. Not every annotation has 3' ends."""
    if "strand" not in genes.columns:
        return
    named = variants.select("chrom", "start", "host_gene").drop_nulls().unique()
    pairs = match_genes(named["host_gene"], genes)
    pairs = pairs.hstack(named[pairs["name"]]).hstack(genes.select("strand", "tss")[pairs["gene"]]).drop_nulls()
    upstream = (pl.col("tss") - pl.col("start")) * pl.when(pl.col("strand") == "-").then(-1).otherwise(1)
    misplaced = pairs.group_by("host_gene").agg(far=upstream.min() > _UPSTREAM)["far"]
    if misplaced.sum() >= max(_FEWEST_GENES, _MISPLACED_SHARE * len(misplaced)):
        raise InputError(
            f"the file names {len(misplaced):,} genes that its variants lie in, but for {misplaced.sum():,} of them "
            f"the variants are over {_UPSTREAM // 1000} kb upstream. These look like different assemblies.",
            path,
        )
