"""What all stages share.

A stage is the function `run` of a module in stages/. It writes only into `out`, its first parameter. The others are
annotated with their help, from which cli/stage.py makes the executable's options. Both engines go through `run_stage`.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_type_hints

from cislink.base.progress import keeping_warnings
from cislink.contacts.companions import companion_names
from cislink.files.atomic import files_under
from cislink.files.names import safe_names
from cislink.files.store import save_json

# In a stage's folder: its part of the results; what later stages should know; its warnings and inputs' checksums.
PUBLISHED, FACTS, NOTES = "results", "facts.json", "notes.json"


@dataclass(frozen=True)
class Given:
    """The help of a parameter that takes the user's own files. Their checksums go into the run record."""

    help: str

    def __str__(self) -> str:
        return self.help


class SampleFile(NamedTuple):
    """`SAMPLE=FILE` on the command line. Without a sample, the file serves all."""

    sample: str | None
    path: Path

    def __str__(self) -> str:
        return str(self.path) if self.sample is None else f"{self.sample}={self.path}"


Threads = Annotated[int, "Cores to use."]
GeneFolder = Annotated[Path, "What cislink-genes wrote."]
ElementFolder = Annotated[Path, "An element set, as cislink-elements or cislink-regions writes it."]
WeightFolders = Annotated[Sequence[Path], "What cislink-weights wrote; repeat until all chromosomes are covered."]
ResultsFolder = Annotated[Path, "A finished results folder."]
Chromosomes = Annotated[Sequence[str], "Only this chromosome; repeat for more. Default: all."]
Samples = Annotated[Sequence[str], "Only this sample; repeat for more. Default: all."]
Folders = Annotated[
    Sequence[str], "Each --sample's name in paths. Default: its own name, with special characters replaced."
]
Blocklist = Annotated[Path | None, Given("BED of regions to exclude.")]
ChromSizes = Annotated[Path | None, Given("The chromosomes to use, with their lengths.")]
Expression = Annotated[Sequence[SampleFile], Given("Expression table, or RNA counts per cell.")]
QnormReference = Annotated[Path | None, Given("The reference for normalisation. Default: ABC's K562 table.")]
ContactMap = Annotated[Path | str, Given("A Hi-C file, folder or URL.")]
CoolerGroup = Annotated[str | None, "Which of a cooler file's maps to use."]
Resolution = Annotated[int | None, "Bin size in bases. Default: 5000 if the map has it."]
Fasta = Annotated[Path, "The genome's sequence."]
FastaIndex = Annotated[Path | None, "What cislink-fasta-index wrote for it. Default: index it here."]


def run_stage(stage: Callable[..., Any], out: Path, arguments: Mapping[str, Any], checksums: bool = True) -> None:
    """A stage may return further files of the user's that it has read."""
    hints = get_type_hints(stage, include_extras=True)
    given = [name for name in arguments if isinstance(getattr(hints[name], "__metadata__", [""])[0], Given)]
    with noting(out, paths_in(arguments.values()), checksums) as inputs:
        inputs += paths_in([*(arguments[name] for name in given), stage(out, **arguments)])


@contextmanager
def noting(out: Path, named: Iterable[Path], checksums: bool = True) -> Iterator[list[Path]]:
    """Make the folder, and yield a list for the files to record. Warnings lose the folders of the `named` files."""
    out.mkdir(parents=True)
    inputs: list[Path] = []
    with keeping_warnings() as warnings:
        yield inputs
    for path in sorted(named, key=lambda path: -len(str(path))):
        warnings[:] = [warning.replace(str(path), path.absolute().name) for warning in warnings]
    records = [record for path in dict.fromkeys(inputs) for record in _checksums(path)] if checksums else []
    save_json(out / NOTES, {"warnings": warnings, "inputs": records})


def paths_in(values: Iterable[object]) -> list[Path]:
    paths = []
    for value in values:
        if isinstance(value, Path):
            paths.append(value)
        elif isinstance(value, list | tuple):
            paths += paths_in(value)
    return paths


def files_by_sample(files: Sequence[SampleFile], samples: Iterable[str]) -> dict[str, Path]:
    """One file for each sample that has any."""
    named = dict(files)
    return {sample: path for sample in samples if (path := named.get(sample, named.get(None)))}


def folders_by_sample(samples: Sequence[str], folders: Sequence[str]) -> dict[str, str]:
    """Each sample's name in paths, from the option of the type `Folders`."""
    return dict(zip(samples, folders if folders else safe_names(samples)))


def published(out: Path, name: str) -> Path:
    """Where a stage writes the file that will have this name in the results folder."""
    (out / PUBLISHED / name).parent.mkdir(parents=True, exist_ok=True)
    return out / PUBLISHED / name


def files_behind(path: Path) -> dict[str, Path]:
    """Every file that a reader may open for this input, by its name in the run record."""
    name = path.absolute().name
    if name.endswith((".mtx", ".mtx.gz")):
        from cislink.cells.mtx import mtx_files

        return {f"{name}/{file.name}": file for file in mtx_files(path)}
    if path.is_dir():
        return {f"{name}/{inner}": path / inner for inner in files_under(path)}
    return {own: path.with_name(own) for own in (name, *companion_names(name)) if path.with_name(own).exists()}


def _checksums(path: Path) -> list[dict[str, object]]:
    return [
        {"name": name, "bytes": file.stat().st_size, "sha256": _digest(file.resolve(), file.stat().st_ctime_ns)}
        for name, file in files_behind(path).items()
    ]


@cache
def _digest(path: Path, _changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
