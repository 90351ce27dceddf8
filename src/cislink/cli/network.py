"""`cislink network`."""

from typing import Annotated

import typer

from cislink.cli.analysis_options import Expression, Model, Outdir, ResultsFolder, Samples, show


def network(
    results: ResultsFolder,
    outdir: Outdir,
    expression: Expression = None,
    model: Model = None,
    sample: Samples = None,
    top_percent: Annotated[
        float, typer.Option(help="Percentage of elements, by affinity, that count as a motif's sites. At most 10.")
    ] = 1,
) -> None:
    """Write each sample's TF-element-gene triplets, and a TF-gene network for decoupler.

    \b
    Example:
      cislink network --results results --outdir networks
    """
    from cislink.commands.network import run
    from cislink.results.folder import FinishedRun

    found = run(
        FinishedRun(results), outdir, expression=expression, model=model, samples=sample, top_percent=top_percent
    )
    show(found.summary, outdir)
