"""`cislink compare`: how the samples of a run differ."""

from collections.abc import Sequence
from pathlib import Path

from cislink.analysis.compare.comparison import MOST_SAMPLES, Comparison, compare_samples
from cislink.analysis.compare.gene_sets import GeneSets
from cislink.base.errors import InputError
from cislink.commands.steps import PlannedRun
from cislink.commands.writing import write_figure, write_findings, write_record
from cislink.results.destinations import analysis_files
from cislink.results.folder import FinishedRun


def check(planned: PlannedRun, gene_sets: Path | None = None) -> None:
    if not 2 <= planned.samples <= MOST_SAMPLES:
        raise InputError(f"--compare takes 2 to {MOST_SAMPLES:,} samples, but this run has {planned.samples:,}.")
    if gene_sets:
        GeneSets(gene_sets, planned.genes)
        if planned.samples_with_expression < planned.samples:
            raise InputError("--gene-sets needs every sample's expression: give --expression, or the sheet's column.")


def run(
    results: FinishedRun,
    outdir: Path,
    gene_sets: Path | None = None,
    *,
    expression: Path | None = None,
    model: str | None = None,
    samples: Sequence[str] | None = None,
) -> Comparison:
    from cislink.report.figures.comparison import sharing_figure, specific_figure, upset_figure
    from cislink.report.figures.tfs import tf_figure

    with analysis_files(results, outdir, "compare", (gene_sets, expression)) as folder:
        found = compare_samples(results, gene_sets, expression, model, samples)
        write_findings(folder, found)
        inputs = {"gene_sets": gene_sets, "expression": expression}
        write_record(folder, "compare", results, found.model, inputs, found.method)
        if figure := specific_figure(found.links, found.summary["sample"].to_list()):
            write_figure(folder, "specific_links", figure)
        write_figure(folder, "upset", upset_figure(found.summary, found.intersections))
        write_figure(folder, "sharing", sharing_figure(found.links["samples"].to_numpy(), len(found.summary)))
        if found.tfs is not None:
            write_figure(folder, "tfs", tf_figure(found.tfs, found.summary["sample"].to_list()))
    return found
