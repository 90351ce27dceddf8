"""The elements and samples that a task works on."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from cislink.contacts.usage import contact_kind, merged_facts
from cislink.elements.element_set import ElementSet
from cislink.files.store import load_json
from cislink.links.models import models_from
from cislink.pipeline.stages.folders import ELEMENT_SET, FACTS, WEIGHTS_FROM_DISTANCE, WEIGHTS_FROM_MAP
from cislink.pipeline.task import Job
from cislink.results.sample import Cohort, Sample
from cislink.results.thresholds import ThresholdChoice


def elements_of(job: Job) -> ElementSet:
    folder = (job.need("elements") / ELEMENT_SET).resolve()
    return _opened(folder, folder.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _opened(folder: Path, _written: int) -> ElementSet:
    """On one machine, task after task works on the same element set."""
    return ElementSet(folder)


def cohort_of(job: Job) -> Cohort:
    weights = [folder / kind for folder in job.needs["weights"] for kind in (WEIGHTS_FROM_MAP, WEIGHTS_FROM_DISTANCE)]
    return Cohort(elements_of(job), models_from(job.args["models"]), weights, keep=len(job.args["samples"]) > 4)


def samples_of(job: Job, cohort: Cohort) -> Iterator[tuple[Sample, dict[str, Any]]]:
    """Each sample that was not skipped, with its entry in the task, to which its `thresholds` are added."""
    contact_map = merged_facts(load_json(folder / FACTS)["map"] for folder in job.needs["weights"])
    choice = ThresholdChoice(cohort, contact_kind(contact_map))
    for entry in job.args["samples"]:
        if entry["name"] in cohort.element_set.facts:
            records = choice.of(entry["name"], entry["assays"], entry["fixed_thresholds"])
            values = {model: record["threshold"] for model, record in records.items()}
            sample = Sample(entry["name"], cohort, values, job.args["only_expressed_genes"])
            yield sample, entry | {"thresholds": records}
