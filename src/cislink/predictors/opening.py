"""Any model of a run, for one sample: as the run chooses it, or from the finished results."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cislink.links.scores import Links
from cislink.predictors.link_model import LinkModel, Offer, TrainedModel
from cislink.predictors.registry import TRAINED
from cislink.results.folder import FinishedRun
from cislink.results.sample import Sample
from cislink.results.scoring import scored_links

_OF_OWN_THRESHOLD = ("not_calibrated_for", "precision", "recall", "measured_on")


class BaseModel(LinkModel):
    """ABC or gABC."""

    def __init__(self, sample: Sample, name: str) -> None:
        self.sample, self.engine, self.threshold = sample, sample.store(name).engine, sample.thresholds[name]

    def links(self) -> Iterator[Links]:
        return scored_links(self.sample, self.engine.model.name)

    def pairs(self, genes: np.ndarray) -> Iterator[tuple[Links, np.ndarray]]:
        sample, wanted = self.sample, self._mask_of(genes)
        for weights in sample.store(self.engine.model.name).pieces(wanted):
            pairs, linked = self.engine.pairs(weights, sample.activity, self.threshold, wanted)
            yield pairs, linked & sample.reported[pairs.gene]


def choose_model(
    name: str, sample: Sample, offer: Offer, threshold: float | None = None
) -> tuple[TrainedModel, dict[str, Any]]:
    """A trained model, and its entry in the run record. `threshold` is the user's."""
    model = TRAINED[name].load().choose(name, sample, offer)
    record = model.record()
    if threshold is not None:
        model.threshold = threshold
        record = {key: record[key] for key in record if key not in _OF_OWN_THRESHOLD} | {"threshold_origin": "user"}
    return model, {"threshold": model.threshold} | record


def open_model(results: FinishedRun, sample: Sample, name: str) -> LinkModel:
    """It can score all pairs again, not only the links that the results hold."""
    name, records = results.model_named(name), results.record(sample.name)["models"]
    if name not in TRAINED:
        return BaseModel(sample, name)
    model = TRAINED[name].load().reopen(sample, records[name], results.folder)
    model.threshold = records[name]["threshold"]
    return model
