"""Each sample's expression, from a table or from counts per cell."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base.errors import InputError, about
from cislink.base.progress import warn
from cislink.cells.group_counts import group_counts
from cislink.cells.groups import labels_of, one_group
from cislink.cells.matrix_files import is_cell_matrix, open_matrix
from cislink.elements.activity import reaches_cutoff
from cislink.elements.expression import column_of, expression_of, read_expression
from cislink.genome.gene_names import match_genes

_USUAL_MATCH = 0.9


def expression_arrays(
    samples: Sequence[str],
    genes: pl.DataFrame,
    files: Mapping[str, Path],
    cells: Mapping[str, Path],
    column: str | None,
    pooled: Collection[str] = (),
) -> dict[str, np.ndarray]:
    """`expression` and `expressed`; from counts per cell also `rna_counts` and `rna_dispersion`.

    Each is samples x genes, NaN where unknown. `files` and the tables of `cells` are by sample. A `pooled` sample
    without such a table is all the cells of its own matrix.
    """
    values: dict[str, np.ndarray] = defaultdict(lambda: np.full((len(samples), len(genes)), np.nan, np.float32))
    rows_of = defaultdict(list)
    for row, sample in enumerate(samples):
        if sample in files:
            rows_of[files[sample], cells.get(sample)].append(row)
    for (path, cell_table), rows in rows_of.items():
        labels = labels_of(cell_table, column) if cell_table else None
        if not labels and len(rows) == 1 and samples[rows[0]] in pooled and is_cell_matrix(path):
            labels = one_group(open_matrix(path, None, of_peaks=False), samples[rows[0]])
        counts = None
        if is_cell_matrix(path, labels):
            if labels is None:
                problem = "these are counts per cell, but the sample has no cell groups."
                raise InputError(f"{problem} Give --cells, or a table of TPM.", path)
            counts = group_counts(path, labels)
        table = counts.per_million() if counts else read_expression(path)
        for row in rows:
            with about(path):
                values["expression"][row], rate = expression_of(genes, table, samples[row])
        if counts:
            gene, name = match_genes(counts.names, genes)["gene", "name"].to_numpy().T
            for row in rows:
                group = table.columns[1:].index(column_of(table, samples[row]))
                values["rna_counts"][row] = (values["expression"][row] * (counts.sums[group].sum() / 1e6)).round()
                values["rna_dispersion"][row, gene] = counts.dispersion(group)[name]
        if rate < _USUAL_MATCH:
            warn(f"{path.name} lists {rate:.0%} of the annotation's genes.")
    expressed = np.where(np.isnan(values["expression"]), np.nan, reaches_cutoff(values["expression"]))
    return {"expressed": expressed.astype(np.float32)} | values
