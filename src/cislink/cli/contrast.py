"""`cislink contrast`."""

from pathlib import Path
from typing import Annotated

import typer

from cislink.cli.analysis_options import Model, Outdir, ResultsFolder, show


def contrast(
    results: ResultsFolder,
    outdir: Outdir,
    contrast: Annotated[
        list[str] | None,
        typer.Option(metavar="KO:CONTROL", help="A condition and its control; repeat for more. Default: the run's."),
    ] = None,
    design: Annotated[
        Path | None, typer.Option(help="Table with the columns sample, condition and covariates. Default: the run's.")
    ] = None,
    covariates: Annotated[
        str | None,
        typer.Option(help="Columns to adjust for, such as donor,age, or none. Default: donor, batch and similar."),
    ] = None,
    model: Model = None,
) -> None:
    """Find the elements, links, genes and TFs that change between conditions.

    \b
    Example:
      cislink contrast --results results --contrast KO:CONTROL --outdir contrasts
    """
    from cislink.commands.contrast import run
    from cislink.results.folder import FinishedRun

    summary = run(FinishedRun(results), outdir, design, contrasts=contrast, covariates=covariates, model=model).summary
    show(summary.select(column for column in summary if column.null_count() < len(column)), outdir)
