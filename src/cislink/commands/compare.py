"""`cislink compare`: how the samples of a run differ."""

from pathlib import Path
from typing import Any

from cislink.analysis.compare.comparison import MOST_SAMPLES, ComparedSamples, compare_samples
from cislink.analysis.compare.gene_sets import GeneSets
from cislink.base.errors import InputError
from cislink.commands.steps import PlannedRun
from cislink.commands.writing import analysis_output
from cislink.results.folder import FinishedRun


def check(planned: PlannedRun, gene_sets: Path | None = None) -> None:
    if not 2 <= planned.samples <= MOST_SAMPLES:
        raise InputError(f"--compare takes 2 to {MOST_SAMPLES:,} samples, but this run has {planned.samples:,}.")
    if gene_sets:
        GeneSets(gene_sets, planned.genes)
        if planned.samples_with_expression < planned.samples:
            raise InputError("--gene-sets needs every sample's expression: give --expression, or the sheet's column.")


def run(
    results: FinishedRun, outdir: Path, gene_sets: Path | None = None, expression: Path | None = None, **options: Any
) -> ComparedSamples:
    """`compare_samples` with these options, and write the tables and plots."""
    from cislink.report.figures.comparison import sharing_figure, specific_figure, upset_figure
    from cislink.report.figures.tfs import tf_figure

    with analysis_output(results, outdir, "compare", gene_sets=gene_sets, expression=expression) as output:
        found = compare_samples(results, gene_sets, expression, **options)
        output.record.update(model=found.model, method=found.method)
        output.write_findings(found)
        samples = found.summary["sample"].to_list()
        if figure := specific_figure(found.links, samples):
            output.write_figure("specific_links", figure)
        output.write_figure("upset", upset_figure(found.summary, found.intersections))
        output.write_figure("sharing", sharing_figure(found.links["samples"].to_numpy(), len(samples)))
        if found.tfs is not None:
            output.write_figure("tfs", tf_figure(found.tfs, samples))
    return found
