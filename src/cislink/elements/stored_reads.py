"""Decoded reads on disk: sorted positions, in which every count is a binary search."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from cislink.files.publish import whole_files
from cislink.files.store import load_json, map_array, save_json
from cislink.genome.chromosomes import alias, in_order, match_names

TAG_SIZE_SAMPLE = 10
_OUTSIDE_LIBRARY = re.compile(r"m|mito\w*|pt|pltd|ebv|un(_.*|known|placed)?")


class Piece(NamedTuple):
    """Some reads of one chromosome. `cuts` are the 5' ends for peak calling, and need not be one for each read."""

    chrom: str
    starts: np.ndarray
    ends: np.ndarray
    sizes: np.ndarray
    cuts: np.ndarray
    unmapped: int = 0


class Reads:
    """A folder that `store_reads` wrote. Chromosome aliases match."""

    def __init__(self, folder: Path) -> None:
        index = load_json(folder / "index.json")
        self.total: float = index["total"]
        self.tag_size: int = index["tag_size"]
        self.lengths: dict[str, int] = index["lengths"]
        self.extents: dict[str, int] = index["extents"]
        self._bounds: dict[str, list[int]] = index["bounds"]
        self._positions = map_array(folder / "positions.npy")

    @property
    def cut_total(self) -> int:
        return sum(bounds[3] - bounds[2] for bounds in self._bounds.values())

    def cuts(self, chromosomes: Iterable[str]) -> dict[str, np.ndarray]:
        """The sorted 5' ends on each of these chromosomes that has reads."""
        return {name: self._arrays(own)[2] for name, own in match_names(chromosomes, self._bounds).items()}

    def count(self, intervals: pl.DataFrame) -> np.ndarray:
        """How many reads overlap each interval."""
        left, right = (intervals[side].to_numpy().clip(0, 0xFFFFFFFF).astype(np.uint32) for side in ("start", "end"))
        groups = intervals.select("chrom").with_row_index().group_by("chrom").agg("index")
        rows_of = dict(zip(groups["chrom"], groups["index"]))
        counts = np.zeros(len(intervals))
        for name, own in match_names(in_order(rows_of), self._bounds).items():
            rows = rows_of[name].to_numpy()
            starts, ends, _ = self._arrays(own)
            counts[rows] = starts.searchsorted(right[rows]) - ends.searchsorted(left[rows], side="right")
        return counts

    def _arrays(self, chrom: str) -> list[np.ndarray]:
        bounds = self._bounds[chrom]
        return [self._positions[bounds[at] : bounds[at + 1]] for at in range(3)]


def store_fragments(chunks: Iterable[tuple[str, np.ndarray, np.ndarray]], folder: Path) -> None:
    """Store (chromosome, starts, ends) pieces of fragments, given in any order."""
    store_reads((fragment_halves(*chunk) for chunk in chunks), folder)


def fragment_halves(chrom: str, starts: np.ndarray, ends: np.ndarray) -> Piece:
    """Each fragment as two reads that meet in its middle."""
    middles = starts + (ends - starts) // 2
    lefts, rights = np.concatenate([starts, np.minimum(middles + 1, ends)]), np.concatenate([middles, ends])
    return Piece(chrom, lefts, rights, rights - lefts, np.concatenate([starts, ends]))


def store_reads(pieces: Iterable[Piece], folder: Path, lengths: Mapping[str, int] = {}) -> None:
    """Sort and write the reads. Alignments come with the `lengths` of their header."""
    mapped: Counter[str] = Counter()
    held: dict[str, tuple[list[np.ndarray], ...]] = defaultdict(lambda: ([], [], []))
    leftmost: dict[str, np.ndarray] = defaultdict(lambda: np.empty(0, np.uint64))
    for piece in pieces:
        if len(piece.starts):
            mapped[piece.chrom] += len(piece.starts) - piece.unmapped
            for arrays, positions in zip(held[piece.chrom], (piece.starts, piece.ends, piece.cuts)):
                arrays.append(positions.astype(np.uint32))
            leftmost[piece.chrom] = _leftmost_reads(piece, leftmost[piece.chrom])
    order = [chrom for chrom in (lengths if lengths else in_order(held)) if chrom in held]
    with whole_files(folder) as scratch:
        bounds, extents = _write_positions(held, order, scratch / "positions.npy")
        index = {
            "total": mapped.total() if lengths else _placed_total(mapped),
            "tag_size": _tag_size([leftmost[chrom] for chrom in order]),
            "lengths": lengths,
            "extents": extents,
            "bounds": bounds,
        }
        save_json(scratch / "index.json", index)


def _write_positions(
    held: dict[str, tuple[list[np.ndarray], ...]], order: list[str], path: Path
) -> tuple[dict[str, list[int]], dict[str, int]]:
    """Each chromosome's starts, ends and cuts in turn. Returns where they lie, and each last end."""
    size = sum(len(array) for kinds in held.values() for arrays in kinds for array in arrays)
    bounds, extents, written = {}, {}, 0
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<u4", "fortran_order": False, "shape": (size,)})
        for chrom in order:
            bounds[chrom] = [written]
            extents[chrom] = int(max(ends.max() for ends in held[chrom][1]))
            for arrays in held.pop(chrom):
                positions = np.concatenate(arrays)
                positions.sort(kind="stable")  # fastest on what is nearly sorted, as most read files are
                file.write(positions.data)
                written += len(positions)
                bounds[chrom].append(written)
    return bounds, extents


def _leftmost_reads(piece: Piece, so_far: np.ndarray) -> np.ndarray:
    """The first reads by position, each as its start and its size in one number."""
    early = piece.sizes > 0
    if len(so_far) == TAG_SIZE_SAMPLE:
        early &= piece.starts <= int(so_far[-1] >> 32)
    keys = piece.starts[early].astype(np.uint64) << 32 | piece.sizes[early].astype(np.uint64)
    return np.sort(np.concatenate([so_far, keys]))[:TAG_SIZE_SAMPLE].copy()


def _tag_size(leftmost: list[np.ndarray]) -> int:
    """MACS takes the mean size of a file's first reads. Going by position keeps the order of the file out of it."""
    sizes = [key & 0xFFFFFFFF for keys in leftmost for key in keys.tolist()][:TAG_SIZE_SAMPLE]
    return sum(sizes) // max(len(sizes), 1)


def _placed_total(counts: Counter[str]) -> int:
    """The library total of a text file, which leaves out organelles, EBV and unplaced sequence."""
    placed = sum(count for chrom, count in counts.items() if not _OUTSIDE_LIBRARY.fullmatch(alias(chrom)))
    return placed if placed else counts.total()
