"""`cislink explain`: why a gene has the links that it has."""

from pathlib import Path
from typing import Annotated

import typer

from cislink.base.progress import say
from cislink.cli.analysis_options import ResultsFolder
from cislink.cli.plot import Gene, Samples

RUNNERS_UP = 5


def explain(
    gene: Gene,
    results: ResultsFolder = Path("results"),
    sample: Samples = None,
    model: Annotated[
        str | None, typer.Option(help="learned, gabc, abc, re2g or sce2g. Default: all that were run.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="List every candidate, not only the best.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Instead, write every candidate to this TSV file.")
    ] = None,
) -> None:
    """List a gene's elements with activity, contact, score and strength, and why each is linked or not.

    \b
    Example:
      cislink explain GATA1 --results results --sample K562 --model abc
    """
    from cislink.files.spreadsheet import without_formulas
    from cislink.files.tsv import write_tsv
    from cislink.report.explain import explain_gene, explanation_text
    from cislink.results.destinations import named_file
    from cislink.results.folder import FinishedRun

    opened = FinishedRun(results)
    table = explain_gene(opened, gene, sample, model)
    if output:
        with named_file(opened, output) as scratch:
            write_tsv(scratch, without_formulas(table))
        say(f"The table is in {output}.")
    else:
        typer.echo("\n".join(explanation_text(table, None if every else RUNNERS_UP)).rstrip())
