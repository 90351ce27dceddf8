"""`cislink train`: a learned score from a run and a CRISPR screen."""

from pathlib import Path
from typing import Any

from cislink.analysis.crispr.evaluation import USUAL_RULES, Rules
from cislink.analysis.crispr.screen import Screen
from cislink.analysis.crispr.screen_files import read_screen
from cislink.analysis.learned.training import Trained, best_sample, require_trainable, train
from cislink.analysis.selection import assembly_of, by_annotation
from cislink.commands.steps import PlannedRun
from cislink.commands.writing import analysis_output
from cislink.predictors.learned.model_file import save_model
from cislink.results.folder import FinishedRun

MODEL = "model.json"


def check(planned: PlannedRun, labels: Path) -> None:
    require_trainable(read_screen(labels, planned.genes, assembly=planned.assembly))


def compute(
    results: FinishedRun,
    labels: Path,
    *,
    sample: str | None = None,
    cell_type: str | None = None,
    rules: Rules = USUAL_RULES,
) -> Trained:
    """Train on one sample: by default, the one whose scores explain the screen best."""
    groups = by_annotation(results, results.samples if sample is None else [sample])
    screens: dict[str, Screen] = {}
    for genes, group in groups:
        screens |= dict.fromkeys(group, read_screen(labels, genes, cell_type, assembly_of(results, group[0])))
    if sample is None:
        sample = best_sample(results, screens)
    return train(results, screens[sample], sample, rules)


def run(results: FinishedRun, outdir: Path, labels: Path, **options: Any) -> Trained:
    """`compute` with these options, and write the model with the tables and the plot of its accuracy."""
    from cislink.report.figures.precision_recall import precision_recall_figure

    with analysis_output(results, outdir, "train", labels=labels) as output:
        trained = compute(results, labels, **options)
        benchmark, sample = trained.benchmark, trained.model.training.sample
        save_model(output.folder / MODEL, trained.model)
        output.record.update(sample=sample)
        output.write_findings(trained)
        output.write_findings(benchmark, missing="NA")
        figure = precision_recall_figure(benchmark.curves, benchmark.summary, f"{sample}, on held-out chromosomes")
        output.write_figure("precision_recall", figure)
    return trained
