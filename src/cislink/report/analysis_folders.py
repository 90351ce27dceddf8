"""The analyses below a results folder's analysis/, whatever their folders are called."""

import hashlib
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from cislink.analysis.registry import ANALYSES
from cislink.files.atomic import files_under
from cislink.files.store import load_json
from cislink.results import file_names
from cislink.results.destinations import added_results
from cislink.results.folder import FinishedRun


class AnalysisFolder(NamedTuple):
    """`name` is its path below analysis/, `kind` its key in ANALYSES, and `files` are relative to `path`."""

    name: str
    path: Path
    kind: str
    record: dict[str, Any]
    files: list[str]


def analysis_folders(results: FinishedRun) -> tuple[list[AnalysisFolder], list[str]]:
    """Those of this run, in the order of ANALYSES, and the names of those that may be of other results."""
    root, listed = results.folder / file_names.ANALYSIS, added_results(results.folder).listed()
    checksum = hashlib.sha256((results.folder / file_names.RUN_RECORD).read_bytes()).hexdigest()
    own, foreign = [], []
    for name, files in _files_by_folder(root).items():
        record = load_json(root / name / file_names.ANALYSIS_RECORD) if file_names.ANALYSIS_RECORD in files else {}
        # There is no list while the run is under way. An analysis of published links belongs to no run.
        known = [file for file in files if not listed or f"{file_names.ANALYSIS}/{name}/{file}" in listed]
        if not known and "run" in record and record["run"] in (None, checksum):
            known = files
        if known:
            own.append(AnalysisFolder(name, root / name, record.get("analysis", name), record, known))
        else:
            foreign.append(f"{file_names.ANALYSIS}/{name}")
    order = {kind: place for place, kind in enumerate(ANALYSES)}
    return sorted(own, key=lambda folder: order.get(folder.kind, len(order))), foreign


def _files_by_folder(root: Path) -> dict[str, list[str]]:
    """A file belongs to the nearest folder above it that has a record, or else to the topmost one."""
    files = [PurePosixPath(file) for file in files_under(root)]
    recorded = {file.parent for file in files if file.name == file_names.ANALYSIS_RECORD}
    found = defaultdict(list)
    for file in files:
        if (parents := file.parents[:-1]) and not any(part.startswith(".") for part in file.parts):
            folder = next((parent for parent in parents if parent in recorded), parents[-1])
            found[str(folder)].append(str(file.relative_to(folder)))
    return found
