"""The sample sheet, ABC's biosample table, and the design of nf-core/atacseq."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from cislink.analysis.contrast.design import notes_by_line, spelling_of
from cislink.base import limits
from cislink.base.errors import InputError, about
from cislink.contacts.companions import split_cooler_uri, without_cooler_uri
from cislink.files.kinds import Column, TableKind, Titled, find_layout
from cislink.files.layout import folded
from cislink.files.tables import Table, read_table
from cislink.pipeline import atacseq
from cislink.pipeline.sheet_settings import SettingColumn, setting_meant

ASSAYS = ("dnase", "atac", "h3k27ac", "fragments", "matrix")
FILE_COLUMNS = {
    "file": "The reads, bigWig, peaks with signal, fragments or peak-by-cell matrix.",
    "peaks": "The sample's own peaks.",
    "contacts": "The sample's Hi-C file or folder.",
    "cells": "For fragments or a matrix: the table of barcodes and groups.",
    "expression": "An expression table, or an RNA count matrix.",
    "annotation": "Genes for this sample alone.",
    "include_list": "The include list for this sample alone.",
}
COLUMNS = ("sample", "assay", *FILE_COLUMNS, "contact_resolution")
_ASSAY_NAMES = {name + ending: name for name in ASSAYS for ending in ("", "seq")} | {"dhs": "dnase"}
_ABC_ASSAYS = {"DHS": "dnase", "ATAC": "atac", "H3K27ac": "h3k27ac"}
# The titles of the columns that every form of sheet may have, with ABC's.
_TITLES = {name: (name,) for name in ("peaks", "cells", "expression")} | {
    "contacts": ("contacts", "HiC_file", "HiC_dir"),
    "contact_resolution": ("contact_resolution", "HiC_resolution"),
    "include_list": ("include_list", "alt_TSS"),
    "annotation": ("annotation", "alt_genes"),
    "contact_type": ("HiC_type",),
}
_CONTACT_TYPES = ("hic", "juicebox", "bedpe", "avg")
_MAIN_ASSAY = "default_accessibility_feature"
_SHEET = TableKind(
    "a sample sheet with the columns sample, assay and file",
    {
        "sample": Column(("sample", "biosample", "sample_id")),
        "assay": Column(("assay", *_ABC_ASSAYS, "fastq_1")),
        "file": Column(("file", *_ABC_ASSAYS, "fastq_1")),
    },
    [Titled("a design of nf-core/atacseq 1", ("group", "replicate", "fastq_1"), {"sample": "group"})],
)
_EMPTY = ("", "na", "n/a", "nan", "-", ".", "none", "null")


@dataclass(frozen=True)
class Row:
    """One file of one sample. `files` holds locations, and `notes` the further columns, by column name."""

    sample: str
    assay: str | None
    files: dict[str, str]
    contact_resolution: int | None = None
    line: int = 0
    notes: dict[str, str] = field(default_factory=dict, compare=False)
    # The table of groups of a single-cell row, once the settings are known.
    cells: str | None = None


@dataclass(frozen=True)
class Sheet:
    rows: list[Row] = field(default_factory=list)
    # The further places to try, in order, if nothing is at a location.
    fallbacks: dict[str, list[str]] = field(default_factory=dict)
    setting_columns: list[SettingColumn] = field(default_factory=list)
    is_design: bool = False


def read_sheet(path: Path, location: str, atacseq_dir: str | None = None) -> Sheet:
    """Relative paths are taken from `location`, where the user keeps the sheet."""
    layout = find_layout(path, _SHEET).with_rows("sample")
    is_own = layout.find("assay", "file") is not None
    is_abc = not is_own and layout.find(*_ABC_ASSAYS) is not None
    if is_own:
        columns = {name: layout.require(name) for name in ("assay", "file")}
    else:
        titles = (*_ABC_ASSAYS, _MAIN_ASSAY) if is_abc else ("replicate", "antibody")
        columns = {title: at for title in titles if (at := layout.find(title)) is not None}
    columns |= {name: at for name, titles in _TITLES.items() if (at := layout.find(*titles)) is not None}
    columns["sample"] = layout.roles["sample"]
    table = read_table(layout)
    sheet = Sheet(setting_columns=_setting_columns(table, columns), is_design=not (is_own or is_abc))
    if sheet.is_design:
        _add_design(sheet, _records(table, columns), path, location, atacseq_dir)
    else:
        for line, cells in _abc_records(table, columns) if is_abc else _records(table, columns):
            files = _files(cells, location)
            sheet.rows.append(_checked_row(cells, files, path, line))
            if is_abc:  # These tables often give paths from where ABC was started.
                for name, place in files.items():
                    sheet.fallbacks[split_cooler_uri(place)[0]] = [split_cooler_uri(cells[name])[0]]
    _check_samples(sheet, path)
    further = (at for at, title in enumerate(layout.header) if at not in columns.values() and "fastq" not in title)
    notes = notes_by_line(table, further)
    return replace(sheet, rows=[replace(row, notes=notes[row.line]) for row in sheet.rows])


def _check_samples(sheet: Sheet, path: Path) -> None:
    if not sheet.rows:
        raise InputError("the sheet lists no file.", path)
    spellings: dict[str, str] = {}
    for row in sheet.rows:
        first = spellings.setdefault(spelling_of(row.sample), row.sample)
        if first != row.sample:
            problem = f"is '{row.sample}' the sample '{first}'? If so, spell them the same; if not, rename one."
            raise InputError(problem, path, row.line)
    limits.require(len(spellings), limits.SAMPLES, "samples", path)


def _is_given(table: Table, column: int) -> pl.Series:
    return ~table.text(column, required=False).str.to_lowercase().is_in(_EMPTY)


def _setting_columns(table: Table, used: dict[str, int]) -> list[SettingColumn]:
    """The further columns that hold values of settings."""
    layout, found = table.layout, []
    for at, title in enumerate(layout.header):
        filled = table.where(_is_given(table, at))
        if at in used.values() or not len(filled):
            continue
        with about(layout.path, layout.first_line - 1):
            setting = setting_meant(title, COLUMNS)
        if setting:
            lines = {value: filled.line(row) for row, value in reversed(list(enumerate(filled.text(at))))}
            found.append(SettingColumn(title, setting, lines))
    return found


def _records(table: Table, columns: dict[str, int]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line, and its filled cells by column."""
    texts = {name: table.text(at, required=name == "sample").to_list() for name, at in columns.items()}
    if (at := columns.get("contact_resolution")) is not None:
        given = _is_given(table, at)
        for row, value in zip(given.arg_true(), table.where(given).integers(at, 1, limits.COORDINATE)):
            texts["contact_resolution"][row] = str(value)
    for row in range(len(table)):
        cells = {name: column[row] for name, column in texts.items()}
        filled = {name: text for name, text in cells.items() if name == "sample" or text.casefold() not in _EMPTY}
        yield table.line(row), without_cooler_uri(filled)


def _abc_records(table: Table, columns: dict[str, int]) -> Iterator[tuple[int, dict[str, str]]]:
    for line, cells in _records(table, columns):
        assays = {assay: cells[column] for column, assay in _ABC_ASSAYS.items() if column in cells}
        if not assays:
            raise InputError("this sample has no DHS, ATAC or H3K27ac file.", table.layout.path, line)
        if _MAIN_ASSAY in cells:
            main = _ASSAY_NAMES.get(folded(cells[_MAIN_ASSAY]))
            if main not in assays:
                problem = f"{_MAIN_ASSAY} is '{cells[_MAIN_ASSAY]}', but the sample has no such file."
                raise InputError(problem, table.layout.path, line)
        for assay, files in assays.items():
            for file in filter(None, map(str.strip, files.split(","))):
                yield line, cells | {"assay": assay, "file": file}


def _add_design(
    sheet: Sheet, records: Iterator[tuple[int, dict[str, str]]], path: Path, location: str, folder: str | None
) -> None:
    """A row for each replicate. The pipeline has merged a replicate's sequencing runs into one BAM file."""
    folders = atacseq.results_folders(folder, location)
    for line, cells in records:
        library = atacseq.library_of(cells["sample"], cells.get("replicate"))
        if library is None or "antibody" in cells:
            raise InputError(
                "this sheet lists FASTQ files, but is not a sample sheet of nf-core/atacseq, which numbers each "
                "'replicate' and has no 'antibody'. List the aligned reads in the columns sample, assay and file.",
                path,
                line,
            )
        bam, *others = atacseq.bam_locations(*library, folders)
        files = _files(cells, location)
        if bam not in sheet.fallbacks:
            sheet.fallbacks[bam] = others
            cells, files = cells | {"assay": "atac"}, files | {"file": bam}
        if files:
            sheet.rows.append(_checked_row(cells | {"sample": library[0]}, files, path, line))


def _files(cells: dict[str, str], sheet: str) -> dict[str, str]:
    return {name: _beside(sheet, cells[name]) for name in FILE_COLUMNS if name in cells}


def _checked_row(cells: dict[str, str], files: dict[str, str], path: Path, line: int) -> Row:
    assay = _ASSAY_NAMES.get(folded(cells.get("assay", "")))
    if assay is None and ("assay" in cells or "file" in files or not files):
        raise InputError(
            f"the assay is '{cells.get('assay', '')}', but must be one of {', '.join(ASSAYS)}.", path, line
        )
    if assay and "file" not in files:
        raise InputError("the column 'file' is empty.", path, line)
    if "cells" in files and assay not in ("fragments", "matrix"):
        raise InputError("the column 'cells' goes only with the assays fragments and matrix.", path, line)
    if "contact_type" in cells and (cells["contact_type"].casefold() not in _CONTACT_TYPES or "contacts" not in files):
        problem = f"HiC_type is '{cells['contact_type']}'. It must be one of {', '.join(_CONTACT_TYPES)}"
        raise InputError(f"{problem}, and needs the map under HiC_file.", path, line)
    if re.search(r"[\x00-\x1f]", cells["sample"]):
        raise InputError("the sample's name holds a tab or another control character.", path, line)
    resolution = cells.get("contact_resolution")
    return Row(cells["sample"], assay, files, int(resolution) if resolution else None, line)


def _beside(sheet: str, file: str) -> str:
    if "://" in file or file.startswith("/"):
        return file
    return posixpath.expanduser(file) if file.startswith("~/") else posixpath.join(posixpath.dirname(sheet), file)
