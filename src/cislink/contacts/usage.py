"""What a run did with a contact map, from the facts that it records of each chromosome."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any

from cislink.base.errors import examples

Facts = Mapping[str, Any]
# Genes that lean on distance lose links under the higher threshold of a map, so they must be few.
LEAST_SHARE_FOR_MAP_THRESHOLD = 0.8
LEAST_SHARE_TO_MENTION = 0.1


class Use(StrEnum):
    """Whether a chromosome's values served as its contacts, or why not."""

    AS_IT_IS = "as it is"
    COARSE = "coarse"
    SHALLOW = "shallow"
    FLAT = "flat"
    TOO_COARSE = "too coarse"


_ADJUSTS = "contact there comes from distance, adjusted by the map's observed over expected"
_SENTENCES = {
    None: "has nothing usable for {where}; contact there comes from distance",
    Use.COARSE: "has coarse bins of {resolution:,} bp on {where}; " + _ADJUSTS,
    Use.SHALLOW: "has too few contacts for bins of {resolution:,} bp on {where}; " + _ADJUSTS,
    Use.FLAT: "shows almost no decay with distance on {where}; " + _ADJUSTS,
    Use.TOO_COARSE: "has bins of {resolution:,} bp, too coarse to use; contact comes from distance",
}


def merged_facts(shards: Iterable[Facts | None]) -> dict[str, Any] | None:
    """One map's facts, from those of the tasks that each read some of its chromosomes."""
    found = [shard for shard in shards if shard]
    if not found:
        return None
    chromosomes = {chrom: facts for shard in found for chrom, facts in shard["chromosomes"].items()}
    return {**found[0], "chromosomes": chromosomes, "genes": sum(shard["genes"] for shard in found)}


def contact_kind(facts: Facts | None) -> str:
    """Which of ABC's thresholds suits the contacts: that of a `map`, of an `average` or of `distance`."""
    if not facts:
        return "distance"
    direct = sum(each["genes_covered"] for each in facts["chromosomes"].values() if use_on(each) == Use.AS_IT_IS)
    if facts["shrink_contacts"] and direct < LEAST_SHARE_FOR_MAP_THRESHOLD * facts["genes"]:
        return "distance"
    return "average" if facts["average"] else "map"


def describe_use(facts: Facts) -> list[str]:
    """A sentence for each way in which the map was not simply taken as it is."""
    by_use = defaultdict(list)
    for chrom, each in facts["chromosomes"].items():
        by_use[use_on(each)].append(chrom)
    sentences = [
        f"The contact map {sentence.format(where=examples(by_use[use], 10), resolution=facts['resolution'])}."
        for use, sentence in _SENTENCES.items()
        if by_use[use]
    ]
    used = [each for each in facts["chromosomes"].values() if use_on(each) not in (None, Use.TOO_COARSE)]
    genes, covered = (sum(each.get(key, 0) for each in used) for key in ("genes", "genes_covered"))
    if genes - covered > LEAST_SHARE_TO_MENTION * genes:
        sentences.append(
            f"The contact map is empty at {genes - covered:,} of {genes:,} genes; their contact comes from distance."
        )
    return sentences


def use_on(chromosome: Facts | None) -> Use | None:
    """Results of format 1 used every map as it was."""
    return Use(chromosome.get("use", Use.AS_IT_IS)) if chromosome else None
