"""The accuracy and the coefficients of expression models."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from cislink.report.figures.heat_map import MOST_NAMES, MOST_ROWS, heat_map, name_room, name_samples, shortened
from cislink.report.figures.style import COLOURS, new_figure, styled

_R = "Pearson r on held-out genes"


@styled()
def accuracy_figure(accuracy: pl.DataFrame) -> Figure:
    """Each sample's r with its standard deviation over folds; for many samples, the spread of r."""
    samples, matrices = (accuracy[name].unique(maintain_order=True).to_list() for name in ("sample", "matrix"))
    few = len(samples) <= MOST_NAMES
    height = min(len(samples) * (0.12 + 0.1 * len(matrices)), 8.0) + 0.9 if few else 2.8
    figure = new_figure(4.6 + name_room(samples) + name_room(matrices), max(height, 1.6))
    axes = figure.subplots()
    for number, matrix in enumerate(matrices):
        some, label = accuracy.filter(matrix=matrix), shortened(matrix)
        if few:
            rows = np.arange(len(samples)) + 0.7 * ((number + 0.5) / len(matrices) - 0.5)
            axes.errorbar(
                some["pearson"], rows, xerr=some["pearson_sd"], fmt="o", markersize=4, linewidth=1, label=label
            )
        else:
            axes.hist(
                some["pearson"], np.histogram_bin_edges(accuracy["pearson"], 40).tolist(), histtype="step", label=label
            )
    if few:
        name_samples(axes.yaxis, samples)
        axes.set(ylim=(len(samples) - 0.5, -0.5), xlabel=f"{_R} (mean and SD of folds)")
        axes.axvline(0, color="#CCCCCC", linewidth=0.8, zorder=0)
        axes.hlines(
            np.arange(1, len(samples)) - 0.5, 0, 1, color="#EEEEEE", linewidth=0.6, transform=axes.get_yaxis_transform()
        )
    else:
        axes.set(xlabel=_R, ylabel="Samples")
    figure.legend(loc="outside right upper", title="Matrix", alignment="left")
    return figure


@styled()
def coefficient_figure(coefficients: pl.DataFrame) -> Figure:
    """The TFs with the largest coefficients in the first matrix's models: bars for one sample, else a heat map."""
    matrix = coefficients["matrix"][0]
    tfs, meaning = coefficients.filter("is_tf", matrix=matrix), f"Coefficient ({shortened(matrix)})"
    tfs = tfs if len(tfs) else coefficients.filter(matrix=matrix)
    samples = tfs["sample"].unique(maintain_order=True).to_list()
    sizes = tfs.group_by("feature").agg(size=pl.col("coefficient").abs().max(), mean=pl.col("coefficient").mean())
    shown = sizes.sort(-pl.col("size"), "feature").head(min(max(int((sizes["size"] > 0).sum()), 1), MOST_ROWS))
    shown = shown.sort(-pl.col("mean"), "feature")
    rows = shown["feature"].to_list()
    if len(samples) > 1:
        return heat_map(tfs.select("sample", row="feature", value="coefficient"), rows, samples, meaning, signed=True)
    figure = new_figure(3.0 + name_room(rows), 0.8 + 0.17 * len(rows))
    axes = figure.subplots()
    axes.barh(range(len(rows)), shown["mean"], 0.7, color=[COLOURS[value > 0] for value in shown["mean"]])
    axes.set_yticks(range(len(rows)), [*map(shortened, rows)])
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set(xlabel=meaning, ylim=(len(rows) - 0.4, -0.6))
    return figure
