"""Whether a sample looks sound, and what to do if it does not. docs/report.md gives the reasons for the ranges."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

from cislink.base.errors import examples
from cislink.results.wording import ASSAYS, MODELS, length


class Check(NamedTuple):
    """A check with advice is a warning. One that expects nothing is a plain fact."""

    group: str
    name: str
    found: str
    expected: str = ""
    advice: str = ""


class Range(NamedTuple):
    name: str
    low: float
    high: float
    spell: Callable[[float], str]
    if_low: str = ""
    if_high: str = ""

    def check(self, group: str, value: float) -> Check:
        low = self.spell(self.low)
        expected = f"at least {low}" if self.high == inf else f"{low} to {self.spell(self.high)}"
        advice = self.if_low if value < self.low else self.if_high if value > self.high else ""
        return Check(group, self.name, self.spell(value), expected, advice)


_PERCENT, _WHOLE, _TENTHS = "{:.0%}".format, "{:,.0f}".format, "{:.1f}".format
_POOR_SIGNAL = (
    "Few reads fall in elements, so activity is noisy. Check the library's enrichment and its assembly, "
    "or use a better replicate."
)
_ACCESSIBILITY = Range("Reads in elements", 0.2, inf, _PERCENT, _POOR_SIGNAL)
_H3K27AC = _ACCESSIBILITY._replace(low=0.05)
_DENSITY = Range(
    "Per Mb", 20, 500, _WHOLE,
    "With few elements, each gets too large a share. Give all of the sample's peaks, or loosen the peak calling.",
    "With many elements, each gets too small a share. Keep the strongest 150,000 or so (--top-peaks).",
)  # fmt: skip
_WIDTH = Range(
    "Median width", 150, 2000, length,
    "Elements this narrow catch few reads. Widen them to about 500 bp around their summits.",
    "Elements this wide lump enhancers together. Use about 500 bp around each summit.",
)  # fmt: skip
_DECAY = Range(
    "Decay exponent", 0.7, 1.4, "{:.2f}".format,
    "Contact falls too slowly with distance. Give observed contacts, not observed/expected or loop calls; "
    "if the map is right, pass the result of `cislink contacts fit` as --hic-gamma and --hic-scale.",
    "Contact falls too fast with distance. Check that the map is complete out to 1 Mb; "
    "if it is right, pass the result of `cislink contacts fit` as --hic-gamma and --hic-scale.",
)  # fmt: skip
_FROM_DISTANCE = Range(
    "Genes without Hi-C", 0, 0.25, _PERCENT,
    if_high="Many genes fell back on distance, because the map is sparse at their promoters or lacks their "
    "chromosome. Check its assembly, or use a coarser --contact-resolution or an average map.",
)  # fmt: skip
_LINK_RANGES = {
    "per_gene": Range(
        "Links per gene", 2, 10, _TENTHS,
        "Genes have few links. Check that the elements include distal peaks, or lower --{model}-threshold.",
        "Genes have many links, as with flat or noisy activity. Check the signal, or raise --{model}-threshold.",
    ),
    "per_element": Range(
        "Genes per element", 1, 5, _TENTHS,
        if_high="Each element is linked to many genes. Check that there are enough elements, and that the annotation "
        "lists genes, not transcripts; or raise --{model}-threshold.",
    ),
    "distance": Range(
        "Median distance", 3000, 100_000, length,
        "Links stay close to the promoter, as they do in compact genomes. Otherwise, check that the elements "
        "include distal peaks.",
        "Links reach unusually far. Check that elements, annotation and contacts are of one assembly.",
    ),
}  # fmt: skip
_ORIGINS = {"nearest": "not calibrated", "user": "your own"}
_NOT_CALIBRATED = (
    "ABC's thresholds were set for normalised DNase-seq or ATAC-seq reads, so the nearest one is used. Trust the "
    "ranking more than the cut-off, start from reads (--input), or choose --abc-threshold with --crispr-labels."
)


def sample_checks(
    record: Mapping[str, Any],
    elements: Mapping[str, Any] | None,
    contacts: Mapping[str, Any] | None,
    links: Mapping[str, Mapping[str, Any]],
) -> list[Check]:
    """From a sample's part of the run record and its measures. Promoter windows are given as no elements."""
    checks = list(_signal_checks(record["facts"]))
    if elements:
        checks.append(Check("Elements", "Number", _WHOLE(elements["count"])))
        checks += [_DENSITY.check("Elements", elements["per_megabase"]), _WIDTH.check("Elements", elements["width"])]
    if contacts:
        checks += _contact_checks(contacts)
    for model, measures in links.items():
        checks += _link_checks(model, record["models"][model], measures, bool(contacts))
    return checks


def grouped_warnings(checks: Mapping[str, Sequence[Check]]) -> list[dict[str, str]]:
    """Each warning once, with the samples that it concerns."""
    found = defaultdict(list)
    for sample, own in checks.items():
        for check in own:
            if check.advice:
                found[check._replace(found="")].append(f"{sample} ({check.found})")
    return [
        check._asdict() | {"found": (f"{len(samples):,} samples: " if len(samples) > 4 else "") + examples(samples, 4)}
        for check, samples in found.items()
    ]


def _signal_checks(facts: Mapping[str, Any]) -> Iterator[Check]:
    if "cells" in facts:
        advice = "Shallow groups give noisy links. Merge similar groups." if facts["shallow"] else ""
        yield Check("Cells", "Number", _WHOLE(facts["cells"]))
        yield Check("Cells", "Fragments", _WHOLE(facts["fragments"]), "at least 2,000,000", advice)
    for assay, reads in sorted(facts.get("reads", {}).items()):
        yield Check(ASSAYS[assay], "Reads", _WHOLE(reads["total"]))
        yield (_H3K27AC if assay == "h3k27ac" else _ACCESSIBILITY).check(ASSAYS[assay], reads["in_elements"])
    if "peaks" in facts:
        yield Check("Elements", "Peaks", _WHOLE(facts["peaks"]))
    if "normalisation" in facts:
        yield Check("Elements", "Normalisation", facts["normalisation"])


def _contact_checks(contacts: Mapping[str, Any]) -> Iterator[Check]:
    yield Check("Hi-C", "Bin size", length(contacts["resolution"]))
    weak = any("VC" in name for name in contacts["normalisations"])
    advice = "The map has only coverage (VC) factors in places. Add SCALE, KR or ICE factors to it." if weak else ""
    yield Check("Hi-C", "Normalisation", ", ".join(contacts["normalisations"]) or "none", "balanced", advice)
    advice = "Contact there comes from distance. If the map should cover them, check that it is complete."
    lacking = contacts["lacking"]
    yield Check("Hi-C", "Chromosomes missing", examples(lacking, 3), "none", advice if lacking else "")
    if contacts["gamma"] is not None:
        yield _DECAY.check("Hi-C", contacts["gamma"])


def _link_checks(model: str, facts: Mapping[str, Any], measures: Mapping[str, Any], has_map: bool) -> Iterator[Check]:
    group, origin = MODELS[model], facts["threshold_origin"]
    threshold = f"{facts['threshold']:.3g}, {_ORIGINS.get(origin, origin)}"
    expected = "" if origin == "user" else "calibrated or published"
    yield Check(group, "Threshold", threshold, expected, _NOT_CALIBRATED if origin == "nearest" else "")
    yield Check(group, "Links", _WHOLE(facts["links"]))
    yield Check(group, "Genes with links", _WHOLE(facts["linked_genes"]))
    for key, expected_range in _LINK_RANGES.items():
        if measures["per_gene"] or key == "per_gene":
            check = expected_range.check(group, measures[key])
            yield check._replace(advice=check.advice.format(model=model))
    if has_map and facts["linked_genes"]:
        yield _FROM_DISTANCE.check(group, measures["genes_from_distance"] / facts["linked_genes"])
