"""gABC's weights: an element's activity is shared among all TSSs that it touches (Hecker et al. 2023)."""

import numpy as np

from cislink.base.jit import kernel
from cislink.contacts.band import Band
from cislink.contacts.powerlaw import SHORTEST_DISTANCE
from cislink.contacts.shrinkage import Ratios
from cislink.genome.intervals import CHROMOSOME_SPACING, slices
from cislink.links.geometry import Geometry, Ruler, batches
from cislink.links.landscape import Landscape
from cislink.links.models import Gabc
from cislink.links.weights import Weights, chromosome_maxima


def gabc_weights(
    landscape: Landscape, geometry: Geometry, genes: range, model: Gabc, contacts: Band | Ratios | None
) -> Weights:
    """The weights of whole chromosomes; of one, if there are contacts from a map."""
    weights = _weights(landscape, geometry, genes, model, contacts)
    if not contacts or not model.shrink_contacts:
        return weights
    borders = geometry.tss_offsets[genes.start : genes.stop + 1]
    covered = contacts.contact_map.covers(_map_positions(geometry.tss[borders[0] : borders[-1]]))
    from_map = np.logical_or.reduceat(covered, borders[:-1] - borders[0])
    if from_map.all() or isinstance(contacts, Ratios):  # Ratios of 1 have left distance as it is.
        return weights._replace(from_map=from_map)
    # Genes that the map misses score as without it, and leave the others' scores alone.
    fallback = _weights(landscape, geometry, genes, model, None)
    missed = np.repeat(~from_map, np.diff(weights.offsets))
    np.copyto(weights.weight, fallback.weight, where=missed)
    np.copyto(weights.mean_contact, fallback.mean_contact, where=missed)
    return weights._replace(from_map=from_map, distance_scale=fallback.contact_scale)


def _weights(
    landscape: Landscape, geometry: Geometry, genes: range, model: Gabc, contacts: Band | Ratios | None
) -> Weights:
    around = landscape.elements_around(genes)
    rows = slice(around.start, around.stop)
    starts, ends = landscape.starts[rows], landscape.ends[rows]
    borders = geometry.tss_offsets[genes.start : genes.stop + 1]
    tss, borders = geometry.tss[borders[0] : borders[-1]], borders - borders[0]
    owner = np.repeat(np.arange(len(genes)), np.diff(borders))
    middles, ruler = (starts + ends) // 2 % CHROMOSOME_SPACING, Ruler(geometry.near[rows], geometry.far[rows])

    def contact(tss: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """Of each TSS with each of its elements."""
        if isinstance(contacts, Band):
            return contacts.lookup(_map_positions(tss), first, last, middles)
        values = _invert(ruler.distances(tss, first, last))
        return values * contacts.lookup(_map_positions(tss), first, last, middles) if contacts else values

    def window(half_width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        left = tss[borders[:-1]] - half_width
        return left, *slices(starts, ends, left, tss[borders[1:] - 1] + 1 + half_width)

    totals = np.zeros(len(starts))
    if model.adapted:
        left, first, last = (by_gene[owner] for by_gene in window(model.reach))
        for at in batches(last - first):
            _add_to_totals(contact(tss[at], first[at], last[at]), first[at], last[at], left[at], ends, totals)
    per_total = np.divide(1, totals, out=np.zeros(len(totals), np.float32), where=totals > 0)

    left, first, last = window(model.window // 2)
    offsets = np.r_[0, (last - first).cumsum()]
    sums = np.zeros((2, offsets[-1]), np.float32)
    largest = np.zeros(len(genes), np.float32)
    for at in batches((last - first)[owner]):
        values = contact(tss[at], first[owner[at]], last[owner[at]])
        _add_to_genes(values, owner[at], first, offsets, per_total, sums)
        if not model.adapted:
            _raise_largest(values, owner[at], first, last, left, ends, largest)
    _finish_genes(sums, np.diff(borders), first, offsets, left, ends, model.adapted)

    if not model.adapted:
        totals = chromosome_maxima(largest, landscape.gene_chromosomes[genes], landscape.element_chromosomes[rows])
    from_map = np.full(len(genes), contacts is not None)
    return Weights(np.array(genes), first + around.start, offsets, sums[0], sums[1], totals[first.min() :], from_map)


def _map_positions(tss: np.ndarray) -> np.ndarray:
    """STARE bins the 1-based position."""
    return tss % CHROMOSOME_SPACING + 1


@kernel()
def _invert(distance: np.ndarray) -> np.ndarray:
    for i in range(len(distance)):
        distance[i] = np.float32(1) / max(distance[i], np.float32(SHORTEST_DISTANCE))
    return distance


@kernel()
def _add_to_totals(
    contact: np.ndarray, first: np.ndarray, last: np.ndarray, left: np.ndarray, ends: np.ndarray, totals: np.ndarray
) -> None:
    at = 0
    for k in range(len(first)):
        values, sums, reaches, edge = contact[at:], totals[first[k] : last[k]], ends[first[k] : last[k]], left[k]
        for i in range(len(sums)):
            sums[i] += values[i] * (reaches[i] > edge)
        at += len(sums)


@kernel()
def _add_to_genes(
    contact: np.ndarray,
    owner: np.ndarray,
    first: np.ndarray,
    offsets: np.ndarray,
    per_total: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add each TSS's C^2 / S to its gene's pairs in `sums[0]`, and its C to those in `sums[1]`."""
    at = 0
    for gene in owner:
        adapted, plain = sums[0, offsets[gene] : offsets[gene + 1]], sums[1, offsets[gene] : offsets[gene + 1]]
        values, shares = contact[at:], per_total[first[gene] :]
        for i in range(len(plain)):
            adapted[i] += values[i] * (values[i] * shares[i])
            plain[i] += values[i]
        at += len(plain)


@kernel()
def _raise_largest(
    contact: np.ndarray,
    owner: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    left: np.ndarray,
    ends: np.ndarray,
    largest: np.ndarray,
) -> None:
    at = 0
    for gene in owner:
        for element in range(first[gene], last[gene]):
            if contact[at] > largest[gene] and ends[element] > left[gene]:
                largest[gene] = contact[at]
            at += 1


@kernel()
def _finish_genes(
    sums: np.ndarray,
    tss_counts: np.ndarray,
    first: np.ndarray,
    offsets: np.ndarray,
    left: np.ndarray,
    ends: np.ndarray,
    adapted: bool,
) -> None:
    """Turn the two sums into the weight and the mean contact."""
    for gene in range(len(first)):
        weight, contact = sums[0, offsets[gene] : offsets[gene + 1]], sums[1, offsets[gene] : offsets[gene + 1]]
        reaches, edge, count = ends[first[gene] :], left[gene], np.float32(tss_counts[gene])
        for i in range(len(weight)):
            value, inside = weight[i] if adapted else contact[i], reaches[i] > edge
            weight[i] = value * inside
            contact[i] = contact[i] / count * inside
