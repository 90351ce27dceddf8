"""The analyses as steps of a run: checked before any scoring, and run on the finished results."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import polars as pl

from cislink.analysis.registry import ANALYSES
from cislink.base.errors import InputError
from cislink.files.publish import hidden_list
from cislink.genome.assemblies import Assembly
from cislink.results.file_names import FAILURE
from cislink.results.folder import FinishedRun


class PlannedRun(NamedTuple):
    """What is known of a run before it scores anything."""

    genes: pl.DataFrame
    samples: int = 1
    samples_with_expression: int = 0
    motifs: int = 0
    assembly: Assembly | None = None


def check_analysis(name: str, planned: PlannedRun, files: Mapping[str, Path], settings: Mapping[str, Any]) -> None:
    """Refuse files that the analysis cannot use, and a run that is past its limits."""
    _command(name).check(planned, **files, **_options(name, settings))


def run_analysis(name: str, results: FinishedRun, outdir: Path, files: Mapping[str, Path]) -> None:
    """A failure is written to `outdir` and not raised, so that the other analyses and the report still follow."""
    try:
        _command(name).run(results, outdir, **files, **_options(name, results.run["settings"]))
    except Exception as error:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        # Results must not depend on where the files were.
        cause = cause.replace(f"{results.folder}: ", "")
        for path in files.values():
            cause = cause.replace(str(path), path.name)
        outdir.mkdir(parents=True, exist_ok=True)
        (outdir / FAILURE).write_text(cause + "\n", encoding="utf-8")
    (outdir / hidden_list(name)).unlink(missing_ok=True)  # The run lists these files itself.


def _options(name: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Only those that were given, so that the others keep the command's defaults."""
    options = ANALYSES[name].options.items()
    return {argument: settings[setting] for argument, setting in options if settings.get(setting) is not None}


def _command(name: str) -> ModuleType:
    return import_module(f"cislink.commands.{ANALYSES[name].module}")
