"""`cislink variants` at genome size: python benchmarks/many_variants.py SCRATCH [SAMPLES] [VARIANTS]

The simulated genes have no types, so all 55,800 are candidates. The variants come once as a plain VCF, and once as
credible sets of 20 in 50 traits.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from measure import CISLINK, ROOT, cislink_run, made, measure, row

CHROMOSOMES, MEGABASES, SET_SIZE, TRAITS = 24, 125, 20, 50


def write_variants(folder: Path, count: int) -> list[Path]:
    random, sets = np.random.default_rng(0), np.arange(count) // SET_SIZE
    chrom, length = pl.format("chr{}", "chrom"), MEGABASES * 1_000_000 - 100_000
    table = pl.DataFrame(
        {"chrom": random.integers(1, CHROMOSOMES + 1, count), "POS": random.integers(1, length, count)}
    )
    table = table.with_columns(ID=pl.format("rs{}", pl.int_range(pl.len())), REF=pl.lit("A"), ALT=pl.lit("G"))
    vcf = table.with_columns(chrom, **dict.fromkeys(("QUAL", "FILTER", "INFO"), pl.lit(".")))
    vcf.rename({"chrom": "#CHROM"}).write_csv(folder / "variants.vcf", separator="\t")
    table.with_columns(
        chrom=chrom.gather(sets),
        POS=pl.col("POS").gather(sets) + random.integers(0, 50_000, count),
        trait=pl.format("trait{}", pl.Series(sets % TRAITS)),
        credible_set=pl.format("set{}", pl.Series(sets + 1000)),
        pip=random.dirichlet([0.3] * SET_SIZE, count // SET_SIZE + 1).ravel()[:count].round(5),
    ).write_csv(folder / "sets.tsv", separator="\t")
    return [folder / "variants.vcf", folder / "sets.tsv"]


def main(scratch: Path, samples: int = 100, variants: int = 1_000_000) -> None:
    size = "--chromosomes", CHROMOSOMES, "--megabases", MEGABASES, "--columns", samples
    maker = ROOT.parent / "shared/tools/make_workload.py"
    data = made(scratch / f"variants-{samples}", maker, "{}", *size, "--no-contacts", "--no-genome")
    if not (data / "results/links.parquet").exists():
        inputs = {"regions": data / "regions.bed", "annotation": data / "genes.gtf", "models": "learned"}
        measure(cislink_run(inputs, "--no-report"), data)
    for path in write_variants(data, variants):
        found = measure([CISLINK, "variants", "--results", "results", "--variants", path, "-o", path.stem], data)
        row(f"{variants:,} variants in {path.name}, {samples} samples", found, f"{found.cpu_seconds:.1f} CPU s")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), *map(int, sys.argv[2:]))
