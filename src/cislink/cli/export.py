"""`cislink export`: a finished run in the formats of other tools."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from cislink.base.errors import examples
from cislink.base.progress import say
from cislink.cli.analysis_options import ResultsFolder, Samples
from cislink.cli.report import Elsewhere


def export(
    kind: Annotated[Literal["anndata", "gene-tf"], typer.Argument(metavar="anndata|gene-tf", help="What to write.")],
    results: ResultsFolder = Path("results"),
    outdir: Elsewhere = None,
    sample: Samples = None,
) -> None:
    """Write AnnData files for scanpy and R, or the gene-TF matrices as text with gene symbols.

    \b
    Examples:
      cislink export anndata --results results
      cislink export gene-tf --results results --sample K562
    """
    from cislink.commands.export import EXPORTS
    from cislink.files.atomic import files_under
    from cislink.results.destinations import beside_results
    from cislink.results.folder import FinishedRun

    opened = FinishedRun(results)
    with beside_results(opened, outdir, "export").receiving() as scratch:
        EXPORTS[kind](opened, scratch, sample)
        written = sorted(files_under(scratch))
    say(f"Wrote {examples(written)} to {outdir if outdir else results}.")
