"""A learned model on one sample."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from cislink.links.extent import covered_length
from cislink.links.scores import Links
from cislink.links.thresholds import is_human
from cislink.predictors.e2g_variants import DATA
from cislink.predictors.features.by_name import Features, LogOdds, in_link_order, logistic
from cislink.predictors.learned.genes import genes_kept, genes_left_out, has_promoters
from cislink.predictors.learned.model import BASE_SETTINGS, OF_PROMOTERS, UBIQUITOUS, LearnedModel
from cislink.predictors.learned.model_file import load_model, save_model
from cislink.predictors.learned.shares import PlainShares
from cislink.predictors.link_model import Offer, TrainedModel
from cislink.results import file_names
from cislink.results.sample import Sample

ACCESSIBILITY, H3K27AC = "accessibility", "h3k27ac"
# Covers the rounding of single precision.
_LEEWAY = 0.01
# With fewer active elements in a megabase, the shipped models recall 60% or less in K562.
_LEAST_DENSITY = 40


@cache
def shipped_model(variant: str) -> LearnedModel:
    return load_model(DATA / f"learned.{variant}.json")


class Learned(TrainedModel):
    """`variant` names a shipped model. The user's has none."""

    def __init__(
        self, sample: Sample, model: LearnedModel, variant: str | None = None, offer: Offer | None = None
    ) -> None:
        self.sample, self.model, self.variant, self._offer = sample, model, variant, offer
        self._store, self._is_format_1 = sample.store(model.base), model.format_version == 1
        self.engine, self.threshold = self._store.engine, model.threshold
        self._features = Features(sample, self._store if self._is_format_1 else PlainShares(self._store))

    @classmethod
    def choose(cls, name: str, sample: Sample, offer: Offer) -> Self:
        if offer.choice is None:
            # Ready-made activity gets the model that keeps its recall with or without H3K27ac.
            variant = H3K27AC if "h3k27ac" in offer.assays else ACCESSIBILITY
            return cls(sample, shipped_model(variant), variant, offer)
        model = load_model(Path(offer.choice))
        bases = {base: asdict(settings) for base, settings in sample.cohort.models.items()}
        model.require_inputs(bases, offer.assays, sample.genes[UBIQUITOUS].any())
        return cls(sample, model, offer=offer)

    @classmethod
    def reopen(cls, sample: Sample, record: Mapping[str, Any], results: Path) -> Self:
        variant = record.get("variant")
        return cls(sample, load_model(_kept_file(results, variant)), variant)

    def keep(self, results: Path) -> None:
        path = _kept_file(results, self.variant)
        path.parent.mkdir(parents=True, exist_ok=True)
        save_model(path, self.model)

    def record(self) -> dict[str, Any]:
        training = self.model.training
        record: dict[str, Any] = {"threshold_origin": "trained"}
        if self.variant:
            record = {"threshold_origin": "calibrated", "variant": self.variant}
        if self._offer and (difference := _unlike_training(self.sample, self.model, self._offer)):
            record |= {"threshold_origin": "nearest", "not_calibrated_for": difference}
        if training.precision is not None:
            screen = "K562 CRISPR screens" if self.variant else training.labels
            record |= {"precision": training.precision, "recall": training.recall}
            record["measured_on"] = f"{screen}, on held-out chromosomes"
        return record

    def left_out(self) -> dict[str, np.ndarray]:
        return {} if self._is_format_1 else genes_left_out(self._features)

    def links(self) -> Iterator[Links]:
        wanted = self.sample.reported & self._kept_genes
        if self._is_format_1:
            return (in_link_order(map(self._linked, batches)) for batches in self._features.candidates(wanted))
        return map(self._linked, self._promising(wanted))

    def pairs(self, genes: np.ndarray) -> Iterator[tuple[Links, np.ndarray]]:
        for pairs in map(self.scored, self._features.all_candidates(self._mask_of(genes))):
            yield pairs, self.is_link(pairs)

    def _promising(self, wanted: np.ndarray) -> Iterator[Links]:
        """All pairs that reach the threshold, and a few more."""
        chance = np.clip(np.float64(self.threshold) * (1 - 1e-6), 1e-300, None)
        bar = np.log(chance) - np.log1p(-chance) - _LEEWAY
        needed = np.where(wanted, bar - self._log_odds.of_genes, np.inf).astype(np.float32)
        lines = self.model.features["score"], self.model.features["distance"]
        return PlainShares(self._store).reaching(
            self.sample.activity, self._features.relative, lines, self._log_odds.of_elements, needed
        )

    def scored(self, pairs: Links) -> Links:
        score = logistic(self._log_odds(pairs))
        if self._is_format_1:
            return pairs._replace(score=score * self._features.of_pairs("site_share", pairs))
        return pairs._replace(score=score * (self._kept_genes[pairs.gene] & (pairs.score > 0)))

    def _linked(self, candidates: Links) -> Links:
        pairs = self.scored(candidates)
        return pairs.where(np.flatnonzero(self.is_link(pairs)))

    @cached_property
    def _kept_genes(self) -> np.ndarray:
        return np.ones(len(self.sample.genes), bool) if self._is_format_1 else genes_kept(self._features)

    @cached_property
    def _log_odds(self) -> LogOdds:
        curves, intercept = dict(self.model.features), self.model.intercept
        if not self._is_format_1 and not has_promoters(self.sample):
            # Both are logarithms of ratios to the mean, so 0 is the average.
            intercept += sum(curves.pop(name)(np.zeros(1)).item() for name in OF_PROMOTERS if name in curves)
        return LogOdds(self._features, curves, intercept)


def _kept_file(results: Path, variant: str | None) -> Path:
    path = results / file_names.LEARNED_MODEL
    return path.with_suffix(f".{variant}.json") if variant else path


def _unlike_training(sample: Sample, model: LearnedModel, offer: Offer) -> str | None:
    """The first thing that sets the sample apart from the data on which the model was measured."""
    differences = {"elements that leave out the promoters": model.format_version > 1 and not has_promoters(sample)}
    if setting := model.other_setting(asdict(sample.cohort.models[model.base])):
        differences[f"this {BASE_SETTINGS[setting]}"] = True
    if offer.choice is None:
        element_set, active = sample.cohort.element_set, sample.cohort.landscape.starts[sample.activity > 0]
        differences |= {
            "a genome other than human hg19 or hg38": not is_human(element_set.assembly.name, element_set.genes),
            "H3K27ac alone": list(offer.assays) == ["h3k27ac"],
            "so few active elements": len(active) < _LEAST_DENSITY * covered_length(active) / 1e6,
        }
    elif model.training.contact:
        uses_map, had_map = (contact != "distance" for contact in (offer.contact, model.training.contact))
        differences["contacts from a map" if uses_map else "contact from distance"] = uses_map != had_map
    return next((difference for difference, applies in differences.items() if applies), None)
