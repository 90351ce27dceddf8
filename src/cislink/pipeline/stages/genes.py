"""The annotation as a gene table, with the user's gene lists marked."""

import polars as pl

from cislink.files.store import save_parquet
from cislink.genome.annotation import read_genes
from cislink.genome.assemblies import assembly_of_genes
from cislink.genome.bed import read_chromosome_sizes
from cislink.genome.gene_list import read_gene_names
from cislink.genome.genes import named_genes
from cislink.pipeline.handover import take
from cislink.pipeline.stages.folders import GENES
from cislink.pipeline.task import Job


def run(job: Job) -> None:
    genes = take(read_genes, job.files["annotation"])
    for column, role, default in (("listed", "gene_list", True), ("ubiquitous", "ubiquitous_genes", False)):
        flags = named_genes(read_gene_names(job.files[role]), genes)[0] if role in job.files else default
        genes = genes.with_columns(pl.lit(flags).alias(column))
    save_parquet(job.out / GENES, genes)
    listed = job.files.get("chrom_sizes")
    sizes = (listed, read_chromosome_sizes(listed)) if listed else None
    assembly = assembly_of_genes(job.files["annotation"], genes, job.args["genome"], sizes, job.args["check_assembly"])
    assembly.save(job.out)
