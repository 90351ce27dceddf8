"""`cislink plot`: the locus figure of one gene."""

from pathlib import Path
from typing import Annotated

import typer

from cislink.base.errors import InputError
from cislink.base.progress import say
from cislink.cli.analysis_options import Model, ResultsFolder

Gene = Annotated[str, typer.Argument(metavar="GENE", help="The gene's symbol or ID.")]
Samples = Annotated[list[str] | None, typer.Option(help="Only this sample; repeat for more. Default: the first 24.")]


def plot(
    gene: Gene,
    results: ResultsFolder = Path("results"),
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .png, .svg or .pdf file. Default: GENE.png.")
    ] = None,
    sample: Samples = None,
    model: Model = None,
    reach: Annotated[
        int | None, typer.Option(min=100, max=1_000_000_000, help="Bases to each side of the TSS. Default: all links.")
    ] = None,
) -> None:
    """Draw a gene's locus: links as arcs and elements by activity, one track per sample.

    \b
    Example:
      cislink plot GATA1 --results results --model gabc --output GATA1.pdf
    """
    from cislink.files.names import safe_names
    from cislink.files.publish import own_files
    from cislink.report.figures.locus import plot_locus
    from cislink.report.figures.style import FORMATS, save_figure
    from cislink.results.destinations import named_file
    from cislink.results.folder import FinishedRun

    if output and output.suffix[1:].lower() not in FORMATS:
        raise InputError("give --output a file whose name ends in .png, .svg or .pdf.", output)
    opened = FinishedRun(results)
    figure = plot_locus(opened, gene, sample, model, reach)
    if output:
        with named_file(opened, output) as scratch:
            save_figure(figure, scratch)
    else:
        output = Path(safe_names([gene])[0] + ".png")
        with own_files(Path(), "plot").receiving() as folder:
            save_figure(figure, folder / output)
    say(f"The figure is in {output}.")
