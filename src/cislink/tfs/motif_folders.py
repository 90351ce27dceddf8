"""Folders with a file for each motif, such as CIS-BP's download."""

from pathlib import Path

import polars as pl

from cislink.files.kinds import Column, TableKind, find_layout
from cislink.files.tables import read_table

_TF_INFORMATION = TableKind(
    "CIS-BP's table of TFs, with the columns Motif_ID, TF_Name and TF_Status",
    {"motif": Column(("Motif_ID",)), "name": Column(("TF_Name",)), "status": Column(("TF_Status",))},
    ragged=True,
)


def motif_files_in(folder: Path) -> list[Path]:
    """The files of CIS-BP's `pwms` folder if there is one, or else the folder's own, in the order of their names."""
    matrices = next((below for below in sorted(folder.glob("pwms*")) if below.is_dir()), folder)
    files = (path for path in sorted(matrices.iterdir()) if path.is_file())
    return [path for path in files if not path.name.lower().startswith((".", "readme", "tf_information"))]


def cisbp_names(folder: Path) -> dict[str, str]:
    """Each CIS-BP motif's TF. One that it was measured for comes before those that it was inferred for."""
    tables = [folder / name for name in ("TF_Information_all_motifs.txt", "TF_Information.txt")]
    path = next((path for path in tables if path.is_file()), None)
    if path is None:
        return {}
    layout = find_layout(path, _TF_INFORMATION)
    table = read_table(layout, layout.roles)
    tfs = pl.DataFrame({role: table.optional_text(role) for role in layout.roles})
    best = tfs.sort(pl.col("status") != "D", "name").unique("motif", keep="first")
    return dict(zip(best["motif"], best["name"]))
