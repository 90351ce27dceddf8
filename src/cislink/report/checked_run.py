"""A run's checks and histograms. Results of the first release have neither, so theirs are computed here."""

from typing import Any, NamedTuple

import numpy as np

from cislink.elements.element_set import ElementSet
from cislink.files.store import load_json
from cislink.report.link_rows import link_rows
from cislink.results import file_names
from cislink.results.checks.findings import judged
from cislink.results.checks.measures import HISTOGRAMS, LinkTally, sample_measures
from cislink.results.folder import FinishedRun

_MEASURED = ("distance", "self_promoter", "contact_source")


class _StoredLinks(NamedTuple):
    element: np.ndarray
    gene: np.ndarray
    distance: np.ndarray
    self_promoter: np.ndarray
    from_map: np.ndarray


def checked_run(results: FinishedRun) -> tuple[dict[str, Any], dict[str, Any]]:
    """The run record with its checks, and each sample's histograms by model."""
    if "checks" in results.run:
        return results.run, load_json(results.folder / HISTOGRAMS)
    measures, histograms = {}, {}
    for sample in map(results.sample, results.samples):
        tallies = {model: LinkTally(sample.cohort.landscape) for model in sample.thresholds}
        for model, tally in tallies.items():
            for element, gene, _, columns in link_rows(results, sample, model, *_MEASURED):
                own = columns["distance"], columns["self_promoter"], columns["contact_source"] == "map"
                tally.add(_StoredLinks(element, gene, *(column.to_numpy() for column in own)))
        measures[sample.name] = sample_measures(sample, tallies)
        histograms[sample.name] = {model: tally.histograms() for model, tally in tallies.items()}
    names = dict.fromkeys(record["elements"] for record in results.run["samples"].values())
    sets = (ElementSet(results.folder / file_names.ELEMENT_SETS / name) for name in names)
    return judged(results.run, measures, sets), histograms
