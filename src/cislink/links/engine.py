"""One model on one landscape: its weights, and any sample's links."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from cislink.contacts.band import Band
from cislink.contacts.contact_map import ContactMap, Kind
from cislink.contacts.shrinkage import Ratios, ratios_of, use_of
from cislink.contacts.treatment import for_abc, for_gabc
from cislink.contacts.usage import Use
from cislink.links.abc import abc_weights, own_promoters
from cislink.links.gabc import gabc_weights
from cislink.links.geometry import geometry_of, windows_of
from cislink.links.landscape import Landscape
from cislink.links.models import Abc, Model
from cislink.links.scores import EVERY_PAIR, Links, Rule, kept_pairs, links_of, pair_keys
from cislink.links.weights import Weights

GENES_AT_ONCE = 2000
# ABC keeps a pair if its score, rounded to six decimals, is above the threshold.
_ABC_ROUNDING = 5e-7


class Engine:
    def __init__(self, landscape: Landscape, model: Model, keep_map_contact: bool = False) -> None:
        self.landscape, self.model, self._keep_map_contact = landscape, model, keep_map_contact
        self.geometry = geometry_of(landscape, model)
        self.windows = windows_of(landscape, self.geometry, model)

    @property
    def map_reach(self) -> int:
        """How far from the diagonal a contact map is needed: the window, and the spread of a gene's TSSs."""
        tss, offsets = self.geometry.tss, self.geometry.tss_offsets
        spread = (tss[offsets[1:] - 1] - tss[offsets[:-1]]).max(initial=0)
        return int(self.model.reach + spread + (self.landscape.ends - self.landscape.starts).max(initial=0))

    def use_of(self, contact_map: ContactMap) -> Use:
        return use_of(contact_map) if self.model.shrink_contacts else Use.AS_IT_IS

    def weights(self, genes: range, contact_map: ContactMap | None = None) -> Weights:
        """The weights of these genes, which fill whole chromosomes; one, if a contact map is given."""
        contacts = self._treated(contact_map) if contact_map else None
        if isinstance(self.model, Abc):
            return abc_weights(self.landscape, self.geometry, genes, self.model, contacts, self._keep_map_contact)
        return gabc_weights(self.landscape, self.geometry, genes, self.model, contacts)

    def _treated(self, contact_map: ContactMap) -> Band | Ratios | None:
        use = self.use_of(contact_map)
        if use is Use.TOO_COARSE:
            return None
        if use is not Use.AS_IT_IS:
            return ratios_of(contact_map)
        if self.model.shrink_contacts and contact_map.holds_counts():
            contact_map = replace(contact_map, kind=Kind.BALANCED)
        return for_abc(contact_map) if isinstance(self.model, Abc) else for_gabc(contact_map, self.model.pseudocount)

    def links(
        self, weights: Weights, activity: np.ndarray, threshold: float, wanted: np.ndarray
    ) -> tuple[Links, np.ndarray]:
        """The wanted genes' links, and their sums of activity x weight. `EVERY_PAIR` keeps all candidates."""
        rounds = isinstance(self.model, Abc) and threshold != EVERY_PAIR
        keeps_inactive = isinstance(self.model, Abc) and not self.model.require_signal
        cutoff = float(threshold + _ABC_ROUNDING * rounds)
        kept = kept_pairs(weights, activity, Rule(cutoff, wanted, self.windows, *self._promoter_rule, keeps_inactive))
        return links_of(weights, activity, kept, self.geometry, self.landscape), kept.totals

    def pairs(
        self, weights: Weights, activity: np.ndarray, threshold: float, wanted: np.ndarray
    ) -> tuple[Links, np.ndarray]:
        """All candidate pairs of the wanted genes, and whether each is a link."""
        pairs, links = (self.links(weights, activity, cutoff, wanted)[0] for cutoff in (EVERY_PAIR, threshold))
        linked = np.zeros(len(pairs.gene), bool)
        linked[np.searchsorted(pair_keys(pairs.element, pairs.gene), pair_keys(links.element, links.gene))] = True
        return pairs, linked

    @cached_property
    def _promoter_rule(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """ABC links no gene to another's promoter, and links it to its own whatever the score."""
        landscape = self.landscape
        barred, owners, kept = np.zeros(len(landscape.elements), bool), np.empty(0, np.int64), np.empty(0, np.int64)
        if isinstance(self.model, Abc):
            barred = (landscape.elements["class"] == "promoter").to_numpy().copy()
            if self.model.self_promoters:
                owners, kept = own_promoters(landscape.starts, landscape.ends, self.geometry.tss)
        return barred, np.searchsorted(owners, np.arange(len(landscape.genes) + 1)), kept


def packed(chromosomes: Iterable[range]) -> Iterator[range]:
    """Join the genes of neighbouring small chromosomes, so that thousands of contigs cost no more than their genes."""
    pack = range(0)
    for genes in chromosomes:
        if pack and (pack.stop != genes.start or len(pack) + len(genes) > GENES_AT_ONCE):
            yield pack
            pack = range(0)
        pack = range(pack.start if pack else genes.start, genes.stop)
    if pack:
        yield pack
