"""The figures by which a sample is judged, and the distributions behind them."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from cislink.contacts.powerlaw import SHORTEST_DISTANCE
from cislink.contacts.usage import Use, use_on
from cislink.elements.classes import CLASSES
from cislink.links.extent import covered_length, in_covered
from cislink.links.landscape import Landscape
from cislink.links.scores import Links
from cislink.results.sample import Sample

# In a results folder: each sample's `LinkTally.histograms`, so that the report need not read all links again.
HISTOGRAMS = "data/histograms.json"
MOST_COUNTED = 20
# Lengths are counted on a log scale from 1 bp to 100 Mb: finely for medians, coarsely for charts.
_DECADES, _FINE, BINS_A_DECADE = 8, 1000, 5
# The mean of fewer elements than this is too uncertain to judge a sample by.
_FEWEST_ELEMENTS = 100


class LinkTally:
    """One model's links in one sample, fed piece by piece. Links to a gene's own promoter are left out."""

    def __init__(self, landscape: Landscape) -> None:
        self._by_gene, self._by_element = (np.zeros(len(rows), int) for rows in (landscape.genes, landscape.elements))
        self._distances = np.zeros(_DECADES * _FINE, int)
        self._from_distance = np.zeros(len(landscape.genes), bool)

    def add(self, links: Links) -> None:
        distal = ~links.self_promoter
        self._by_gene += np.bincount(links.gene[distal], minlength=len(self._by_gene))
        self._by_element += np.bincount(links.element[distal], minlength=len(self._by_element))
        self._distances += _log_counts(links.distance[distal])
        self._from_distance[links.gene[~links.from_map]] = True

    def measures(self) -> dict[str, float]:
        links, reached = int(self._distances.sum()), self._distances.cumsum()
        measures = {
            "per_gene": links / max(int(np.count_nonzero(self._by_gene)), 1),
            "per_element": links / max(int(np.count_nonzero(self._by_element)), 1),
            "distance": float(10 ** ((np.searchsorted(reached, links / 2) + 0.5) / _FINE)) if links else 0.0,
            "genes_from_distance": int(self._from_distance.sum()),
        }
        return _rounded(measures)

    def histograms(self) -> dict[str, list[int]]:
        return {
            "per_gene_counts": _small_counts(self._by_gene),
            "per_element_counts": _small_counts(self._by_element),
            "distance_counts": _coarse(self._distances),
        }


def sample_measures(sample: Sample, tallies: Mapping[str, LinkTally]) -> dict[str, Any]:
    """What the run record keeps. `signal` describes the activity, and each assay's RPKM."""
    landscape = sample.cohort.landscape
    values = sample.cohort.element_set.element_values(sample.name)
    return {
        "elements": _element_measures(landscape),
        "signal": {name: _signal_measures(landscape, own) for name, own in values.items()},
        "links": {model: tally.measures() for model, tally in tallies.items()},
    }


def width_histogram(landscape: Landscape) -> list[int]:
    return _coarse(_log_counts(landscape.ends - landscape.starts))


@lru_cache(maxsize=1)
def _element_measures(landscape: Landscape) -> dict[str, float]:
    widths = landscape.ends - landscape.starts
    return {"count": len(widths), "width": float(np.median(widths))}


def _signal_measures(landscape: Landscape, values: np.ndarray) -> dict[str, Any]:
    """Only the part of the genome that has signal counts, so that a file of one chromosome is judged as such."""
    active = values > 0
    counted, widths = in_covered(landscape.starts, active), landscape.ends - landscape.starts
    is_promoter = landscape.element_classes == CLASSES.index("promoter")
    at_promoters, elsewhere = _mean(values[counted & is_promoter]), _mean(values[counted & ~is_promoter])
    covered = covered_length(landscape.starts[active])
    return _rounded(
        {
            "megabases": covered / 1e6,
            "share_in_elements": min(int(widths @ counted) / max(covered, 1), 1.0),
            "active": int(active.sum()),
            # Only whole numbers can be read counts; the sum of anything else says nothing about depth.
            "counts": int(values.sum(dtype=float)) if np.array_equal(values, np.rint(values)) else None,
            "at_promoters": at_promoters,
            "promoters_over_others": at_promoters / elsewhere if at_promoters is not None and elsewhere else None,
        }
    )


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean(dtype=float)) if len(values) >= _FEWEST_ELEMENTS else None


def _rounded(figures: Mapping[str, Any]) -> dict[str, Any]:
    return {name: float(f"{value:.5g}") if isinstance(value, float) else value for name, value in figures.items()}


def contact_measures(contact_map: Mapping[str, Any]) -> dict[str, Any]:
    """A map's decay with distance, averaged over its chromosomes on the log scale, and the exponent that fits it."""
    found = {chrom: facts for chrom, facts in contact_map["chromosomes"].items() if facts}
    distances, contacts = (
        np.array([value for facts in found.values() for value in facts[name]])
        for name in ("distances", "mean_contacts")
    )
    distances, which = np.unique(distances, return_inverse=True)
    logs = np.bincount(which, np.log(contacts)) / np.bincount(which) if len(which) else contacts
    fitted = distances >= SHORTEST_DISTANCE
    # The points are even in log distance; these weights make every distance count alike, as in ABC's fit.
    far, weights = np.log(distances[fitted]), np.sqrt(distances[fitted])
    return {
        "resolution": contact_map["resolution"],
        "distances": distances.tolist(),
        "contacts": [float(f"{value:.3g}") for value in np.exp(logs)],
        "gamma": round(float(-np.polyfit(far, logs[fitted], 1, w=weights)[0]), 4) if len(far) > 1 else None,
        "normalisations": sorted({facts["normalisation"] for facts in found.values()}),
        "used_as_it_is": Use.AS_IT_IS in map(use_on, found.values()),
        "lacking": [chrom for chrom in contact_map["chromosomes"] if chrom not in found],
    }


def _log_counts(lengths: np.ndarray) -> np.ndarray:
    bins = (np.log10(np.maximum(lengths, 1)) * _FINE).astype(np.intp)
    return np.bincount(np.minimum(bins, _DECADES * _FINE - 1), minlength=_DECADES * _FINE)


def _coarse(counts: np.ndarray) -> list[int]:
    return counts.reshape(_DECADES * BINS_A_DECADE, -1).sum(axis=1).tolist()


def _small_counts(counts: np.ndarray) -> list[int]:
    """How many have 1, 2, ... and MOST_COUNTED or more."""
    return np.bincount(np.minimum(counts, MOST_COUNTED), minlength=MOST_COUNTED + 1)[1:].tolist()
