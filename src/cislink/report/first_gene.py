"""The gene that the page opens with."""

import numpy as np
import polars as pl

from cislink.genome.gene_types import CODING_TYPES

# Fewer links show little, and more are hard to read.
_FEWEST_LINKS, _MOST_LINKS = 5, 20


class FirstGene:
    """A protein-coding gene whose linked elements differ most in activity between the samples, or else have most."""

    def __init__(self, ids: pl.Series) -> None:
        self._ids, self._samples = ids, 0
        self._strongest, self._weakest = np.zeros(len(ids)), np.full(len(ids), np.inf)
        self._links = np.zeros(len(ids), int)
        self._has_symbol, self._is_coding = np.zeros(len(ids), bool), np.zeros(len(ids), bool)

    def add(self, rows: np.ndarray, genes: pl.DataFrame, linked: np.ndarray, activity: np.ndarray) -> None:
        """`rows` has the place in `ids` of each of a sample's `genes`, and `linked` that of each link's gene."""
        total = np.bincount(linked, activity, len(self._ids))
        self._strongest, self._weakest = np.maximum(self._strongest, total), np.minimum(self._weakest, total)
        self._links = np.maximum(self._links, np.bincount(linked, minlength=len(self._ids)))
        self._has_symbol[rows] = (genes["gene_name"] != genes["gene_id"]).to_numpy()
        self._is_coding[rows] = genes["gene_type"].str.contains(CODING_TYPES).to_numpy()
        self._samples += 1

    def chosen(self) -> str:
        contrast = self._strongest - self._weakest if self._samples > 1 else self._strongest
        is_readable = (self._links >= _FEWEST_LINKS) & (self._links <= _MOST_LINKS)
        order = np.lexsort((-contrast, ~is_readable, ~self._has_symbol, ~self._is_coding, self._links == 0))
        return self._ids[int(order[0])]
