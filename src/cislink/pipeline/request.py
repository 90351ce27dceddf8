"""What a run was asked to do, and which files that takes, before any of them is opened."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from cislink.base.errors import InputError
from cislink.contacts.companions import split_cooler_uri
from cislink.elements.presets import GENOMES
from cislink.pipeline.setting_names import option
from cislink.pipeline.setting_rules import check_with_rows
from cislink.pipeline.settings import FILE_SETTINGS, Settings
from cislink.pipeline.sheet import Row, Sheet, read_sheet
from cislink.pipeline.sheet_settings import require_applied

REFERENCE = "reference:"
_PRESET_FILES = ("annotation", "chrom_sizes", "blocklist", "ubiquitous_genes")


@dataclass(frozen=True)
class Request:
    """A location is a path or address as the user gave it, or `reference:<setting>` for one of ABC's files."""

    settings: Settings
    files: dict[str, str]
    rows: list[Row] = field(default_factory=list)
    fallbacks: dict[str, list[str]] = field(default_factory=dict)
    is_design: bool = False

    @property
    def locations(self) -> list[str]:
        """Every file that an engine must have at hand."""
        named = [
            location for files in (self.files, *(row.files for row in self.rows)) for location in _whole(files).values()
        ]
        return [location for location in dict.fromkeys(named) if not is_streamed(location)]

    def missing(self, location: str) -> str:
        """What to say if nothing is at a location."""
        for row in self.rows:
            if self.is_design and location == row.files.get("file"):
                return (
                    f"{self.settings.input}, line {row.line}: there is no file {location}, nor one like it from "
                    "another aligner. Name the results folder of nf-core/atacseq with --atacseq-dir."
                )
            if row.line and location in _whole(row.files).values():
                return (
                    f"{self.settings.input}, line {row.line}: there is no file {location}. "
                    "Paths in a sample sheet are relative to the sheet."
                )
        name = next(name for name, place in _whole(self.files).items() if place == location)
        return f"{location}: there is no such file. Check {option(name)}."


def make_request(settings: Settings, sheet: Path | None) -> Request:
    """`sheet` is the file that `settings.input` names."""
    files = {name: location for name in FILE_SETTINGS if (location := getattr(settings, name))}
    if sheet and settings.input:
        parsed = read_sheet(sheet, settings.input, settings.atacseq_dir)
    else:
        parsed = Sheet([Row("matrix", "matrix", {"file": settings.matrix})] if settings.matrix else [])
    rows = parsed.rows
    assays = {row.assay for row in rows if row.assay}
    # Beside a matrix, H3K27ac reads only add to its activity.
    has_reads = bool(assays - ({"matrix", "h3k27ac"} if "matrix" in assays else set()))
    _require_all_used(settings, parsed, assays | {"reads"} if has_reads else assays)
    wanted = list(_PRESET_FILES) if settings.genome in GENOMES else []
    if wanted and has_reads and not settings.annotation:
        wanted.append("include_list")
    return Request(
        settings, {name: REFERENCE + name for name in wanted} | files, rows, parsed.fallbacks, parsed.is_design
    )


def _whole(files: dict[str, str]) -> dict[str, str]:
    """The locations without the part of a cooler URI that names a map within its file."""
    return {name: split_cooler_uri(place)[0] if name == "contacts" else place for name, place in files.items()}


def _require_all_used(settings: Settings, sheet: Sheet, assays: set[str]) -> None:
    for column in sheet.setting_columns:
        require_applied(column, settings)
    if settings.atacseq_dir and not sheet.is_design:
        raise InputError("--atacseq-dir has no effect, since --input is no design of nf-core/atacseq.")
    if sheet.rows:
        columns = {column for row in sheet.rows for column in row.files}
        columns |= {"contact_resolution" for row in sheet.rows if row.contact_resolution}
        check_with_rows(settings.changed, assays, columns, bool(settings.models))


def is_streamed(location: str) -> bool:
    """A `.hic` file on a web server is read in pieces, never fetched whole."""
    return re.match(r"https?://[^?#]*\.hic([?#]|$)", location) is not None
