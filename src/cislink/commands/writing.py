"""An analysis's tables, notes and plots as files."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from cislink.base.progress import warn
from cislink.files.spreadsheet import without_formulas
from cislink.files.tsv import write_tsv
from cislink.results.file_names import NOTES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LARGE = ("links", "variants", "curves", "pairs")


def write_findings(folder: Path, found: Any, missing: str = "") -> None:
    """`found` is a dataclass of tables, some of which may be None, and perhaps `notes`."""
    for name in (field.name for field in fields(found)):
        table = getattr(found, name)
        if isinstance(table, pl.DataFrame):
            table = without_formulas(table.with_columns(pl.col(pl.List(pl.String)).list.join(",")))
            write_tsv(folder / (f"{name}.tsv.gz" if name in _LARGE else f"{name}.tsv"), table, missing=missing)
    if notes := getattr(found, "notes", ()):
        (folder / NOTES).write_text("\n".join(notes) + "\n", encoding="utf-8")
    for note in notes:
        warn(note)


def write_figure(folder: Path, name: str, figure: "Figure") -> None:
    from cislink.report.figures.style import save_figure

    for ending in ("svg", "png"):
        save_figure(figure, folder / f"{name}.{ending}")
