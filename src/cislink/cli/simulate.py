"""`cislink simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from cislink.base.progress import say


def simulate(
    outdir: Annotated[Path, typer.Argument(help="A new folder for the simulated files.")],
    seed: Annotated[int, typer.Option(min=0, help="Random seed. The same seed gives the same files.")] = 1,
    cell_types: Annotated[int, typer.Option(min=1, max=40, help="Number of cell types to simulate.")] = 3,
) -> None:
    """Simulate a small data set with known links and motifs, to try cislink on.

    Example: cislink simulate demo && cislink run --params-file demo/params.yaml --outdir results
    """
    from cislink.simulate.dataset import write_dataset

    write_dataset(outdir, seed, cell_types)
    say(f"Now try: cislink run --params-file {outdir / 'params.yaml'} --outdir results")
