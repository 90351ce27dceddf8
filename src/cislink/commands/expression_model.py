"""`cislink expression`: predicting expression from gene-TF matrices."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cislink.analysis.expression.invoke import ExpressionModels, predict_expression, require_few_motifs
from cislink.base.errors import InputError
from cislink.commands.steps import PlannedRun
from cislink.commands.writing import analysis_output
from cislink.results.folder import FinishedRun


def check(planned: PlannedRun) -> None:
    if not planned.samples_with_expression:
        raise InputError("--expression-model needs expression: give --expression, or the sheet's column.")
    require_few_motifs(planned.motifs)


def run(
    results: FinishedRun, outdir: Path, others: Sequence[FinishedRun] = (), expression: Path | None = None, **given: Any
) -> ExpressionModels:
    """`others` are runs with other kinds of matrix for the same samples. `given` is for `predict_expression`."""
    from cislink.report.figures.expression_model import accuracy_figure, coefficient_figure

    with analysis_output(results, outdir, "expression", expression=expression) as output:
        found = predict_expression([results, *others], expression, **given)
        output.write_findings(found)
        output.write_figure("accuracy", accuracy_figure(found.accuracy))
        output.write_figure("coefficients", coefficient_figure(found.coefficients))
    return found
