"""How each model turns a matrix into contacts: gABC (Hecker et al. 2023) and ABC (Fulco et al. 2019)."""

import math

import numpy as np

from cislink.contacts.band import PSEUDOCOUNT_FLAT_WITHIN, Band
from cislink.contacts.contact_map import ContactMap, Kind
from cislink.contacts.powerlaw import SHORTEST_DISTANCE


def for_gabc(matrix: ContactMap, pseudocount: bool = True) -> Band:
    """The values as they are, each diagonal entry replaced by its larger neighbour, plus a fitted pseudocount."""
    diagonal = matrix.pixels.largest_neighbours(1)
    return Band(matrix, diagonal, np.ones(len(diagonal)), _fitted_decay(matrix) if pseudocount else None)


def for_abc(matrix: ContactMap) -> Band:
    """Contact frequencies, before any scaling or pseudocount. A missing one is 0."""
    pixels = matrix.pixels
    if matrix.kind is Kind.FINAL:
        return Band(matrix, pixels.diagonal, np.ones(pixels.bins))
    span = math.ceil(SHORTEST_DISTANCE / matrix.resolution) if matrix.kind is Kind.BALANCED else 1
    diagonal = pixels.largest_neighbours(span)
    if matrix.kind is Kind.JUICER_COVERAGE:
        sums = pixels.row_sums - pixels.diagonal + diagonal
        return Band(matrix, diagonal, np.where(sums > 0, sums, 1))
    return Band(matrix, diagonal, np.full(pixels.bins, matrix.unit()))


def _fitted_decay(matrix: ContactMap) -> tuple[float, float] | None:
    sums, _ = matrix.by_offset(PSEUDOCOUNT_FLAT_WITHIN - 1)
    offsets = np.flatnonzero(sums[1:]) + 1
    places = matrix.covered_span() - offsets
    if len(offsets) < 2 or places.min() <= 0:
        return None
    slope, intercept = np.polyfit(np.log(offsets * matrix.resolution), np.log(sums[offsets] / places), 1)
    return float(slope), float(intercept)
