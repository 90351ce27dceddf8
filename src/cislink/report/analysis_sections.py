"""The plots and tables that the optional analyses left in the results folder."""

from base64 import b64encode
from pathlib import Path
from typing import Any
from urllib.parse import quote

from cislink.analysis.registry import ANALYSES
from cislink.files.atomic import files_under
from cislink.results import layout

ROOM = 4_000_000
_MOST_NOTES = 30


def analysis_sections(results: Path) -> list[dict[str, Any]]:
    """Plots go into the page while there is room. The rest, and all tables, are linked to."""
    sections, room = [], ROOM
    for name, analysis in ANALYSES.items():
        plots, files, notes = [], [], []
        for file in files_under(results / layout.ANALYSIS / name):
            path = results / layout.ANALYSIS / name / file
            if path.suffix == ".svg" and (size := path.stat().st_size * 4 // 3) <= room:
                room -= size
                caption = analysis.captions.get(file.partition(".")[0], "")
                plots.append({"name": file, "caption": caption, "data": b64encode(path.read_bytes()).decode()})
            elif file == "notes.txt":
                notes = path.read_text(encoding="utf-8").splitlines()[:_MOST_NOTES]
            elif path.suffix != ".png":  # Each is a copy of an SVG.
                files.append({"name": file, "address": quote(f"{layout.ANALYSIS}/{name}/{file}")})
        found = {"plots": plots, "files": files, "notes": notes}
        if any(found.values()):
            sections.append({"name": name, "title": analysis.title, "sentence": analysis.question} | found)
    return sections
