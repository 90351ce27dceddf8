"""Scores: each element's share of a gene's activity x weight."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import int64, uint64

from cislink.base.jit import kernel
from cislink.elements.classes import PROMOTER_REACH
from cislink.links.geometry import Geometry, half_bases_between
from cislink.links.landscape import Landscape
from cislink.links.weights import Weights, Windows, is_candidate

EVERY_PAIR = -1.0
_BLOCK = 32


class Links(NamedTuple):
    """Element-gene pairs, sorted by element and then by gene."""

    element: np.ndarray
    gene: np.ndarray
    distance: np.ndarray
    activity: np.ndarray
    contact: np.ndarray
    score: np.ndarray
    adapted_activity: np.ndarray
    self_promoter: np.ndarray
    from_map: np.ndarray

    def where(self, keep: np.ndarray | slice) -> "Links":
        return Links(*(column[keep] for column in self))


NO_LINKS = Links(*(np.empty(0, kind) for kind in [np.int32] * 2 + [np.float32] * 5 + [np.bool_] * 2))


def joined(parts: Sequence[Links]) -> Links:
    return parts[0] if len(parts) == 1 else Links(*map(np.concatenate, zip(NO_LINKS, *parts)))


def pair_keys(element: np.ndarray, gene: np.ndarray) -> np.ndarray:
    """One number for each pair, which sorts as links do."""
    return element.astype(np.int64) << 32 | gene.astype(np.int64)


class Rule(NamedTuple):
    """Which pairs to keep: active ones that reach the cut-off, or all with `EVERY_PAIR`."""

    cutoff: float
    wanted_genes: np.ndarray
    windows: Windows
    barred_elements: np.ndarray
    # Gene g keeps `kept_elements[kept_offsets[g]:kept_offsets[g + 1]]` whatever they score. They must be barred.
    kept_offsets: np.ndarray
    kept_elements: np.ndarray
    keeps_inactive: bool  # whether it keeps even those without activity


class Kept(NamedTuple):
    """The weights' gene k has `element[borders[k]:borders[k + 1]]`, and `totals[k]` as its sum of activity x weight."""

    element: np.ndarray
    borders: np.ndarray
    totals: np.ndarray


def kept_pairs(weights: Weights, activity: np.ndarray, rule: Rule) -> Kept:
    pairs = weights.offsets[-1]
    most = pairs if rule.cutoff <= 0 else min(pairs, len(weights.genes) * (int(min(1 / rule.cutoff, pairs)) + 1))
    element = np.empty(most + len(rule.kept_elements) + 1, np.int32)
    borders, totals = _select(weights.genes, weights.first, weights.offsets, weights.weight, activity, rule, element)
    return Kept(element, borders, totals)


def links_of(weights: Weights, activity: np.ndarray, kept: Kept, geometry: Geometry, landscape: Landscape) -> Links:
    element, borders, totals = kept
    links = Links(*(np.empty(borders[-1], column.dtype) for column in NO_LINKS))
    if borders[-1]:
        lowest = int(weights.first.min())
        numbers = element[: borders[-1]] - lowest
        places = _sorted_places(numbers, np.r_[0, np.bincount(numbers).cumsum()])
        _fill_scores(weights, weights.contact, activity, totals, (borders, element, places), lowest, links)
        _fill_distances(geometry, landscape.starts, landscape.ends, links)
    return links


@kernel(fastmath={"reassoc"})
def _sum_of_products(activity: np.ndarray, weight: np.ndarray) -> float:
    total = 0.0
    for i in range(len(weight)):
        total += np.float64(activity[i]) * np.float64(weight[i])
    return total


@kernel()
def _find_at_least(activity: np.ndarray, weight: np.ndarray, least: float, found: np.ndarray) -> int:
    """Few products are large, so whole blocks are ruled out at once, and the rest is searched without branches."""
    count = uint64(0)
    for start in range(0, len(weight), _BLOCK):
        hits = np.int32(start + _BLOCK > len(weight))
        if not hits:
            for step in range(_BLOCK):
                hits |= np.int32(activity[uint64(start + step)] * weight[uint64(start + step)] >= least)
        if hits:
            for i in range(uint64(start), uint64(min(start + _BLOCK, len(weight)))):
                found[count] = i
                count += uint64(activity[i] * weight[i] >= least)
    return int64(count)  # type: ignore[return-value]


@kernel()
def _select(
    genes: np.ndarray,
    first: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    activities: np.ndarray,
    rule: Rule,
    found: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Put the kept elements into `found`, gene after gene. Returns where each gene's begin, and the totals."""
    borders, totals = np.zeros(len(genes) + 1, np.int64), np.zeros(len(genes))
    near_cutoff = np.empty(len(activities) + 1, np.uint32)
    count = 0
    for k, gene in enumerate(genes):
        weight, activity = weights[offsets[k] : offsets[k + 1]], activities[first[k] :]
        total = totals[k] = _sum_of_products(activity, weight) if rule.wanted_genes[gene] else 0.0
        if rule.wanted_genes[gene]:
            least = np.float32(rule.cutoff * total * 0.999)
            for i in near_cutoff[: _find_at_least(activity, weight, least, near_cutoff)]:
                reaches = activity[i] > 0 and np.float64(activity[i]) * weight[i] / total >= rule.cutoff
                allowed = not rule.barred_elements[first[k] + i] and reaches
                if (allowed or rule.cutoff == EVERY_PAIR) and is_candidate(rule.windows, gene, first[k] + i):
                    found[count] = first[k] + i
                    count += 1
            for element in rule.kept_elements[rule.kept_offsets[gene] : rule.kept_offsets[gene + 1]]:
                if (
                    rule.cutoff != EVERY_PAIR
                    and 0 <= element - first[k] < len(weight)
                    and weight[element - first[k]] > 0
                    and (rule.keeps_inactive or activities[element] > 0)
                ):
                    found[count] = element
                    count += 1
        borders[k + 1] = count
    return borders, totals


@kernel()
def _sorted_places(numbers: np.ndarray, next_place: np.ndarray) -> np.ndarray:
    """Each entry's row after a stable counting sort, given where each number's rows begin."""
    places = np.empty(len(numbers), np.int64)
    for at, number in enumerate(numbers):
        places[at] = next_place[number]
        next_place[number] += 1
    return places


@kernel()
def _fill_scores(
    weights: Weights,
    contacts: np.ndarray,
    activities: np.ndarray,
    totals: np.ndarray,
    kept: tuple[np.ndarray, ...],
    lowest: int,
    links: Links,
) -> None:
    borders, elements, places = kept
    for k in range(len(weights.genes)):
        apart = len(weights.distance_scale) > 0 and not weights.from_map[k]
        for at in range(borders[k], borders[k + 1]):
            element, row = elements[at], places[at]
            pair, activity = weights.offsets[k] + element - weights.first[k], np.float64(activities[element])
            scale = weights.distance_scale[element - lowest] if apart else weights.contact_scale[element - lowest]
            links.element[row], links.gene[row], links.from_map[row] = element, weights.genes[k], weights.from_map[k]
            links.activity[row], links.contact[row] = activity, contacts[pair]
            links.score[row] = activity * weights.weight[pair] / totals[k] if totals[k] > 0 else 0.0
            links.adapted_activity[row] = activity * contacts[pair] / scale if scale > 0 else 0.0


@kernel()
def _fill_distances(geometry: Geometry, starts: np.ndarray, ends: np.ndarray, links: Links) -> None:
    tss, offsets, near, far = geometry
    for row in range(len(links.gene)):
        element, gene = links.element[row], links.gene[row]
        left, right = starts[element] - PROMOTER_REACH, ends[element] + PROMOTER_REACH
        total, at_promoter = 0, False
        for at in range(offsets[gene], offsets[gene + 1]):
            total += half_bases_between(tss[at], near[element], far[element])
            at_promoter |= (left < tss[at]) & (tss[at] < right)
        links.distance[row] = total / (2 * (offsets[gene + 1] - offsets[gene]))
        links.self_promoter[row] = at_promoter
