"""From a sheet's rows to samples, and the tasks that decode their files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cislink.base import limits
from cislink.base.errors import InputError, did_you_mean
from cislink.elements.peaks import has_peak_signal
from cislink.elements.read_files import check_read_file
from cislink.files.names import safe_names
from cislink.pipeline.locations import identities
from cislink.pipeline.planning.planner import PlannedSample, Planner
from cislink.pipeline.sheet import Row

EVERY_GROUP = ("all", "*")
_PER_SAMPLE = ("contacts", "expression", "peaks", "annotation", "include_list")


class SheetSamples:
    """`samples` in the sheet's order, and the chromosome `lengths` of each read file that states them."""

    def __init__(self, planner: Planner) -> None:
        self.planner, self.lengths = planner, dict[str, dict[str, int]]()
        self._samples: dict[str, PlannedSample] = {}
        self._decoded: dict[tuple[str, str], dict[str, Any]] = {}
        self._listed: dict[tuple[object, ...], Row] = {}
        rows = planner.request.rows
        cell_rows = [row for row in rows if self._cells(row)]
        stands_for = self._add_groups(cell_rows)
        for row in rows:
            if row.assay and row not in cell_rows and row.sample not in stands_for:
                self._samples.setdefault(row.sample, PlannedSample(row.sample))
        self.samples = list(self._samples.values())
        if len(self.samples) > limits.SAMPLES:
            problem = f"there are more than {limits.SAMPLES:,} samples and cell groups, which is the limit."
            raise InputError(problem, planner.settings.input)
        for sample, folder in zip(self.samples, safe_names(list(self._samples))):
            sample.folder = folder
        self._split_fragments([row for row in cell_rows if row.assay == "fragments"])

        # What is said of one sample wins over what is said of all groups, which wins over the settings.
        self._given: dict[tuple[str, str], bool] = {}
        for row in rows:
            general = row in cell_rows or row.sample not in self._samples
            for sample in stands_for.get(row.sample, ()) if general else [self._samples[row.sample]]:
                self._apply(row, sample, general, is_source=row in cell_rows)
            if general and row.sample not in stands_for:
                raise self._error(
                    f"there is no sample or group '{row.sample}'.{did_you_mean(row.sample, self._samples)}", row
                )
        for sample in self.samples:
            self._finish(sample)

    def _cells(self, row: Row) -> str | None:
        """The table of groups of a single-cell row. An AnnData matrix can be its own."""
        table = row.files.get("cells") or self.planner.settings.cells
        return table or row.files["file"] if row.assay == "matrix" else table if row.assay == "fragments" else None

    def _add_groups(self, rows: Sequence[Row]) -> dict[str, list[PlannedSample]]:
        """Make a sample of each group. Returns the groups that each other name in the sheet stands for."""
        stands_for: dict[str, dict[str, PlannedSample]] = {}
        for row in rows:
            cells, matrix = self._cells(row), row.files["file"] if row.assay == "matrix" else None
            for group in self._groups_in(row, str(cells)):
                sample = self._samples.setdefault(group, PlannedSample(group, cells=cells, matrix=matrix))
                if sample.matrix != matrix:
                    raise self._error(
                        f"the group '{group}' is in this and an earlier file. Rename it, or join the matrices.", row
                    )
                for name in (row.sample, *EVERY_GROUP):
                    stands_for.setdefault(name, {})[group] = sample
        return {name: list(groups.values()) for name, groups in stands_for.items()}

    def _groups_in(self, row: Row, cells: str) -> list[str]:
        from cislink.cells.fragments import check_fragments
        from cislink.cells.matrices import check_matrix
        from cislink.pipeline.stages.cell_groups import labels_of

        (check_matrix if row.assay == "matrix" else check_fragments)(self.planner.paths[row.files["file"]])
        return labels_of(self.planner.paths[cells], self.planner.settings.group_column).groups

    def _split_fragments(self, rows: Sequence[Row]) -> None:
        groups = [sample for sample in self.samples if sample.cells and not sample.matrix]
        if groups:
            for row in rows:
                self._list_once(row, "cells")
            files = {f"fragments {at}": row.files["file"] for at, row in enumerate(rows)}
            files |= {f"cells {at}": str(self._cells(row)) for at, row in enumerate(rows)}
            args = {"files": len(rows), "folders": {group.name: group.folder for group in groups}}
            task = self.planner.add("fragments", "", args | self.planner.values("group_column"), files)
            for group in groups:
                group.signals["atac"] = [{"label": "fragments", "task": task, "folder": group.folder}]

    def _list_once(self, row: Row, *use: str) -> None:
        location = row.files["file"]
        for identity in identities(location, self.planner.paths[location]):
            first = self._listed.setdefault((*use, identity), row)
            if first is not row:
                problem = f"this file is listed twice, also as {first.files['file']} on line {first.line}."
                raise self._error(f"{problem} It would count twice, so list it once.", row)

    def _apply(self, row: Row, sample: PlannedSample, general: bool, is_source: bool) -> None:
        values = {name: row.files.get(name) for name in _PER_SAMPLE} | {"contact_resolution": row.contact_resolution}
        for name, value in values.items():
            earlier_general = self._given.get((sample.name, name))
            if value and earlier_general == general and getattr(sample, name) != value:
                raise self._error(f"{sample.name} has another value of '{name}' on an earlier line. Keep one.", row)
            if value and earlier_general is not False:
                setattr(sample, name, value)
                self._given[sample.name, name] = general
        if row.assay and not is_source:
            assay = "atac" if row.assay == "fragments" else row.assay
            if sample.cells and assay != "h3k27ac":
                raise self._error(f"'{row.sample}' names cell groups, which take only h3k27ac as a further assay.", row)
            self._list_once(row, sample.name, assay)
            sample.signals.setdefault(assay, []).append(self._decode(row, row.assay))
            if {"dnase", "atac"} <= sample.signals.keys():
                raise self._error(f"{sample.name} has both DNase and ATAC. Keep one, or make two samples of them.", row)

    def _decode(self, row: Row, assay: str) -> dict[str, Any]:
        """Each file is decoded once, however many samples use it."""
        planner, location = self.planner, row.files["file"]
        if (location, assay) not in self._decoded:
            path = planner.paths[location]
            self._decoded[location, assay] = {"label": path.name, "location": location} | self._decoding(
                location, path, assay
            )
        return self._decoded[location, assay]

    def _decoding(self, location: str, path: Path, assay: str) -> dict[str, Any]:
        planner = self.planner
        if not has_peak_signal(path):
            file = check_read_file(path)
            self.lengths[location] = file.lengths
            if file.kind == "bigwig":
                return {"file": location}
        args = {"assay": assay} | planner.values("all_records")
        return {
            "task": planner.add("reads", planner.unused_name("reads", location), args, {"reads": location}),
            "folder": "",
        }

    def _finish(self, sample: PlannedSample) -> None:
        for name in _PER_SAMPLE:
            # The preset's promoters go with the preset's genes.
            if not (
                name == "include_list"
                and sample.annotation != self.planner.request.files.get("annotation")
                and not self.planner.settings.include_list
            ):
                setattr(sample, name, getattr(sample, name) or self.planner.request.files.get(name))
        sample.contact_resolution = sample.contact_resolution or self.planner.settings.contact_resolution

    def _error(self, problem: str, row: Row) -> InputError:
        return InputError(problem, self.planner.settings.input, row.line)
