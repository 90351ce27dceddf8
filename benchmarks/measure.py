"""Timing whole processes, and printing the figures as Markdown."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
CISLINK = Path(sys.executable).with_name("cislink")
NEXTFLOW = ROOT / "scripts/nextflow"


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    # Of the largest single process.
    megabytes: float
    log: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def measure(args: Sequence[object], cwd: Path | None = None, env: dict[str, str] | None = None) -> Measured:
    os.sync()  # so that no run pays for writing the last one's files
    _load_into_cache(arg for arg in args if isinstance(arg, Path))
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, args)), cwd=cwd, env=env, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        log.seek(0)
        text = log.read()
    if status:
        sys.exit(f"{' '.join(map(str, args))} failed:\n{text[-3000:]}")
    return Measured(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, text)


def _load_into_cache(inputs: Iterable[Path]) -> None:
    """So that no run pays for a cold disk."""
    for path in inputs:
        for file in filter(Path.is_file, path.glob("*") if path.is_dir() else [path]):
            with file.open("rb") as stream:
                while stream.read(1 << 24):
                    pass


def in_scratch(args: Sequence[object], scratch: Path, repeats: int = 1) -> Measured:
    """Run in an empty folder. Of several runs, the median counts, after one more that warms the compile cache."""
    runs = []
    for _ in range(repeats + (repeats > 1)):
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(parents=True)
        runs.append(measure(args, scratch))
    return sorted(runs[-repeats:])[repeats // 2]


def made(folder: Path, *command: object) -> Path:
    """A workload's folder, written by the command unless an earlier benchmark left it. `{}` stands for the folder."""
    if not (folder / ".complete").exists():
        shutil.rmtree(folder, ignore_errors=True)
        measure([sys.executable, *(folder if word == "{}" else word for word in command)], ROOT)
        (folder / ".complete").touch()
    return folder


def options(settings: dict[str, object], nextflow: bool = False) -> list[object]:
    return [
        word
        for name, value in settings.items()
        for word in (f"--{name if nextflow else name.replace('_', '-')}", value)
    ]


def cislink_run(settings: dict[str, object], *flags: str) -> list[object]:
    return [CISLINK, "run", *options(settings), *flags, "--outdir", "results"]


def nextflow_run(settings: dict[str, object]) -> list[object]:
    return [NEXTFLOW, "run", ROOT, *options(settings, nextflow=True), "--outdir", "results"]


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def beside(job: str, theirs: Measured, ours: Measured) -> None:
    """In processor seconds, so that a second core helps neither side."""
    sides = (f"{side.cpu_seconds:.2f} s, {side.megabytes:,.0f} MB" for side in (theirs, ours))
    row(job, *sides, f"{theirs.cpu_seconds / ours.cpu_seconds:.1f}")
