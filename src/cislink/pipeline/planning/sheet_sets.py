"""A sheet's samples as element sets, with the tasks that call their peaks."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from cislink.base.errors import InputError
from cislink.elements.normalisation import read_normalisation_reference
from cislink.elements.peaks import read_peaks
from cislink.elements.signals import main_assay
from cislink.genome.assemblies import assembly_of_genes
from cislink.genome.chromosomes import require_shared
from cislink.genome.intervals import extents
from cislink.pipeline.planning.expression import plan_expression
from cislink.pipeline.planning.genes import check_intervals, chromosome_sizes, plan_genes
from cislink.pipeline.planning.planner import PlannedSample, PlannedSet, Planner
from cislink.pipeline.planning.sheet_samples import SheetSamples

_ELEMENT_SETTINGS = (
    "top_peaks",
    "normalisation",
    "doubled_chromosomes",
    "require_signal",
    "macs_p_value",
    "macs_genome_size",
)
# From this many samples on, there is enough to do side by side without splitting them by chromosome.
_MANY_SAMPLES = 8


def plan_sheet(planner: Planner) -> list[PlannedSet]:
    sheet = SheetSamples(planner)
    if reference := planner.path("qnorm_reference"):
        read_normalisation_reference(reference)
    annotations: dict[str | None, tuple[str, pl.DataFrame]] = {}
    members: dict[str, list[PlannedSample]] = {}
    for sample in sheet.samples:
        if sample.annotation not in annotations:
            own = sample.annotation != planner.request.files["annotation"]
            annotations[sample.annotation] = plan_genes(planner, str(sample.annotation), sample.folder if own else "")
            check_intervals(planner, planner.request.files.get("blocklist"), annotations[sample.annotation][1])
        members.setdefault(_set_of(planner, sample, members), []).append(sample)

    sets = []
    for name, samples in members.items():
        if len({(sample.annotation, sample.include_list) for sample in samples}) > 1:
            raise InputError(
                "samples that share elements need the same annotation and include list.", planner.settings.input
            )
        genes_task, genes = annotations[samples[0].annotation]
        planned = PlannedSet(name, "", genes, samples)
        _check_assemblies(planner, planned, sheet.lengths)
        planned.task = (_plan_matrix if samples[0].matrix else _plan_elements)(planner, planned, genes_task)
        sets.append(planned)
    return sets


def _set_of(planner: Planner, sample: PlannedSample, members: Mapping[str, list[PlannedSample]]) -> str:
    if sample.matrix:
        return next(
            (name for name, others in members.items() if others[0].matrix == sample.matrix), f"matrix-{sample.folder}"
        )
    shares = planner.settings.elements == "shared" or (planner.settings.elements == "auto" and sample.cells)
    return "shared" if shares else f"own-{sample.folder}"


def _check_assemblies(planner: Planner, planned: PlannedSet, headers: Mapping[str, dict[str, int]]) -> None:
    """What the files' headers show is checked before any is decoded."""
    locations = dict.fromkeys(source.get("location") for source in _sources(planned.samples))
    stated = {
        planner.paths[location]: headers[location] for location in locations if location and headers.get(location)
    }
    if (path := planner.path("chrom_sizes")) is not None:
        stated = {path: chromosome_sizes(planner)} | stated
    annotation, settings = planner.paths[str(planned.samples[0].annotation)], planner.settings
    assembly = assembly_of_genes(annotation, planned.genes, settings.genome, check=settings.check_assembly)
    for source, lengths in stated.items():
        require_shared(lengths, source, extents(planned.genes), annotation)
        assembly.add_lengths(source, lengths)
        if not planned.lengths:
            planned.lengths, planned.source = lengths, str(source)
    for location in dict.fromkeys(sample.peaks for sample in planned.samples if sample.peaks):
        reach = extents(read_peaks(path := planner.paths[location]))
        require_shared(reach, path, extents(planned.genes), annotation)
        assembly.add_reach(path, reach)
    check_intervals(planner, planned.samples[0].include_list, planned.genes)


def _plan_matrix(planner: Planner, planned: PlannedSet, genes_task: str) -> str:
    first = planned.samples[0]
    args, files = plan_expression(planner, planned.samples, planned.genes)
    args |= {"signals": {sample.name: sample.signals for sample in planned.samples}} | planner.values(
        "group_column", "merge_overlaps"
    )
    files |= {"matrix": str(first.matrix), "cells": str(first.cells)} | planner.files("blocklist", "chrom_sizes")
    bigwigs, needs = _inputs(_sources(planned.samples))
    return planner.add("regions", planned.id, args, files | bigwigs, genes=[genes_task], **needs)


def _plan_elements(planner: Planner, planned: PlannedSet, genes_task: str) -> str:
    peak_tasks = _plan_peaks(planner, planned)
    args, files = plan_expression(planner, planned.samples, planned.genes)
    args["samples"] = [
        {"name": sample.name, "folder": sample.folder, "is_group": bool(sample.cells), "signals": sample.signals}
        | {"peak_file": sample.peaks, "peak_tasks": peak_tasks.get(sample.name, [])}
        for sample in planned.samples
    ]
    args |= planner.values(*_ELEMENT_SETTINGS)
    bigwigs, needs = _inputs(_sources(planned.samples))
    files |= bigwigs | {sample.peaks: sample.peaks for sample in planned.samples if sample.peaks}
    files |= planner.files("blocklist", "chrom_sizes", "qnorm_reference")
    if include_list := planned.samples[0].include_list:
        files["include_list"] = include_list
    needs |= {task: [task] for tasks in peak_tasks.values() for task in tasks}
    return planner.add("elements", planned.id, args, files, genes=[genes_task], **needs)


def _plan_peaks(planner: Planner, planned: PlannedSet) -> dict[str, list[str]]:
    """The tasks that call each sample's peaks."""
    samples = [sample for sample in planned.samples if not sample.peaks]
    for sample in samples:
        if bigwig := next(
            (source["file"] for source in sample.signals[main_assay(sample.signals)] if "file" in source), None
        ):
            raise InputError(
                f"a bigWig holds no reads to call peaks from. Give the peaks of {sample.name} in the sheet.", bigwig
            )
    if not samples:
        return {}
    known = planned.lengths or extents(planned.genes)
    shards = planner.shards(known) if len(samples) < _MANY_SAMPLES else {"all": list(known)}
    *named, (last, _) = shards.items()
    selections = {label: {"chromosomes": chromosomes, "all_others": False} for label, chromosomes in named}
    selections[last] = {"chromosomes": [chrom for _, chromosomes in named for chrom in chromosomes], "all_others": True}

    tasks: dict[str, list[str]] = {}
    for batch in planner.batches(samples):
        sources = {sample.folder: sample.signals[main_assay(sample.signals)] for sample in batch}
        _, needs = _inputs(source for replicates in sources.values() for source in replicates)
        for label, selection in selections.items():
            args = {"samples": sources} | selection | planner.values("macs_p_value", "macs_genome_size", "all_records")
            task = planner.add("peaks", f"{batch[0].folder}-{label}", args, planner.files("chrom_sizes"), **needs)
            for sample in batch:
                tasks.setdefault(sample.name, []).append(task)
    return tasks


def _sources(samples: Sequence[PlannedSample]) -> list[dict[str, Any]]:
    return [source for sample in samples for sources in sample.signals.values() for source in sources]


def _inputs(sources: Iterable[dict[str, Any]]) -> tuple[dict[str, str], dict[str, list[str]]]:
    """The files and the tasks behind these sources, each in a role named after itself."""
    sources = list(sources)
    files = {source["file"]: source["file"] for source in sources if "file" in source}
    return files, {source["task"]: [source["task"]] for source in sources if "task" in source}
