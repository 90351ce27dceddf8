"""The options and the closing words that the analyses of a finished run share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cislink.base.progress import say

if TYPE_CHECKING:
    import polars as pl

ResultsFolder = Annotated[Path, typer.Option(help="The --outdir of a finished run.")]
Outdir = Annotated[Path, typer.Option("--outdir", "-o", help="The folder to write to.")]
Samples = Annotated[list[str] | None, typer.Option(help="Only this sample; repeat for more. Default: all.")]
Model = Annotated[
    str | None,
    typer.Option(
        metavar="learned|gabc|abc|re2g|sce2g",
        help="The model whose links are used. Default: learned if run, else gabc.",
    ),
]
Expression = Annotated[
    Path | None, typer.Option(help="TPM table, one column per sample. Default: what the run stored.")
]

_MOST_ROWS = 24


def show(table: "pl.DataFrame", outdir: Path) -> None:
    import polars as pl

    plain = {"tbl_formatting": "NOTHING", "tbl_hide_column_data_types": True, "tbl_hide_dataframe_shape": True}
    with pl.Config(tbl_rows=_MOST_ROWS, tbl_cols=-1, tbl_width_chars=200, float_precision=3, **plain):  # type: ignore[arg-type]
        typer.echo(str(table))
    say(f"The tables and plots are in {outdir}.")
