"""`cislink benchmark eqtl`."""

from pathlib import Path
from typing import Annotated

import typer

from cislink.cli.analysis_options import Outdir, ResultsFolder, Samples, show


def eqtl(
    results: ResultsFolder,
    eqtls: Annotated[
        list[Path], typer.Option(help="Fine-mapped eQTLs from GTEx or the eQTL Catalogue; repeat for more files.")
    ],
    outdir: Outdir,
    sample: Samples = None,
    tissue: Annotated[list[str] | None, typer.Option(help="Only this tissue; repeat for more. Default: all.")] = None,
    min_probability: Annotated[float, typer.Option(min=0, max=1, help="Minimum fine-mapping probability (PIP).")] = 0,
    top: Annotated[
        list[int] | None,
        typer.Option(
            min=1, max=10**9, help="Number of top links to evaluate; repeat for more. Default: 100000, 200000, 300000."
        ),
    ] = None,
    coaccessibility: Annotated[
        Path | None, typer.Option(help="Also benchmark this co-accessibility table from Cicero.")
    ] = None,
    gene_type: Annotated[
        list[str] | None, typer.Option(help="Only genes of this type, such as protein_coding; repeat for more.")
    ] = None,
    beyond_tss: Annotated[
        int | None, typer.Option(min=0, max=10**7, help="Only elements more than this many bp from every TSS.")
    ] = None,
    margin: Annotated[
        int, typer.Option(min=0, max=10**5, help="Also count variants within this many bp of an element.")
    ] = 0,
    by_variant: Annotated[
        bool, typer.Option("--by-variant", help="Count variant-gene pairs instead of element-gene pairs.")
    ] = False,
) -> None:
    """Measure how many eQTL-supported element-gene pairs are among the best-scored links.

    \b
    Example:
      cislink benchmark eqtl --results results --eqtls CaVEMaN.txt.gz --tissue Whole_Blood --outdir recall
    """
    from cislink.analysis.eqtl.recall import TOP, EqtlOptions
    from cislink.commands.eqtl import run
    from cislink.results.folder import FinishedRun

    tissues, tops, types = tissue if tissue else (), top if top else TOP, gene_type if gene_type else ()
    options = EqtlOptions(tissues, min_probability, tops, coaccessibility, types, beyond_tss, margin, by_variant)
    show(run(FinishedRun(results), outdir, eqtls, options=options, samples=sample).summary, outdir)
