"""Disk and memory for 1,000 metacells with 818 motifs at genome size.

python -m benchmarks.metacells --shared ../shared --folder /scratch/benchmarks [--models auto]
"""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.measure import CISLINK, ROOT, cislink_run, made, measure, row


def gigabytes(folder: Path) -> float:
    """A file with several hard links counts once."""
    sizes = {}
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            found = path.lstat()
            sizes[found.st_ino] = found.st_size
    return sum(sizes.values()) / 1e9


@contextmanager
def watching(folder: Path, seconds: float) -> Iterator[list[float]]:
    """Yield a list that fills with the folder's size."""
    sizes, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(seconds):
            with suppress(FileNotFoundError):  # A task's folder is renamed when the task ends.
                sizes.append(gigabytes(folder))

    threading.Thread(target=watch, daemon=True).start()
    yield sizes
    done.set()


def main(
    shared: Path = ROOT.parent / "shared",
    folder: Annotated[Path, typer.Option(help="For the workload and the results: 35 GB.")] = ROOT / "build/benchmarks",
    metacells: int = 1000,
    chromosomes: Annotated[int, typer.Option(help="Of 125 Mb each.")] = 24,
    models: str = "gabc",
    threads: int = 1,
) -> None:
    shared, scratch = shared.resolve(), folder.resolve() / "scratch"
    sizes = "--chromosomes", chromosomes, "--megabases", 125, "--columns", metacells, "--no-contacts"
    data = made(
        scratch.with_name(f"metacells-{metacells}-{chromosomes}"), shared / "tools/make_workload.py", "{}", *sizes
    )
    settings = {"regions": data / "regions.bed", "annotation": data / "genes.gtf", "fasta": data / "genome.fa"}
    settings |= {"motifs": shared / "data/motifs/human818.transfac", "models": models, "threads": threads}
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    # At full size these two flags are the default. They make a smaller trial write the same kinds of file.
    with watching(scratch, metacells * chromosomes / 10_000 + 0.1) as used:
        run = measure(cislink_run(settings, "--no-gene-tf", "--no-link-tables"), scratch)
    disk = f"{gigabytes(scratch):.2f} GB of results, {max(used):.2f} GB while it runs"
    row(f"{metacells:,} metacells, 818 motifs, --models {models}", run, disk)
    one = measure([CISLINK, "export", "gene-tf", "--sample", "ct0", "--outdir", "text"], scratch)
    row("One gene-TF matrix on demand, as text", one, "")
    every = measure([CISLINK, "export", "anndata", "--outdir", "anndata"], scratch)
    row("AnnData files by genes, TFs and elements", every, f"{gigabytes(scratch / 'anndata'):.2f} GB")


if __name__ == "__main__":
    typer.run(main)
