"""Cells' groups, and how deep each is."""

from pathlib import Path
from typing import Any

from cislink.cells.labels import CellLabels, read_cell_labels


def labels_of(path: Path, column: str | None) -> CellLabels:
    """From a table, or from the annotations of an AnnData file."""
    import h5py

    from cislink.cells.matrices import labels_in

    return labels_in(path, column) if path.is_dir() or h5py.is_hdf5(path) else read_cell_labels(path, column)


def depth_facts(cells: int, fragments: int) -> dict[str, Any]:
    return {"cells": int(cells), "fragments": int(fragments)}
