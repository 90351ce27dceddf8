"""Sorted, compressed tables of intervals with a tabix index, built while writing instead of by reading them back."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cislink.files.bgzf import BgzfWriter
from cislink.files.tsv import Column, TsvWriter

_LONGEST_FOR_TBI = 1 << 29
_WINDOW_BITS = 14
_BED_COORDINATES = 0x10000


class _Index(NamedTuple):
    """Chunks of the file, sorted by chromosome << 32 | bin; and the first row of each 16 kb window."""

    keys: np.ndarray
    chunks: np.ndarray
    windows: np.ndarray
    first_windows: np.ndarray


class IndexedWriter(TsvWriter):
    """A table with a header row, whose first columns are chrom, start and end."""

    stream: BgzfWriter

    def __init__(self, path: Path, header: Sequence[str]) -> None:
        super().__init__(path, header)
        self._path = path
        self._names: list[str] = []
        self._parts: list[_Index] = []
        self._furthest = 0

    def write_chromosomes(
        self, columns: Sequence[Column], names: Sequence[str], chroms: np.ndarray, starts: np.ndarray, ends: np.ndarray
    ) -> None:
        """Add all rows of some chromosomes, sorted by start. `chroms` numbers each row's entry in `names`."""
        offsets = self.write(columns)
        self._furthest = max(self._furthest, int(ends.max(initial=0)))
        if len(starts):
            is_first = np.r_[True, chroms[1:] != chroms[:-1]]
            self._names += [names[number] for number in chroms[is_first]]
            self._parts.append(_index(is_first, starts, ends, offsets))

    def __exit__(self, *failure: Any) -> None:
        super().__exit__()
        if not any(failure) and self._furthest < _LONGEST_FOR_TBI:
            self._write_index()
        elif not any(failure):
            import pysam

            pysam.tabix_index(str(self._path), seq_col=0, start_col=1, end_col=2, zerobased=True, line_skip=1, csi=True)

    def _write_index(self) -> None:
        names = b"".join(name.encode() + b"\0" for name in self._names)
        fields = len(self._names), _BED_COORDINATES, 1, 2, 3, ord("#"), 1, len(names)
        with closing(BgzfWriter(self._path.with_name(self._path.name + ".tbi"))) as index:
            index.write(struct.pack("<4s8i", b"TBI\1", *fields) + names)
            for part in self._parts:
                index.write(b"".join(self._serialised(part)))

    def _serialised(self, part: _Index) -> Iterator[bytes]:
        """For each chromosome: its bins, each with its chunks; then its windows."""
        keys, first, counts = np.unique(part.keys, return_index=True, return_counts=True)
        chunks = self.stream.virtual_offsets(part.chunks).ravel()
        bins = np.insert(chunks, 2 * first, keys & 0xFFFFFFFF | counts << 32).astype("<u8")
        windows = self.stream.virtual_offsets(part.windows).astype("<u8")
        first_bins = np.searchsorted(keys >> 32, np.arange(len(part.first_windows)))
        first_words = 2 * np.r_[first, len(part.keys)][first_bins] + first_bins
        for (bin_a, bin_b), (word_a, word_b), (window_a, window_b) in zip(
            *(pairwise(at.tolist()) for at in (first_bins, first_words, part.first_windows))
        ):
            yield struct.pack("<i", bin_b - bin_a) + bins[word_a:word_b].tobytes()
            yield struct.pack("<i", window_b - window_a) + windows[window_a:window_b].tobytes()


def _index(is_first: np.ndarray, starts: np.ndarray, ends: np.ndarray, offsets: np.ndarray) -> _Index:
    """`is_first` marks each chromosome's first row. Neighbouring rows in the same windows make one chunk."""
    left, right = starts >> _WINDOW_BITS, np.maximum(ends - 1, starts) >> _WINDOW_BITS
    runs = np.flatnonzero(is_first | np.r_[True, (left[1:] != left[:-1]) | (right[1:] != right[:-1])])
    left, right, chroms = left[runs], right[runs], is_first[runs].cumsum() - 1
    bins = np.zeros(len(runs), np.int64)
    for level in range(1, 6):
        shift = 3 * (5 - level)
        fits = left >> shift == right >> shift
        bins[fits] = (8**level - 1) // 7 + (left[fits] >> shift)
    keys, chunks = chroms << 32 | bins, np.column_stack([offsets[runs], offsets[np.r_[runs[1:], len(starts)]]])
    first_windows = np.r_[0, (np.maximum.reduceat(right, np.flatnonzero(is_first[runs])) + 1).cumsum()]
    reach = np.maximum.accumulate(right + first_windows[chroms])
    windows = np.repeat(offsets[runs], np.diff(reach, prepend=-1))
    by_key = np.argsort(keys, kind="stable")
    return _Index(keys[by_key], chunks[by_key], windows, first_windows)
