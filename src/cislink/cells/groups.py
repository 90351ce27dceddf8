"""Cells' groups."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cislink.cells.counts import CountMatrix
from cislink.cells.labels import CellLabels, read_cell_labels


def labels_of(path: Path, column: str | None) -> CellLabels:
    """From a table, or from the annotations of an AnnData file."""
    import h5py

    from cislink.cells.matrix_files import labels_in

    return labels_in(path, column) if path.is_dir() or h5py.is_hdf5(path) else read_cell_labels(path, column)


def depth_facts(cells: int, fragments: int) -> dict[str, int]:
    return {"cells": int(cells), "fragments": int(fragments)}


def one_group(matrix: CountMatrix, name: str) -> CellLabels:
    """All of a matrix's cells."""
    return CellLabels(matrix.path, "", matrix.barcodes.sort(), np.zeros(len(matrix.barcodes), np.int64), [name])


def group_numbers(tables: Sequence[CellLabels], groups: Sequence[str]) -> np.ndarray:
    """The place of each cell's group among `groups`, or -1. Cells are numbered through the tables."""
    number_of = {name: number for number, name in enumerate(groups)}
    return np.concatenate([np.array([number_of.get(name, -1) for name in own.groups])[own.numbers] for own in tables])
