"""Which samples have which link, and how many links they share."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from cislink.base.jit import kernel

_WORDS_IN_CACHE = 256


class LinkOverlap:
    """One bit for each sample and link. `presence` gives each sample's mask of the links in turn."""

    def __init__(self, samples: Sequence[str], size: int, presence: Iterable[np.ndarray]) -> None:
        self.samples = list(samples)
        self._bits = np.zeros((len(samples), -(-size // 64) * 8), np.uint8)
        self.sample_counts = np.zeros(size, np.int32)
        # A link's samples as the sum of their random marks, which takes 8 bytes however many they are.
        self._patterns = np.zeros(size, np.uint64)
        marks = np.random.default_rng(0).integers(1 << 64, size=len(samples), dtype=np.uint64)
        for row, has in enumerate(presence):
            self._bits[row, : -(-size // 8)] = np.packbits(has, bitorder="little")
            self.sample_counts += has
            self._patterns += marks[row] * has

    def links_of(self, row: int) -> np.ndarray:
        return np.flatnonzero(np.unpackbits(self._bits[row], bitorder="little").view(bool))

    def summary(self) -> pl.DataFrame:
        counts = (self.sample_counts[self.links_of(row)] for row in range(len(self.samples)))
        rows = [(name, int((some == 1).sum()), len(some)) for name, some in zip(self.samples, counts)]
        table = pl.DataFrame(rows, ["sample", "unique_links", "present_links"], orient="row")
        return table.with_columns(unique_share=pl.col("unique_links") / pl.col("present_links"))

    def intersections(self, most: int) -> pl.DataFrame:
        """The largest groups of links that exactly the same samples have."""
        _, first, sizes = np.unique(self._patterns, return_index=True, return_counts=True)
        largest = np.lexsort((first, -sizes))[:most]
        members = [np.flatnonzero(self._bits[:, link // 8] >> link % 8 & 1) for link in first[largest].tolist()]
        names = pl.Series([[self.samples[row] for row in rows] for rows in members], dtype=pl.List(pl.String))
        return pl.DataFrame({"links": sizes[largest], "sample_count": names.list.len(), "samples": names})

    def similarity(self) -> pl.DataFrame:
        """Each pair of samples, with the links that both have and their Jaccard index."""
        shared, names = _shared_bits(self._bits.view(np.uint64)), pl.Series(self.samples)
        first, second = np.triu_indices(len(names), 1)
        both = shared[first, second]
        table = pl.DataFrame({"sample": names.gather(first), "other": names.gather(second), "shared_links": both})
        return table.with_columns(
            jaccard=pl.col("shared_links") / pl.Series(shared[first, first] + shared[second, second] - both)
        )


@kernel()
def _shared_bits(words: np.ndarray) -> np.ndarray:
    """For each pair of rows, in the upper triangle, the bits that both have."""
    shared = np.zeros((len(words), len(words)), np.int64)
    for start in range(0, words.shape[1], _WORDS_IN_CACHE):
        block = words[:, start : start + _WORDS_IN_CACHE].copy()
        for first in range(len(block)):
            for second in range(first, len(block)):
                count = 0
                for at in range(block.shape[1]):
                    both = block[first, at] & block[second, at]
                    while both:  # The compiler knows this loop, and emits one instruction for it.
                        both &= both - np.uint64(1)
                        count += 1
                shared[first, second] += count
    return shared
