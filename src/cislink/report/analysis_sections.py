"""The plots and tables that the optional analyses left in the results folder."""

from base64 import b64encode
from pathlib import Path
from typing import Any
from urllib.parse import quote

from cislink.analysis.registry import ANALYSES
from cislink.base.progress import warn
from cislink.files.atomic import files_under
from cislink.results import file_names
from cislink.results.destinations import added_results

ROOM = 4_000_000
_MOST_NOTES = 30


def analysis_sections(results: Path) -> list[dict[str, Any]]:
    """Plots go into the page while there is room. The rest, and all tables, are linked to."""
    sections, room, listed = [], ROOM, added_results(results).listed()
    for name, analysis in ANALYSES.items():
        plots, files, notes, failure = [], [], [], ""
        for file in _files_of_this_run(results, name, listed):
            path = results / file_names.ANALYSIS / name / file
            if path.suffix == ".svg" and (size := path.stat().st_size * 4 // 3) <= room:
                room -= size
                caption = analysis.captions.get(file.partition(".")[0], "")
                plots.append({"name": file, "caption": caption, "data": b64encode(path.read_bytes()).decode()})
            elif file == file_names.NOTES:
                notes = path.read_text(encoding="utf-8").splitlines()[:_MOST_NOTES]
            elif file == file_names.FAILURE:
                failure = path.read_text(encoding="utf-8").strip()
            elif path.suffix != ".png":  # Each is a copy of an SVG.
                files.append({"name": file, "address": quote(f"{file_names.ANALYSIS}/{name}/{file}")})
        found = {"plots": plots, "files": files, "notes": notes, "failure": failure}
        if any(found.values()):
            sections.append({"name": name, "title": analysis.title, "sentence": analysis.question} | found)
    return sections


def _files_of_this_run(results: Path, name: str, listed: set[str]) -> list[str]:
    """A file that the folder's list lacks may be from other results. There is no list while the run is under way."""
    folder = f"{file_names.ANALYSIS}/{name}"
    found = files_under(results / folder)
    own = [file for file in found if not listed or f"{folder}/{file}" in listed]
    if found and not own:
        warn(f"The report leaves out {folder}, which is not known to be of this run. Remove it and analyse again.")
    return own
