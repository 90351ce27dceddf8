"""`cislink expression`."""

from pathlib import Path
from typing import Annotated

import typer

from cislink.base.progress import progress
from cislink.cli.analysis_options import Expression, Outdir, Samples, show


def expression(
    results: Annotated[
        list[Path], typer.Option(help="A results folder; repeat to compare the gene-TF matrices of several runs.")
    ],
    outdir: Outdir,
    expression: Expression = None,
    sample: Samples = None,
    expressed_tfs: Annotated[bool, typer.Option("--expressed-tfs", help="Drop TFs below 0.5 TPM.")] = False,
    specific_genes: Annotated[
        bool, typer.Option("--specific-genes", help="Use only the genes that are specific to each sample.")
    ] = False,
    shuffle: Annotated[bool, typer.Option("--shuffle", help="Shuffle expression among genes, as a control.")] = False,
) -> None:
    """Predict expression from TF affinities, and rank the TFs that explain it.

    \b
    Example:
      cislink expression --results gabc --results window --expression tpm.tsv --outdir model
    """
    from cislink.analysis.expression.invoke import ExpressionOptions
    from cislink.commands.expression_model import run
    from cislink.results.folder import FinishedRun

    first, *others = map(FinishedRun, results)
    options = ExpressionOptions(expressed_tfs, specific_genes, shuffle)
    with progress("Fitting", len(set(sample if sample else first.samples))) as done:
        found = run(first, outdir, others=others, expression=expression, options=options, samples=sample, done=done)
    show(found.accuracy.drop("mixing", "penalty"), outdir)
