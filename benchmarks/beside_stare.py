"""cislink beside an installed STARE: whole processes, the same threads, the same output files.

python -m benchmarks.beside_stare STARE/Code --shared ../shared --folder /scratch/benchmarks [JOB ...]
"""

import gzip
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.measure import CISLINK, ROOT, Measured, beside, cislink_run, in_scratch, made, row

GENOME = ("--chromosomes", 24, "--megabases", 125)
WORKLOADS = {
    "default": (),
    "columns200": ("--columns", 200, "--no-contacts", "--no-genome"),
    "genome": GENOME,
    "genome24": (*GENOME, "--no-contacts", "--no-genome", "--columns", 24),
    "genome1000": (*GENOME, "--no-contacts", "--no-genome", "--columns", 1000),
}


class Bench:
    def __init__(self, stare: Path, shared: Path, folder: Path, threads: int) -> None:
        self.stare, self.shared, self.folder, self.threads = stare, shared, folder, threads
        self.motifs, self.scratch = shared / "data/motifs/human818.transfac", folder / "scratch"

    def workload(self, name: str) -> Path:
        return made(self.folder / name, self.shared / "tools/make_workload.py", "{}", *WORKLOADS[name])

    def flags(self, workload: Path) -> list[object]:
        return [
            "-b",
            workload / "regions.bed",
            "-n",
            "4+",
            "-a",
            workload / "genes.gtf",
            "-o",
            "out",
            "-c",
            self.threads,
        ]

    def scoring(self, job: str, flags: list[object]) -> tuple[Measured, Measured]:
        theirs = in_scratch([self.stare / "STARE_ABCpp", *flags, "-f", "False"], self.scratch)
        ours = in_scratch([CISLINK, "stare-abc", *flags, "-f", "False"], self.scratch, repeats=3)
        beside(job, theirs, ours)
        return theirs, ours

    def whole(self) -> None:
        data = self.workload("default")
        flags = [*self.flags(data), "-g", data / "genome.fa", "-s", self.motifs, "-f", data / "contacts", "-k", 5000]
        theirs = in_scratch(["bash", self.stare / "STARE.sh", *flags], self.scratch)
        beside(
            "Whole job, 100 Mb, 8 cell types, 818 motifs, Hi-C",
            theirs,
            in_scratch([CISLINK, "stare", *flags], self.scratch, 3),
        )
        # STARE.sh reports how long its TRAP program took within that job.
        seconds = int(re.findall(r"(\d+)s TRAP", theirs.log)[0])
        script = [
            sys.executable,
            ROOT / "benchmarks/trap_alone.py",
            data / "regions.bed",
            data / "genome.fa",
            self.motifs,
            self.threads,
        ]
        ours = in_scratch(script, self.scratch, repeats=3)
        nanoseconds = [f"{total / int(ours.log) * 1e9:.3g} ns" for total in (seconds, ours.cpu_seconds)]
        row("TRAP alone, per position and motif", *nanoseconds, f"{seconds / ours.cpu_seconds:.0f}")

    def columns(self) -> None:
        self.scoring("Scoring, 100 Mb, 200 cell types", self.flags(self.workload("columns200")))

    def k562(self) -> None:
        data, regions = self.shared / "data/k562-hg19", self.folder / "k562.bed"
        regions.write_bytes(gzip.decompress((data / "regions.bed.gz").read_bytes()))  # STARE reads no compressed BED
        self.scoring(
            "Scoring, real K562, 2 columns",
            ["-b", regions, "-n", "4+", "-a", data / "genes.gtf.gz", "-o", "out", "-c", self.threads],
        )

    def genome(self) -> None:
        """Also what each further cell type costs, from the difference between 8 and 24 of them."""
        few = self.scoring("Scoring, genome size, 8 cell types", self.flags(self.workload("genome")))
        more = self.scoring("Scoring, genome size, 24 cell types", self.flags(self.workload("genome24")))
        theirs, ours = ((many.cpu_seconds - some.cpu_seconds) / 16 for some, many in zip(few, more))
        row("Each further cell type", f"{theirs:.2f} s", f"{ours:.3f} s", f"{theirs / ours:.1f}")

    def metacells(self) -> None:
        """With cislink's own files: gABC links, indexed and in Parquet, gene tables and the report."""
        runs = []
        for data in (self.workload("genome"), self.workload("genome1000")):
            settings = {"regions": data / "regions.bed", "annotation": data / "genes.gtf", "models": "gabc"}
            runs.append(in_scratch(cislink_run(settings | {"threads": self.threads}), self.scratch))
        row("1,000 metacells, genome size", "", runs[1], "")
        row("Each further metacell", "", f"{(runs[1].seconds - runs[0].seconds) / 992:.3f} s", "")
        row("Their report", "", f"{(self.scratch / 'results/report.html').stat().st_size / 1e6:.1f} MB", "")


def main(
    stare: Annotated[Path, typer.Argument(help="STARE's Code folder, compiled.")],
    jobs: Annotated[
        list[str] | None, typer.Argument(help="whole, columns, k562, genome, metacells. Default: all.")
    ] = None,
    shared: Path = ROOT.parent / "shared",
    folder: Annotated[Path, typer.Option(help="For workloads and outputs: 70 GB.")] = ROOT / "build/benchmarks",
    threads: int = 1,
) -> None:
    bench = Bench(stare.resolve(), shared.resolve(), folder.resolve(), threads)
    row("Job", "STARE", "cislink", "Times faster")
    for job in jobs or ("whole", "columns", "k562", "genome", "metacells"):
        getattr(bench, job)()


if __name__ == "__main__":
    typer.run(main)
