"""The plan: which files are decoded, and which samples share elements, contacts and tasks. Parts refer to ids."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Literal

from cislink.analysis.registry import ANALYSES
from cislink.base.errors import InputError
from cislink.contacts.companions import companion_names, split_cooler_uri
from cislink.elements.signals import main_assay
from cislink.pipeline.model_choice import AUTO, in_order
from cislink.pipeline.request import Request, is_streamed, unused_id
from cislink.pipeline.samples import PROMOTERS, PlannedSample, libraries
from cislink.pipeline.setting_rules import E2G_EXPORTS, TABLE_EXPORTS, check_with_models
from cislink.pipeline.settings import Settings
from cislink.predictors.e2g_variants import SCE2G, variant_named
from cislink.predictors.registry import TRAINED

# The endings of a group's folders: its reads, its fragments by cell, and its RNA by cell.
GROUP, BY_CELL, RNA = ".group", ".cells", ".rna"
Route = Literal["elements", "regions", "cell_matrix", "promoters"]
LARGEST_BATCH = 25
# Peaks are also split by chromosome, so fewer batches are enough.
_MOST_PEAK_BATCHES = 8


@dataclass(frozen=True)
class FileUse:
    """A user's file, and the samples that it serves. None stands for all of an element set."""

    location: str
    samples: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class PlannedReads:
    id: str
    assay: str
    location: str


@dataclass(frozen=True)
class PlannedFragments:
    """All fragment files that are split by cell group. A group's reads have its folder as their id."""

    files: list[FileUse]
    tables: list[FileUse]
    table_of_file: list[int]
    samples: list[str]
    folders: list[str]
    by_cell: list[str]
    libraries: list[str]


@dataclass(frozen=True)
class CellRna:
    """RNA counts to split: by the `tables` of all fragments, or for a sample without any, with its `fragments`."""

    id: str
    genes: str
    samples: list[str]
    folders: list[str]
    expression: list[FileUse]
    tables: list[FileUse]
    fragments: list[FileUse]


@dataclass(frozen=True)
class PeakCall:
    """`reads_of` lists the samples of each of the `reads`, here and below."""

    id: str
    reads: list[str]
    reads_of: list[list[str]]
    by_chromosome: bool


@dataclass(frozen=True)
class PlannedSet:
    """Samples that share elements. `route` is the stage that makes those, from any table or matrix in `source`."""

    id: str
    route: Route
    genes: str
    reads: list[str]
    reads_of: list[list[str]]
    peak_calls: list[str]
    source: list[FileUse]
    include_list: list[FileUse]
    peaks: list[FileUse]
    expression: list[FileUse]
    cells: list[FileUse]


@dataclass(frozen=True)
class PlannedMap:
    """A map is at a `url` if it is read in pieces. `companions` are the names of files that may lie beside it."""

    id: str
    location: str
    url: str | None
    group: str | None
    resolution: int | None
    companions: list[str]


@dataclass(frozen=True)
class PlannedCohort:
    id: str
    elements: str
    map: str | None


@dataclass(frozen=True)
class Batch:
    """Samples of one cohort that one task works on. `weights` is the cohort, unless no model is scored."""

    id: str
    samples: list[str]
    folders: list[str]
    elements: str
    weights: str | None
    # What only some stages need.
    reads: list[str] = field(default_factory=list)
    peak_calls: list[str] = field(default_factory=list)
    peaks: list[FileUse] = field(default_factory=list)
    matrices: list[str] = field(default_factory=list)
    correlations: list[str] = field(default_factory=list)


@dataclass
class Plan:
    models: list[str]
    trained: list[str]
    e2g_export: bool
    table_export: bool
    tracks: bool
    link_tables: bool
    gene_tf: bool
    report: bool
    shard_megabases: float | None
    # Each analysis's files, by the name of its argument.
    analyses: dict[str, dict[str, FileUse]]
    reads: list[PlannedReads] = field(default_factory=list)
    fragments: list[PlannedFragments] = field(default_factory=list)
    rna: list[CellRna] = field(default_factory=list)
    peak_calls: list[PeakCall] = field(default_factory=list)
    sets: list[PlannedSet] = field(default_factory=list)
    maps: list[PlannedMap] = field(default_factory=list)
    cohorts: list[PlannedCohort] = field(default_factory=list)
    correlations: list[Batch] = field(default_factory=list)
    batches: list[Batch] = field(default_factory=list)
    abc_exports: list[Batch] = field(default_factory=list)
    stare_exports: list[Batch] = field(default_factory=list)

    @property
    def correlated(self) -> list[str]:
        return [name for batch in self.correlations for name in batch.samples]


def make_plan(request: Request, samples: Sequence[PlannedSample], side_by_side: int, on_hg38: bool = False) -> Plan:
    """Samples are batched so that a stage has about `side_by_side` tasks."""
    planner = _Planner(request, _models(request.settings, samples, on_hg38), side_by_side)
    if groups := [sample for sample in samples if sample.cells and not sample.matrix]:
        planner.add_fragments(groups)
    planner.add_rna(samples)
    members: dict[str, list[PlannedSample]] = defaultdict(list)
    of_matrix: dict[str, str] = {}
    for sample in samples:
        if not request.rows:
            name = "regions" if request.settings.regions else PROMOTERS
        elif sample.matrix:
            name = of_matrix.setdefault(sample.matrix, f"matrix-{sample.folder}")
        elif _shares_elements(sample, request.settings):
            name = "shared"
        else:
            name = f"own-{sample.folder}"
        members[name].append(sample)
    for name, own in members.items():
        planner.add_set(name, own)
    return planner.plan


def _shares_elements(sample: PlannedSample, settings: Settings) -> bool:
    if settings.elements == "auto":
        return bool(sample.cells or settings.contrast)
    return settings.elements == "shared"


def _models(settings: Settings, samples: Sequence[PlannedSample], on_hg38: bool) -> list[str]:
    names = set() if settings.matrix_mode == "promoter" else set(settings.named_models)
    if AUTO in settings.models and on_hg38 and all(sample.has_fragments for sample in samples):
        names.add(SCE2G)
    check_with_models(names, settings.export, settings.changed)
    return list(in_order(names))


class _Planner:
    def __init__(self, request: Request, models: list[str], side_by_side: int) -> None:
        self._request, self._settings, self._side_by_side = request, request.settings, side_by_side
        self._reads: dict[tuple[str, str], str] = {}
        self._maps: dict[tuple[str, int | None], str] = {}
        settings = request.settings
        # Without motifs, no analysis has a use for the genome.
        files = {name: place for name, place in request.files.items() if name != "fasta" or settings.motifs}
        analyses = {
            name: {
                argument: FileUse(files[setting]) for argument, setting in analysis.files.items() if setting in files
            }
            for name, analysis in ANALYSES.items()
            if getattr(settings, analysis.switch)
        }
        self.plan = Plan(
            models=models,
            trained=[name for name in models if name in TRAINED],
            e2g_export=any(name in E2G_EXPORTS for name in settings.export),
            table_export=any(name in TABLE_EXPORTS for name in settings.export),
            tracks="tracks" in settings.export,
            link_tables=settings.link_tables is not False,
            gene_tf=settings.gene_tf is not False,
            report=settings.report,
            shard_megabases=settings.shard_megabases,
            analyses=analyses,
        )

    def add_fragments(self, groups: Sequence[PlannedSample]) -> None:
        rows = self._request.grouped_fragments
        files, tables = [FileUse(row.files["file"]) for row in rows], list(dict.fromkeys(row.cells for row in rows))
        names, folders = [group.name for group in groups], [group.folder + GROUP for group in groups]
        by_cell = [group.name for group in groups if self._is_correlated(group)]
        uses, numbers = [FileUse(str(table)) for table in tables], [tables.index(row.cells) for row in rows]
        self.plan.fragments = [
            PlannedFragments(files, uses, numbers, names, folders, by_cell, libraries(self._request))
        ]

    def add_rna(self, samples: Sequence[PlannedSample]) -> None:
        """Groups share a task, since they mostly share a matrix."""
        sharing: dict[tuple[str, str], list[PlannedSample]] = defaultdict(list)
        for sample in filter(self._is_correlated, samples):
            genes = self._request.annotations[str(sample.annotation)]
            sharing[genes, "" if sample.cells else sample.name].append(sample)
        for (genes, alone), own in sharing.items():
            tables = [] if alone else self.plan.fragments[0].tables
            fragments = [FileUse(row.files["file"]) for row in own[0].rows["atac"]] if alone else []
            names, folders, files = [s.name for s in own], [s.folder for s in own], _uses(own, "expression", len(own))
            self.plan.rna.append(CellRna(folders[0], genes, names, folders, files, tables, fragments))

    def _is_correlated(self, sample: PlannedSample) -> bool:
        """Whether the expression is by cell shows only once a stage opens it."""
        named = variant_named(self._settings.e2g_model) if self._settings.e2g_model else None
        takes_rna = named is None or named.family != SCE2G or named.rna
        return SCE2G in self.plan.models and takes_rna and sample.has_fragments and bool(sample.expression)

    def add_set(self, name: str, samples: Sequence[PlannedSample]) -> None:
        first, settings = samples[0], self._settings
        if len({(sample.annotation, sample.include_list) for sample in samples}) > 1:
            raise InputError("samples that share elements need the same annotation and include list.", settings.input)
        route = self._route(first)
        from_reads, source = route == "elements", first.matrix if first.matrix else settings.regions
        calls = self._add_peak_calls([sample for sample in samples if from_reads and not sample.peaks])
        reads = _owners(
            (read, sample.name) for sample in samples for own in self._reads_of(sample).values() for read in own
        )
        with_cells = [sample for sample in samples if sample.expression or sample.matrix]
        self.plan.sets.append(
            PlannedSet(
                id=name,
                route=route,
                genes=self._request.annotations[str(first.annotation)],
                reads=list(reads),
                reads_of=list(reads.values()),
                peak_calls=list(dict.fromkeys(calls.values())),
                source=[FileUse(source)] if source else [],
                include_list=_uses(samples, "include_list", len(samples)),
                peaks=_uses(samples, "peaks", len(samples)),
                expression=_uses(samples, "expression", len(samples)),
                cells=_uses(with_cells, "cells", len(samples)),
            )
        )
        self._add_cohorts(name, samples, calls, from_reads)

    def _route(self, sample: PlannedSample) -> Route:
        if sample.matrix:
            return "cell_matrix"
        if self._settings.regions:
            return "regions"
        return "elements" if self._request.rows else "promoters"

    def _add_peak_calls(self, samples: Sequence[PlannedSample]) -> dict[str, str]:
        """Returns each sample's call. MACS3's q-values need all chromosomes in one task."""
        calls: dict[str, str] = {}
        by_chromosome = self._settings.peak_caller != "macs3"
        for batch in self._batched(samples, _MOST_PEAK_BATCHES if by_chromosome else self._side_by_side):
            by_assay = {sample.name: self._reads_of(sample) for sample in batch}
            reads = _owners((read, name) for name, own in by_assay.items() for read in own[main_assay(own)])
            self.plan.peak_calls.append(PeakCall(batch[0].folder, list(reads), list(reads.values()), by_chromosome))
            calls |= dict.fromkeys(by_assay, batch[0].folder)
        return calls

    def _add_cohorts(
        self, name: str, samples: Sequence[PlannedSample], calls: dict[str, str], from_reads: bool
    ) -> None:
        plan, exports = self.plan, self._settings.export
        by_map: dict[str | None, list[PlannedSample]] = defaultdict(list)
        for sample in samples:
            by_map[self._map_of(sample)].append(sample)
        batches = []
        for number, (contact_map, members) in enumerate(by_map.items(), 1):
            weights = None
            if plan.models:
                weights = name if number == 1 else f"{name}.{number}"
                plan.cohorts.append(PlannedCohort(weights, name, contact_map))
            for batch in self._batched(members, self._side_by_side):
                names, folders = [s.name for s in batch], [s.folder for s in batch]
                correlated = [s.folder for s in batch if self._is_correlated(s)]
                batches.append(Batch(folders[0], names, folders, name, weights, correlations=correlated))
            for sample in members:
                reads = [read for own in self._reads_of(sample).values() for read in own] if from_reads else []
                call, peaks = [calls[sample.name]] if sample.name in calls else [], _uses([sample], "peaks", 1)
                alone = Batch(sample.folder, [sample.name], [sample.folder], name, weights, reads, call, peaks)
                if "abc" in exports:
                    plan.abc_exports.append(alone)
                if self._is_correlated(sample):
                    plan.correlations.append(replace(alone, reads=[]))
        plan.batches += batches
        if "stare" in exports:
            # STARE's matrices all have the same genes.
            matrices = [batch.id for batch in batches] if self._settings.motifs else []
            plan.stare_exports += [replace(batch, matrices=matrices) for batch in batches]

    def _reads_of(self, sample: PlannedSample) -> dict[str, list[str]]:
        """By assay. Each file is decoded once, however many samples use it."""
        reads = {"atac": [sample.folder + GROUP]} if sample.cells and not sample.matrix else {}
        for assay, rows in sample.rows.items():
            for location, kind in ((row.files["file"], str(row.assay)) for row in rows):
                if (location, kind) not in self._reads:
                    self._reads[location, kind] = unused_id(location, self._reads.values())
                    self.plan.reads.append(PlannedReads(self._reads[location, kind], kind, location))
                reads.setdefault(assay, []).append(self._reads[location, kind])
        return reads

    def _map_of(self, sample: PlannedSample) -> str | None:
        if not (sample.contacts and self.plan.models):
            return None
        key = sample.contacts, sample.contact_resolution
        if key not in self._maps:
            file, named = split_cooler_uri(sample.contacts)
            self._maps[key] = unused_id(file, self._maps.values())
            url, group = file if is_streamed(file) else None, named if named else None
            self.plan.maps.append(PlannedMap(self._maps[key], file, url, group, key[1], companion_names(file)))
        return self._maps[key]

    def _batched(self, samples: Sequence[PlannedSample], most: int) -> list[Sequence[PlannedSample]]:
        size = self._settings.batch_size
        if size is None:
            size = min(LARGEST_BATCH, max(1, ceil(len(samples) / min(most, self._side_by_side))))
        return [samples[start : start + size] for start in range(0, len(samples), size)]


def _owners(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    owners = defaultdict(list)
    for file, sample in pairs:
        owners[file].append(sample)
    return owners


def _uses(samples: Iterable[PlannedSample], column: str, in_set: int) -> list[FileUse]:
    owners = _owners((getattr(sample, column), sample.name) for sample in samples if getattr(sample, column))
    return [FileUse(location, [] if len(names) == in_set else names) for location, names in owners.items()]
