from pathlib import Path
from typing import Annotated

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.base.progress import warn
from cislink.files.store import save_parquet
from cislink.genome.annotation import read_genes
from cislink.genome.assemblies import assembly_of_genes
from cislink.genome.bed import read_chromosome_sizes
from cislink.genome.chromosomes import require_shared
from cislink.genome.gene_names import named_genes, no_gene_matches, read_gene_names
from cislink.genome.intervals import extents
from cislink.pipeline.settings import Settings
from cislink.pipeline.stage import ChromSizes, Given

GENES = "genes.parquet"


def run(
    out: Path,
    annotation: Annotated[Path, Given("Genes as GTF, GFF3 or BED.")],
    settings: Settings,
    chrom_sizes: ChromSizes = None,
    gene_list: Annotated[Path | None, Given("IDs or symbols of the genes to report.")] = None,
    ubiquitous_genes: Annotated[Path | None, Given("Names of ubiquitously expressed genes.")] = None,
) -> None:
    """Read the genes and their TSSs, and what the annotation says about its assembly."""
    genes = read_genes(annotation)
    sizes = (chrom_sizes, read_chromosome_sizes(chrom_sizes)) if chrom_sizes else None
    if sizes:
        require_shared(extents(genes), annotation, sizes[1], chrom_sizes)
    assembly_of_genes(annotation, genes, settings.genome, sizes, settings.check_assembly).save(out)
    listed = _listed(gene_list, genes, annotation) if gene_list else True
    ubiquitous = named_genes(read_gene_names(ubiquitous_genes), genes)[0] if ubiquitous_genes else False
    save_parquet(out / GENES, genes.with_columns(listed=pl.lit(listed), ubiquitous=pl.lit(ubiquitous)))


def _listed(gene_list: Path, genes: pl.DataFrame, annotation: Path) -> np.ndarray:
    names = read_gene_names(gene_list)
    listed, matched = named_genes(names, genes)
    if not matched:
        raise InputError(no_gene_matches(names, genes), gene_list)
    if matched < len(names):
        warn(f"{matched:,} of the {len(names):,} names in {gene_list.name} are genes of {annotation.name}.")
    return listed
