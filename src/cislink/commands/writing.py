"""An analysis's tables, notes and plots as files. None is left over from an earlier run into the same folder."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from cislink.base.progress import warn
from cislink.files.atomic import whole_files
from cislink.files.tsv import write_tsv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NOTES = "notes.txt"
_LARGE = ("links", "variants", "curves")


def write_findings(outdir: Path, found: Any) -> None:
    """`found` is a dataclass with `notes`, and otherwise tables or None."""
    tables = {
        f"{field.name}.tsv{'.gz' * (field.name in _LARGE)}": getattr(found, field.name)
        for field in fields(found)
        if field.name != "notes"
    }
    with whole_files(outdir) as folder:
        for name, table in tables.items():
            if table is not None:
                write_tsv(folder / name, table.with_columns(pl.col(pl.List(pl.String)).list.join(",")))
        if found.notes:
            (folder / _NOTES).write_text("\n".join(found.notes) + "\n", encoding="utf-8")
        for name in (*tables, _NOTES):
            (outdir / name).unlink(missing_ok=True)
    for note in found.notes:
        warn(note)


def write_figures(outdir: Path, **figures: "Figure | None") -> None:
    from cislink.report.figures.style import save_figure

    with whole_files(outdir) as folder:
        for name, figure in figures.items():
            for file in (f"{name}.svg", f"{name}.png"):
                (outdir / file).unlink(missing_ok=True)
                if figure is not None:
                    save_figure(figure, folder / file)
