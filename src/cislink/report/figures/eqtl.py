"""Recall of eQTL-supported pairs."""

import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from cislink.report.figures.heat_map import shortened
from cislink.report.figures.style import new_figure, predictor_colours, styled
from cislink.results.wording import MODELS

_COLUMNS = 3


@styled()
def recall_figure(curves: pl.DataFrame) -> Figure:
    """One panel for each eQTL file. Lines are means over samples, and bands their range."""
    panels, predictors = curves.partition_by("eqtls"), curves["predictor"].unique(maintain_order=True)
    columns, rows = min(len(panels), _COLUMNS), -(-len(panels) // _COLUMNS)
    figure = new_figure(3.2 * columns + 1.5, 3.0 * rows)
    for number, panel in enumerate(panels, 1):
        axes, recall, samples = figure.add_subplot(rows, columns, number), pl.col("recall"), panel["sample"].n_unique()
        for predictor, colour in predictor_colours(predictors).items():
            points = panel.filter(predictor=predictor).group_by("top", maintain_order=True)
            curve = points.agg(pl.col("links").max(), mean=recall.mean(), low=recall.min(), high=recall.max())
            label = MODELS.get(predictor, predictor) if number == 1 else None
            axes.plot(curve["links"], curve["mean"], color=colour, label=label)
            axes.fill_between(curve["links"], curve["low"], curve["high"], color=colour, alpha=0.15, linewidth=0)
        spread = f"\nmean and range of {samples:,} samples" if samples > 1 else ""
        axes.set_title(shortened(panel["eqtls"][0]) + spread, fontsize="medium")
        axes.set(xscale="log", ylim=(0, None), xlabel="Best-scored links", ylabel="Recall of supported pairs")
        axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter="")
    figure.legend(loc="outside right center")
    return figure
