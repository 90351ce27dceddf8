"""RNA counts added up by cell group, and how much they vary between a group's cells."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from cislink.cells.labels import CellLabels
from cislink.cells.matrix_files import gene_features, open_matrix, summed_by_group


@dataclass(frozen=True, eq=False)
class GroupCounts:
    """`sums` and `squares` of the cells' counts are groups x names."""

    names: pl.Series
    groups: list[str]
    cells: np.ndarray
    sums: np.ndarray
    squares: np.ndarray

    def per_million(self) -> pl.DataFrame:
        """`name`, then a column for each group; null for one without counts. A group "name" gets an underscore."""
        spare = "name"
        while spare == "name" or spare in self.groups:
            spare += "_"
        table = {"name": self.names}
        for group, row in zip(self.groups, self.sums):
            total = row.sum(dtype=np.float64)
            values = pl.Series(row / total * 1e6) if total else pl.repeat(None, len(row), dtype=pl.Float64, eager=True)
            table[spare if group == "name" else group] = values
        return pl.DataFrame(table)

    def dispersion(self, row: int) -> np.ndarray:
        """Each name's variance between the group's cells over its mean, and at least Poisson's 1."""
        sums, cells = self.sums[row].astype(np.float64), max(self.cells[row], 2)
        spread = (self.squares[row] - sums**2 / cells) * (cells / (cells - 1))
        return np.maximum(spread / np.maximum(sums, 1), 1)


def group_counts(path: Path, labels: CellLabels) -> GroupCounts:
    """Genes that share a name are added up."""
    matrix = open_matrix(path, labels, of_peaks=False)
    is_gene = gene_features(matrix)
    names = matrix.features.filter(is_gene).unique().sort()
    columns = np.where(is_gene.to_numpy(), names.search_sorted(matrix.features).to_numpy().astype(np.int64), -1)
    sizes, (sums, squares) = summed_by_group(matrix, labels, columns, powers=2)
    return GroupCounts(names, labels.groups, sizes, sums, squares)
