"""Comparing samples with TFs, beside the run that scores them.

python -m benchmarks.compare --shared ../shared --folder /scratch/benchmarks [--chromosomes 24] [--samples 20]
"""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.measure import CISLINK, ROOT, cislink_run, in_scratch, made, measure, row


def main(
    shared: Path = ROOT.parent / "shared",
    folder: Annotated[Path, typer.Option(help="For the workload and outputs: 12 GB.")] = ROOT / "build/benchmarks",
    chromosomes: Annotated[int, typer.Option(help="Of 125 Mb each; 24 are a genome.")] = 24,
    samples: int = 20,
    threads: int = 1,
) -> None:
    shared, folder = shared.resolve(), folder.resolve()
    size = ["--chromosomes", chromosomes, "--megabases", 125, "--columns", samples, "--no-contacts"]
    data = made(folder / f"compare-{chromosomes}x{samples}", shared / "tools/make_workload.py", "{}", *size)
    settings = {"regions": data / "regions.bed", "annotation": data / "genes.gtf", "fasta": data / "genome.fa"}
    settings |= {"motifs": shared / "data/motifs/human818.transfac"}
    scoring = in_scratch(cislink_run({**settings, "threads": threads}), folder / "scratch")
    # The first comparison may compile kernels.
    command = [CISLINK, "compare", "--results", "results", "--outdir", "comparison"]
    comparing = min(measure(command, folder / "scratch") for _ in range(2))
    row("Job", "Time and memory", "CPU seconds")
    row("---", "---", "---")
    row(f"Scoring {samples} samples with 818 motifs", scoring, f"{scoring.cpu_seconds:.1f}")
    row("Comparing them", comparing, f"{comparing.cpu_seconds:.1f}")


if __name__ == "__main__":
    typer.run(main)
