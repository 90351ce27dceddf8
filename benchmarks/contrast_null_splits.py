"""Contrasts where nothing differs, or where the truth is known, through the whole pipeline.

python benchmarks/contrast_null_splits.py SHARED_DATA SCRATCH [reads] [cells] [elements]
"""

import gzip
import sys
from itertools import groupby
from pathlib import Path

import numpy as np
import polars as pl
import pysam

from cislink.analysis.contrast.contrasts import contrast_samples
from cislink.analysis.tfs.robust import robust_affinities
from cislink.pipeline.runner import run_pipeline
from cislink.pipeline.settings import settings_from
from cislink.results.folder import FinishedRun

DATA, SCRATCH = map(Path, sys.argv[1:3])
RNG = np.random.default_rng(0)
SPLITS = 10


def run(name, **settings):
    common = {"outdir": SCRATCH / name, "report": False, "threads": 1, "models": "gabc"}
    run_pipeline(settings_from(common | settings))
    return FinishedRun(SCRATCH / name)


def genes_on(chromosomes):
    with gzip.open(DATA / "k562-hg19/genes.gtf.gz", "rt") as lines:
        (SCRATCH / "genes.gtf").write_text("".join(line for line in lines if line.split("\t")[0] in chromosomes))
    return SCRATCH / "genes.gtf"


def contrast(results, ours, theirs):
    rows = [f"{name},{level}" for level, side in zip("AB", (ours, theirs)) for name in side]
    (SCRATCH / "design.csv").write_text("\n".join(["sample,condition", *rows]))
    return contrast_samples(results, ["A:B"], SCRATCH / "design.csv")


def report(name, found):
    for level in ("elements", "links", "genes", "tfs"):
        if getattr(found[0], level) is not None:
            tested = pl.concat(getattr(own, level)["p_value", "fdr"] for own in found).drop_nulls()
            low, hits = (tested["p_value"] < 0.05).mean() or 0, (tested["fdr"] < 0.05).sum()
            splits = sum(bool((getattr(own, level)["fdr"] < 0.05).any()) for own in found)
            print(f"| {name} | {level} | {len(tested) // len(found):,} | {low:.1%} | {hits} in {splits} splits |")


def null_splits(name, results, samples, sizes=(2, 3)):
    for size in sizes:
        orders = (RNG.permutation(samples) for _ in range(SPLITS))
        report(f"{name}, {size} v {size}", [contrast(results, own[:size], own[size : 2 * size]) for own in orders])


def reads():
    """Six parts of unequal depth. Mates stay together."""
    with pysam.AlignmentFile(DATA / "reads/GM12878.ATAC.PE.chr1.hg19.bam") as bam:
        pairs = groupby(sorted(bam, key=lambda read: read.query_name), lambda read: read.query_name)
        atac = [
            "".join(f"chr1\t{r.reference_start}\t{r.reference_end}\tN\t0\t{'+-'[r.is_reverse]}\n" for r in own)
            for _, own in pairs
        ]
    with gzip.open(DATA / "reads/CTCF.SE.chr22.hg19.bed.gz", "rt") as lines:
        ctcf = list(lines)
    for name, chrom, records in (("ATAC", "chr1", atac), ("CTCF", "chr22", ctcf)):
        part = RNG.choice(6, len(records), p=np.arange(2, 8) / 27)
        for at in range(6):
            (SCRATCH / f"{at}.tagAlign").write_text("".join(np.array(records)[part == at]))
        (SCRATCH / "sheet.csv").write_text(
            "sample,assay,file\n" + "".join(f"s{at},atac,{at}.tagAlign\n" for at in range(6))
        )
        results = run(
            name, input=SCRATCH / "sheet.csv", annotation=genes_on([chrom]), elements="shared", check_assembly=False
        )
        null_splits(f"{name} reads", results, results.samples)


def cells():
    """Each cell goes to one of six donors at random."""
    matrix, fragments = (
        DATA / "singlecell/K562_multiome/ATAC_peak_by_cell.chr22.csv.gz",
        DATA / "singlecell/PBMC_ArchR/PBSmall.fragments.hg19.tsv.gz",
    )
    of_matrix = pl.read_csv(matrix, n_rows=1).columns[1:]
    of_fragments = pl.read_csv(fragments, separator="\t", has_header=False).to_series(3).unique().sort()
    (SCRATCH / "sheet.csv").write_text(f"sample,assay,file\npbmc,fragments,{fragments}\n")
    for name, barcodes, inputs in (
        ("K562", of_matrix, {"matrix": matrix, "annotation": DATA / "annotation/gencode.v44.chr22.hg38.gtf.gz"}),
        ("PBMC", of_fragments, {"input": SCRATCH / "sheet.csv", "annotation": genes_on(["chr5", "chr11"])}),
    ):
        donors = RNG.choice(list("abcdef"), len(barcodes), p=np.arange(3, 9) / 33)
        pl.DataFrame({"barcode": barcodes, "group": donors}).write_csv(SCRATCH / "cells.csv")
        results = run(name, cells=SCRATCH / "cells.csv", **inputs)
        null_splits(f"{name} cells", results, results.samples)


def elements():
    """Counts on K562's real elements. Each replicate has its own GC bias, and its own level of three real motifs."""
    inputs = {
        "annotation": DATA / "k562-chr20/genes.gtf",
        "fasta": DATA / "genome/hg19.chr20.fa.gz",
        "motifs": DATA / "motifs/human818.transfac",
        "gene_tf": False,
    }
    real = run("real", regions=next((DATA / "k562-chr20").glob("regions.bed*")), activity_columns="dnase", **inputs)
    table, affinities = real.sample("dnase").elements, robust_affinities(real, ["dnase"])
    scores = affinities.of(np.arange(len(table)))
    varying = np.c_[affinities.gc, scores[:, [affinities.names.index(tf) for tf in ("NFKB1", "IRF4", "NFE2L2")]]]
    varying = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    level = 60 * (table["activity"] / table["activity"].median()).to_numpy() + 1
    dispersions = 0.04 * RNG.lognormal(0, 0.7, len(table))
    gata = scores[:, affinities.names.index("GATA1")]
    planted = gata > np.quantile(gata, 0.95)
    columns = {}
    for name in [f"{kind}{at}" for kind in ("null", "ko") for at in range(24)]:
        means = level * RNG.uniform(0.5, 2) * 2 ** (varying @ RNG.normal(0, 0.05, 4) - 2 * planted * ("ko" in name))
        columns[name] = RNG.poisson(RNG.gamma(1 / dispersions, means * dispersions))
    table["chrom", "start", "end"].with_columns(**columns).write_csv(SCRATCH / "counts.tsv", separator="\t")
    results = run("simulated", regions=SCRATCH / "counts.tsv", **inputs)
    null_splits("Simulated on chr20", results, results.samples[:24])
    truth = table["chrom", "start"].with_columns(planted=planted)
    for size in (2, 3):
        parts = [
            with_truth(contrast(results, results.samples[24 + at :][:size], results.samples[at:][:size]), truth)
            for at in range(0, 24, 3)
        ]
        for name, own in zip(("elements", "links", "genes"), map(pl.concat, zip(*parts))):
            hits, planted = own.filter(pl.col("fdr") < 0.05)["planted"], own["planted"].sum()
            print(f"{size} v {size}, {name}: {len(hits)} found, {(~hits).sum()} of them false; {planted} planted")


def with_truth(found, truth):
    print(
        "Lost:",
        *found.tfs.filter(pl.col("fdr") < 0.05).reverse()["tf"].head(8),
        found.summary["tfs_up", "tfs_down"].row(0),
    )
    links = found.links.join(truth, ["chrom", "start"])
    genes = found.genes.join(links.group_by("gene_id").agg(pl.col("planted").any()), "gene_id")
    return found.elements.join(truth, ["chrom", "start"]), links, genes


SCRATCH.mkdir(parents=True, exist_ok=True)
print("| Data | Table | Tested | With p < 0.05 | At FDR 0.05 |")
for part in sys.argv[3:] or ("reads", "cells", "elements"):
    {"reads": reads, "cells": cells, "elements": elements}[part]()
