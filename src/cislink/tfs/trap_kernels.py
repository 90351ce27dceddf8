"""The compiled loops of TRAP.

Sixteen motifs lie side by side in a block, centred in a frame as long as the longest. The frame is cut into pieces
of four positions, and a table holds each piece's factor of the binding odds for every word of four letters.
The odds of a placement are then one product of a few table rows, for all sixteen motifs at once.
The reverse strand reads the same table with reverse-complemented words, which halves the cache that it takes.
"""

from itertools import product

import numpy as np
from numpy import uint64

from cislink.base.jit import kernel
from cislink.genome.fasta import OTHER
from cislink.tfs.lanes import LANES, flush_denormals, load, repeat, store

WORD = 4
LETTERS = OTHER + 1
RUN = 256  # placements summed in single precision

# Words of A, C, G and T come first, so that the rows in constant use are adjacent.
_WORDS = np.array(sorted(product(range(LETTERS), repeat=WORD), key=lambda word: OTHER in word))
_PLACE_VALUES = LETTERS ** np.arange(WORD)
_ROW = (np.argsort(_WORDS @ _PLACE_VALUES) * LANES).astype(np.uint16)
_COMPLEMENT = np.array([3, 2, 1, 0, OTHER])
_REVERSE_ROW = _ROW[_COMPLEMENT[_WORDS[_ROW // LANES, ::-1]] @ _PLACE_VALUES]
PIECE_FLOATS = len(_WORDS) * LANES


@kernel()
def word_rows(codes: np.ndarray, offsets: np.ndarray, gap: int) -> tuple[np.ndarray, np.ndarray]:
    """The table row of the word at each position, on both strands, with `gap` unknown bases round each region."""
    size = offsets[-1] - offsets[0] + len(offsets) * gap
    letters = np.full(size + WORD, OTHER, np.uint8)
    for region in range(len(offsets) - 1):
        shift = (region + 1) * gap - offsets[0]
        for position in range(offsets[region], offsets[region + 1]):
            letters[position + shift] = codes[position]
    forward, reverse = np.empty(size, np.uint16), np.empty(size, np.uint16)
    for position in range(size):
        word = 0
        for place in range(WORD):
            word += letters[position + place] * _PLACE_VALUES[place]
        forward[position], reverse[position] = _ROW[word], _REVERSE_ROW[word]
    return forward, reverse


@kernel()
def sum_block(
    factors: np.ndarray,
    frame: int,
    rows: tuple[np.ndarray, np.ndarray],
    firsts: np.ndarray,
    stops: np.ndarray,
    table: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to each region's `sums` the binding probabilities of the frame at `firsts` to `stops` in `rows`.

    `factors` is indexed by position, letter and motif.
    """
    flushed_before = flush_denormals(True)
    pieces = len(factors) // WORD
    for piece in range(pieces):
        for word in range(len(_WORDS)):
            factor = repeat(1)
            for place in range(WORD):
                factor = factor * load(factors, (piece * WORD + place) * LETTERS * LANES, _WORDS[word, place] * LANES)
            store(table, piece * PIECE_FLOATS + word * LANES, factor)

    run_sum = np.empty(LANES, np.float32)
    for region in range(len(firsts)):
        for first in range(firsts[region], stops[region], RUN):
            run = first, min(first + RUN, stops[region])
            # The usual numbers of pieces are constants, so that the compiler leaves no loop over them.
            if pieces == 2:
                total = _sum_run(table, 2, frame, rows, run)
            elif pieces == 3:
                total = _sum_run(table, 3, frame, rows, run)
            elif pieces == 4:
                total = _sum_run(table, 4, frame, rows, run)
            elif pieces == 5:
                total = _sum_run(table, 5, frame, rows, run)
            elif pieces == 6:
                total = _sum_run(table, 6, frame, rows, run)
            else:
                total = _sum_run(table, pieces, frame, rows, run)
            store(run_sum, 0, total)
            for lane in range(LANES):
                sums[region, lane] += run_sum[lane]
    flush_denormals(flushed_before)


@kernel(forceinline=True)
def _sum_run(
    table: np.ndarray, pieces: int, frame: int, rows: tuple[np.ndarray, np.ndarray], run: tuple[int, int]
) -> float:
    """Indices are unsigned, or numba would check each for being negative."""
    forward, reverse = rows
    total = repeat(0)
    for start in range(run[0], run[1]):
        end = start + frame - WORD
        plus, minus = load(table, 0, forward[uint64(start)]), load(table, 0, reverse[uint64(end)])
        for piece in range(1, pieces):
            plus = plus * load(table, piece * PIECE_FLOATS, forward[uint64(start + piece * WORD)])
            minus = minus * load(table, piece * PIECE_FLOATS, reverse[uint64(end - piece * WORD)])
        total = total + _bound(plus, minus)
    return total


@kernel(forceinline=True)
def _bound(plus: float, minus: float) -> float:
    """The probability that either strand is bound, from their odds, without a subtraction that would lose digits."""
    either = plus + minus * (repeat(1) + plus)
    return either / (repeat(1) + either)


@kernel()
def sum_energies(matrix: np.ndarray, ln_r0: float, codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """One motif's affinities from sums of energies, for odds too large to multiply in single precision."""
    length = len(matrix)
    sums = np.zeros(len(offsets) - 1)
    for region in range(len(sums)):
        for start in range(offsets[region], offsets[region + 1] - length + 1):
            plus = minus = -ln_r0
            for place in range(length):
                letter = codes[start + place]
                if letter == OTHER:
                    break
                plus += matrix[place, letter]
                minus += matrix[length - 1 - place, 3 - letter]
            else:
                bound = 1 / (1 + np.exp(plus))
                sums[region] += bound + (1 - bound) / (1 + np.exp(minus))
    return sums
