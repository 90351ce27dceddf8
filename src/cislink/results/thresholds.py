"""A sample's thresholds, which follow from what its elements and its weights turned out to be."""

from collections.abc import Collection, Mapping
from typing import Any

from cislink.links.extent import covered_length
from cislink.links.models import Abc
from cislink.links.thresholds import choose_threshold, is_human, unlike_calibration
from cislink.results.sample import Cohort

# Precision and recall of single elements in the benchmark of docs/crispr.md, by model, H3K27ac and threshold.
MEASURED = {
    ("gabc", False, 0.02): (0.57, 0.35),
    ("gabc", True, 0.02): (0.61, 0.40),
    ("abc", False, 0.013): (0.48, 0.51),
    ("abc", False, 0.016): (0.51, 0.45),
    ("abc", True, 0.016): (0.55, 0.54),
    ("abc", True, 0.017): (0.57, 0.52),
}


class ThresholdChoice:
    """For the samples of one cohort. `contact` is `map`, `average` or `distance`."""

    def __init__(self, cohort: Cohort, contact: str) -> None:
        self._cohort, self._contact = cohort, contact
        self._human = is_human(cohort.element_set.assembly.name, cohort.element_set.genes)

    def of(
        self, sample: str, assays: Collection[str], fixed: Mapping[str, Mapping[str, Any]]
    ) -> dict[str, dict[str, Any]]:
        """What the run record says of each model's threshold. Those that the user or a training `fixed` stand."""
        difference = self._difference(sample) if Abc.name in self._cohort.models else None
        records: dict[str, dict[str, Any]] = {}
        for model in self._cohort.models:
            value, origin = choose_threshold(model, None, assays, self._contact, normalised=difference is None)
            records[model] = {"threshold": value, "threshold_origin": origin}
            records[model] |= self._accuracy(model, "h3k27ac" in assays, value)
            if origin == "nearest":
                records[model]["not_calibrated_for"] = difference
        return records | {model: dict(record) for model, record in fixed.items()}

    def _accuracy(self, model: str, has_h3k27ac: bool, threshold: float) -> dict[str, Any]:
        if model == Abc.name and self._contact != "distance":
            return {"recall": 0.7, "measured_on": "K562 CRISPR screens with Hi-C, by ABC's authors"}
        precision, recall = MEASURED[model, has_h3k27ac, threshold]
        signal = "DNase and H3K27ac" if has_h3k27ac else "DNase"
        return {"precision": precision, "recall": recall, "measured_on": f"K562 CRISPR screens, from {signal} peaks"}

    def _difference(self, sample: str) -> str | None:
        element_set = self._cohort.element_set
        covered = covered_length(self._cohort.landscape.starts[element_set.activity(sample) > 0])
        return unlike_calibration(element_set.facts[sample], self._human, covered)
