"""Kendall's tau-b between genes' expression and peaks' being open, over any number of cells.

Since a peak is only open or closed, no pair of cells need be visited. With n cells ranked by expression, tau's
numerator is the sum of 2 x rank - n - 1 over the open cells. Sixteen neighbouring genes share most of their peaks, so
their values for a cell lie side by side and are added as one vector.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from cislink.base.jit import kernel
from cislink.tfs.lanes import LANES, aligned_floats, load, repeat, store

_EXACT_IN_FLOAT32 = 1 << 24


class Rows(NamedTuple):
    """Row r has `values[offsets[r]:offsets[r + 1]]`."""

    offsets: np.ndarray
    values: np.ndarray


def expression_keys(levels: np.ndarray, cell: np.ndarray, cells: int) -> np.ndarray:
    """Positive expression levels with their cell in the lowest bits, so that one plain sort ranks them.

    With a million cells, levels still differ if they do within nine digits.
    """
    bits = np.uint64(cells.bit_length())
    return levels.astype(np.float64, copy=False).view(np.uint64) >> bits << bits | cell.astype(np.uint64)


def kendall(
    expression: Rows, open_cells: Rows, cells: int, genes: np.ndarray, first: np.ndarray, last: np.ndarray
) -> Rows:
    """For each of `genes`, tau with its peaks `first:last`; NaN where the gene or the peak is the same in all cells.

    `expression` has the `expression_keys` of each gene's cells with any RNA, which are sorted in place.
    `open_cells` has each peak's distinct cells.
    """
    for gene in genes:
        expression.values[expression.offsets[gene] : expression.offsets[gene + 1]].sort()
    offsets = np.r_[0, (last - first).cumsum()]
    tau, table = np.empty(offsets[-1], np.float32), aligned_floats(cells * LANES)
    for start in range(0, len(genes), LANES):
        block = slice(start, start + LANES)
        untied = _fill_ranks(expression, genes[block], cells.bit_length(), table)
        _fill_tau(table, untied, open_cells, first[block], last[block], offsets[block], tau)
    return Rows(offsets, tau)


@kernel()
def _fill_ranks(expression: Rows, genes: np.ndarray, bits: int, table: np.ndarray) -> np.ndarray:
    """Put 2 x rank - n - 1 into cells x lanes. Returns each gene's number of pairs of cells that are not tied."""
    cells, shift = len(table) // LANES, uint64(bits)
    of_zeros, untied = np.zeros(LANES, np.float32), np.zeros(len(genes))
    for lane, gene in enumerate(genes):
        of_zeros[lane] = expression.offsets[gene] - expression.offsets[gene + 1]
    for cell in range(cells):
        store(table, cell * LANES, load(of_zeros, 0, 0))
    for lane, gene in enumerate(genes):
        keys = expression.values[expression.offsets[gene] : expression.offsets[gene + 1]]
        start, lower = 0, cells - len(keys)
        while start < len(keys):
            end = start + 1
            while end < len(keys) and keys[end] >> shift == keys[start] >> shift:
                end += 1
            for at in range(start, end):
                owner = np.int64(keys[at] - (keys[at] >> shift << shift))
                table[owner * LANES + lane] = 2 * lower + end - start - cells
            untied[lane] += lower * (end - start)
            start, lower = end, lower + end - start
    return untied


@kernel()
def _fill_tau(
    table: np.ndarray,
    untied: np.ndarray,
    open_cells: Rows,
    first: np.ndarray,
    last: np.ndarray,
    offsets: np.ndarray,
    tau: np.ndarray,
) -> None:
    cells, (borders, members) = len(table) // LANES, open_cells
    at_once = max(_EXACT_IN_FLOAT32 // max(cells, 1), 1)
    part, sums = np.empty(LANES, np.float32), np.empty(LANES)
    for peak in range(first.min(), last.max()):
        sums[:] = 0
        for start in range(borders[peak], borders[peak + 1], at_once):
            total = repeat(np.float32(0))
            for at in range(uint64(start), uint64(min(start + at_once, borders[peak + 1]))):
                total = total + load(table, np.int64(members[at]) * LANES, 0)
            store(part, 0, total)
            for lane in range(LANES):
                sums[lane] += part[lane]
        opened = borders[peak + 1] - borders[peak]
        for lane in range(len(first)):
            if first[lane] <= peak < last[lane]:
                tau[offsets[lane] + peak - first[lane]] = sums[lane] / np.sqrt(untied[lane] * opened * (cells - opened))
