"""Every model's weights on some chromosomes."""

from typing import TYPE_CHECKING, Any

from cislink.files.store import save_json
from cislink.links.engine import Engine, pieces
from cislink.links.models import models_from
from cislink.pipeline.stages.cohorts import elements_of
from cislink.pipeline.stages.folders import CONTACTS, FACTS, WEIGHTS_FROM_DISTANCE, WEIGHTS_FROM_MAP
from cislink.pipeline.task import Job
from cislink.results.sample import landscape_of
from cislink.results.weight_store import save_weights

if TYPE_CHECKING:
    from cislink.contacts.contact_map import ContactMap
    from cislink.contacts.reader import ContactSource


def run(job: Job) -> None:
    landscape, shard, source = landscape_of(elements_of(job)), range(*job.args["genes"]), _source(job)
    engines = [Engine(landscape, model) for model in models_from(job.args["models"]).values()]
    chromosomes: dict[str, Any] = {
        chrom: None for chrom, genes in landscape.genes_by_chromosome(shard).items() if landscape.elements_around(genes)
    }
    for genes, matrix in pieces(engines, shard, source):
        for engine in engines:
            folder = job.out / (WEIGHTS_FROM_MAP if matrix else WEIGHTS_FROM_DISTANCE)
            save_weights(folder, engine.model.name, engine.weights(genes, matrix))
        if matrix:
            chromosomes[landscape.genes["chrom"][genes.start]] = _facts_of(matrix)
        del matrix  # before the next one is read
    facts = source and {
        "format": source.format,
        "resolution": source.resolution,
        "average": source.is_average,
        "chromosomes": chromosomes,
    }
    save_json(job.out / FACTS, {"name": job.args["name"], "map": facts})


def _source(job: Job) -> "ContactSource | None":
    if not job.args["resolution"]:
        return None
    from cislink.contacts.source import open_contacts

    return open_contacts(job.files.get("contacts") or job.need("contacts") / CONTACTS, job.args["resolution"])


def _facts_of(matrix: "ContactMap") -> dict[str, Any]:
    from cislink.contacts.fit import decay

    distances, contacts = ([float(f"{value:.4g}") for value in values] for values in decay(matrix))
    return {"normalisation": matrix.normalisation, "distances": distances, "mean_contacts": contacts}
