"""The annotation, the gene lists and the chromosome sizes."""

import polars as pl

from cislink.base.errors import InputError, examples
from cislink.base.progress import warn
from cislink.genome.annotation import read_genes
from cislink.genome.bed import read_bed, read_chromosome_sizes
from cislink.genome.chromosomes import match_names, require_shared
from cislink.genome.gene_list import read_gene_names
from cislink.genome.genes import named_genes
from cislink.genome.intervals import extents
from cislink.pipeline.handover import read_and_keep
from cislink.pipeline.planning.planner import Planner
from cislink.pipeline.request import REFERENCE


def plan_genes(planner: Planner, annotation: str, name: str = "") -> tuple[str, pl.DataFrame]:
    """The task that writes this annotation's gene table, and the table."""
    path = planner.paths[annotation]
    genes = read_and_keep(read_genes, path)
    if sizes := chromosome_sizes(planner):
        require_shared(extents(genes), path, sizes, planner.path("chrom_sizes"))
    if listing := planner.path("gene_list"):
        names = read_gene_names(listing)
        _, matched = named_genes(names, genes)
        if not matched:
            raise InputError(
                f"none of the {len(names):,} names ({examples(names)}) is a gene of {path.name} "
                f"({examples(genes['gene_id'], 2)}; {examples(genes['gene_name'], 2)}). Give IDs or symbols from it.",
                listing,
            )
        if matched < len(names):
            warn(f"{matched:,} of the {len(names):,} names in {listing.name} are genes of {path.name}.")
    files = {"annotation": annotation} | planner.files("gene_list", "ubiquitous_genes", "chrom_sizes")
    return planner.add("genes", name, planner.values("genome", "check_assembly"), files), genes


def chromosome_sizes(planner: Planner) -> dict[str, int]:
    path = planner.path("chrom_sizes")
    return read_chromosome_sizes(path) if path else {}


def check_intervals(planner: Planner, location: str | None, genes: pl.DataFrame) -> None:
    """A blocklist or include list must be readable. One that names no chromosome of the genes would do nothing."""
    if location:
        path = planner.paths[location]
        reach = extents(read_bed(path))
        if reach and not location.startswith(REFERENCE) and not match_names(reach, extents(genes)):
            warn(f"{path.name} ({examples(reach)}) has no chromosome in common with the genes.")
