"""`cislink variants`: the genes that variants' elements link to."""

from collections.abc import Sequence
from pathlib import Path

from cislink.analysis.variant_files import variants_for
from cislink.analysis.variant_genes import VariantGenes, variant_genes
from cislink.commands.steps import PlannedRun
from cislink.commands.writing import write_figures, write_findings
from cislink.results.folder import Results


def check(planned: PlannedRun, variants: Path) -> None:
    variants_for(variants, planned.genes)


def run(
    results: Results, outdir: Path, variants: Path, *, model: str | None = None, samples: Sequence[str] | None = None
) -> VariantGenes:
    from cislink.report.figures.variants import variant_figure

    found = variant_genes(results, variants, model, samples)
    write_findings(outdir, found)
    write_figures(
        outdir, links=variant_figure(found.links, found.summary["sample"].to_list()) if len(found.links) else None
    )
    return found
