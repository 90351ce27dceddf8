from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cislink.analysis.registry import ANALYSES
from cislink.base.errors import require_known
from cislink.commands.steps import run_analysis
from cislink.pipeline.stage import PUBLISHED, ResultsFolder, SampleFile
from cislink.results import file_names
from cislink.results.folder import FinishedRun

FAILURE = "failure.txt"


def run(
    out: Path,
    analysis: Annotated[str, f"One of {', '.join(ANALYSES)}."],
    results: ResultsFolder,
    file: Annotated[Sequence[SampleFile], "One of its inputs, named by its role, as in labels=screen.tsv."] = (),
) -> None:
    """Run one analysis. If it fails, failure.txt says why, and the report can still follow."""
    require_known(analysis, ANALYSES, "analysis")
    folder = out / PUBLISHED / file_names.ANALYSIS / analysis
    run_analysis(analysis, FinishedRun(results), folder, {str(role): path for role, path in file})
    if (folder / file_names.FAILURE).exists():
        cause = (folder / file_names.FAILURE).read_text(encoding="utf-8")
        (out / FAILURE).write_text(f"the analysis '{analysis}' failed: {cause}", encoding="utf-8")
