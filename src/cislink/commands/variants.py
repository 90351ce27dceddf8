"""`cislink variants`: the genes that variants' elements link to."""

from collections.abc import Sequence
from pathlib import Path

from cislink.analysis.variant_files import variants_for
from cislink.analysis.variant_genes import VariantGenes, variant_genes
from cislink.commands.steps import PlannedRun
from cislink.commands.writing import write_figure, write_findings
from cislink.results.destinations import analysis_files
from cislink.results.folder import FinishedRun


def check(planned: PlannedRun, variants: Path) -> None:
    variants_for(variants, planned.genes, planned.assembly)


def run(
    results: FinishedRun,
    outdir: Path,
    variants: Path,
    *,
    model: str | None = None,
    samples: Sequence[str] | None = None,
) -> VariantGenes:
    from cislink.report.figures.variants import variant_figure

    with analysis_files(results, outdir, "variants", [variants]) as folder:
        found = variant_genes(results, variants, model, samples)
        write_findings(folder, found)
        if len(found.links):
            write_figure(folder, "links", variant_figure(found.links, found.summary["sample"].to_list()))
    return found
