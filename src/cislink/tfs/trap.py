"""TRAP affinities (Roider et al. 2007): the expected number of bound sites of each motif in each region."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cislink.genome.fasta import OTHER, Sequences
from cislink.tfs.energies import Energies
from cislink.tfs.lanes import LANES, aligned_floats
from cislink.tfs.trap_kernels import LETTERS, PIECE_FLOATS, WORD, sum_block, sum_energies, word_rows

BATCH_POSITIONS = 1 << 18
LARGEST_LOG_ODDS = 40  # the product of both strands' odds must fit a 32-bit float


class _Block(NamedTuple):
    """Motifs that are scored side by side. The shortest leaves `margin` positions free at each end of the frame."""

    columns: list[int]
    frame: int
    margin: int
    factors: np.ndarray


def affinities(
    sequences: Sequences, energies: Sequence[Energies], threads: int = 1, out: np.ndarray | None = None
) -> np.ndarray:
    """Regions x motifs, as float32. A region's values depend neither on the other regions nor on `threads`."""
    codes, offsets = np.asarray(sequences.codes).view(), np.asarray(sequences.offsets)
    codes.flags.writeable = False  # one compiled version then serves arrays and read-only memory maps
    result = np.empty((len(offsets) - 1, len(energies)), np.float32) if out is None else out
    is_tame = [ln_r0 - matrix.min(axis=1).sum() <= LARGEST_LOG_ODDS for matrix, ln_r0 in energies]
    blocks = _blocks(energies, [column for column, tame in enumerate(is_tame) if tame])
    gap = max((block.frame for block in blocks), default=0) + WORD

    def fill(batch: slice) -> None:
        bounds = offsets[batch.start : batch.stop + 1].astype(np.int64)
        values = _block_sums(Sequences(codes, bounds), blocks, gap, len(energies))
        for column, tame in enumerate(is_tame):
            if not tame:
                values[column] = sum_energies(*energies[column], codes, bounds)
        result[batch] = values.T

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(fill, _batches(np.diff(offsets) + gap)))
    return result


def _batches(sizes: np.ndarray) -> list[slice]:
    """Runs of regions, long enough to repay building the tables and short enough to stay in the cache."""
    starts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // BATCH_POSITIONS, prepend=-1))
    return [slice(start, stop) for start, stop in pairwise([*starts, len(sizes)])]


def _blocks(energies: Sequence[Energies], columns: list[int]) -> list[_Block]:
    """Group motifs of similar length. Odd and even lengths stay apart, since they cannot share a centre."""
    longest_first = sorted(columns, key=lambda column: -len(energies[column].matrix))
    groups = ([column for column in longest_first if len(energies[column].matrix) % 2 == odd] for odd in (0, 1))
    return [_block(energies, group[at : at + LANES]) for group in groups for at in range(0, len(group), LANES)]


def _block(energies: Sequence[Energies], columns: list[int]) -> _Block:
    frame = len(energies[columns[0]].matrix)
    logs = np.zeros((-(-frame // WORD) * WORD, LETTERS, LANES))
    ln_r0 = np.zeros(LANES)
    for lane, column in enumerate(columns):
        matrix, ln_r0[lane] = energies[column]
        margin = (frame - len(matrix)) // 2
        logs[margin : frame - margin, :OTHER, lane] = -matrix
        logs[margin : frame - margin, OTHER, lane] = -np.inf
    # The first position carries the best site's odds and all other factors are at most 1,
    # so a product that has become too small for a float could never have grown again.
    best = logs.max(axis=1, keepdims=True)
    logs -= best
    logs[0] += ln_r0 + best.sum(axis=0)
    return _Block(columns, frame, margin, np.exp(logs).astype(np.float32))


def _block_sums(sequences: Sequences, blocks: list[_Block], gap: int, motifs: int) -> np.ndarray:
    """Motifs x regions. Each block passes over all regions in turn, so that its table stays in the cache."""
    codes, offsets = sequences
    rows = word_rows(codes, offsets, gap)
    starts = offsets[:-1] - offsets[0] + gap * np.arange(1, len(offsets))
    ends = starts + np.diff(offsets)
    table = aligned_floats(gap // WORD * PIECE_FLOATS)
    values = np.empty((motifs, len(starts)), np.float32)
    for columns, frame, margin, factors in blocks:
        sums = np.zeros((len(starts), LANES))
        sum_block(factors, frame, rows, starts - margin, ends + (margin - frame + 1), table, sums)
        values[columns] = sums.T[: len(columns)]
    return values
