"""The analyses of a run that failed. Each has left the cause in its folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from cislink.results import layout


def analysis_failures(results: Path, names: Iterable[str]) -> dict[str, str]:
    """The cause, for each of these analyses that failed."""
    files = {name: results / layout.ANALYSIS / name / layout.FAILURE for name in names}
    return {name: file.read_text(encoding="utf-8").strip() for name, file in files.items() if file.is_file()}


def failure_message(results: Path | str, failures: Mapping[str, str]) -> str:
    causes = "".join(f"the analysis '{name}' failed: {cause}\n" for name, cause in failures.items())
    return f"{causes}All other results are in {results}."
