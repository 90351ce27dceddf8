"""What a run was asked to do, and which files that takes, before any of them is opened."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from cislink.elements.presets import GENOMES
from cislink.pipeline.setting_names import option
from cislink.pipeline.setting_rules import check_with_rows
from cislink.pipeline.settings import FILE_SETTINGS, Settings
from cislink.pipeline.sheet import Row, read_sheet

REFERENCE = "reference:"
_PRESET_FILES = ("annotation", "chrom_sizes", "blocklist", "ubiquitous_genes")


@dataclass(frozen=True)
class Request:
    """A location is a path or address as the user gave it, or `reference:<setting>` for one of ABC's files."""

    settings: Settings
    files: dict[str, str]
    rows: list[Row] = field(default_factory=list)
    fallbacks: dict[str, str] = field(default_factory=dict)

    @property
    def locations(self) -> list[str]:
        """Every file that an engine must have at hand."""
        named = [*self.files.values(), *(location for row in self.rows for location in row.files.values())]
        return [location for location in dict.fromkeys(named) if not is_streamed(location)]

    def missing(self, location: str) -> str:
        """What to say if nothing is at a location."""
        for row in self.rows:
            if row.line and location in row.files.values():
                return (
                    f"{self.settings.input}, line {row.line}: there is no file {location}. "
                    "Paths in a sample sheet are relative to the sheet."
                )
        name = next(name for name, place in self.files.items() if place == location)
        return f"{location}: there is no such file. Check {option(name)}."


def make_request(settings: Settings, sheet: Path | None) -> Request:
    """`sheet` is the file that `settings.input` names."""
    files = {name: location for name in FILE_SETTINGS if (location := getattr(settings, name))}
    rows, fallbacks = [], {}
    if sheet and settings.input:
        parsed = read_sheet(sheet, settings.input)
        rows, fallbacks = parsed.rows, parsed.fallbacks
    elif settings.matrix:
        rows = [Row("matrix", "matrix", {"file": settings.matrix})]

    assays = {row.assay for row in rows if row.assay}
    # Beside a matrix, H3K27ac reads only add to its activity.
    has_reads = bool(assays - ({"matrix", "h3k27ac"} if "matrix" in assays else set()))
    if rows:
        brought = {*assays, *(column for row in rows for column in row.files)}
        check_with_rows(settings.changed, brought | {"reads"} if has_reads else brought)
    wanted = list(_PRESET_FILES) if settings.genome in GENOMES else []
    if wanted and has_reads and not settings.annotation:
        wanted.append("include_list")
    return Request(settings, {name: REFERENCE + name for name in wanted} | files, rows, fallbacks)


def is_streamed(location: str) -> bool:
    """A `.hic` file on a web server is read in pieces, never fetched whole."""
    return re.match(r"https?://[^?#]*\.hic([?#]|$)", location) is not None
