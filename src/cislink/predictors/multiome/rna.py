"""RNA counts cell by cell. Matrices are read once and split by group on disk, so memory holds one group."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from cislink.base.errors import InputError, examples
from cislink.base.jit import kernel
from cislink.base.progress import say
from cislink.cells.counts import CountMatrix
from cislink.cells.groups import group_numbers
from cislink.cells.labels import CellLabels
from cislink.cells.matrix_files import gene_features, labelled_cells
from cislink.files.store import map_arrays, save_arrays
from cislink.genome.gene_names import match_genes, no_gene_matches
from cislink.predictors.multiome.kendall import Rows, expression_keys
from cislink.predictors.multiome.spill import append_rows, read_rows

COUNTS_PER_CELL = 10_000
# What scE2G's authors advise for a group.
LEAST_CELLS, LEAST_UMIS = 100, 1_000_000
_COUNT = np.dtype([("gene", np.uint32), ("cell", np.uint32), ("count", np.float32)])
_COUNTS = "counts.bin"


class GroupRna(NamedTuple):
    """One group's cells (their numbers), and by gene: their expression keys, and summaries that are NaN if unknown."""

    cells: np.ndarray
    expression: Rows
    tpm: np.ndarray
    mean_log_expression: np.ndarray
    detected_share: np.ndarray


def split_rna(
    sources: Sequence[tuple[CellLabels, Sequence[CountMatrix]]], genes: pl.DataFrame, folders: Mapping[str, Path]
) -> dict[str, dict[str, int]]:
    """Write each group's counts of these genes into its new folder, in 12 bytes a count. Returns each one's depth.

    Cells are numbered through the rows of all label tables, in the order given, as the fragments' cells are.
    """
    paths = list(folders.values())
    for path in paths:
        path.mkdir(parents=True)
    group_of_cell = group_numbers([labels for labels, _ in sources], list(folders))
    totals, is_measured = np.zeros(len(group_of_cell)), np.zeros(len(group_of_cell), bool)
    is_found, first_cell = np.zeros((len(paths), len(genes)), bool), 0
    for labels, matrices in sources:
        for matrix, match in zip(matrices, labelled_cells(matrices, labels) if matrices else ()):
            cells = np.where((match >= 0) & (group_of_cell[first_cell + match] >= 0), first_cell + match, -1)
            used = cells[cells >= 0]
            if is_measured[used].any():
                raise InputError("another RNA matrix has the same cells. Give each cell's counts once.", matrix.path)
            is_measured[used] = True
            gene_of_row = _genes_of_rows(matrix, genes)
            is_found[np.ix_(np.unique(group_of_cell[used]), gene_of_row[gene_of_row >= 0])] = True
            _spill(matrix, gene_of_row, cells, group_of_cell, totals, paths)
        first_cell += len(labels.barcodes)
    depths = {}
    for number, (group, path) in enumerate(folders.items()):
        cells = np.flatnonzero(is_measured & (group_of_cell == number))
        save_arrays(path, {"cells": cells, "totals": totals[cells], "is_found": is_found[number]})
        depths[group] = {"rna_cells": len(cells), "umis": round(totals[cells].sum())}
    return depths


def read_rna(folder: Path) -> GroupRna:
    """A folder that `split_rna` wrote. A cell's expression is its count as a share of all its RNA."""
    stored = map_arrays(folder)
    cells, totals, genes = np.array(stored["cells"]), np.array(stored["totals"]), len(stored["is_found"])
    place_of_cell = np.zeros(cells.max(initial=0) + 1, np.int64)
    place_of_cell[cells] = np.arange(len(cells))
    detected, sums, log_sums = np.zeros(genes, np.int64), np.zeros(genes), np.zeros(genes)
    for rows in read_rows(folder / _COUNTS, _COUNT):
        detected += np.bincount(rows["gene"], minlength=genes)
    offsets = np.r_[0, detected.cumsum()]
    keys, next_place = np.empty(offsets[-1], np.uint64), offsets[:-1].copy()
    for rows in read_rows(folder / _COUNTS, _COUNT):
        gene, cell = rows["gene"].astype(np.intp), place_of_cell[rows["cell"]]
        levels = rows["count"] / totals[cell]
        sums += np.bincount(gene, rows["count"], genes)
        log_sums += np.bincount(gene, np.log1p(COUNTS_PER_CELL * levels), genes)
        _scatter(gene, expression_keys(levels, cell, len(cells)), next_place, keys)
    known = np.where(stored["is_found"] & totals.any(), 1.0, np.nan)
    summaries = known * 1e6 * sums / totals.sum(), known * log_sums / len(cells), known * detected / len(cells)
    return GroupRna(cells, Rows(offsets, keys), *summaries)


def _genes_of_rows(matrix: CountMatrix, genes: pl.DataFrame) -> np.ndarray:
    """Each row's gene, or -1. IDs come before symbols, and no gene or row is used twice."""
    is_gene, in_abc = gene_features(matrix).to_numpy(), genes["in_abc"].to_numpy()
    gene_of_row, is_free = np.full(len(matrix.features), -1), in_abc.copy()
    for names in (matrix.features,) if matrix.ids is None else (matrix.ids, matrix.features):
        pairs = match_genes(names, genes)
        rows = pairs["name"].to_numpy()
        pairs = pairs.filter(is_gene[rows] & (gene_of_row[rows] < 0) & is_free[pairs["gene"].to_numpy()])
        pairs = pairs.filter(pl.col("name").is_first_distinct()).filter(pl.col("gene").is_first_distinct())
        rows, found = (column.to_numpy() for column in pairs)
        gene_of_row[rows], is_free[found] = found, False
    if (gene_of_row < 0).all():
        raise InputError(no_gene_matches(matrix.features, genes), matrix.path)
    if is_free.any():
        say(
            f"{matrix.path} lacks {is_free.sum():,} of {in_abc.sum():,} genes "
            f"({examples(genes['gene_name'].filter(is_free), 3)}). scE2G scores them from accessibility alone."
        )
    return gene_of_row


def _spill(
    matrix: CountMatrix,
    gene_of_row: np.ndarray,
    cell_of_column: np.ndarray,
    group_of_cell: np.ndarray,
    totals: np.ndarray,
    folders: Sequence[Path],
) -> None:
    """Append the counts to their groups' files, and add each cell's RNA to `totals`, whether or not of a known gene."""
    is_gene = gene_features(matrix).to_numpy()
    for rows, columns, values in matrix.counts():
        cells = cell_of_column[columns]
        counted = np.flatnonzero((cells >= 0) & is_gene[rows] & (values > 0))
        totals += np.bincount(cells[counted], values[counted], len(totals))
        kept = counted[gene_of_row[rows[counted]] >= 0]
        groups = group_of_cell[cells[kept]].astype(np.uint16)
        kept = kept[np.argsort(groups, kind="stable")]
        counts = np.empty(len(kept), _COUNT)
        counts["gene"], counts["cell"], counts["count"] = gene_of_row[rows[kept]], cells[kept], values[kept]
        for folder, own in zip(folders, np.split(counts, np.bincount(groups).cumsum())):
            if len(own):
                append_rows(folder / _COUNTS, own)


@kernel()
def _scatter(rows: np.ndarray, values: np.ndarray, next_place: np.ndarray, result: np.ndarray) -> None:
    for at, row in enumerate(rows):
        result[next_place[row]] = values[at]
        next_place[row] += 1
