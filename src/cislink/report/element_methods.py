"""The sentences of the methods on elements and activity, from each sample's recorded facts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from cislink.base.errors import examples
from cislink.elements.candidates import REACH
from cislink.results.checks.findings import has_elements
from cislink.results.wording import ASSAYS, listed

Record = Mapping[str, Any]
_SAMPLES_NAMED = 4
_SHAPES = {
    "all": f"resized to {2 * REACH} bp around their summits",
    "none": f"extended by {REACH} bp on each side",
    "some": f"resized to {2 * REACH} bp around their summits, or extended by {REACH} bp on each side if they had none",
}


def for_samples(run: Record, describe: Callable[[Record], str]) -> Iterator[str]:
    """A sentence for each clause that `describe` gives. It names its samples unless it holds for all."""
    samples = defaultdict(list)
    for name, sample in run["samples"].items():
        samples[describe(sample)].append(name)
    for clause, names in samples.items():
        if clause and len(samples) == 1:
            yield f"{clause[0].upper()}{clause[1:]}."
        elif clause:
            yield f"For {listed(names) if len(names) <= _SAMPLES_NAMED else examples(names, _SAMPLES_NAMED)}, {clause}."


def element_sentences(run: Record) -> Iterator[str]:
    if not has_elements(run):
        return
    if groups := [sample["facts"]["cells"] for sample in run["samples"].values() if "cells" in sample["facts"]]:
        yield f"{sum(groups):,} cells were pooled into {len(groups):,} group{'s' if len(groups) > 1 else ''}."
    for describe in (_origin, _candidates, _blocklist, _additions, _activity):
        yield from for_samples(run, partial(describe, run))


def _origin(run: Record, sample: Record) -> str:
    settings, facts = run["settings"], sample["facts"]
    if "reads" not in facts and settings["regions"]:
        return f"candidate elements and their activity were taken from {settings['regions']}"
    if "reads" not in facts:
        matrix = settings["matrix"] if settings["matrix"] else "the cell matrix"
        return f"the peaks of {matrix} served as candidate elements"
    choice = facts.get("peak_choice", {})
    if choice.get("source") == "called":
        caller = "with MACS3" if settings["peak_caller"] == "macs3" else "with cislink's implementation of MACS3"
        options = f"p < {settings['macs_p_value']:g}, shift -75 bp, extension 150 bp"
        return f"peaks were called {caller} (Zhang et al. 2008; {options})"
    if choice.get("source") == "signal files":
        return (
            "peaks and their signal values were taken from the supplied peak files; "
            "a peak without a summit was divided into parts, each with one at its centre"
        )
    given = choice.get("file", settings["peaks"])
    return f"peaks were taken from {given}" if given else ""


def _candidates(run: Record, sample: Record) -> str:
    facts, most = sample["facts"], f"{run['settings']['top_peaks']:,}"
    if "reads" not in facts:
        return "overlapping regions were merged or trimmed" if facts.get("merged_overlaps") else ""
    # Results of format 1 do not record how peaks became elements.
    if not (choice := facts.get("peak_choice")):
        return "candidate elements were made from the strongest peaks"
    if choice.get("pooling") == "summits":
        limit = f"{most} of each sample" if choice["source"] == "signal files" else most
        return (
            "the samples' summits were pooled by iterative overlap removal (Granja et al. 2021), and windows of "
            f"{2 * REACH} bp around the strongest (up to {limit}) served as shared candidate elements"
        )
    strongest = f"the strongest peaks (up to {most}), {_SHAPES[choice['summits']]},"
    if choice.get("pooling") == "merged":
        return f"the samples' peaks were pooled, and {strongest} served as shared candidate elements"
    whose = "each sample's own " if len(run["samples"]) > 1 else ""
    return f"{strongest} served as {whose}candidate elements"


def _file(run: Record, sample: Record, role: str) -> str | None:
    """The file that the stage used, which may be a genome's preset. Results of format 1 have only the setting."""
    return sample["facts"].get(role, run["settings"][role])


def _blocklist(run: Record, sample: Record) -> str:
    name = _file(run, sample, "blocklist")
    return f"elements that overlap the blocklist {name} were removed" if name else ""


def _additions(run: Record, sample: Record) -> str:
    if "reads" not in sample["facts"]:
        return ""
    name = _file(run, sample, "include_list")
    added = f"the regions of {name}" if name else f"windows of {2 * REACH} bp around the genes' TSSs"
    return f"{added} were added, and overlapping elements were merged"


def _activity(run: Record, sample: Record) -> str:
    facts = sample["facts"]
    if "reads" not in facts:
        if "cells" not in facts:
            return ""
        if "h3k27ac" in sample["assays"]:
            return "activity was the geometric mean of each group's counts and its H3K27ac signal"
        return "activity came from each group's counts"
    signal = listed(ASSAYS[assay] for assay in sorted(facts["reads"])) + " signal"
    if len(facts["reads"]) > 1:
        signal = f"the geometric mean of {signal}"
    if facts["normalisation"] == "none":
        return f"activity was {signal}, without quantile normalisation"
    given = _file(run, sample, "qnorm_reference")
    reference = given if given else "ABC's K562 reference"
    return f"activity was {signal}, normalised to {reference} by {facts['normalisation']}"
