"""How many links `compare` calls specific between replicates, and between conditions.

python -m benchmarks.specific_links --shared ../shared --folder /scratch/benchmarks
"""

from pathlib import Path

import numpy as np
import polars as pl
import pysam
import typer

from benchmarks.measure import ROOT, cislink_run, in_scratch, row
from cislink.analysis.compare.comparison import compare_samples
from cislink.results.folder import FinishedRun

# The mean count of an element, the dispersion, and how far a fifth of the elements change.
_SIMULATED = [(100, 0.05, 1), (100, 0.1, 1), (100, 0.2, 1), (3, 0.05, 1), (100, 0.05, 4), (100, 0.05, 8)]


def simulated_counts(data: Path, folder: Path) -> tuple[dict[str, object], dict[str, list[str]]]:
    """Negative binomial counts around K562's activity on chr20."""
    random, regions = np.random.default_rng(0), pl.read_csv(data / "k562-chr20/regions.bed", separator="\t")
    mean = regions["dnase_h3k27ac"].to_numpy() + 0.3
    mean, direction = mean / mean.mean(), random.choice([0, 1, -1], len(mean), p=[0.8, 0.1, 0.1])
    columns, pairs = {}, {}
    for number, (depth, dispersion, fold) in enumerate(_SIMULATED):
        for name, change in ((f"a{number}", 1), (f"b{number}", float(fold) ** direction)):
            columns[name] = random.poisson(depth * mean * change * random.gamma(1 / dispersion, dispersion, len(mean)))
        pairs[f"{depth} reads per element, dispersion {dispersion}, {fold}-fold"] = [f"a{number}", f"b{number}"]
    regions[:, :3].with_columns(**columns).write_csv(folder / "counts.tsv", separator="\t")
    return {"regions": folder / "counts.tsv", "annotation": data / "k562-chr20/genes.gtf"}, pairs


def split_reads(data: Path, folder: Path) -> tuple[dict[str, object], dict[str, list[str]]]:
    """One real library in three random parts, each of which gets its own elements."""
    with pysam.AlignmentFile(str(data / "reads/GM12878.ATAC.PE.chr1.hg19.bam")) as bam:
        rows = [
            (read.reference_name, read.reference_start, read.reference_end, "N", 60, "+-"[read.is_reverse])
            for read in bam
            if read.is_read1 and not read.is_unmapped
        ]
    reads = pl.DataFrame(rows, orient="row")
    part = np.random.default_rng(0).choice(list("abc"), len(reads), p=[0.45, 0.45, 0.1])
    for name in "abc":
        reads.filter(part == name).write_csv(folder / f"{name}.tagAlign", separator="\t", include_header=False)
    (folder / "parts.csv").write_text(
        "sample,assay,file\n" + "".join(f"{name},atac,{name}.tagAlign\n" for name in "abc")
    )
    pairs = {"Real reads, equal depth": ["a", "b"], "Real reads, 4.5 times the depth": ["a", "c"]}
    return {"input": folder / "parts.csv", "annotation": data / "k562-hg19/genes.gtf.gz"}, pairs


def main(shared: Path = ROOT.parent / "shared", folder: Path = ROOT / "build/benchmarks") -> None:
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    row("Samples", "Pass the threshold in only one", "Specific")
    row("---", "---", "---")
    for workload in (simulated_counts, split_reads):
        settings, pairs = workload(shared.resolve() / "data", folder)
        in_scratch(cislink_run(settings | {"threads": 1}, "--no-report"), folder / "scratch")
        for label, samples in pairs.items():
            links = compare_samples(FinishedRun(folder / "scratch/results"), samples=samples).links
            row(label, f"{(links['linked_in'] == 1).mean():.0%}", f"{links['unique_to'].count() / len(links):.1%}")


if __name__ == "__main__":
    typer.run(main)
