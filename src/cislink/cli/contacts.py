"""`cislink contacts`: tools for Hi-C maps."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Fit a power law to a Hi-C map, or average several maps.", no_args_is_help=True)

Resolution = Annotated[int | None, typer.Option(help="Bin size in bp. Default: 5000, or the closest available.")]
Chromosomes = Annotated[str | None, typer.Option(help="Use only these chromosomes, such as chr1,chr2.")]


@app.command()
def fit(
    contacts: Annotated[str, typer.Argument(help="A Hi-C map in any supported format: a file, a folder or a URL.")],
    resolution: Resolution = None,
    chromosomes: Chromosomes = None,
    shortest: Annotated[int, typer.Option(min=1, help="Shortest distance to fit, in bp.")] = 5000,
    longest: Annotated[int, typer.Option(min=1, help="Longest distance to fit, in bp.")] = 1_000_000,
) -> None:
    """Fit contact = exp(scale) / distance^gamma to a map, and print gamma and scale.

    Example: cislink contacts fit K562.hic --chromosomes chr1,chr2
    """
    from cislink.contacts.fit import fit_power_law
    from cislink.contacts.source import open_contacts

    source = open_contacts(contacts, resolution)
    law = fit_power_law(source, _names(chromosomes), shortest, longest)
    typer.echo("resolution\tshortest\tlongest\tgamma\tscale")
    typer.echo(f"{source.resolution}\t{shortest}\t{longest}\t{law.gamma:.6f}\t{law.scale:.6f}")


@app.command()
def average(
    contacts: Annotated[list[str], typer.Argument(help="Two or more Hi-C maps on the same assembly.")],
    outdir: Annotated[
        Path, typer.Option("--outdir", "-o", help="A new folder for the average map, to use as --contacts.")
    ],
    resolution: Resolution = None,
    chromosomes: Chromosomes = None,
    reach: Annotated[int, typer.Option(help="Longest distance to keep, in bp.")] = 5_000_000,
) -> None:
    """Average the Hi-C maps of several cell types, after scaling them to the same distance decay.

    Example: cislink contacts average K562.hic GM12878.hic IMR90.mcool -o average
    """
    from cislink.contacts.average import average_maps
    from cislink.contacts.source import open_contacts

    sources = [open_contacts(location, resolution) for location in contacts]
    laws = average_maps(sources, outdir, _names(chromosomes), reach)
    typer.echo("map\tgamma\tscale")
    for location, law in zip(contacts, laws):
        typer.echo(f"{location}\t{law.gamma:.6f}\t{law.scale:.6f}")


def _names(listed: str | None) -> list[str] | None:
    return listed.replace(",", " ").split() if listed else None
