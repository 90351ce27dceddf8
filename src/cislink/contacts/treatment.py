"""How each model turns a map into contacts: gABC (Hecker et al. 2023) and ABC (Fulco et al. 2019)."""

import math

import numpy as np

from cislink.contacts.band import PSEUDOCOUNT_FLAT_WITHIN, Band
from cislink.contacts.contact_map import ContactMap, Kind
from cislink.contacts.powerlaw import SHORTEST_DISTANCE


def for_gabc(contact_map: ContactMap, pseudocount: bool = True) -> Band:
    """The values as they are, each diagonal entry replaced by its larger neighbour, plus a fitted pseudocount."""
    diagonal = contact_map.pixels.largest_neighbours(1)
    return Band(contact_map, diagonal, np.ones(len(diagonal)), _fitted_decay(contact_map) if pseudocount else None)


def for_abc(contact_map: ContactMap) -> Band:
    """Contact frequencies, before any scaling or pseudocount. A missing one is 0."""
    pixels = contact_map.pixels
    if contact_map.kind is Kind.FINAL:
        return Band(contact_map, pixels.diagonal, np.ones(pixels.bins))
    span = math.ceil(SHORTEST_DISTANCE / contact_map.resolution) if contact_map.kind is Kind.BALANCED else 1
    diagonal = pixels.largest_neighbours(span)
    if contact_map.kind is Kind.JUICER_COVERAGE:
        sums = pixels.row_sums - pixels.diagonal + diagonal
        return Band(contact_map, diagonal, np.where(sums > 0, sums, 1))
    return Band(contact_map, diagonal, np.full(pixels.bins, contact_map.unit()))


def _fitted_decay(contact_map: ContactMap) -> tuple[float, float] | None:
    sums, _ = contact_map.by_offset(PSEUDOCOUNT_FLAT_WITHIN - 1)
    offsets = np.flatnonzero(sums[1:]) + 1
    places = contact_map.covered_span() - offsets
    if len(offsets) < 2 or places.min() <= 0:
        return None
    slope, intercept = np.polyfit(np.log(offsets * contact_map.resolution), np.log(sums[offsets] / places), 1)
    return float(slope), float(intercept)
