"""Simulated evidence for the planted links: a CRISPR screen, eQTLs, variants and gene sets."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from cislink.files.tsv import write_tsv
from cislink.simulate.world import ELEMENT_WIDTH, World

_TESTED_WITHIN = 70_000
_MISSED_LINKS = 0.2
_POSITION = pl.col("start") + ELEMENT_WIDTH // 2


def write_crispr_screen(path: Path, world: World, rng: np.random.Generator) -> None:
    """In the first cell type, each distal element against the genes near it. The screen misses some true links."""
    genes = world.genes.select("chrom", "tss", "gene_name").with_row_index("target")
    pairs = world.elements.filter(pl.col("kind") != "promoter").join(genes, on="chrom", maintain_order="left_right")
    pairs = pairs.filter((pl.col("start") - pl.col("tss")).abs() < _TESTED_WITHIN)
    true = pairs.select((pl.col("gene") == pl.col("target")) & (pl.col("specific_to") <= 0)).to_series().to_numpy()
    found = true & (rng.random(len(pairs)) > _MISSED_LINKS)
    labels = pairs.select(
        "chrom",
        chromStart="start",
        chromEnd="end",
        EffectSize=rng.normal(0, 0.03, len(pairs)) - found * rng.uniform(0.1, 0.6, len(pairs)),
        chrTSS="chrom",
        startTSS=pl.col("tss") - 1,
        endTSS="tss",
        measuredGeneSymbol="gene_name",
        ValidConnection=pl.lit("TRUE"),
        Regulated=pl.Series(np.where(found, "TRUE", "FALSE")),
    )
    write_tsv(path, labels)


def write_eqtls(path: Path, world: World) -> None:
    """A variant in every other planted enhancer, in the layout of GTEx's CaVEMaN table."""
    eqtls = world.links.gather_every(2).select(
        TISSUE=pl.lit("Simulated"),
        GENE="gene_id",
        eQTL=pl.format("{}_{}_A_G", "chrom", _POSITION),
        CHROM="chrom",
        POS=_POSITION,
        Probability=0.9,
    )
    write_tsv(path, eqtls)


def write_variants(path: Path, world: World, genome: Mapping[str, np.ndarray]) -> None:
    """`genome` has each chromosome's bases as 0 to 3. Each variant is a transition."""
    sites = world.links.gather_every(20).select("chrom", _POSITION).iter_rows()
    rows = []
    for number, (chrom, position) in enumerate(sites, 1):
        base = genome[chrom][position - 1]
        rows.append(f"{chrom}\t{position}\tvariant{number}\t{'ACGT'[base]}\t{'GTAC'[base]}\t.\t.\t.\n")
    path.write_text("##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n" + "".join(rows))


def write_gene_sets(path: Path, world: World, rng: np.random.Generator) -> None:
    names = world.genes["gene_name"]
    sets = {
        f"{name}_markers": names.filter(world.genes["specific_to"] == at) for at, name in enumerate(world.cell_types)
    }
    sets |= {f"random{number + 1}": names[np.sort(rng.choice(len(names), 30, replace=False))] for number in range(5)}
    path.write_text("".join("\t".join([name, "simulated", *genes]) + "\n" for name, genes in sets.items()))
