"""An element set from a table of regions, a peak-by-cell matrix, or promoter windows."""

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.base.progress import warn
from cislink.elements.element_set import ElementSet
from cislink.elements.overlaps import without_overlaps
from cislink.elements.regions import Regions, read_regions, tidy_regions
from cislink.elements.usable import require_activity
from cislink.files.store import load_parquet
from cislink.files.tsv import write_tsv
from cislink.genome.assemblies import Assembly
from cislink.genome.bed import read_bed, read_chromosome_sizes
from cislink.genome.chromosomes import match_names
from cislink.genome.intervals import chromosomes_of, extents, overlaps_any
from cislink.interop.stare_matrices import known_to_stare
from cislink.pipeline.handover import take
from cislink.pipeline.stages.expression import expressed_by_value, expression_values
from cislink.pipeline.stages.folders import ELEMENT_SET, GENES
from cislink.pipeline.task import Job


def run(job: Job) -> None:
    genes = load_parquet(job.need("genes") / GENES)
    facts, skipped = None, None
    if "regions" in job.files:
        regions = take(read_regions, job.files["regions"], job.args["activity_columns"], job.args["for_stare"])
    elif "matrix" in job.files:
        from cislink.pipeline.stages.cell_matrices import grouped_regions

        regions, facts, skipped = grouped_regions(job, genes)
    else:
        regions = _promoter_windows(job, genes)
    if "chrom_sizes" in job.files:
        regions = regions.on_chromosomes(read_chromosome_sizes(job.files["chrom_sizes"]))
        if regions.table.is_empty():
            raise InputError("no region lies on any of these chromosomes.", job.files["chrom_sizes"])
    if "blocklist" in job.files:
        regions = regions.where(~overlaps_any(regions.table, read_bed(job.files["blocklist"])))
        if regions.table.is_empty():
            raise InputError(
                "every region overlaps this blocklist. Check that it is the right file.", job.files["blocklist"]
            )
    assembly = Assembly.load(job.need("genes"))
    if source := job.files.get("regions", job.files.get("matrix")):
        assembly.add_reach(source, extents(regions.table))
        assembly.require_promoters(source, regions.table, genes)
        require_activity(regions, source, in_every_sample=not job.args.get("for_stare"))
        if job.args.get("merge_overlaps", True):
            regions = without_overlaps(regions, source.name)
    expression = expression_values(job, regions.samples, genes)
    gene_values = {} if expression is None else {"expression": expression, "expressed": expressed_by_value(expression)}
    ElementSet.save(job.out / ELEMENT_SET, regions, genes, facts, skipped, gene_values=gene_values, assembly=assembly)


def _promoter_windows(job: Job, genes: pl.DataFrame) -> Regions:
    from cislink.genome.fasta import fasta_lengths

    lengths, half = take(fasta_lengths, job.files["fasta"]), job.args["tf_window"] // 2
    ends = {chrom: lengths[name] for chrom, name in match_names(chromosomes_of(genes), lengths).items()}
    windows = genes.filter(known_to_stare() if job.args["bed"] else "listed")
    windows = windows.select("chrom", start=(pl.col("tss") - 1 - half).clip(0), end=pl.col("tss") + half)
    if job.args["bed"]:
        write_tsv(
            job.output(job.args["bed"]), windows.with_columns(pl.col("chrom").str.strip_prefix("chr")), header=False
        )
    windows = windows.filter(pl.col("chrom").is_in(list(ends)))
    whole = windows.filter(pl.col("end") <= pl.col("chrom").replace_strict(ends, return_dtype=pl.Int64))
    if whole.is_empty():
        raise InputError(
            "no promoter window lies within this sequence. Check the assembly and the window.", job.files["fasta"]
        )
    if len(whole) < len(windows):
        warn(f"{len(windows) - len(whole):,} promoter windows run past their chromosome's end, and are left out.")
    return tidy_regions(whole, job.args["samples"], np.ones((1, len(whole)), np.float32))
