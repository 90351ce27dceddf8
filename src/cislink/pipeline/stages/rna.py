import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from cislink.base.errors import InputError, examples
from cislink.base.progress import warn
from cislink.cells.counts import CountMatrix
from cislink.cells.fragments import split_fragments
from cislink.cells.groups import labels_of, one_group
from cislink.cells.labels import CellLabels
from cislink.cells.matrix_files import is_cell_matrix, open_matrix
from cislink.files.store import load_parquet, save_json
from cislink.pipeline.plan import BY_CELL, RNA
from cislink.pipeline.settings import Settings
from cislink.pipeline.stage import (
    FACTS,
    Expression,
    Folders,
    GeneFolder,
    Given,
    Threads,
    files_by_sample,
    folders_by_sample,
)
from cislink.pipeline.stages.genes import GENES
from cislink.predictors.multiome.open_cells import save_cell_fragments
from cislink.predictors.multiome.rna import LEAST_CELLS, LEAST_UMIS, split_rna

_LEAST_WITH_FRAGMENTS = 0.8
Sources = list[tuple[CellLabels, list[CountMatrix]]]


def run(
    out: Path,
    genes: GeneFolder,
    expression: Expression,
    sample: Annotated[Sequence[str], "A group of cells; repeat for more."],
    settings: Settings,
    folder: Folders = (),
    cells: Annotated[Sequence[Path], Given("The tables of cells, as cislink-fragments got them.")] = (),
    fragments: Annotated[Sequence[Path], Given("Without --cells: one sample's fragments, which are split too.")] = (),
    threads: Threads = 1,
) -> None:
    """Split RNA counts by group of cells, into FOLDER.rna. That holds no cell if the file is a table of TPM."""
    if not cells and not (len(sample) == 1 and fragments):
        raise InputError("give --cells, or one --sample with its --fragments.")
    names, files = folders_by_sample(sample, folder), files_by_sample(expression, sample)
    if cells:
        sources = _by_table(cells, files, settings.group_column)
    else:
        (group,), (path,) = sample, files.values()
        sources = _as_one_group(group, path, fragments, out / f"{names[group]}{BY_CELL}", threads)
    folders = {group: out / f"{name}{RNA}" for group, name in names.items()}
    depths = split_rna(sources, load_parquet(genes / GENES), folders) if sources else {}
    for group, own in folders.items():
        own.mkdir(exist_ok=True)
        save_json(own / FACTS, depths.get(group, {"rna_cells": 0, "umis": 0}))
    _warn_if_shallow(depths)


def _as_one_group(group: str, path: Path, fragments: Sequence[Path], folder: Path, threads: int) -> Sources:
    """The matrix's cells are the sample's. Their fragments are kept in `folder`."""
    folder.mkdir()
    if not is_cell_matrix(path):
        return []
    matrix = open_matrix(path, None, of_peaks=False)
    labels = one_group(matrix, group)
    split = split_fragments([(file, labels) for file in fragments], folder / "split", threads)
    if split.cells[0] < _LEAST_WITH_FRAGMENTS * len(labels.barcodes):
        raise InputError(
            f"only {split.cells[0]:,} of these {len(labels.barcodes):,} cells have fragments in {group}. "
            "Give a matrix of that sample's cells alone, or their barcodes and group with --cells.",
            path,
        )
    save_cell_fragments(split.cell_chunks(group), folder)
    shutil.rmtree(folder / "split")
    return [(labels, [matrix])]


def _by_table(cells: Sequence[Path], files: Mapping[str, Path], column: str | None) -> Sources:
    """A group's RNA goes with the first table that has the group, as its expression does."""
    found, left = [], dict(files)
    for table in {path.resolve(): path for path in cells}.values():
        labels = labels_of(table, column)
        paths = dict.fromkeys(left.pop(group) for group in labels.groups if group in left)
        found.append((labels, [open_matrix(path, labels, False) for path in paths if is_cell_matrix(path, labels)]))
    return found


def _warn_if_shallow(depths: Mapping[str, Mapping[str, int]]) -> None:
    shallow = [
        group
        for group, own in depths.items()
        if own["rna_cells"] and (own["rna_cells"] < LEAST_CELLS or own["umis"] < LEAST_UMIS)
    ]
    if shallow:
        warn(
            f"scE2G's authors advise RNA of at least {LEAST_CELLS} cells and {LEAST_UMIS:,} UMIs per group. "
            f"There is less for {examples(shallow)}, so its correlations are noisy. Merge related groups."
        )
