"""A run's checks and histograms. Results of the first release have neither, so theirs are computed here."""

from typing import Any

from cislink.elements.element_set import ElementSet
from cislink.files.store import load_json
from cislink.results import file_names
from cislink.results.checks.findings import judged
from cislink.results.checks.measures import HISTOGRAMS, LinkTally, sample_measures
from cislink.results.folder import FinishedRun
from cislink.results.stored_links import stored_links


def checked_run(results: FinishedRun) -> tuple[dict[str, Any], dict[str, Any]]:
    """The run record with its checks, and each sample's histograms by model."""
    if "checks" in results.run:
        return results.run, load_json(results.folder / HISTOGRAMS)
    measures, histograms = {}, {}
    for sample in map(results.sample, results.samples):
        tallies = {model: LinkTally(sample.cohort.landscape) for model in sample.thresholds}
        for model, tally in tallies.items():
            for links in stored_links(results, sample, model, "distance", "self_promoter", "from_map"):
                tally.add(links)
        measures[sample.name] = sample_measures(sample, tallies)
        histograms[sample.name] = {model: tally.histograms() for model, tally in tallies.items()}
    names = dict.fromkeys(record["elements"] for record in results.run["samples"].values())
    sets = (ElementSet(results.folder / file_names.ELEMENT_SETS / name) for name in names)
    return judged(results.run, measures, sets), histograms
