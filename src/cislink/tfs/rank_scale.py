"""One scale for the affinities of all motifs: how rare an affinity is."""

import numpy as np

from cislink.base.jit import kernel

# The leading bits of a 32-bit float cut each doubling into 16 steps, and so rank values without a sort.
_DROPPED_BITS, _STEPS = 19, 4096
# Rows whose length is a power of two compete for the same few cache lines.
_PADDING = 16
_MOTIFS_AT_ONCE = 64


class RankScale:
    """Turns an affinity into -log2 of the share of the `reference` rows that have a higher one (Savage 1956).

    The median is 1 and the top 1% begins at 6.6. No outlier can dominate a sum, as it does with raw affinities.
    Unlike plain ranks, the scale spreads out the top, where the real sites are.
    """

    def __init__(self, reference: np.ndarray) -> None:
        counts = _histograms(_bits(reference))
        higher = len(reference) - counts.cumsum(axis=1, dtype=np.float32)
        self._scores = np.log2((len(reference) + 1) / (higher + (counts + 1) / 2))

    def scores(self, affinities: np.ndarray) -> np.ndarray:
        """Rows x motifs, as float32."""
        return _look_up(self._scores, _bits(affinities))


def _bits(affinities: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(affinities, np.float32).view(np.uint32)


@kernel()
def _histograms(bits: np.ndarray) -> np.ndarray:
    counts = np.zeros((bits.shape[1], _STEPS + _PADDING), np.float32)
    for row in range(len(bits)):
        for motif in range(len(counts)):
            counts[motif, bits[row, motif] >> _DROPPED_BITS & _STEPS - 1] += 1
    return counts


@kernel()
def _look_up(table: np.ndarray, bits: np.ndarray) -> np.ndarray:
    scores = np.empty(bits.shape, np.float32)
    for first in range(0, len(table), _MOTIFS_AT_ONCE):
        some = slice(first, first + _MOTIFS_AT_ONCE)
        part = table[some]
        for row in range(len(bits)):
            keys, found = bits[row, some], scores[row, some]
            for motif in range(len(part)):
                found[motif] = part[motif, keys[motif] >> _DROPPED_BITS & _STEPS - 1]
    return scores
