"""The `cislink` command."""

from typing import Annotated

import typer

from cislink.base.threads import limit_library_threads
from cislink.cli import (
    compare,
    contacts,
    contrast,
    crispr,
    eqtl,
    explain,
    export,
    expression_model,
    network,
    plot,
    report,
    run,
    simulate,
    stare,
    tracks,
    train,
    variants,
)
from cislink.cli.errors import run_and_exit
from cislink.cli.strict import make_strict
from cislink.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"cislink {__version__}")
        raise typer.Exit


@app.callback()
def _cislink(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Predict which enhancers regulate which genes (ABC, gABC), and which TFs act on each gene (TRAP).

    \b
    Example:
      cislink simulate demo
      cislink run --params-file demo/params.yaml --outdir results
    """
    limit_library_threads(None)


benchmark = typer.Typer(help="Check links against CRISPR screens or eQTLs.", no_args_is_help=True)
benchmark.command()(crispr.crispr)
benchmark.command()(eqtl.eqtl)

for command in (
    *(run.run, simulate.simulate, explain.explain, plot.plot, report.report, tracks.tracks, export.export),
    *(compare.compare, contrast.contrast, network.network, expression_model.expression, variants.variants),
    *(train.train, stare.stare, stare.stare_abc),
):
    app.command()(command)
app.add_typer(benchmark, name="benchmark")
app.add_typer(contacts.app, name="contacts")
make_strict(app)


def main() -> None:
    run_and_exit(app)
