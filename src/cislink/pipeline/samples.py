"""From a sheet's rows, or a table's columns, to samples and their files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cislink.analysis.contrast.design import ASSAY, LIBRARY, Notes, shared_notes, value_of, with_design_table
from cislink.base import limits
from cislink.base.errors import InputError, did_you_mean, examples
from cislink.cells.replicates import CONDITIONS, DONORS, JOINT, in_library
from cislink.elements.regions import region_samples
from cislink.elements.signals import main_assay
from cislink.elements.usable import require_activity_column
from cislink.files.names import safe_names
from cislink.pipeline.locations import identities
from cislink.pipeline.request import Request
from cislink.pipeline.settings import Settings
from cislink.pipeline.sheet import Row

PROMOTERS = "promoters"
_EVERY_GROUP = ("all", "*")
_PER_SAMPLE = ("contacts", "expression", "peaks", "annotation", "include_list")


@dataclass
class PlannedSample:
    name: str
    folder: str = ""
    # The location of each file that a sheet can give for a sample.
    contacts: str | None = None
    contact_resolution: int | None = None
    expression: str | None = None
    peaks: str | None = None
    annotation: str | None = None
    include_list: str | None = None
    # For a group of cells: the table of groups, and the matrix unless it comes from fragments.
    cells: str | None = None
    matrix: str | None = None
    # Each assay's rows. A group's own fragments are not among them.
    rows: dict[str, list[Row]] = field(default_factory=dict)
    # Its condition, covariates and other notes: one entry for each row, or one for a group of cells.
    design: list[Notes] = field(default_factory=list)

    @property
    def assays(self) -> tuple[str, ...]:
        return tuple(sorted({*self.rows, "atac"} if self.cells else self.rows))

    @property
    def has_fragments(self) -> bool:
        """Whether its accessibility comes from fragment files alone."""
        if self.cells:
            return not self.matrix
        return {row.assay for row in self.rows.get("atac", ())} == {"fragments"}


def find_samples(request: Request, paths: Mapping[str, Path], as_given: bool = False) -> list[PlannedSample]:
    """In the order in which they are given."""
    settings = request.settings
    if request.rows:
        samples = _SheetSamples(request, paths).samples
    elif settings.regions:
        table, columns = paths[settings.regions], settings.activity_columns
        if settings.models:
            require_activity_column(table, columns)
        samples = [PlannedSample(name) for name in region_samples(table, columns, as_given)]
    else:
        samples = [PlannedSample(PROMOTERS)]
    limits.require(len(samples), limits.SAMPLES, "samples and cell groups", settings.input)
    for sample, folder in zip(samples, safe_names([sample.name for sample in samples])):
        sample.folder = folder
        # The preset's promoters go with the preset's genes.
        own_genes = sample.annotation not in (None, request.files["annotation"]) and not settings.include_list
        for name in _PER_SAMPLE:
            if getattr(sample, name) is None and not (name == "include_list" and own_genes):
                setattr(sample, name, request.files.get(name))
        if sample.contact_resolution is None:
            sample.contact_resolution = settings.contact_resolution
    if settings.design:
        design = with_design_table({sample.name: sample.design for sample in samples}, paths[settings.design])
        for sample in samples:
            sample.design = design[sample.name]
    if settings.contrast:
        _check_contrasts(settings, {sample.name: sample for sample in samples})
    return samples


def _check_contrasts(settings: Settings, samples: Mapping[str, PlannedSample]) -> None:
    from cislink.analysis.contrast.comparisons import Comparison, comparisons_of, each_possible
    from cislink.analysis.contrast.model import linear_model, replicates_of, require_columns

    design = {name: sample.design for name, sample in samples.items()}
    require_columns(design, settings.covariates)

    def check(comparison: Comparison) -> None:
        own = [samples[name] for name in comparison.samples]
        if len({sample.matrix for sample in own}) > 1:
            raise InputError(f"{comparison.title} needs shared elements, so its cells must be in one matrix.")
        assays = set.intersection(*(set(sample.assays) for sample in own))
        if own[0].assays and not assays:
            listed = examples(f"{sample.name} has {' and '.join(sample.assays)}" for sample in own)
            raise InputError(f"{comparison.title} needs an assay that all its samples have, but {listed}.")
        assay = main_assay(assays) if assays else ""
        files = {sample.name: len(sample.rows.get(assay, [None])) for sample in own}
        linear_model(comparison, replicates_of(comparison, design, assay, files), settings.covariates)

    each_possible(comparisons_of(design, settings.contrast, []), check, [])


def libraries(request: Request) -> list[str]:
    """A name for each fragments file that is split by group, if a contrast needs their cells kept apart."""
    rows = request.grouped_fragments
    is_described = any(value_of(row.notes, *CONDITIONS, *DONORS) for row in rows)
    if not request.settings.contrast or not (is_described or len({row.cells for row in rows}) > 1):
        return []
    total, so_far, names = Counter(row.sample for row in rows), Counter[str](), []
    for row in rows:
        so_far[row.sample] += 1
        names.append(row.sample if total[row.sample] == 1 else f"{row.sample}.{so_far[row.sample]}")
    return names


def _overridden(*sources: Notes) -> Notes:
    """Later sources win, however they title the donor."""
    merged = {title: value for notes in sources for title, value in notes.items()}
    donors = [donor for notes in sources if (donor := value_of(notes, *DONORS))]
    return merged | {"donor": donors[-1]} if donors else merged


class _SheetSamples:
    def __init__(self, request: Request, paths: Mapping[str, Path]) -> None:
        self._request, self._paths = request, paths
        self._samples: dict[str, PlannedSample] = {}
        self._listed: dict[tuple[object, ...], Row] = {}
        # Whether a sample's value of a column came from a row for all groups.
        self._is_general: dict[tuple[str, str], bool] = {}
        stands_for = self._add_groups([row for row in request.rows if row.cells])
        for row in request.rows:
            if row.assay and not row.cells and row.sample not in stands_for:
                self._samples.setdefault(row.sample, PlannedSample(row.sample))
        for row in request.rows:
            general = bool(row.cells) or row.sample not in self._samples
            if general and row.sample not in stands_for:
                hint = did_you_mean(row.sample, self._samples)
                raise self._error(f"there is no sample or group '{row.sample}'.{hint}", row)
            for sample in stands_for[row.sample] if general else [self._samples[row.sample]]:
                self._apply(row, sample, general)
        self.samples = list(self._samples.values())
        for sample in self.samples:
            if sample.cells:
                sample.design = [shared_notes(sample.design)]
            if not any(notes.keys() - {ASSAY} for notes in sample.design):
                sample.design = []

    def _add_groups(self, rows: Sequence[Row]) -> dict[str, list[PlannedSample]]:
        """Make a sample of each group. Returns the groups that each other name in the sheet stands for."""
        stands_for: dict[str, dict[str, PlannedSample]] = {}
        names = iter(libraries(self._request))
        for row in rows:
            from cislink.cells.groups import labels_of

            cells, matrix = str(row.cells), row.files["file"] if row.assay == "matrix" else None
            if not matrix:
                self._list_once(row, "cells")
            labels = labels_of(self._paths[cells], self._request.settings.cell_columns, is_matrix=cells == matrix)
            library = None if matrix else next(names, None)
            for label in labels.groups:
                group = in_library(label, library)
                sample = self._samples.setdefault(group, PlannedSample(group, cells=cells, matrix=matrix))
                of_file = {"cell_type": label, "donor": library, LIBRARY: row.sample} if library else {}
                sample.design.append(_overridden(of_file, labels.traits.get(label, {}), row.notes))
                if sample.matrix != matrix:
                    problem = f"the group '{group}' is in this and an earlier file. Rename it, or join the matrices."
                    raise self._error(problem, row)
                whole_group = [group.partition(JOINT)[0]] if JOINT in group else []
                for name in (row.sample, *_EVERY_GROUP, *whole_group):
                    stands_for.setdefault(name, {})[group] = sample
        return {name: list(groups.values()) for name, groups in stands_for.items()}

    def _apply(self, row: Row, sample: PlannedSample, general: bool) -> None:
        """A row for one sample wins over a row for all groups."""
        values = {name: row.files.get(name) for name in _PER_SAMPLE} | {"contact_resolution": row.contact_resolution}
        for name, value in values.items():
            earlier_general = self._is_general.get((sample.name, name))
            if value and earlier_general == general and getattr(sample, name) != value:
                raise self._error(f"{sample.name} has another value of '{name}' on an earlier line. Keep one.", row)
            if value and earlier_general is not False:
                setattr(sample, name, value)
                self._is_general[sample.name, name] = general
        if row.assay and not row.cells:
            assay = "atac" if row.assay == "fragments" else row.assay
            if sample.cells and assay != "h3k27ac":
                raise self._error(f"'{row.sample}' names cell groups, which take only h3k27ac as a further assay.", row)
            self._list_once(row, sample.name, assay)
            sample.rows.setdefault(assay, []).append(row)
            if not sample.cells:
                sample.design.append(row.notes | {ASSAY: assay})
            if {"dnase", "atac"} <= sample.rows.keys():
                raise self._error(f"{sample.name} has both DNase and ATAC. Keep one, or make two samples of them.", row)

    def _list_once(self, row: Row, *use: str) -> None:
        location = row.files["file"]
        for identity in identities(location, self._paths.get(location)):
            first = self._listed.setdefault((*use, identity), row)
            if first is not row:
                problem = f"this file is listed twice, also as {first.files['file']} on line {first.line}."
                raise self._error(f"{problem} It would count twice, so list it once.", row)

    def _error(self, problem: str, row: Row) -> InputError:
        return InputError(problem, self._request.settings.input, row.line)
