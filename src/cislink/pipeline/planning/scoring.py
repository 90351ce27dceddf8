"""Weights for each element set and contact map, and links and matrices for each batch of samples."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from cislink.links.models import LEARNED, Abc, Gabc
from cislink.pipeline.planning.contacts import PlannedMap, plan_contacts
from cislink.pipeline.planning.planner import PlannedSample, PlannedSet, Planner
from cislink.pipeline.planning.tfs import PlannedTfs, plan_matrices
from cislink.pipeline.settings import Settings


def model_records(settings: Settings) -> dict[str, dict[str, Any]]:
    law = {} if settings.hic_gamma is None else {"gamma": settings.hic_gamma, "scale": settings.hic_scale}
    switches = settings.model_dump(
        include={"scale_contacts", "mend_low_coverage", "self_promoters", "shrink_contacts", "require_signal"}
    )
    abc = Abc(reach=settings.abc_window, chry=settings.abc_chry, **law, **switches)  # type: ignore[arg-type]
    gabc = Gabc(
        settings.gabc_window,
        settings.enhancer_window,
        settings.all_tss,
        settings.adapted,
        settings.pseudocount,
        settings.shrink_contacts,
    )
    scored = () if settings.matrix_mode == "promoter" else settings.models
    return {model.name: asdict(model) for model in (abc, gabc) if model.name in scored}


def plan_scoring(planner: Planner, planned: PlannedSet, tfs: PlannedTfs | None) -> dict[str, dict[str, Any]]:
    """Returns what the run record says of each sample."""
    by_map = defaultdict(list)
    for sample in planned.samples:
        by_map[sample.contacts, sample.contact_resolution].append(sample)
    records: dict[str, dict[str, Any]] = {}
    link_tasks = []
    for number, samples in enumerate(by_map.values(), 1):
        name = planned.id if number == 1 else f"{planned.id}.{number}"
        contacts = plan_contacts(planner, planned, samples[0])
        weights = _plan_weights(planner, planned, name, contacts)
        for sample in samples:
            records[sample.name] = {"folder": sample.folder, "assays": sample.assays, "elements": planned.id}
            records[sample.name] |= {"weights": name}
        for batch in planner.batches(samples):
            link_tasks.append((batch, _plan_links(planner, planned, batch, weights, tfs)))
        if "abc" in planner.settings.export:
            for sample in samples:
                _plan_abc_export(planner, planned, sample, _link_args(planner, [sample]), weights)
    if tfs:
        plan_matrices(planner, planned, tfs, link_tasks)
    return records


def _plan_weights(planner: Planner, planned: PlannedSet, name: str, contacts: PlannedMap | None) -> list[str]:
    models = model_records(planner.settings)
    args = {"name": name, "models": models, "resolution": contacts and contacts.resolution}
    args["group"] = contacts.group if contacts else ""
    files, split = (contacts.files, contacts.split) if contacts else ({}, [])
    return [
        planner.add(
            "weights", f"{name}-{label}", args | {"genes": genes}, files, elements=[planned.task], contacts=split
        )
        for label, genes in (planner.gene_shards(planned) if models else {}).items()
    ]


def _fixed_thresholds(planner: Planner, sample: PlannedSample) -> dict[str, dict[str, Any]]:
    """The user's and the trained ones. The others depend on the data, and are chosen when it is scored."""
    settings, thresholds = planner.settings, {}
    for model in model_records(settings):
        own = getattr(settings, f"{model}_threshold")
        if (chosen := settings.threshold if own is None else own) is not None:
            thresholds[model] = {"threshold": chosen, "threshold_origin": "user"}
    if path := planner.path("learned_model"):
        from cislink.analysis.learned import load_model

        learned = load_model(path)
        learned.require_inputs(model_records(settings), sample.assays, "ubiquitous_genes" in planner.request.files)
        own = settings.learned_threshold
        origin = "trained" if own is None else "user"
        thresholds[LEARNED] = {"threshold": learned.threshold if own is None else own, "threshold_origin": origin}
    return thresholds


def _link_args(planner: Planner, batch: Sequence[PlannedSample]) -> dict[str, Any]:
    samples = [
        {
            "name": sample.name,
            "folder": sample.folder,
            "assays": sample.assays,
            "fixed_thresholds": _fixed_thresholds(planner, sample),
        }
        for sample in batch
    ]
    return {"models": model_records(planner.settings), "samples": samples} | planner.values("only_expressed_genes")


def _plan_links(
    planner: Planner,
    planned: PlannedSet,
    batch: Sequence[PlannedSample],
    weights: list[str],
    tfs: PlannedTfs | None,
) -> str:
    args = _link_args(planner, batch) | planner.values("all_pairs")
    args |= {"native": planner.stare is None, "assignment": tfs and tfs.assignment}
    files = planner.files("learned_model")
    for sample, entry in zip(batch, args["samples"]):
        entry["stare"] = planner.stare_files(sample)
        if tfs and sample.name in tfs.link_files:
            files[f"links of {sample.name}"], entry["link_file"] = tfs.link_files[sample.name]
    return planner.add("links", batch[0].folder, args, files, elements=[planned.task], weights=weights)


def _plan_abc_export(
    planner: Planner, planned: PlannedSet, sample: PlannedSample, args: dict[str, Any], weights: list[str]
) -> None:
    """ABC's tables show each file's counts, so this task also gets all that the elements were made from."""
    origin = planner.tasks[planned.task]
    args |= {"has_map": bool(sample.contacts), "from_reads": None}
    files, needs = {}, {}
    if origin.stage == "elements":
        own = next(entry for entry in origin.args["samples"] if entry["name"] == sample.name)
        args["from_reads"], files, needs = origin.args | {"samples": [own]}, origin.files, origin.needs
    planner.add("export_abc", sample.folder, args, files, **needs, elements=[planned.task], weights=weights)
