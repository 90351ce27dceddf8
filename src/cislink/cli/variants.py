"""`cislink variants`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cislink.base.progress import say
from cislink.base.threads import cores_to_use
from cislink.cli.analysis_options import Model, Outdir, Samples, show

if TYPE_CHECKING:
    import polars as pl

    from cislink.commands.variants import VariantGenes


# The other parameters go by the same names in `commands.variants.Options`.
_NOT_OPTIONS = ("variants", "outdir", "results", "sample")


def variants(
    variants: Annotated[
        list[Path],
        typer.Option(help="Credible sets, a VCF, a BED file or a table; or a folder of them. Repeat for more."),
    ],
    outdir: Outdir,
    results: Annotated[Path | None, typer.Option(help="The --outdir of a finished run.")] = None,
    links: Annotated[
        list[Path] | None,
        typer.Option(
            help="Instead of a run: predictions in ABC's, rE2G's or IGVF's format, or a folder. Repeat for more."
        ),
    ] = None,
    threshold: Annotated[float | None, typer.Option(help="With --links, the minimum score. Default: all rows.")] = None,
    model: Model = None,
    sample: Samples = None,
    chain: Annotated[
        Path | None, typer.Option(help="Chain file that lifts the variants to the links' assembly.")
    ] = None,
    check_assembly: Annotated[bool, typer.Option(help="Stop if the variants appear to be on another assembly.")] = True,
    background: Annotated[
        Path | None, typer.Option(help="Variants to test enrichment against. Default: the same variants, shifted.")
    ] = None,
    gene_list: Annotated[Path | None, typer.Option(help="IDs or symbols of the candidate genes.")] = None,
    gene_types: Annotated[
        list[str] | None,
        typer.Option(help="Types of the candidates, such as protein_coding,lncRNA, or all. Default: protein-coding."),
    ] = None,
    annotation: Annotated[Path | None, typer.Option(help="With --links, a GTF file for gene types and bodies.")] = None,
    min_pip: Annotated[
        float, typer.Option(help="Genes of variants with a lower PIP rank last. 0 turns this off.")
    ] = 0.1,
    fasta: Annotated[
        Path | None, typer.Option(help="Genome sequence, to find the motifs that variants change.")
    ] = None,
    motifs: Annotated[Path | None, typer.Option(help="A file or folder of motifs. Default: the run's.")] = None,
    gc_content: Annotated[
        float | None, typer.Option(help="Background GC content. Default: the run's, or 0.41.")
    ] = None,
    min_effect: Annotated[float, typer.Option(help="List the motifs whose log2 change is at least this.")] = 1.0,
) -> None:
    """Find the genes, cell types and motifs that variants act on.

    \b
    Examples:
      cislink variants --results results --variants credible_sets.tsv --outdir targets
      cislink variants --links AllPredictions.txt.gz --variants credible_sets.tsv --outdir targets
    """
    options = {name: value for name, value in locals().items() if name not in _NOT_OPTIONS}
    from cislink.commands.variants import run
    from cislink.results.folder import FinishedRun

    opened = FinishedRun(results) if results else None
    found = run(opened, outdir, variants, samples=sample, threads=cores_to_use(), **options)
    if found.motifs is None and not fasta and "alt" in found.variants.columns:
        say("To find the motifs that these variants change, add --fasta and --motifs.")
    show(_headline(found), outdir)


def _headline(found: "VariantGenes") -> "pl.DataFrame":
    """Each trait's most enriched samples and best genes. Without credible sets, the counts per sample."""
    import polars as pl

    if "credible_set" not in found.variants.columns:
        return found.summary
    top = pl.col("gene_name").filter(pl.col("rank") == 1, pl.col("status") == "linked")
    traits = found.loci.group_by("trait", maintain_order=True).agg(
        sets=pl.col("credible_set").n_unique(), linked=top.len(), top_genes=top.head(3).str.join(", ")
    )
    best = found.enrichment.filter(pl.col("fdr") < 0.05).unique("trait", keep="first")
    fdr = pl.col("fdr").map_elements("{:.1g}".format, pl.String)
    best = best.select("trait", enriched_in="sample", fold=pl.col("enrichment").round(1), fdr=fdr)
    return traits.join(best, on="trait", how="left", maintain_order="left").cast(pl.String).fill_null("-")
