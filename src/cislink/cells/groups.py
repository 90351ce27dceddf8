"""Cells' groups, and each group's reads."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from cislink.cells.labels import CellLabels, read_cell_labels


def labels_of(path: Path, column: str | None) -> CellLabels:
    """From a table, or from the annotations of an AnnData file."""
    import h5py

    from cislink.cells.matrices import labels_in

    return labels_in(path, column) if path.is_dir() or h5py.is_hdf5(path) else read_cell_labels(path, column)


def depth_facts(cells: int, fragments: int) -> dict[str, int]:
    return {"cells": int(cells), "fragments": int(fragments)}


def store_groups(
    files: Sequence[tuple[Path, CellLabels]], folders: Mapping[str, str], out: Path, threads: int
) -> dict[str, dict[str, int]]:
    """Store each group's fragments as reads in its folder below `out`, and return its depth."""
    from cislink.cells.fragments import split_fragments
    from cislink.elements.store import store_fragments

    split = split_fragments(files, out / ".split", threads)
    for group in split.groups:
        store_fragments(split.chunks(group), out / folders[group])
    shutil.rmtree(out / ".split")
    return {group: depth_facts(*counts) for group, *counts in zip(split.groups, split.cells, split.fragments)}
