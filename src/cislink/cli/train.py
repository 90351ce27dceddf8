"""`cislink train`."""

from typing import Annotated

import typer

from cislink.cli.analysis_options import Outdir, ResultsFolder
from cislink.cli.crispr import Aggregate, Bootstrap, CellType, ScreenFile, Seed, show


def train(
    results: ResultsFolder,
    labels: ScreenFile,
    outdir: Outdir,
    sample: Annotated[
        str | None,
        typer.Option(help="The sample that was screened. Default: the one whose scores predict the screen best."),
    ] = None,
    cell_type: CellType = None,
    aggregate: Aggregate = None,
    bootstrap: Bootstrap = 1000,
    seed: Seed = 0,
) -> None:
    """Train the learned model on a CRISPR screen, and evaluate it on held-out chromosomes.

    \b
    Example:
      cislink train --results results --labels crispr.tsv --outdir trained
      cislink run --input samples.csv --genome hg38 --learned-model trained/model.json --outdir others
    """
    from cislink.analysis.crispr.evaluation import Rules
    from cislink.commands.train import MODEL, run
    from cislink.results.folder import FinishedRun

    rules = Rules(aggregate, bootstrap, seed)
    show(run(FinishedRun(results), outdir, labels, sample=sample, cell_type=cell_type, rules=rules).benchmark)
    typer.echo(f"The accuracy of 'learned' is on held-out chromosomes. To use it, add --learned-model {outdir / MODEL}")
