"""ABC's weights: contact from the power law, or from Hi-C scaled to it (Fulco et al. 2019; Nasser et al. 2021)."""

import numpy as np

from cislink.contacts.band import Band
from cislink.contacts.powerlaw import REFERENCE
from cislink.contacts.shrinkage import Ratios
from cislink.elements.classes import PROMOTER_REACH
from cislink.genome.intervals import CHROMOSOME_SPACING, expand_slices, overlapping, slices
from cislink.links.geometry import Geometry, Ruler, batches, scored_genes
from cislink.links.landscape import Landscape
from cislink.links.models import Abc
from cislink.links.weights import Weights, chromosome_maxima, run_maxima

LEAST_PROMOTER_CONTACT = 0.01


def abc_weights(
    landscape: Landscape, geometry: Geometry, genes: range, model: Abc, contacts: Band | Ratios | None, keep: bool
) -> Weights:
    """The weights of whole chromosomes; of one, if there are contacts from a map. With `keep`, they hold those too."""
    around = landscape.elements_around(genes)
    rows = slice(around.start, around.stop)
    starts, ends, middles = landscape.starts[rows], landscape.ends[rows], geometry.near[rows]
    tss = geometry.tss[genes.start : genes.stop]
    first, last = slices(starts, ends, tss - model.reach, tss + model.reach)
    last = np.where(scored_genes(landscape, model)[genes], last, first)
    offsets = np.r_[0, (last - first).cumsum()]
    observed = _Observed(contacts, starts, ends, model) if isinstance(contacts, Band) else None
    anchors, positions = tss % CHROMOSOME_SPACING, middles // 2 % CHROMOSOME_SPACING

    ruler = Ruler(middles, middles)
    weight, from_map = np.empty(offsets[-1], np.float32), np.zeros(len(genes), bool)
    kept = np.empty(offsets[-1] if keep and contacts else 0, np.float32)
    for at in batches(last - first):
        pairs = slice(offsets[at.start], offsets[at.stop])
        distance = ruler.distances(tss[at], first[at], last[at]).astype(np.float64)
        # With a map, the power law is the pseudocount.
        adjusted = expected = model.power_law(distance)
        if observed:
            contact, from_map[at] = observed.contact(tss[at], first[at], last[at], distance)
            adjusted = contact * contact_scaling(distance, expected, model) + expected
            if keep:
                kept[pairs] = contact
        elif contacts:
            scaled, from_map[at] = expected * contacts.lookup(anchors[at], first[at], last[at], positions), True
            adjusted = scaled + expected
            if keep:
                kept[pairs] = scaled / contact_scaling(distance, expected, model)
        adjusted[distance >= model.reach] = 0
        weight[pairs] = adjusted
    if contacts and model.shrink_contacts:
        from_map &= contacts.contact_map.covers(anchors)

    chromosomes = landscape.gene_chromosomes[genes], landscape.element_chromosomes[rows]
    scale = chromosome_maxima(run_maxima(weight, offsets), *chromosomes)[first.min() :]
    first += around.start
    return Weights(np.array(genes), first, offsets, weight, weight[:0], scale, from_map, map_contact=kept)


def contact_scaling(distance: np.ndarray, expected: np.ndarray, model: Abc) -> np.ndarray:
    """The factor that gives a map the decay of the reference power law."""
    return REFERENCE(distance) / expected if model.scale_contacts else np.ones_like(expected)


def own_promoters(starts: np.ndarray, ends: np.ndarray, tss: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every (TSS, element) where the element overlaps that TSS's promoter."""
    return overlapping(starts, ends, tss - PROMOTER_REACH, tss + PROMOTER_REACH)


class _Observed:
    """One chromosome's Hi-C contacts, with the power law where the map cannot be trusted."""

    def __init__(self, band: Band, starts: np.ndarray, ends: np.ndarray, model: Abc) -> None:
        self.band, self.starts, self.ends, self.model = band, starts, ends, model
        self.middles = (starts + ends) // 2 % CHROMOSOME_SPACING
        self.poor_elements = band.poorly_covered(self.middles) & model.mend_low_coverage

    def contact(
        self, tss: np.ndarray, first: np.ndarray, last: np.ndarray, distance: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's contact, and whether each gene's comes from the map."""
        positions = tss % CHROMOSOME_SPACING
        contact = self.band.lookup(positions, first, last, self.middles).astype(np.float64)
        owners, elements = expand_slices(first, last)
        self._replace(contact, self.poor_elements[elements], distance)

        poor = self.band.poorly_covered(positions) & self.model.mend_low_coverage
        near = slice(first.min(), last.max())
        gene, promoter = own_promoters(self.starts[near], self.ends[near], tss)
        within = promoter + near.start - first[gene]
        paired = (within >= 0) & (within < (last - first)[gene])
        gene, pair = gene[paired], (np.r_[0, (last - first).cumsum()][gene] + within)[paired]
        poor[gene] |= np.bincount(gene, contact[pair], len(tss))[gene] < LEAST_PROMOTER_CONTACT
        self._replace(contact, poor[owners], distance)
        return contact, ~poor

    def _replace(self, contact: np.ndarray, pairs: np.ndarray, distance: np.ndarray) -> None:
        contact[pairs] = self.model.power_law(np.maximum(distance[pairs], self.band.contact_map.resolution))
