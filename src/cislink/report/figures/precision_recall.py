"""Precision-recall curves of one sample's predictors."""

import polars as pl
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from cislink.analysis.crispr.curves import TARGET_RECALL
from cislink.report.figures.style import new_figure, predictor_colours, styled
from cislink.results.wording import MODELS


@styled()
def precision_recall_figure(curves: pl.DataFrame, summary: pl.DataFrame, title: str) -> Figure:
    """From a benchmark's tables. A dot marks where the run's threshold puts each model."""
    figure = new_figure(5.2, 4.2)
    axes, lines, names = figure.subplots(), [], []
    colours = predictor_colours(summary["predictor"])
    for row in summary.iter_rows(named=True):
        # At the last point everything is called, which no score can take credit for.
        curve = curves.filter(predictor=row["predictor"]).head(-1)
        (line,) = axes.plot(curve["recall"], curve["precision"], color=colours[row["predictor"]], linewidth=1.2)
        if row["run_precision"] is not None:
            axes.plot(row["run_recall"], row["run_precision"], "o", color=line.get_color(), markeredgecolor="white")
        lines.append(line)
        caveat = "" if row["held_out"] else ", not held out"
        names.append(f"{MODELS.get(row['predictor'], row['predictor'])}: {row['average_precision']:.3f}{caveat}")
    positives, pairs = summary["positives"][0], summary["pairs"][0]
    marks = {
        "Chance": axes.axhline(positives / pairs, color="grey", linestyle="--", linewidth=0.7),
        f"{TARGET_RECALL:.0%} recall": axes.axvline(TARGET_RECALL, color="grey", linestyle=":", linewidth=0.7),
    }
    if summary["run_precision"].is_not_null().any():
        marks["Threshold"] = Line2D([], [], color="grey", marker="o", linestyle="")
    axes.legend(marks.values(), marks, loc="upper right", fontsize="small")
    axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="Recall", ylabel="Precision")
    axes.set_title(f"{title}\n{positives:,} regulated of {pairs:,} tested pairs")
    figure.legend(lines, names, title="Average precision", loc="outside lower center", ncols=2)
    return figure
