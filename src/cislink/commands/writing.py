"""An analysis's tables, notes, plots and record as files."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from cislink.base.progress import warn
from cislink.files.folders import data_files
from cislink.files.publish import own_files
from cislink.files.spreadsheet import without_formulas
from cislink.files.store import save_json
from cislink.files.tsv import TsvWriter
from cislink.results.destinations import analysis_files
from cislink.results.file_names import ANALYSIS_RECORD, NOTES, RUN_RECORD
from cislink.results.folder import FinishedRun

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Paths = Path | Sequence[Path]
_LARGE = ("links", "variants", "curves", "pairs", "elements", "motifs", "mechanisms")
_ROWS_AT_ONCE = 200_000


@dataclass
class Output:
    """`record` tells the report what was done. Its `method` is text for a paper."""

    folder: Path
    record: dict[str, Any]

    def write_findings(self, found: Any, missing: str = "") -> None:
        """`found` is a dataclass of tables, some of which may be None, and perhaps `notes`."""
        for name in (field.name for field in fields(found)):
            table = getattr(found, name)
            if isinstance(table, pl.DataFrame):
                write_table(self.folder / (f"{name}.tsv.gz" if name in _LARGE else f"{name}.tsv"), table, missing)
        if notes := getattr(found, "notes", ()):
            (self.folder / NOTES).write_text("\n".join(notes) + "\n", encoding="utf-8")
        for note in notes:
            warn(note)

    def write_figure(self, name: str, figure: "Figure") -> None:
        from cislink.report.figures.style import save_figure

        for ending in ("svg", "png"):
            save_figure(figure, self.folder / f"{name}.{ending}")


@contextmanager
def analysis_output(
    results: FinishedRun | None, outdir: Path, analysis: str, **inputs: Paths | None
) -> Iterator[Output]:
    """What is written reaches `outdir` once the block ends well. `analysis` is its key in the registry."""
    given = {role: as_paths(paths) for role, paths in inputs.items() if paths}
    files = [file for paths in given.values() for path in paths for file in data_files(path)]
    if results is None:
        checksum, destination = None, own_files(outdir, analysis, replaces="").receiving(files)
    else:
        checksum = hashlib.sha256((results.folder / RUN_RECORD).read_bytes()).hexdigest()
        destination = analysis_files(results, outdir, analysis, files)
    names = {role: ", ".join(path.name for path in paths) for role, paths in given.items()}
    with destination as folder:
        output = Output(folder, {"analysis": analysis, "run": checksum, "model": None, "inputs": names, "method": None})
        yield output
        save_json(folder / ANALYSIS_RECORD, output.record)


def as_paths(paths: Paths) -> list[Path]:
    return [paths] if isinstance(paths, Path) else list(paths)


def write_table(path: Path, table: pl.DataFrame, missing: str = "") -> None:
    """In slices, since making text safe copies it."""
    with TsvWriter(path, without_formulas(table.clear()).columns, missing) as writer:
        for rows in table.iter_slices(_ROWS_AT_ONCE):
            writer.write([without_formulas(rows.with_columns(pl.col(pl.List(pl.String)).list.join(",")))])
