"""Cells' groups."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cislink.base.errors import InputError
from cislink.cells.counts import CountMatrix
from cislink.cells.labels import CellLabels, labels_from, read_cell_labels


def labels_of(path: Path, column: str | None, is_matrix: bool = False) -> CellLabels:
    """From a table, or from the annotations of an AnnData file. `is_matrix` says that the file is no such table."""
    import h5py

    if h5py.is_hdf5(path):
        from cislink.cells.hdf5 import cell_annotations

        return labels_from(path, *cell_annotations(path), column)
    if is_matrix or path.is_dir():
        raise InputError(
            "only an .h5ad or .h5mu file holds its cells' groups. Give a table of barcodes and groups.", path
        )
    return read_cell_labels(path, column)


def depth_facts(cells: int, fragments: int) -> dict[str, int]:
    return {"cells": int(cells), "fragments": int(fragments)}


def one_group(matrix: CountMatrix, name: str) -> CellLabels:
    """All of a matrix's cells."""
    return CellLabels(matrix.path, "", matrix.barcodes.sort(), np.zeros(len(matrix.barcodes), np.int64), [name])


def group_numbers(tables: Sequence[CellLabels], groups: Sequence[str]) -> np.ndarray:
    """The place of each cell's group among `groups`, or -1. Cells are numbered through the tables."""
    number_of = {name: number for number, name in enumerate(groups)}
    return np.concatenate([np.array([number_of.get(name, -1) for name in own.groups])[own.numbers] for own in tables])
