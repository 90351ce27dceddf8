"""What scE2G keeps of a group's cells: each pair's correlation, and each gene's expression."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from cislink.base.jit import kernel
from cislink.files.store import map_arrays, save_arrays
from cislink.links.scores import Links

# Its folder's name in a stage, and in that the numbers of cells and UMIs.
MULTIOME, DEPTH = "multiome", "depth.json"


class Multiome(NamedTuple):
    """Gene g has `kendall[offsets[g]:offsets[g + 1]]`, for the elements from `first[g]` on. NaN is unknown."""

    first: np.ndarray
    offsets: np.ndarray
    kendall: np.ndarray
    tpm: np.ndarray
    mean_log_expression: np.ndarray
    detected_share: np.ndarray

    def save(self, folder: Path) -> None:
        save_arrays(folder, self._asdict())

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**map_arrays(folder))

    def of_pairs(self, pairs: Links) -> np.ndarray:
        return _of_pairs(pairs.element, pairs.gene, self.first, self.offsets, self.kendall)


@kernel()
def _of_pairs(
    elements: np.ndarray, genes: np.ndarray, first: np.ndarray, offsets: np.ndarray, values: np.ndarray
) -> np.ndarray:
    found = np.empty(len(genes), np.float32)
    for row, gene in enumerate(genes):
        at = offsets[gene] + elements[row] - first[gene]
        found[row] = values[at] if offsets[gene] <= at < offsets[gene + 1] else np.nan
    return found
