"""A section of the page for each analysis, with its plots, tables and notes."""

import re
from base64 import b64encode
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cislink.analysis.registry import ANALYSES
from cislink.report.analysis_folders import AnalysisFolder
from cislink.report.analysis_tables import PackedTable, packed_tables
from cislink.report.analysis_wording import OWN_SECTIONS, PLOTTED_ONLY, TABLES, TableWords
from cislink.results import file_names
from cislink.results.wording import MODELS

ROOM_FOR_PLOTS = 4_000_000
_MOST_NOTES = 30


@dataclass
class Section:
    """`files` are those that the page only names. `is_repeated` if another section has its title."""

    id: str
    folder: str
    title: str
    question: str
    source: str
    failure: str = ""
    is_repeated: bool = False
    notes: list[str] = field(default_factory=list)
    plots: list[dict[str, str]] = field(default_factory=list)
    tables: list[dict[str, Any]] = field(default_factory=list)
    files: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(len(part["data"]) for part in (*self.plots, *self.tables))


def analysis_sections(folders: Sequence[AnalysisFolder]) -> list[Section]:
    tables = packed_tables(folder.path / file for folder in folders for file in folder.files if _is_table(file))
    plots, sections = _packed_plots(folders), list[Section]()
    for folder in folders:
        sections += _sections_of(folder, len(sections) + 1, plots, tables)
    titles = Counter(section.title for section in sections)
    for section in sections:
        section.is_repeated = titles[section.title] > 1
    return sections


def _stem(file: str) -> str:
    """What the files of one kind have in common, such as locus_1.svg and locus_2.svg."""
    return re.sub(r"_\d+$", "", file.partition(".")[0])


def _is_table(file: str) -> bool:
    return file.endswith((".tsv", ".tsv.gz")) and "/" not in file and _stem(file) not in PLOTTED_ONLY


def _packed_plots(folders: Sequence[AnalysisFolder]) -> dict[Path, str]:
    """The smallest first, while there is room."""
    paths = [folder.path / file for folder in folders for file in folder.files if file.endswith(".svg")]
    plots, room = {}, ROOM_FOR_PLOTS
    for path in sorted(paths, key=lambda path: path.stat().st_size):
        room -= path.stat().st_size * 4 // 3
        if room >= 0:
            plots[path] = b64encode(path.read_bytes()).decode()
    return plots


def _sections_of(
    folder: AnalysisFolder, number: int, plots: Mapping[Path, str], tables: Mapping[Path, PackedTable]
) -> list[Section]:
    """The analysis's section, and one for each of its parts that has its own."""
    analysis, words = ANALYSES.get(folder.kind), TABLES.get(folder.kind, {})
    title, question, captions = (
        (analysis.title, analysis.question, analysis.captions) if analysis else (folder.name, "", {})
    )
    main = Section(f"analysis-{number}", folder.name, title, question, _source(folder))
    sections = {title: main}
    places = {stem: place for order in (captions, words) for place, stem in enumerate(order)}
    for file in sorted(folder.files, key=lambda file: places.get(_stem(file), len(places))):
        path, stem, section = folder.path / file, _stem(file), main
        if own := OWN_SECTIONS.get((folder.kind, stem)):
            new = Section(f"analysis-{number + len(sections)}", folder.name, *own, main.source)
            section = sections.setdefault(new.title, new)
        if path in plots:
            section.plots.append({"name": file, "caption": captions.get(stem, ""), "data": plots[path]})
        elif path in tables:
            section.tables.append(_table(folder, file, tables[path]))
        elif file == file_names.NOTES:
            main.notes = path.read_text(encoding="utf-8").splitlines()[:_MOST_NOTES]
        elif file == file_names.FAILURE:
            main.failure = path.read_text(encoding="utf-8").strip()
        elif path.suffix != ".png" and file != file_names.ANALYSIS_RECORD:  # Each PNG is a copy of an SVG.
            section.files.append(file)
    return list(sections.values())


def _table(folder: AnalysisFolder, file: str, packed: PackedTable) -> dict[str, Any]:
    """`words` go to assets/analyses.js. Published links may be of another assembly, so theirs lead to no search."""
    known, stem = TABLES.get(folder.kind, {}), _stem(file)
    words = known.get(
        stem, TableWords(file.partition(".")[0].replace("_", " ").capitalize(), is_key=not known)
    )._asdict()
    words["id"] = re.sub(r"\.tsv(\.gz)?$", "", f"{folder.name}.{file}")
    words |= {"is_cut": packed.is_cut, "is_of_run": folder.record.get("run", "") is not None}
    return {"file": file, "data": packed.data, "words": words}


def _source(folder: AnalysisFolder) -> str:
    """Where the analysis is, and what it was made from."""
    model = [f"{MODELS[folder.record['model']]} links"] if folder.record.get("model") in MODELS else []
    return " · ".join([f"{file_names.ANALYSIS}/{folder.name}", *model, *folder.record.get("inputs", {}).values()])
