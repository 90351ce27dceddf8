"""`cislink benchmark crispr`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cislink.base.errors import InputError
from cislink.cli.analysis_options import Outdir, ResultsFolder, Samples

if TYPE_CHECKING:
    from cislink.analysis.crispr.evaluation import Benchmark

ScreenFile = Annotated[
    Path,
    typer.Option(
        help="The CRISPR screen, with the columns chrom, chromStart, chromEnd, measuredGeneSymbol and Regulated."
    ),
]
CellType = Annotated[str | None, typer.Option(help="Use only the screen's rows with this CellType.")]
Aggregate = Annotated[
    str | None,
    typer.Option(
        metavar="sum|max|mean",
        help="How to combine the scores of elements that overlap one perturbation. Default: mean for re2g and sce2g, "
        "otherwise sum.",
    ),
]
Bootstrap = Annotated[
    int, typer.Option(help="Number of bootstrap resamples for confidence intervals and paired tests.")
]
Seed = Annotated[int, typer.Option(help="Random seed for the bootstrap.")]


def crispr(
    results: ResultsFolder,
    labels: ScreenFile,
    outdir: Outdir,
    sample: Samples = None,
    scores: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]FILE",
            help="Also benchmark these scores from ABC, STARE, Cicero or another tool; repeat for more.",
        ),
    ] = None,
    allow_thresholded: Annotated[
        bool,
        typer.Option("--allow-thresholded", help="Accept --scores tables from which low-scoring pairs were removed."),
    ] = False,
    cell_type: CellType = None,
    aggregate: Aggregate = None,
    bootstrap: Bootstrap = 1000,
    seed: Seed = 0,
) -> None:
    """Compare a run's scores with a CRISPR screen, and find the thresholds for 70% recall.

    \b
    Example:
      cislink benchmark crispr --results results --labels crispr.tsv --outdir benchmark
    """
    from cislink.analysis.crispr.evaluation import Rules
    from cislink.commands.crispr import run
    from cislink.results.folder import FinishedRun

    found = run(
        FinishedRun(results),
        outdir,
        labels,
        samples=sample,
        scores=_named(scores) if scores else {},
        allow_thresholded=allow_thresholded,
        cell_type=cell_type,
        rules=Rules(aggregate, bootstrap, seed),
    )
    show(found)
    typer.echo(f"The tables, plots and thresholds are in {outdir}.")


def show(found: "Benchmark") -> None:
    for (sample,), summary in found.summary.group_by("sample", maintain_order=True):
        outcomes = found.matching.filter(sample=sample).select("outcome", "rows").rows()
        counts = "".join(f"\n  {rows:,} {outcome}" for outcome, rows in outcomes[1:] if rows)
        typer.echo(f"{sample}: {summary['pairs'][0]:,} pairs, {summary['positives'][0]:,} regulated{counts}")
        for name, value, low, high in summary.select("predictor", "^average_precision.*$").rows():
            typer.echo(f"  {name:<10} average precision {value:.3f} ({low:.3f} to {high:.3f})")


def _named(tables: list[str]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for table in tables:
        name, _, path = table.partition("=")
        if not (name and path) or Path(table).exists():
            name, path = Path(table).name, table
        if name in named:
            raise InputError(f"two --scores are named '{name}'. Name each, as in NAME=FILE.")
        named[name] = Path(path)
    return named
