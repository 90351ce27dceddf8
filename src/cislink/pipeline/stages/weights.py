from collections.abc import Collection
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cislink.base.errors import InputError
from cislink.contacts.usage import merged_facts
from cislink.files.store import load_json, save_json
from cislink.links.engine import Engine
from cislink.links.landscape import Landscape
from cislink.links.mapped import Weigher
from cislink.pipeline.cohorts import FROM_DISTANCE, FROM_MAP, models_of, open_elements
from cislink.pipeline.settings import Settings
from cislink.pipeline.shards import chosen, load_chromosomes
from cislink.pipeline.stage import FACTS, Chromosomes, CoolerGroup, ElementFolder, Resolution
from cislink.results.sample import landscape_of
from cislink.results.weight_store import save_weights


def run(
    out: Path,
    elements: ElementFolder,
    settings: Settings,
    contacts: Annotated[Path | str | None, "A Hi-C file, folder or URL. Default: use distance."] = None,
    cooler_group: CoolerGroup = None,
    contact_resolution: Resolution = None,
    chrom: Chromosomes = (),
    cohort: Annotated[str, "A name for the samples that share these elements and contacts."] = "cohort",
    maps_only: Annotated[bool, "Leave the weights from distance to the task that uses them."] = False,
) -> None:
    """Compute what each model's scores owe to position and contact alone. All samples of the elements share it."""
    element_set, lengths, source = open_elements(elements), load_chromosomes(elements), None
    if contacts and lengths:
        from cislink.contacts.source import open_checked

        origin, assembly = load_json(elements / FACTS)["source"], deepcopy(element_set.assembly)
        source = open_checked(contacts, contact_resolution, cooler_group, lengths, origin, assembly)
    landscape, chromosomes = landscape_of(element_set), chosen(lengths, chrom)
    if chrom and not chromosomes:
        raise InputError(f"no gene has an element on {', '.join(chrom)}. Check --chrom.", elements)
    engines, maps = [Engine(landscape, model, "abc" in settings.export) for model in models_of(settings)], []
    runs = _gene_runs(landscape, set(chromosomes), lengths) if engines else []
    for genes in runs:
        weigher = Weigher(engines, genes, source)
        for engine, weights, mapped in weigher.weights(maps_only):
            save_weights(out / (FROM_MAP if mapped else FROM_DISTANCE), engine.model.name, weights)
        maps.append(weigher.facts())
    facts = {
        "cohort": cohort,
        "models": {engine.model.name: asdict(engine.model) for engine in engines},
        "chromosomes": chromosomes,
        "first_gene": runs[0].start if runs else 0,
        "map": merged_facts(maps),
    }
    save_json(out / FACTS, facts)


def _gene_runs(landscape: Landscape, wanted: Collection[str], with_elements: Collection[str]) -> list[range]:
    """Few runs of genes that hold these chromosomes. Only another task's chromosome ends a run."""
    runs: list[range] = []
    is_open = False
    for chrom, genes in landscape.genes_by_chromosome(range(len(landscape.genes))).items():
        if chrom in wanted:
            runs.append(range(runs.pop().start if is_open else genes.start, genes.stop))
        if chrom in with_elements:
            is_open = chrom in wanted
    return runs
