"""Each motif's affinity for each element, stored once for all samples that share the elements."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from cislink.files.store import load_parquet, map_array, save_arrays, save_parquet
from cislink.genome.fasta import OTHER, Sequences
from cislink.tfs.motifs import Motif

# Blocks start at multiples of this, so that the files do not depend on how the work was split.
BLOCK_ROWS = 4096
_BLOCKS, _MOTIFS = "blocks", "motifs.parquet"


class ElementAffinities:
    """blocks/<first row>.npy   elements x motifs, as float32; 0 where the genome lacks the chromosome
    motifs.parquet           the motifs as they were read
    gc.npy                   each element's GC share

    While the pipeline runs, the blocks are spread over several folders.
    """

    def __init__(self, *folders: Path) -> None:
        self._folders = folders

    @cached_property
    def _table(self) -> pl.DataFrame:
        return load_parquet(self._folders[0] / _MOTIFS)

    @cached_property
    def motifs(self) -> list[Motif]:
        rows = self._table.select("id", "name", "column", "matrix", "ln_r0").iter_rows()
        return [Motif(id_, name, column, np.reshape(flat, (-1, 4)), ln_r0) for id_, name, column, flat, ln_r0 in rows]

    @cached_property
    def names(self) -> list[str]:
        """The motifs' column names, which are distinct."""
        return self._table["column"].to_list()

    @cached_property
    def lengths(self) -> np.ndarray:
        return self._table["matrix"].list.len().to_numpy() // 4

    @cached_property
    def gc(self) -> np.ndarray:
        """NaN for an element without sequence."""
        return np.array(map_array(self._folders[0] / "gc.npy"))

    def blocks(self) -> Iterator[tuple[int, np.ndarray]]:
        """The first element's row, and a memory map of elements x motifs. Together they cover all elements in order."""
        return ((first, map_array(self._files[first])) for first in sorted(self._files))

    def take(self, rows: np.ndarray) -> np.ndarray:
        """These elements x motifs. Only one block is open at a time."""
        firsts = rows - rows % BLOCK_ROWS
        if len(blocks := np.unique(firsts)) == 1:
            return map_array(self._files[blocks[0]])[rows - blocks[0]]
        values = np.empty((len(rows), len(self.names)), np.float32)
        for first in blocks:
            values[firsts == first] = map_array(self._files[first])[rows[firsts == first] - first]
        return values

    @cached_property
    def _files(self) -> dict[int, Path]:
        return {int(path.stem): path for folder in self._folders for path in (folder / _BLOCKS).glob("*.npy")}


def save_blocks(folder: Path, first: int, values: np.ndarray) -> None:
    save_arrays(
        folder / _BLOCKS, {str(first + at): values[at : at + BLOCK_ROWS] for at in range(0, len(values), BLOCK_ROWS)}
    )


def save_motifs(folder: Path, motifs: Sequence[Motif]) -> None:
    rows = [vars(motif) | {"matrix": motif.matrix.astype(float).ravel().tolist()} for motif in motifs]
    folder.mkdir(parents=True, exist_ok=True)
    save_parquet(folder / _MOTIFS, pl.DataFrame(rows, schema_overrides={"ln_r0": pl.Float64}))


def save_gc(folder: Path, sequences: Sequences) -> None:
    codes, offsets = sequences
    gc = np.full(len(offsets) - 1, np.nan, np.float32)
    filled = np.flatnonzero(np.diff(offsets))
    for at in range(0, len(filled), BLOCK_ROWS):
        rows = filled[at : at + BLOCK_ROWS]
        bases, starts = codes[offsets[rows[0]] : offsets[rows[-1] + 1]], offsets[rows] - offsets[rows[0]]
        strong = np.add.reduceat((bases == 1) | (bases == 2), starts, dtype=np.int32)
        known = np.add.reduceat(bases != OTHER, starts, dtype=np.int32)
        gc[rows] = np.where(known > 0, strong / np.maximum(known, 1), np.nan)
    save_arrays(folder, {"gc": gc})
