"""What a run was asked to do, and which files that takes, before any of them is opened."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from cislink.base.errors import InputError
from cislink.contacts.companions import split_cooler_uri
from cislink.elements.presets import GENOMES
from cislink.files.names import safe_names
from cislink.pipeline.setting_names import option
from cislink.pipeline.setting_rules import check_with_rows
from cislink.pipeline.settings import FILE_SETTINGS, Settings
from cislink.pipeline.sheet import Row, Sheet, read_sheet
from cislink.pipeline.sheet_settings import require_applied

_REFERENCE = "reference:"
_PRESET_FILES = ("annotation", "chrom_sizes", "blocklist", "ubiquitous_genes")


@dataclass(frozen=True)
class Request:
    """A location is a path or address as the user gave it, or `reference:<setting>` for one of ABC's files."""

    settings: Settings
    files: dict[str, str]
    rows: list[Row]
    fallbacks: dict[str, list[str]]
    is_design: bool

    @property
    def presets(self) -> dict[str, str]:
        """The setting that each of ABC's files stands in for, by its location."""
        return {place: name for name, place in self.files.items() if place.startswith(_REFERENCE)}

    @property
    def grouped_fragments(self) -> list[Row]:
        """The rows whose fragments are split by group of cells."""
        return [row for row in self.rows if row.assay == "fragments" and row.cells]

    @property
    def small_files(self) -> list[str]:
        """Those that the check opens under Nextflow too."""
        large = ("annotation", "matrix", "contacts", "fasta", "expression", "peaks", "file")
        files = [self.files, *(row.files for row in self.rows)]
        named = [place for own in files for name, place in own.items() if name not in large]
        return list(dict.fromkeys([*named, *(row.cells for row in self.rows if row.cells)]))

    @cached_property
    def annotations(self) -> dict[str, str]:
        """An id for each."""
        ids = {self.files["annotation"]: "genes"}
        for location in (row.files["annotation"] for row in self.rows if "annotation" in row.files):
            ids.setdefault(location, unused_id(location, ids.values()))
        return ids

    def missing_messages(self) -> dict[str, str]:
        """Every file of the user's that an engine must have at hand, with what to say if it is not there."""
        messages = {
            place: f"{place}: there is no such file. Check {option(name)}."
            for name, place in _whole(self.files).items()
            if place not in self.presets
        }
        for row in self.rows:
            for column, place in _whole(row.files).items():
                remedy = ". Paths in a sample sheet are relative to the sheet."
                if self.is_design and column == "file":
                    remedy = (
                        ", nor one like it from another aligner. "
                        "Name the results folder of nf-core/atacseq with --atacseq-dir."
                    )
                messages.setdefault(place, f"{self.settings.input}, line {row.line}: there is no file {place}{remedy}")
        return {place: message for place, message in messages.items() if not is_streamed(place)}


def make_request(settings: Settings, sheet: Path | None) -> Request:
    """`sheet` is the file that `settings.input` names."""
    files = {name: location for name in FILE_SETTINGS if (location := getattr(settings, name))}
    if sheet and settings.input:
        parsed = read_sheet(sheet, settings.input, settings.atacseq_dir)
    else:
        parsed = Sheet([Row("matrix", "matrix", {"file": settings.matrix})] if settings.matrix else [])
    rows = [replace(row, cells=_cells_of(row, settings)) for row in parsed.rows]
    assays = {row.assay for row in rows if row.assay}
    # Beside a matrix, H3K27ac reads only add to its activity.
    has_reads = bool(assays - ({"matrix", "h3k27ac"} if "matrix" in assays else set()))
    _require_all_used(settings, parsed, assays | {"reads"} if has_reads else assays)
    wanted = list(_PRESET_FILES) if settings.genome in GENOMES else []
    if wanted and has_reads and not settings.annotation:
        wanted.append("include_list")
    presets = {name: _REFERENCE + name for name in wanted}
    return Request(settings, presets | files, rows, parsed.fallbacks, parsed.is_design)


def _cells_of(row: Row, settings: Settings) -> str | None:
    """An AnnData matrix can be its own table of groups."""
    table = row.files.get("cells", settings.cells)
    if row.assay == "matrix" and not table:
        return row.files["file"]
    return table if row.assay in ("fragments", "matrix") else None


def _whole(files: dict[str, str]) -> dict[str, str]:
    """The locations without the part of a cooler URI that names a map within its file."""
    return {name: split_cooler_uri(place)[0] if name == "contacts" else place for name, place in files.items()}


def _require_all_used(settings: Settings, sheet: Sheet, assays: set[str]) -> None:
    for column in sheet.setting_columns:
        require_applied(column, settings)
    if settings.atacseq_dir and not sheet.is_design:
        raise InputError("--atacseq-dir has no effect, since --input is not a sample sheet of nf-core/atacseq.")
    if sheet.rows:
        columns = {column for row in sheet.rows for column in row.files}
        columns |= {"contact_resolution" for row in sheet.rows if row.contact_resolution}
        check_with_rows(settings.changed, assays, columns, bool(settings.models))


def unused_id(location: str, taken: Collection[str]) -> str:
    """From the file's name, so that a further input does not rename, and so rerun, the others' tasks."""
    name = safe_names([Path(location.partition("?")[0]).name])[0]
    while name in taken:
        name += "_"
    return name


def is_streamed(location: str) -> bool:
    """A `.hic` file on a web server is read in pieces, never fetched whole."""
    return re.match(r"https?://[^?#]*\.hic([?#]|$)", location) is not None
