"""`cislink benchmark crispr`: a run's scores against a CRISPR screen."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cislink.analysis.crispr.evaluation import USUAL_RULES, Benchmark, Rules, as_setting, evaluate
from cislink.analysis.crispr.predictors import DISTANCE, baselines, of_outside
from cislink.analysis.crispr.screen_files import read_screen
from cislink.analysis.selection import assembly_of, by_annotation, chosen_samples, linked_models
from cislink.base.errors import InputError
from cislink.base.progress import warn
from cislink.commands.steps import PlannedRun
from cislink.commands.writing import analysis_output
from cislink.interop.link_files import read_scores
from cislink.links.models import Abc, Gabc
from cislink.predictors.opening import open_model
from cislink.predictors.registry import TRAINED
from cislink.results.folder import FinishedRun

_MODELS = (Abc.name, Gabc.name, *TRAINED)
# Predictors name columns of pairs.tsv.gz.
_TAKEN = (*_MODELS, DISTANCE, "sample", "chrom", "start", "end", "gene_id", "gene_name", "regulated", "effect")


def check(planned: PlannedRun, labels: Path) -> None:
    read_screen(labels, planned.genes, assembly=planned.assembly)


def compute(
    results: FinishedRun,
    labels: Path,
    *,
    samples: Sequence[str] | None = None,
    scores: Mapping[str, Path] = {},
    allow_thresholded: bool = False,
    cell_type: str | None = None,
    rules: Rules = USUAL_RULES,
) -> Benchmark:
    """Within each sample, compare distance, the run's models and the other tools' tables that `scores` names."""
    if allow_thresholded and not scores:
        raise InputError("--allow-thresholded has no effect without --scores.")
    for name, path in scores.items():
        if name in _TAKEN or not name.isprintable():
            raise InputError(
                f"the name '{name}' is already in use or has unprintable characters. Choose another, as in NAME=FILE.",
                path,
            )
    parts = []
    for genes, group in by_annotation(results, chosen_samples(results, samples)):
        screen = read_screen(labels, genes, cell_type, assembly_of(results, group[0]))
        outside = {name: read_scores(path, genes, screen.pairs) for name, path in scores.items()}
        for sample in map(results.sample, group):
            models = {name: open_model(results, sample, name) for name in linked_models(results)}
            tested = screen.within(sample.elements)
            predictors = baselines(tested, models, rules.aggregate)
            for name, links in outside.items():
                predictors.append(of_outside(tested, name, scores[name], links, rules.aggregate, allow_thresholded))
            parts.append(evaluate(tested, sample, predictors, rules))
    found = Benchmark(*(pl.concat(getattr(part, table.name) for part in parts) for table in fields(Benchmark)))
    notes = found.summary.filter(pl.col("note") != "").select("predictor", "note")
    for predictor, note in notes.unique(maintain_order=True).iter_rows():
        warn(f"{predictor} {note}.")
    return found


def run(
    results: FinishedRun, outdir: Path, labels: Path, *, scores: Mapping[str, Path] = {}, **options: Any
) -> Benchmark:
    """`compute` with these options, and write the tables, plots and parameter files."""
    from cislink.report.figures.precision_recall import precision_recall_figure

    with analysis_output(results, outdir, "crispr", labels=labels, scores=list(scores.values())) as output:
        found = compute(results, labels, scores=scores, **options)
        output.write_findings(found, missing="NA")
        for (sample,), summary in found.summary.group_by("sample", maintain_order=True):
            name = results.record(sample)["folder"]
            figure = precision_recall_figure(found.curves.filter(sample=sample), summary, sample)
            output.write_figure(f"precision_recall.{name}", figure)
            _write_thresholds(output.folder / f"thresholds.{name}.yaml", summary)
    return found


def _write_thresholds(path: Path, summary: pl.DataFrame) -> None:
    lines = ["# The thresholds that recall 70% of the regulated pairs. Use with: cislink run --params-file"]
    for row in summary.filter(pl.col("predictor").is_in(_MODELS)).iter_rows(named=True):
        model, threshold = row["predictor"], as_setting(row["link_threshold"])
        setting = f"{model}_threshold: {np.format_float_positional(threshold, trim='0')}"
        lines.append(setting if threshold > 0 else f"# {model} scores too few of them to reach 70%.")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
