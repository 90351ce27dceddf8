"""`cislink report`: report.html for a finished run."""

from pathlib import Path
from typing import Annotated

import typer

from cislink.base.progress import say
from cislink.base.threads import cores_to_use
from cislink.cli.analysis_options import ResultsFolder

Elsewhere = Annotated[Path | None, typer.Option("--outdir", "-o", help="Write here, not into the results folder.")]


def report(results: ResultsFolder = Path("results"), outdir: Elsewhere = None) -> None:
    """Write report.html again, as after --no-report or a further analysis.

    \b
    Example:
      cislink report --results results
    """
    from cislink.report.page import write_report
    from cislink.results.destinations import beside_results
    from cislink.results.file_names import REPORT
    from cislink.results.folder import FinishedRun

    opened = FinishedRun(results)
    with beside_results(opened, outdir, "report").receiving() as scratch:
        write_report(opened, scratch / REPORT, cores_to_use())
    say(f"The report is in {(outdir if outdir else results) / REPORT}.")
