"""Weights on disk: one folder a model, and in it one for each run of genes."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from cislink.files.store import map_arrays, save_arrays
from cislink.links.engine import Engine, packed
from cislink.links.weights import Weights

# The array that only passes from stage to stage. A results folder never holds it.
MAP_CONTACT = "map_contact"
_BYTES_KEPT = 1 << 28


def save_weights(folder: Path, model: str, weights: Weights) -> None:
    save_arrays(folder / model / f"{weights.genes[0]}-{weights.genes[-1] + 1}", weights._asdict())


class WeightStore:
    """One model's weights, piece by piece. Those from distance need not be stored: they are computed when missing."""

    def __init__(self, engine: Engine, folders: Sequence[Path], keep: bool = True) -> None:
        """With `keep`, as many pieces as a usual genome has stay in memory for the next sample."""
        self.engine, self._room = engine, _BYTES_KEPT * keep
        self._kept: dict[range, Weights] = {}
        paths = (path for folder in folders for path in (folder / engine.model.name).glob("*-*"))
        self._stored = {range(*map(int, path.name.split("-"))): path for path in paths}
        covered = np.zeros(len(engine.landscape.genes), bool)
        for genes in self._stored:
            covered[genes.start : genes.stop] = True
        chromosomes = engine.landscape.genes_by_chromosome(range(len(covered))).values()
        missing = packed(genes for genes in chromosomes if not covered[genes.start])
        self._pieces = sorted([*self._stored, *missing], key=lambda genes: genes.start)

    def pieces(self, wanted: np.ndarray) -> Iterator[Weights]:
        """The pieces that hold any wanted gene, in genome order."""
        for genes in self._pieces:
            if wanted[genes.start : genes.stop].any():
                yield self._kept[genes] if genes in self._kept else self._fetch(genes)

    def _fetch(self, genes: range) -> Weights:
        weights = Weights(**map_arrays(self._stored[genes])) if genes in self._stored else self.engine.weights(genes)
        if sum(array.nbytes for piece in (weights, *self._kept.values()) for array in piece) < self._room:
            self._kept[genes] = weights
        return weights
