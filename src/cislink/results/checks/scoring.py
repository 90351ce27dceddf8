"""Checks of what a sample was scored with, and of the links that came of it."""

from collections.abc import Iterator, Mapping
from typing import Any

from cislink.base.errors import examples
from cislink.links.models import Abc, Gabc
from cislink.results.checks.routes import ROUTES, route_of
from cislink.results.checks.rules import PERCENT, TENTHS, WHOLE, Check, Gravity, Range
from cislink.results.wording import MODELS, length

_DENSITY = Range(
    "Active per Mb", 15, 600, WHOLE,
    "There are few elements, which inflates the scores. {if_few_elements}",
    "There are many elements, which lowers the scores. {if_many_elements}",
    Gravity.SYMPTOM,
)  # fmt: skip
_WIDTH = Range(
    "Median width", 150, 2000, length,
    "The elements are narrow, so each has few reads. {if_odd_widths}",
    "The elements are wide, so one may hold several enhancers. {if_odd_widths}",
)  # fmt: skip
_DECAY = Range(
    "Decay exponent", 0.7, 1.4, "{:.2f}".format,
    "Contact falls too slowly with distance. Give observed contacts, not observed/expected or loop calls; "
    "if the map is right, pass the result of `cislink contacts fit` as --hic-gamma and --hic-scale.",
    "Contact falls too fast with distance. Check that the map is complete out to 1 Mb; "
    "if it is right, pass the result of `cislink contacts fit` as --hic-gamma and --hic-scale.",
)  # fmt: skip
_LINK_RANGES = {
    "per_gene": Range(
        "Links per gene", 1.5, 15, TENTHS,
        "Genes have few links. Check that the elements include distal peaks, or lower --{model}-threshold.",
        "Genes have many links, which suggests flat or noisy activity. Check the signal, or raise --{model}-threshold.",
        Gravity.SYMPTOM,
    ),
    "per_element": Range(
        "Genes per element", 1, 5, TENTHS,
        if_high="Each element is linked to many genes. Check that there are enough elements, and that the annotation "
        "lists genes, not transcripts; or raise --{model}-threshold.",
        gravity=Gravity.SYMPTOM,
    ),
    "distance": Range(
        "Median distance", 3000, 100_000, length,
        "The links are unusually short. That is normal in a compact genome. Otherwise, check that the elements "
        "include distal peaks.",
        "The links are unusually long, so many genes may lack an active element nearby. Check that no peaks are "
        "missing and that all files are of one assembly; if you gave only H3K27ac, add DNase-seq or ATAC-seq.",
        Gravity.SYMPTOM,
    ),
}  # fmt: skip
# Their thresholds are set to find 70% of enhancers, which takes more links.
_TRAINED_RANGES = _LINK_RANGES | {"per_gene": _LINK_RANGES["per_gene"]._replace(high=30)}
_ORIGINS = {"nearest": "not calibrated", "user": "your own"}
_NOT_CALIBRATED = (
    "No threshold is calibrated for {data}, so the closest is used. "
    "Rely on the ranking more than on the threshold, or choose --{model}-threshold with --crispr-labels."
)


def scoring_checks(sample: Mapping[str, Any], contacts: Mapping[str, Any] | None) -> Iterator[Check]:
    """From a sample of the run record, and the measures of its map."""
    facts, measures = sample["facts"], sample["measures"]
    remedies = ROUTES[route_of(facts)]._asdict()
    if "peaks" in facts:
        yield Check("Elements", "Peaks", WHOLE(facts["peaks"]))
    if "normalisation" in facts:
        yield Check("Elements", "Normalisation", facts["normalisation"])
    yield Check("Elements", "Number", WHOLE(measures["elements"]["count"]))
    activity = measures["signal"]["activity"]
    if activity["megabases"]:
        yield _DENSITY.check("Elements", activity["active"] / activity["megabases"], **remedies)
    yield _WIDTH.check("Elements", measures["elements"]["width"], **remedies)
    if contacts:
        yield from _contact_checks(contacts)
    for model, found in sample["models"].items():
        yield from _link_checks(model, found, measures["links"][model], bool(contacts))


def _contact_checks(contacts: Mapping[str, Any]) -> Iterator[Check]:
    """Where a map gave way to distance, the run's own messages say so."""
    yield Check("Hi-C", "Bin size", length(contacts["resolution"]))
    weak = any("VC" in name for name in contacts["normalisations"])
    advice = "The map has only coverage (VC) factors in places. Add SCALE, KR or ICE factors to it." if weak else ""
    yield Check("Hi-C", "Normalisation", examples(contacts["normalisations"], 20), "balanced", advice)
    yield Check("Hi-C", "Chromosomes missing", examples(contacts["lacking"], 3))
    if contacts["gamma"] is not None:
        decay = _DECAY.check("Hi-C", contacts["gamma"])
        yield decay if contacts["used_as_it_is"] else decay._replace(advice="")


def _link_checks(model: str, facts: Mapping[str, Any], measures: Mapping[str, Any], has_map: bool) -> Iterator[Check]:
    group, origin = MODELS[model], facts["threshold_origin"]
    threshold = f"{facts['threshold']:.3g}, {_ORIGINS.get(origin, origin)}"
    data = facts.get("not_calibrated_for", "such data")
    note = _NOT_CALIBRATED.format(data=data, model=model) if origin == "nearest" else ""
    yield Check(group, "Threshold", threshold, advice=note, gravity=Gravity.NOTE)
    for measure in ("precision", "recall"):
        if measure in facts:
            yield Check(group, f"{measure.title()} in CRISPR screens", PERCENT(facts[measure]))
    yield Check(group, "Links", WHOLE(facts["links"]))
    yield Check(group, "Genes with links", WHOLE(facts["linked_genes"]))
    for key, expected in (_LINK_RANGES if model in (Abc.name, Gabc.name) else _TRAINED_RANGES).items():
        if measures["per_gene"] or key == "per_gene":
            yield expected.check(group, measures[key], model=model)
    if has_map and facts["linked_genes"]:
        yield Check(group, "Genes without Hi-C", PERCENT(measures["genes_from_distance"] / facts["linked_genes"]))
