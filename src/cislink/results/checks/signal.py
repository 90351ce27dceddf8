"""A sample's depth and signal: against what a genome needs, against chance, and against the other samples."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from math import inf
from statistics import median
from typing import Any, NamedTuple

from cislink.results.checks.routes import ROUTES, route_of
from cislink.results.checks.rules import PERCENT, TIMES, WHOLE, Check, Gravity, Range
from cislink.results.wording import ASSAYS

FEWEST_PEERS = 3
_SHALLOW = "The sample has too few reads, so its links are noisy. {if_shallow}"
_NOISE = "The signal is not enriched at promoters, so the links are unreliable. {if_noise}"
_WEAK = "Most of the reads are background, so the activity is noisy. {if_noise}"

_FRAGMENTS = Range("Fragments per Mb", 700, inf, WHOLE, _SHALLOW, gravity=Gravity.SHALLOW)
_READS = Range("Reads per Mb", 1400, inf, WHOLE, _SHALLOW, gravity=Gravity.SHALLOW)
# Peaks that were called on noise capture noise, but they cannot raise promoters, which the annotation fixes.
_OVER_GENOME = Range("Promoter enrichment", 2.5, inf, TIMES, _NOISE, gravity=Gravity.NOISE)
_OVER_OTHERS = Range("Promoter-to-distal ratio", 1.15, inf, "{:.2f}x".format, _NOISE, gravity=Gravity.NOISE)
_AT_PROMOTERS = {
    "reads": _OVER_GENOME,
    "fragments": _OVER_GENOME,
    # Random peaks give about 2.5, because those near a promoter count as part of it.
    "peaks": _OVER_GENOME._replace(name="Peak signal at promoters", low=5),
    # A track of fold changes has a high floor.
    "bigwig": _OVER_GENOME._replace(name="Promoter-to-mean ratio", low=1.5),
    # A table says nothing of the genome between its elements.
    "regions": _OVER_OTHERS,
    "matrix": _OVER_OTHERS,
}
_BEYOND_CHANCE = Range("Reads in elements above chance", 0.1, inf, PERCENT, _WEAK, gravity=Gravity.WEAK)
_H3K27AC_BEYOND_CHANCE = _BEYOND_CHANCE._replace(low=0.02)

_FEWER = "The sample has far less data than the others, so its links are noisier and not comparable. {if_shallow}"
_FLATTER = "The sample has far more background than the others. {if_noise}"
_UNLIKE = "Promoter activity differs more from the other samples' than cell types usually do. {if_noise}"
# Each figure is a share of the median of the samples that have it.
_AGAINST_PEERS = {
    "depth": Range("Relative depth", 0.1, inf, PERCENT, _FEWER, gravity=Gravity.SHALLOW),
    "active": Range("Relative number of elements", 0.1, inf, PERCENT, _FEWER, gravity=Gravity.SHALLOW),
    "enrichment": Range("Relative enrichment", 0.25, inf, PERCENT, _FLATTER, gravity=Gravity.WEAK),
    "likeness": Range("Relative correlation", 0.4, inf, PERCENT, _UNLIKE, gravity=Gravity.UNLIKE),
}
# Below this correlation, the samples have too little in common for one of them to stand out.
_LEAST_USUAL_LIKENESS = 0.4


class _Figure(NamedTuple):
    """Samples are peers if they have the same figure."""

    kind: str
    group: str
    route: str


def signal_checks(samples: Mapping[str, Mapping[str, Any]]) -> dict[str, list[Check]]:
    """From the run record's samples."""
    checks = {name: list(_own_checks(sample["facts"], sample["measures"])) for name, sample in samples.items()}
    peers: dict[_Figure, dict[str, float]] = defaultdict(dict)
    for name, sample in samples.items():
        for figure, value in _figures(sample["facts"], sample["measures"]).items():
            if value is not None:
                peers[figure][name] = value
    for (kind, group, route), values in peers.items():
        usual = median(values.values())
        if len(values) >= FEWEST_PEERS and usual > (_LEAST_USUAL_LIKENESS if kind == "likeness" else 0):
            for name, value in values.items():
                check = _AGAINST_PEERS[kind].check(group, max(value, 0) / usual, **_remedies(route))
                checks[name].append(check._replace(expected=f"{check.expected} of the median"))
    return checks


def _own_checks(facts: Mapping[str, Any], measures: Mapping[str, Any]) -> Iterator[Check]:
    if "cells" in facts:
        yield Check("Cells", "Number", WHOLE(facts["cells"]))
        yield Check("Cells", "Fragments", WHOLE(facts["fragments"]))
        if megabases := measures["signal"]["activity"]["megabases"]:
            yield _FRAGMENTS.check("Cells", facts["fragments"] / megabases, **_remedies(route_of(facts)))
    for assay, group, route in _tracks(facts):
        signal, remedies = measures["signal"][assay], _remedies(route)
        if route in ("reads", "fragments"):
            yield from _read_checks(assay, facts["reads"][assay], signal, route)
        if (enrichment := _enrichment(signal, route)) is not None:
            yield _AT_PROMOTERS[route].check(group, enrichment, **remedies)


def _read_checks(assay: str, reads: Mapping[str, Any], signal: Mapping[str, Any], route: str) -> Iterator[Check]:
    group, remedies = ASSAYS[assay], _remedies(route)
    yield Check(group, "Reads", WHOLE(reads["total"]))
    if route == "reads" and signal["megabases"]:
        yield _READS.check(group, reads["total"] / signal["megabases"], **remedies)
    yield Check(group, "Reads in elements", PERCENT(reads["in_elements"]))
    # Where elements cover most of the genome, no library could do much better than chance.
    if (chance := signal["share_in_elements"]) < 0.5:
        rule = _H3K27AC_BEYOND_CHANCE if assay == "h3k27ac" else _BEYOND_CHANCE
        yield rule.check(group, max(reads["in_elements"] - chance, 0) / (1 - chance), **remedies)


def _figures(facts: Mapping[str, Any], measures: Mapping[str, Any]) -> dict[_Figure, float | None]:
    """Groups of cells differ in size by nature, so their depths are not compared."""
    figures = {_Figure("likeness", "Activity", route_of(facts)): measures["likeness"]}
    for assay, group, route in _tracks(facts):
        signal = measures["signal"][assay]
        if route in ("reads", "fragments"):
            figures[_Figure("enrichment", group, route)] = _enrichment(signal, route)
        if route == "reads":
            figures[_Figure("depth", group, route)] = facts["reads"][assay]["total"]
        if route == "regions":
            figures[_Figure("depth", group, route)] = signal["counts"]
        if route in ("regions", "peaks"):
            figures[_Figure("active", group, route)] = signal["active"]
    return figures


def _tracks(facts: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    """The key, heading and route of each assay, or of the activity where that came ready-made."""
    assays = [(assay, ASSAYS[assay], route_of(facts, assay)) for assay in sorted(facts.get("reads", ()))]
    return assays if assays else [("activity", "Activity", route_of(facts))]


def _enrichment(signal: Mapping[str, Any], route: str) -> float | None:
    """How many times more signal promoters have than chance would give them. None where there are too few."""
    if route in ("regions", "matrix"):
        return signal["promoters_over_others"]
    if signal["at_promoters"] is None or not signal["megabases"]:
        return None
    # Reads that are spread evenly over M megabases give an RPKM of 1000 / M.
    return signal["at_promoters"] * signal["megabases"] / 1000


def _remedies(route: str) -> dict[str, str]:
    return ROUTES[route]._asdict()
