"""Every model's weights on some chromosomes."""

from copy import deepcopy
from typing import TYPE_CHECKING

from cislink.files.store import save_json
from cislink.links.engine import Engine
from cislink.links.mapped import Weigher
from cislink.links.models import models_from
from cislink.pipeline.stages.cohorts import elements_of
from cislink.pipeline.stages.folders import CONTACTS, FACTS, WEIGHTS_FROM_DISTANCE, WEIGHTS_FROM_MAP
from cislink.pipeline.task import Job
from cislink.results.sample import landscape_of
from cislink.results.weight_store import save_weights

if TYPE_CHECKING:
    from cislink.contacts.reader import ContactSource


def run(job: Job) -> None:
    elements, source = elements_of(job), _source(job)
    if source:
        deepcopy(elements.assembly).add_lengths(source.location, source.lengths)
    landscape = landscape_of(elements)
    engines = [Engine(landscape, model) for model in models_from(job.args["models"]).values()]
    weigher = Weigher(engines, range(*job.args["genes"]), source)
    for engine, weights, mapped in weigher.weights():
        save_weights(job.out / (WEIGHTS_FROM_MAP if mapped else WEIGHTS_FROM_DISTANCE), engine.model.name, weights)
    save_json(job.out / FACTS, {"name": job.args["name"], "map": weigher.facts()})


def _source(job: Job) -> "ContactSource | None":
    if not job.args["resolution"]:
        return None
    from cislink.contacts.source import open_contacts

    return open_contacts(
        job.files.get("contacts") or job.need("contacts") / CONTACTS, job.args["resolution"], job.args.get("group", "")
    )
