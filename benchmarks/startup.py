"""What a run costs before any real work: `-profile test` through Nextflow, and each of its tasks once more by itself.

python -m benchmarks.startup --folder /scratch/benchmarks [--project CHECKOUT]
"""

import csv
import os
import shutil
from pathlib import Path
from statistics import median

import typer

from benchmarks.measure import ROOT, in_scratch, measure, row


def task_seconds(task: Path, environment: dict[str, str]) -> float:
    """The least of three runs of a task's command, on its staged inputs."""
    times = []
    for _ in range(3):
        for output in (path for path in task.glob("[!.]*") if not _is_input(path)):
            if output.is_dir():
                shutil.rmtree(output)
        times.append(measure(["bash", ".command.sh"], task, environment).cpu_seconds)
    return min(times)


def _is_input(path: Path) -> bool:
    return path.is_symlink() or any(inner.is_symlink() for inner in path.rglob("*"))


def main(folder: Path = ROOT / "build/benchmarks", project: Path = ROOT) -> None:
    scratch, project = folder.resolve() / "scratch", project.resolve()
    command = [project / "scripts/nextflow", "run", project, "-profile", "test", "--outdir", "results"]
    run = in_scratch(command, scratch, repeats=3)
    row("`-profile test` through Nextflow", f"{run.cpu_seconds:.1f} s of processor time, {run.seconds:.1f} s")

    shutil.rmtree(scratch / "work")
    measure([*command, "-with-trace", "trace.tsv"], scratch)
    environment = os.environ | {"PATH": f"{project / 'bin'}:{os.environ['PATH']}"}
    with (scratch / "trace.tsv").open() as trace:
        tasks = {
            task["name"]: next(scratch.glob(f"work/{task['hash']}*")) for task in csv.DictReader(trace, delimiter="\t")
        }
    seconds = {name: task_seconds(task, environment) for name, task in tasks.items()}
    for name, taken in seconds.items():
        row(name, f"{taken:.2f} s")
    row(f"Median of {len(seconds)} tasks", f"{median(seconds.values()):.2f} s")


if __name__ == "__main__":
    typer.run(main)
