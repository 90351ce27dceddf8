"""`cislink plot`: the locus figure of a gene, a region or a variant."""

from pathlib import Path
from typing import Annotated

import typer

from cislink.base.errors import InputError
from cislink.base.progress import say
from cislink.cli.analysis_options import Model, ResultsFolder

Gene = Annotated[str, typer.Argument(metavar="GENE", help="The gene's symbol or ID.")]
Samples = Annotated[list[str] | None, typer.Option(help="Only this sample; repeat for more. Default: the first 24.")]


def plot(
    what: Annotated[
        str,
        typer.Argument(
            metavar="GENE|REGION|VARIANT",
            help="A gene's symbol or ID, a region (chr11:5250000-5320000), or a variant (chr1:3691528, or its name in "
            "the --variants file).",
        ),
    ],
    results: ResultsFolder = Path("results"),
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .png, .svg or .pdf file. Default: a PNG named after the locus."),
    ] = None,
    sample: Samples = None,
    model: Model = None,
    reach: Annotated[
        int | None,
        typer.Option(
            min=100, max=1_000_000_000, help="Bases to each side of the TSS, region or variant. Default: all links."
        ),
    ] = None,
    variants: Annotated[Path | None, typer.Option(help="Variants or credible sets to draw, with their PIPs.")] = None,
    chain: Annotated[
        Path | None, typer.Option(help="A chain file that lifts --variants to the run's assembly.")
    ] = None,
    track: Annotated[list[Path] | None, typer.Option(help="A BED file to draw as a track; repeat for more.")] = None,
) -> None:
    """Draw a locus: links as arcs by strength and elements by activity, one track per sample.

    \b
    Examples:
      cislink plot GATA1 --results results --model gabc --output GATA1.pdf
      cislink plot rs1175550 --variants credible_sets.tsv --track GATA1.narrowPeak
    """
    from cislink.files.names import safe_names
    from cislink.files.publish import own_files
    from cislink.report.figures.locus import locus_figure
    from cislink.report.figures.style import FORMATS, save_figure
    from cislink.report.locus_view import locus_of
    from cislink.results.destinations import named_file
    from cislink.results.folder import FinishedRun

    if output and output.suffix[1:].lower() not in FORMATS:
        raise InputError("give --output a file whose name ends in .png, .svg or .pdf.", output)
    opened = FinishedRun(results)
    figure = locus_figure(locus_of(opened, what, sample, model, reach, variants, track if track else (), chain))
    if output:
        with named_file(opened, output) as scratch:
            save_figure(figure, scratch)
    else:
        output = Path(safe_names([what])[0] + ".png")
        with own_files(Path(), "plot").receiving() as folder:
            save_figure(figure, folder / output)
    say(f"The figure is in {output}.")
