"""The analyses as steps of a run: checked before any scoring, and run on the finished results."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import polars as pl

from cislink.analysis.registry import ANALYSES
from cislink.results.folder import Results


class PlannedRun(NamedTuple):
    """What is known of a run before it scores anything."""

    genes: pl.DataFrame
    samples: int = 1
    samples_with_expression: int = 0
    motifs: int = 0


def check_analysis(name: str, planned: PlannedRun, files: Mapping[str, Path]) -> None:
    """Refuse files that the analysis cannot use, and a run that is past its limits."""
    _command(name).check(planned, **files)


def run_analysis(name: str, results: Results, outdir: Path, files: Mapping[str, Path]) -> None:
    _command(name).run(results, outdir, **files)


def _command(name: str) -> ModuleType:
    return import_module(f"cislink.commands.{ANALYSES[name].module}")
