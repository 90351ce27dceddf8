"""Weights from a contact map, chromosome by chromosome, and the facts of how the map was used."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from cislink.contacts.contact_map import ContactMap
from cislink.links.engine import Engine, packed
from cislink.links.weights import Weights

if TYPE_CHECKING:
    from cislink.contacts.reader import ContactSource


class Weigher:
    """The weights of some models on one landscape, for the genes of whole chromosomes."""

    def __init__(self, engines: Sequence[Engine], genes: range, source: "ContactSource | None") -> None:
        self._engines, self._source, self._landscape = engines, source, engines[0].landscape
        self._genes = self._landscape.genes_by_chromosome(genes)
        self._shrinks = engines[0].model.shrink_contacts
        self._chromosomes: dict[str, Any] = {
            chrom: None for chrom, own in self._genes.items() if self._landscape.elements_around(own)
        }

    def weights(self, maps_only: bool = False) -> Iterator[tuple[Engine, Weights, bool]]:
        """Each model's weights for runs of genes in genome order, and whether the map had their chromosome."""
        reach = max(engine.map_reach for engine in self._engines)
        waiting: list[range] = []
        with self._readable() as source:
            for chrom, genes in self._genes.items():
                contact_map = None  # frees the last one before the next is read
                if source and chrom in self._chromosomes:
                    contact_map = source.read(chrom, reach, strict=self._shrinks)
                if contact_map is None:
                    if not maps_only:
                        waiting.append(genes)
                    continue
                yield from self._from_distance(waiting)
                yield from ((engine, engine.weights(genes, contact_map), True) for engine in self._engines)
                self._chromosomes[chrom] = self._facts_of(contact_map, genes)
                waiting = []
        yield from self._from_distance(waiting)

    def _readable(self) -> "AbstractContextManager[ContactSource | None]":
        if self._source is None:
            return nullcontext()
        from cislink.contacts.fit import chromosome_wise

        return chromosome_wise(self._source)

    def facts(self) -> dict[str, Any] | None:
        """What `contacts.usage` reads, once all weights have been taken."""
        if not self._source:
            return None
        return {
            "format": self._source.format,
            "resolution": self._source.resolution,
            "average": self._source.is_average,
            "shrink_contacts": self._shrinks,
            "genes": sum(len(self._genes[chrom]) for chrom in self._chromosomes),
            "chromosomes": self._chromosomes,
        }

    def _from_distance(self, chromosomes: list[range]) -> Iterator[tuple[Engine, Weights, bool]]:
        return ((engine, engine.weights(genes), False) for genes in packed(chromosomes) for engine in self._engines)

    def _facts_of(self, contact_map: ContactMap, genes: range) -> dict[str, Any]:
        from cislink.contacts.fit import decay

        distances, contacts = ([float(f"{value:.4g}") for value in values] for values in decay(contact_map))
        covered = contact_map.covers(self._landscape.genes["tss"].to_numpy()[genes] - 1)
        return {
            "normalisation": contact_map.normalisation,
            "use": self._engines[0].use_of(contact_map).value,
            "genes": len(genes),
            "genes_covered": int(covered.sum()) if self._shrinks else len(genes),
            "distances": distances,
            "mean_contacts": contacts,
        }
