"""`cislink variants`."""

from pathlib import Path
from typing import Annotated

import typer

from cislink.base.threads import limit_library_threads
from cislink.cli.analysis_options import Model, Outdir, ResultsFolder, Samples, show


def variants(
    results: ResultsFolder,
    variants: Annotated[Path, typer.Option(help="VCF, BED, or a table with the columns CHROM and POS.")],
    outdir: Outdir,
    model: Model = None,
    sample: Samples = None,
) -> None:
    """List the genes that each variant's element links to, in each cell type.

    \b
    Example:
      cislink variants --results results --variants gwas.vcf.gz --outdir targets
    """
    limit_library_threads(None)
    from cislink.commands.variants import run
    from cislink.results.folder import FinishedRun

    show(run(FinishedRun(results), outdir, variants, model=model, samples=sample).summary, outdir)
