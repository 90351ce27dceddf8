"""ENCODE-rE2G (Gschwind et al. 2023) and scE2G (Sheth, Qiu et al. 2024): a sample's scores and links."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np

from cislink.links.engine import Engine
from cislink.links.models import Abc
from cislink.links.scores import Links
from cislink.predictors.features import Features, in_link_order, logistic
from cislink.predictors.multiome import Multiome
from cislink.predictors.references import score_quantiles
from cislink.predictors.signals import abc_settings
from cislink.predictors.variants import SCE2G, Variant
from cislink.results.sample import Sample
from cislink.results.weight_store import WeightStore

LEAST_TPM = 1
# The models were trained on whole genomes, with about 150,000 elements.
_LEAST_ELEMENTS = 50_000
_ABC_SETTINGS = {"reach": "--abc-window", "gamma": "--hic-gamma", "scale": "--hic-scale"}


class E2g:
    """One variant on one sample. A power-law variant uses the power law even where the run has a map."""

    def __init__(self, sample: Sample, variant: Variant, multiome: Multiome | None = None) -> None:
        self.sample, self.variant = sample, variant
        if variant.contact == "distance":
            base = WeightStore(Engine(sample.cohort.landscape, abc_settings(sample)), [])
        else:
            base = sample.store(Abc.name)
        self.engine, self.features = base.engine, Features(sample, base, variant.tss_table, multiome)
        self.scored_genes = self.features["open_promoter"]

    @cached_property
    def silent_genes(self) -> np.ndarray:
        """The genes that score 0 for lack of RNA. One that the matrix does not have is not among them."""
        if not self.variant.rna:
            return np.zeros(len(self.scored_genes), bool)
        return self.features.rna.multiome.tpm < LEAST_TPM

    def departures(self) -> list[str]:
        """The reasons, beyond those of `Variant.departures`, why the published threshold may not hold."""
        settings, reasons = abc_settings(self.sample), []
        if not self.features.surroundings.has_published_tss:
            reasons.append("it was trained with another gene annotation, that of --genome hg38")
        if len(self.sample.activity) < _LEAST_ELEMENTS:
            reasons.append(f"it was trained on a whole genome, and there are {len(self.sample.activity):,} elements")
        for name, option in _ABC_SETTINGS.items():
            if getattr(settings, name) != getattr(Abc, name):
                reasons.append(f"it was trained with the default {option}")
        if self.variant.contact != "distance" and not settings.scale_contacts:
            reasons.append("it was trained on scaled contacts")
        return reasons

    def links(self, threshold: float) -> Iterator[Links]:
        """The reported genes' links, whole chromosomes at a time."""
        return map(self.scored, self.linked_candidates(threshold))

    def linked_candidates(self, threshold: float) -> Iterator[Links]:
        """The same pairs as `links`, but still with ABC's score, so that their features can be computed."""
        wanted = self.scored_genes & self.sample.reported & ~self.silent_genes
        least = self._least_log_odds(threshold)

        def passing(pairs: Links) -> Links:
            near = pairs.where(np.flatnonzero(self.log_odds(pairs) >= least))
            return near.where(self.is_link(self.scored(near), threshold))

        return (in_link_order(map(passing, piece)) for piece in self.features.candidates(wanted))

    def pairs(self, genes: np.ndarray) -> Iterator[Links]:
        """Every scored pair of some genes (row numbers), a few genes at a time.

        Other genes' promoters are left out: they are never links, and rE2G's scores for them are too high.
        """
        wanted = self.scored_genes & (np.bincount(genes, minlength=len(self.scored_genes)) > 0)
        for pairs in self.features.all_candidates(wanted):
            yield self.scored(pairs.where(self.features.surroundings.is_distal[pairs.element] | pairs.self_promoter))

    def scored(self, pairs: Links) -> Links:
        return pairs._replace(score=self.scores(pairs)["score"])

    def scores(self, pairs: Links) -> dict[str, np.ndarray]:
        """For a batch of candidates: the regression's `raw` score, that `calibrated`, and the final `score`."""
        log_odds = self.log_odds(pairs)
        calibrated = self.calibrated(log_odds)
        final = np.where(self.silent_genes[pairs.gene], 0, calibrated)
        return {"raw": logistic(log_odds), "calibrated": calibrated, "score": final}

    def is_link(self, pairs: Links, threshold: float) -> np.ndarray:
        """For pairs that have their final score."""
        settings = abc_settings(self.sample)
        allowed = self.features.surroundings.is_distal[pairs.element] | (pairs.self_promoter & settings.self_promoters)
        if settings.require_signal:
            allowed &= pairs.activity > 0
        return allowed & (pairs.score >= threshold) & (pairs.score > 0) & self.sample.reported[pairs.gene]

    @cached_property
    def log_odds(self) -> Callable[[Links], np.ndarray]:
        terms = {name: partial(_term, weight) for name, weight in self.variant.weights.items()}
        return self.features.summed(terms, self.variant.intercept)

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

    def _least_log_odds(self, threshold: float) -> float:
        """No pair below this reaches the threshold."""
        steps = np.arange(-80, 20, 0.01, dtype=np.float32)
        below = bisect_left(self.calibrated(steps), threshold) - 1
        return float(steps[below]) if below >= 0 else -np.inf


def _term(weight: float, feature: np.ndarray) -> np.ndarray:
    return weight * np.log(feature + 0.01)
