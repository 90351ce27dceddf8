"""`cislink compare`."""

from pathlib import Path
from typing import Annotated

import typer

from cislink.cli.analysis_options import Expression, Model, Outdir, ResultsFolder, Samples, show


def compare(
    results: ResultsFolder,
    outdir: Outdir,
    expression: Expression = None,
    gene_sets: Annotated[Path | None, typer.Option(help="GMT file, for the enrichment of specific genes.")] = None,
    model: Model = None,
    sample: Samples = None,
) -> None:
    """Find the links, genes and TFs that set each cell type apart.

    \b
    Example:
      cislink compare --results results --gene-sets hallmarks.gmt --outdir comparison
    """
    from cislink.commands.compare import run
    from cislink.results.folder import FinishedRun

    found = run(FinishedRun(results), outdir, gene_sets, expression=expression, model=model, samples=sample)
    show(found.summary, outdir)
