"""Each sample's expression, from a table or from counts per cell."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.base.progress import warn
from cislink.cells.groups import labels_of
from cislink.cells.matrices import group_expression, is_cell_matrix
from cislink.elements.activity import reaches_cutoff
from cislink.elements.expression import expression_of, read_expression

_USUAL_MATCH = 0.9


def expression_values(
    samples: Sequence[str],
    genes: pl.DataFrame,
    files: Mapping[str, Path],
    cells: Mapping[str, Path],
    column: str | None,
) -> np.ndarray:
    """Samples x genes, NaN where unknown. `files` and the tables of `cells` are by sample."""
    values = np.full((len(samples), len(genes)), np.nan, np.float32)
    rows_of = defaultdict(list)
    for row, sample in enumerate(samples):
        if sample in files:
            rows_of[files[sample], cells.get(sample)].append(row)
    for (path, cell_table), rows in rows_of.items():
        table = _table(path, cell_table, column)
        for row in rows:
            try:
                values[row], rate = expression_of(genes, table, samples[row])
            except InputError as error:
                raise InputError(str(error), path) from None
        if rate < _USUAL_MATCH:
            warn(f"{path.name} lists {rate:.0%} of the annotation's genes.")
    return values


def expressed_by_value(expression: np.ndarray) -> np.ndarray:
    """1 or 0, and NaN where the expression is unknown."""
    return np.where(np.isnan(expression), np.nan, reaches_cutoff(expression)).astype(np.float32)


def _table(path: Path, cells: Path | None, column: str | None) -> pl.DataFrame:
    labels = labels_of(cells, column) if cells else None
    if not is_cell_matrix(path, labels):
        return read_expression(path)
    if labels is None:
        raise InputError("these are counts per cell, but the sample has no cell groups. Give a table of TPM.", path)
    return group_expression(path, labels)
