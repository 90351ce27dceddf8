"""`cislink expression`: predicting expression from gene-TF matrices."""

from collections.abc import Callable, Sequence
from pathlib import Path

from cislink.analysis.expression.invoke import (
    ExpressionModels,
    ExpressionOptions,
    predict_expression,
    require_few_motifs,
)
from cislink.base.errors import InputError
from cislink.commands.steps import PlannedRun
from cislink.commands.writing import write_figure, write_findings, write_record
from cislink.results.destinations import analysis_files
from cislink.results.folder import FinishedRun


def check(planned: PlannedRun) -> None:
    if not planned.samples_with_expression:
        raise InputError("--expression-model needs expression: give --expression, or the sheet's column.")
    require_few_motifs(planned.motifs)


def run(
    results: FinishedRun,
    outdir: Path,
    *,
    others: Sequence[FinishedRun] = (),
    expression: Path | None = None,
    options: ExpressionOptions | None = None,
    samples: Sequence[str] | None = None,
    done: Callable[[str], object] = str,
) -> ExpressionModels:
    """`others` are runs with other kinds of matrix for the same samples."""
    from cislink.report.figures.expression_model import accuracy_figure, coefficient_figure

    with analysis_files(results, outdir, "expression", [expression]) as folder:
        found = predict_expression([results, *others], expression, options, samples, done)
        write_findings(folder, found)
        write_record(folder, "expression", results, inputs={"expression": expression})
        write_figure(folder, "accuracy", accuracy_figure(found.accuracy))
        write_figure(folder, "coefficients", coefficient_figure(found.coefficients))
    return found
