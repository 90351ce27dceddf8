"""`cislink train`."""

from typing import Annotated

import typer

from cislink.base.threads import limit_library_threads
from cislink.cli.analysis_options import Outdir, ResultsFolder
from cislink.cli.crispr import Aggregate, Bootstrap, CellType, ScreenFile, Seed, show


def train(
    results: ResultsFolder,
    labels: ScreenFile,
    outdir: Outdir,
    sample: Annotated[
        str | None, typer.Option(help="The screened sample. Default: the one whose scores explain the screen best.")
    ] = None,
    cell_type: CellType = None,
    aggregate: Aggregate = None,
    bootstrap: Bootstrap = 1000,
    seed: Seed = 0,
) -> None:
    """Learn a score from a CRISPR screen, and judge it on chromosomes left out of the training.

    \b
    Example:
      cislink train --results results --labels crispr.tsv --outdir trained
      cislink run --input samples.csv --genome hg38 --learned-model trained/model.json --outdir others
    """
    limit_library_threads(None)
    from cislink.analysis.crispr.evaluation import Rules
    from cislink.commands.train import MODEL, run
    from cislink.results.folder import FinishedRun

    rules = Rules(aggregate, bootstrap, seed)
    show(run(FinishedRun(results), outdir, labels, sample=sample, cell_type=cell_type, rules=rules).benchmark)
    typer.echo(
        f"The learned figure is from left-out chromosomes. Apply the model with --learned-model {outdir / MODEL}"
    )
