"""`cislink contrast`: what changes between conditions."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cislink.base.errors import InputError
from cislink.commands.steps import PlannedRun
from cislink.commands.writing import write_figure, write_findings, write_record
from cislink.results.destinations import analysis_files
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
    contrasts = contrasts or settings.get("contrast")
    if not contrasts:
        raise InputError("name the conditions to compare, as in --contrast KO:CONTROL.")
    compute = partial(contrast_samples, results, contrasts, design, covariates or settings.get("covariates"), model)
    if outdir is None:
        return compute()
    with analysis_files(results, outdir, "contrast", (design,)) as folder:
        found = compute()
        write_findings(folder, found)
        write_record(folder, "contrast", results, found.model, {"design": design}, found.method)
        _write_figures(folder, found)
    return found


def _write_figures(folder: Path, found: "Contrasts") -> None:
    from cislink.report.figures.contrast import ma_figure, pca_figure, volcano_figure

    if found.elements["p_value"].is_not_null().any():
        write_figure(folder, "volcano", volcano_figure(found.elements))
    write_figure(folder, "ma", ma_figure(found.elements))
    write_figure(folder, "pca", pca_figure(found.replicates, found.explained))
