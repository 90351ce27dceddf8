"""What can be checked before any work starts.

Every stage checks its own inputs again, so a large file is looked at here only if it is at hand: Nextflow would have
to fetch it for that.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import polars as pl

from cislink.base.errors import InputError
from cislink.base.progress import keeping_warnings
from cislink.files.store import load_parquet
from cislink.genome.assemblies import Assembly
from cislink.genome.bed import read_bed
from cislink.genome.chromosomes import require_shared
from cislink.genome.intervals import extents
from cislink.pipeline.plan import Plan, PlannedSet
from cislink.pipeline.request import Request
from cislink.pipeline.samples import PlannedSample
from cislink.pipeline.settings import Settings
from cislink.pipeline.stage_settings import settings_for
from cislink.pipeline.stages.genes import GENES
from cislink.predictors.e2g_variants import FAMILIES, Inputs, choose_variant


def check_early(
    request: Request, samples: Sequence[PlannedSample], plan: Plan, paths: Mapping[str, Path], genes: Mapping[str, Path]
) -> int:
    """`genes` has the folder of each annotation's genes, by its id. Returns the number of motifs."""
    tables = {name: load_parquet(folder / GENES) for name, folder in genes.items()}
    intervals = {(use.location, planned.genes) for planned in plan.sets for use in planned.include_list}
    intervals |= {(request.files["blocklist"], name) for name in tables if "blocklist" in request.files}
    for location, name in sorted(intervals):
        if location not in request.presets and (reach := extents(read_bed(paths[location]))):
            require_shared(reach, paths[location], extents(tables[name]), "the annotation")
    own_list = request.settings.ubiquitous_genes
    if own_list and not any(table["ubiquitous"].any() for table in tables.values()):
        raise InputError("none of these names is a gene of the annotation. Give its IDs or symbols.", paths[own_list])
    assemblies = {name: Assembly.load(folder) for name, folder in genes.items()}
    # Their own stages give these warnings, under both engines.
    with keeping_warnings():
        for planned in plan.sets:
            if planned.route == "elements":
                _check_headers(plan, planned, paths, tables[planned.genes], assemblies[planned.genes])
        for name, table in tables.items():
            _check_expression([s for s in samples if request.annotations[str(s.annotation)] == name], paths, table)
        _check_cell_files(request, paths)
    motifs, first = _check_small_files(request.settings, samples, paths), plan.sets[0].genes
    _check_models(request, samples, plan, paths)
    expressed, small = sum(bool(sample.expression) for sample in samples), request.small_files
    for name, files in plan.analyses.items():
        from cislink.commands.steps import PlannedRun, check_analysis

        run = PlannedRun(tables[first], len(samples), expressed, motifs, assemblies[first])
        at_hand = {argument: paths[use.location] for argument, use in files.items() if use.location in small}
        check_analysis(name, run, at_hand, asdict(request.settings))
    return motifs


def _check_small_files(settings: Settings, samples: Sequence[PlannedSample], paths: Mapping[str, Path]) -> int:
    """Returns the number of motifs."""
    motifs = 0
    if settings.peak_caller == "macs3":
        from cislink.elements.macs_program import require_macs3

        require_macs3()
    if settings.qnorm_reference:
        from cislink.elements.normalisation import read_normalisation_reference

        read_normalisation_reference(paths[settings.qnorm_reference])
    if settings.motifs:
        from cislink.tfs.motif_files import read_motifs

        motifs = len(read_motifs(paths[settings.motifs], settings.motif_sites))
    if settings.links:
        from cislink.interop.link_files import link_file_of

        for sample in samples:
            link_file_of(paths[settings.links], sample.name, sample.folder, len(samples) == 1)
    return motifs


def _check_models(request: Request, samples: Sequence[PlannedSample], plan: Plan, paths: Mapping[str, Path]) -> None:
    settings, correlated = request.settings, set(plan.correlated)
    if settings.learned_model:
        from cislink.pipeline.cohorts import models_of
        from cislink.predictors.learned.model_file import load_model

        learned = load_model(paths[settings.learned_model])
        models = {model.name: asdict(model) for model in models_of(settings_for("weights", settings))}
        for assays in {sample.assays for sample in samples}:
            learned.require_inputs(models, assays, "ubiquitous_genes" in request.files)
    for family in sorted(set(FAMILIES) & set(plan.models)):
        for sample in samples:
            inputs = Inputs(sample.assays, "map" if sample.contacts else "distance", sample.name in correlated)
            choose_variant(family, inputs, settings.e2g_model)


def _check_headers(
    plan: Plan, planned: PlannedSet, paths: Mapping[str, Path], genes: pl.DataFrame, assembly: Assembly
) -> None:
    """Reads take long to decode, and a map is otherwise compared with them only after that."""
    from cislink.elements.signal_files import header_lengths

    for file in plan.reads:
        if file.location in paths and file.id in planned.reads and (lengths := header_lengths(paths[file.location])):
            require_shared(lengths, paths[file.location], extents(genes), "the annotation")
            assembly.add_lengths(paths[file.location], lengths)
    used = {cohort.map for cohort in plan.cohorts if cohort.elements == planned.id}
    for one in plan.maps:
        if one.location in paths and one.id in used:
            from cislink.contacts.source import open_checked

            open_checked(paths[one.location], one.resolution, one.group, extents(genes), "the annotation", assembly)


def _check_expression(samples: Sequence[PlannedSample], paths: Mapping[str, Path], genes: pl.DataFrame) -> None:
    """Only bulk samples from reads wait long for this."""
    files = {
        s.name: paths[s.expression]
        for s in samples
        if s.rows and not s.cells and s.expression and s.expression in paths
    }
    if files:
        from cislink.cells.group_expression import expression_arrays

        expression_arrays(list(files), genes, files, {}, None, [s.name for s in samples if s.has_fragments])


def _check_cell_files(request: Request, paths: Mapping[str, Path]) -> None:
    """Fragments take long to split, and RNA counts are otherwise opened only after that."""
    for row in request.grouped_fragments:
        if row.files["file"] in paths:
            from cislink.cells.fragments import check_fragments
            from cislink.cells.matrix_files import check_matrix, is_cell_matrix

            check_fragments(paths[row.files["file"]])
            rna = paths.get(row.files.get("expression", request.files.get("expression", "")))
            if rna and is_cell_matrix(rna):
                check_matrix(rna, of_peaks=False)
