"""ENCODE-rE2G (Gschwind et al. 2023) and scE2G (Sheth, Qiu et al. 2024): a sample's scores and links."""

import shutil
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from cislink.files.atomic import link_or_copy
from cislink.files.store import load_json
from cislink.links.engine import Engine
from cislink.links.extent import covered_length
from cislink.links.models import Abc
from cislink.links.scores import Links
from cislink.links.summary import CLOSED_PROMOTER, NOT_REPORTED
from cislink.links.thresholds import unlike_calibration
from cislink.predictors.e2g_variants import SCE2G, Inputs, Variant, choose_variant, variant_named
from cislink.predictors.features.abc_values import abc_settings
from cislink.predictors.features.by_name import Features, LogOdds, in_link_order, logistic
from cislink.predictors.link_model import Offer, TrainedModel
from cislink.predictors.multiome.stored import DEPTH, Multiome
from cislink.predictors.published_tables import score_quantiles
from cislink.results.file_names import CORRELATIONS
from cislink.results.sample import Sample
from cislink.results.weight_store import WeightStore
from cislink.results.wording import listed

LEAST_TPM = 1
_AT_THRESHOLD = {"recall": 0.7, "measured_on": "K562 CRISPR screens, by the model's authors"}
_ABC_SETTINGS = {"reach": "--abc-window", "gamma": "--hic-gamma", "scale": "--hic-scale"}


class E2g(TrainedModel):
    """One variant on one sample. A power-law variant uses the power law even where the run has a map."""

    def __init__(self, sample: Sample, variant: Variant, multiome: Multiome | None = None) -> None:
        self.sample, self.variant, self.threshold = sample, variant, variant.threshold
        self.uses_map, self._offer = variant.contact != "distance", Offer((), variant.contact)
        if self.uses_map:
            base = sample.store(Abc.name)
        else:
            base = WeightStore(Engine(sample.cohort.landscape, abc_settings(sample)), [])
        self.engine, self.features = base.engine, Features(sample, base, variant.tss_table, multiome)
        self.scored_genes = self.features["open_promoter"]

    @classmethod
    def choose(cls, name: str, sample: Sample, offer: Offer) -> Self:
        variant = choose_variant(name, _inputs(offer), offer.choice)
        model = cls(sample, variant, Multiome.load(offer.multiome) if variant.rna and offer.multiome else None)
        model._offer = offer
        return model

    @classmethod
    def reopen(cls, sample: Sample, record: Mapping[str, Any], results: Path) -> Self:
        multiome = Multiome.load(results / record["correlations"]) if "correlations" in record else None
        return cls(sample, variant_named(record["variant"]), multiome)

    def record(self) -> dict[str, Any]:
        record: dict[str, Any] = {"threshold_origin": "calibrated", "variant": self.variant.name, **_AT_THRESHOLD}
        if departures := self.variant.departures(_inputs(self._offer)) + self.departures():
            record |= {"threshold_origin": "nearest", "not_calibrated_for": listed(departures, "or")}
        if self.variant.rna and self._offer.multiome:
            record |= load_json(self._offer.multiome / DEPTH)
            record |= {"arc_slope": round(self.features.rna.slope, 7), "correlations": self._correlations}
        return record

    def keep(self, results: Path) -> None:
        if self.variant.rna and self._offer.multiome:
            shutil.copytree(self._offer.multiome, results / self._correlations, copy_function=link_or_copy)

    @property
    def _correlations(self) -> str:
        return f"{CORRELATIONS}/{self._offer.folder}"

    def left_out(self) -> dict[str, np.ndarray]:
        return {CLOSED_PROMOTER: ~self.scored_genes, NOT_REPORTED: self.silent_genes}

    @cached_property
    def silent_genes(self) -> np.ndarray:
        """The genes that score 0 for lack of RNA. One that the matrix does not have is not among them."""
        if not self.variant.rna:
            return np.zeros(len(self.scored_genes), bool)
        return self.features.rna.multiome.tpm < LEAST_TPM

    def departures(self) -> list[str]:
        """What the published threshold is not calibrated for, beyond `Variant.departures`."""
        settings, sample = abc_settings(self.sample), self.sample
        covered = covered_length(sample.cohort.landscape.starts[sample.activity > 0])
        # The TSSs tell another genome apart.
        found = [unlike_calibration(sample.facts, True, covered)]
        if not self.features.surroundings.has_published_tss:
            found.append("genes other than those of --genome hg38")
        found += [
            f"another {own}" for name, own in _ABC_SETTINGS.items() if getattr(settings, name) != getattr(Abc, name)
        ]
        if self.uses_map and not settings.scale_contacts:
            found.append("unscaled contacts")
        return list(filter(None, found))

    def links(self) -> Iterator[Links]:
        return map(self.scored, self.linked_candidates())

    def linked_candidates(self) -> Iterator[Links]:
        """The same pairs as `links`, but still with ABC's score, so that their features can be computed."""
        wanted = self.scored_genes & self.sample.reported & ~self.silent_genes
        least = self._least_log_odds()

        def passing(pairs: Links) -> Links:
            near = pairs.where(np.flatnonzero(self.log_odds(pairs) >= least))
            return near.where(self.is_link(self.scored(near)))

        return (in_link_order(map(passing, piece)) for piece in self.features.candidates(wanted))

    def pairs(self, genes: np.ndarray) -> Iterator[tuple[Links, np.ndarray]]:
        """Every scored pair of some genes (row numbers), a few genes at a time.

        Other genes' promoters are left out: they are never links, and rE2G's scores for them are too high.
        """
        wanted = self.scored_genes & self._mask_of(genes)
        for pairs in self.features.all_candidates(wanted):
            scored = self.scored(pairs.where(self.features.surroundings.is_distal[pairs.element] | pairs.self_promoter))
            yield scored, self.is_link(scored)

    def scored(self, pairs: Links) -> Links:
        return pairs._replace(score=self.scores(pairs)["score"])

    def scores(self, pairs: Links) -> dict[str, np.ndarray]:
        """For a batch of candidates: the regression's `raw` score, that `calibrated`, and the final `score`."""
        log_odds = self.log_odds(pairs)
        calibrated = self.calibrated(log_odds)
        final = np.where(self.silent_genes[pairs.gene], 0, calibrated)
        return {"raw": logistic(log_odds), "calibrated": calibrated, "score": final}

    def is_link(self, pairs: Links) -> np.ndarray:
        settings = abc_settings(self.sample)
        allowed = self.features.surroundings.is_distal[pairs.element] | (pairs.self_promoter & settings.self_promoters)
        if settings.require_signal:
            allowed &= pairs.activity > 0
        return allowed & super().is_link(pairs)

    @cached_property
    def log_odds(self) -> LogOdds:
        terms = {name: partial(_term, weight) for name, weight in self.variant.weights.items()}
        return LogOdds(self.features, terms, self.variant.intercept)

    def calibrated(self, log_odds: np.ndarray) -> np.ndarray:
        """scE2G gives each pair the score that has the same quantile in its reference run."""
        if self.variant.family != SCE2G:
            return logistic(log_odds)
        # Sorted values are found several times faster.
        order, everything = np.argsort(log_odds), self._all_log_odds
        below, up_to = (np.searchsorted(everything, log_odds[order], side) for side in ("left", "right"))
        quantiles, reference = (below + up_to - 1) / max(2 * len(everything) - 2, 1), score_quantiles(self.variant.name)
        scores = np.empty(len(log_odds), np.float32)
        scores[order] = np.interp(quantiles, np.linspace(0, 1, len(reference)), reference)
        return scores

    @cached_property
    def _all_log_odds(self) -> np.ndarray:
        """Sorted, and of all scored genes, whichever are reported. They take four bytes a pair."""
        batches = map(self.log_odds, self.features.all_candidates(self.scored_genes))
        everything = np.concatenate([np.empty(0, np.float32), *batches])
        everything.sort()
        return everything

    def _least_log_odds(self) -> float:
        """No pair below this reaches the threshold."""
        steps = np.arange(-80, 20, 0.01, dtype=np.float32)
        below = bisect_left(self.calibrated(steps), self.threshold) - 1
        return float(steps[below]) if below >= 0 else -np.inf


def _inputs(offer: Offer) -> Inputs:
    return Inputs(offer.assays, offer.contact, offer.multiome is not None)


def _term(weight: float, feature: np.ndarray) -> np.ndarray:
    return weight * np.log(feature + 0.01)
