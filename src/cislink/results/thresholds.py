"""A sample's thresholds, which follow from what its elements and its weights turned out to be."""

from collections.abc import Collection, Mapping
from typing import Any

from cislink.links.extent import covered_length
from cislink.links.models import Abc
from cislink.links.thresholds import choose_threshold, is_human, unlike_calibration
from cislink.results.sample import Cohort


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
            if origin == "nearest":
                records[model]["not_calibrated_for"] = difference
        return records | {model: dict(record) for model, record in fixed.items()}

    def _difference(self, sample: str) -> str | None:
        element_set = self._cohort.element_set
        covered = covered_length(self._cohort.landscape.starts[element_set.activity(sample) > 0])
        return unlike_calibration(element_set.facts[sample], self._human, covered)
