"""The simulated data set as files.

genes.gtf, genome.fa, motifs.transfac, qnorm_reference.tsv, contacts/    references, and one Hi-C map
samples.csv, reads/              ATAC (BAM) and H3K27ac (tagAlign) reads of the cell types `type1`, `type2`, ...
regions.bed                      the true elements, with one activity column a cell type
counts.tsv, design.csv           read counts of `type1` with (CONTROL) and without (KO) `TF_type1`, in three batches
samples.single_cell.csv, fragments.tsv.gz, cells.csv                     the same cell types as single cells
expression.tsv, gene_sets.gmt, crispr.tsv, eqtls.tsv, variants.vcf       for the analyses; the screen is of `type1`
params.yaml, params.regions.yaml, params.single_cell.yaml                a run from each kind of input
truth/links.tsv, truth/genes.tsv                                         `specific_to` names a cell type, or is empty

The motif ACTIVATOR raises expression from promoters. `TF_type1` lies in the enhancers specific to `type1`, and so on.
"""

from pathlib import Path

import numpy as np
import polars as pl
import yaml

from cislink.base.errors import InputError
from cislink.files.publish import whole_files
from cislink.files.tsv import write_tsv
from cislink.simulate import assays, evidence, knockout, references
from cislink.simulate.world import World, make_world

_COMMON = {
    "annotation": "genes.gtf",
    "contacts": "contacts",
    "fasta": "genome.fa",
    "motifs": "motifs.transfac",
    "expression": "expression.tsv",
}
_RUNS = {
    "params.yaml": {"input": "samples.csv", "qnorm_reference": "qnorm_reference.tsv"},
    "params.regions.yaml": {"regions": "regions.bed"},
    "params.single_cell.yaml": {"input": "samples.single_cell.csv", "qnorm_reference": "qnorm_reference.tsv"},
}


def write_dataset(outdir: Path, seed: int = 1, cell_types: int = 3) -> None:
    if outdir.is_file() or (outdir.is_dir() and any(outdir.iterdir())):
        raise InputError("this exists already. Choose a new folder.", outdir)
    truth, genome, reads, cells, contacts, screens, replicates = np.random.default_rng(seed).spawn(7)
    world = make_world(truth, cell_types)
    with whole_files(outdir) as folder:
        bases = references.write_genome(folder / "genome.fa", world, genome)
        references.write_annotation(folder / "genes.gtf", world)
        references.write_motifs(folder / "motifs.transfac", world)
        references.write_normalisation_reference(folder / "qnorm_reference.tsv")
        _write_reads(folder, world, reads)
        assays.write_fragments(folder / "fragments.tsv.gz", folder / "cells.csv", world, cells)
        (folder / "samples.single_cell.csv").write_text(
            "sample,assay,file,cells\ntissue,fragments,fragments.tsv.gz,cells.csv\n"
        )
        assays.write_contacts(folder / "contacts", world, contacts)
        evidence.write_crispr_screen(folder / "crispr.tsv", world, screens)
        evidence.write_eqtls(folder / "eqtls.tsv", world)
        evidence.write_variants(folder / "variants.vcf", world, bases)
        evidence.write_gene_sets(folder / "gene_sets.gmt", world, screens)
        _write_tables(folder, world)
        knockout.write_knockout(folder / "counts.tsv", folder / "design.csv", world, replicates)
        for name, own in _RUNS.items():
            settings = {setting: str(outdir.absolute() / file) for setting, file in (own | _COMMON).items()}
            (folder / name).write_text(yaml.safe_dump(settings, sort_keys=False), encoding="utf-8")


def _write_reads(folder: Path, world: World, rng: np.random.Generator) -> None:
    (folder / "reads").mkdir()
    rows = ["sample,assay,file"]
    for number, name in enumerate(world.cell_types):
        atac, mark = f"reads/{name}.atac.bam", f"reads/{name}.h3k27ac.tagAlign.gz"
        assays.write_bam(folder / atac, assays.draw_reads(world, number, 70, rng))
        assays.write_tag_align(folder / mark, assays.draw_reads(world, number, 220, rng))
        rows += [f"{name},atac,{atac}", f"{name},h3k27ac,{mark}"]
    (folder / "samples.csv").write_text("\n".join(rows) + "\n")


def _write_tables(folder: Path, world: World) -> None:
    def by_cell_type(values: np.ndarray) -> pl.DataFrame:
        return pl.DataFrame(dict(zip(world.cell_types, values.round(3))))

    places = world.elements.select(pl.col("chrom").alias("#chrom"), "start", "end")
    write_tsv(folder / "regions.bed", places.hstack(by_cell_type(world.activity)))
    write_tsv(folder / "expression.tsv", world.genes.select("gene_id").hstack(by_cell_type(world.expression)))
    specific_to = pl.col("specific_to").replace_strict(dict(enumerate(world.cell_types)), default=None)
    (folder / "truth").mkdir()
    write_tsv(
        folder / "truth/links.tsv", world.links.select("chrom", "start", "end", "gene_id", "gene_name", specific_to)
    )
    write_tsv(folder / "truth/genes.tsv", world.genes.select("gene_id", "gene_name", specific_to, "activator_sites"))
