"""An analysis's tables, notes and plots as files."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from cislink.base.progress import warn
from cislink.files.spreadsheet import without_formulas
from cislink.files.store import save_json
from cislink.files.tsv import TsvWriter
from cislink.results.file_names import ANALYSIS_RECORD, NOTES, RUN_RECORD
from cislink.results.folder import FinishedRun

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LARGE = ("links", "variants", "curves", "pairs", "elements", "motifs", "mechanisms")
_ROWS_AT_ONCE = 200_000


def write_findings(folder: Path, found: Any, missing: str = "") -> None:
    """`found` is a dataclass of tables, some of which may be None, and perhaps `notes`."""
    for name in (field.name for field in fields(found)):
        table = getattr(found, name)
        if isinstance(table, pl.DataFrame):
            _write_table(folder / (f"{name}.tsv.gz" if name in _LARGE else f"{name}.tsv"), table, missing)
    if notes := getattr(found, "notes", ()):
        (folder / NOTES).write_text("\n".join(notes) + "\n", encoding="utf-8")
    for note in notes:
        warn(note)


def _write_table(path: Path, table: pl.DataFrame, missing: str) -> None:
    """In slices, since making text safe copies it."""
    with TsvWriter(path, without_formulas(table.clear()).columns, missing) as writer:
        for rows in table.iter_slices(_ROWS_AT_ONCE):
            writer.write([without_formulas(rows.with_columns(pl.col(pl.List(pl.String)).list.join(",")))])


def write_record(
    folder: Path,
    analysis: str,
    results: FinishedRun | None,
    model: str | None = None,
    inputs: Mapping[str, Path | Sequence[Path] | None] = {},
    method: str | None = None,
    **facts: Any,
) -> None:
    """What was done, for the report. `analysis` is its key in the registry, and `method` is text for a paper."""
    given = {role: [paths] if isinstance(paths, Path) else paths for role, paths in inputs.items() if paths}
    record = {
        "analysis": analysis,
        "run": hashlib.sha256((results.folder / RUN_RECORD).read_bytes()).hexdigest() if results else None,
        "model": model,
        "inputs": {role: ", ".join(path.name for path in paths) for role, paths in given.items()},
        "method": method,
    }
    save_json(folder / ANALYSIS_RECORD, record | facts)


def write_figure(folder: Path, name: str, figure: "Figure") -> None:
    from cislink.report.figures.style import save_figure

    for ending in ("svg", "png"):
        save_figure(figure, folder / f"{name}.{ending}")
