"""`cislink contrast`: what changes between conditions."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cislink.base.errors import InputError
from cislink.commands.steps import PlannedRun
from cislink.commands.writing import analysis_output
from cislink.results.folder import FinishedRun

if TYPE_CHECKING:
    from cislink.analysis.contrast.contrasts import Contrasts


def check(planned: PlannedRun) -> None:
    """The design itself is checked where the samples are found."""
    if planned.samples < 2:
        raise InputError("--contrast needs at least two samples, but this run has one.")


def run(
    results: FinishedRun,
    outdir: Path | None,
    design: Path | None = None,
    *,
    contrasts: Sequence[str] | None = None,
    covariates: str | None = None,
    model: str | None = None,
) -> "Contrasts":
    """`contrasts` and `covariates` are by default those of the run. Without `outdir`, nothing is written."""
    from cislink.analysis.contrast.contrasts import contrast_samples

    settings = results.run["settings"]
    contrasts = contrasts if contrasts else settings.get("contrast")
    covariates = covariates if covariates else settings.get("covariates")
    if not contrasts:
        raise InputError("name the conditions to compare, as in --contrast KO:CONTROL.")
    if outdir is None:
        return contrast_samples(results, contrasts, design, covariates, model)
    from cislink.report.figures.contrast import ma_figure, pca_figure, volcano_figure

    with analysis_output(results, outdir, "contrast", design=design) as output:
        found = contrast_samples(results, contrasts, design, covariates, model)
        output.record.update(model=found.model, method=found.method)
        output.write_findings(found)
        if found.elements["p_value"].is_not_null().any():
            output.write_figure("volcano", volcano_figure(found.elements))
        output.write_figure("ma", ma_figure(found.elements))
        output.write_figure("pca", pca_figure(found.replicates, found.explained))
    return found
