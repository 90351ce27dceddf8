"""Volcano and MA plots of the elements, with a panel for each comparison, and the PCA of the replicates."""

from collections.abc import Callable, Sequence
from itertools import cycle

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from cislink.analysis.contrast.tables import FDR
from cislink.report.figures.style import COLOURS, new_figure, styled

_MOST_PANELS, _PER_ROW = 24, 3
_MOST_NAMED, _MOST_GREY = 24, 30_000
_MARKERS = "os^Dv<>PX*ph"
_FOLD = "log2 fold change"


@styled()
def volcano_figure(elements: pl.DataFrame) -> Figure:
    significance = -pl.col("p_value").clip(1e-300).log10()
    tested = elements.drop_nulls("p_value").with_columns(x="effect", y=significance)
    return _panels(tested, lambda axes: axes.set(xlabel=_FOLD, ylabel="−log10 p-value"))


@styled()
def ma_figure(elements: pl.DataFrame) -> Figure:
    def finish(axes: Axes) -> None:
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set(xscale="log", xlabel="Mean normalised signal", ylabel=_FOLD)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")

    return _panels(elements.filter(pl.col("mean") > 0).with_columns(x="mean", y="effect"), finish)


def _panels(elements: pl.DataFrame, finish: Callable[[Axes], object]) -> Figure:
    parts = elements.partition_by("contrast", "cell_type", maintain_order=True)
    shown = parts[:_MOST_PANELS]
    rows, columns = -(-len(shown) // _PER_ROW), min(len(shown), _PER_ROW)
    figure = new_figure(1 + 3.4 * columns, 0.4 + 3.2 * rows)
    if len(shown) < len(parts):
        figure.suptitle(f"The first {len(shown)} of {len(parts)} comparisons")
    for number, part in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, number)
        _scatter(axes, part)
        axes.set_title(" in ".join(filter(None, part.select("contrast", "cell_type").row(0))), wrap=True)
        finish(axes)
    return figure


def _scatter(axes: Axes, elements: pl.DataFrame) -> None:
    changed = (pl.col("fdr") < FDR).fill_null(False)
    style = {"s": 5 if len(elements) < _MOST_GREY else 2, "linewidths": 0, "alpha": 0.6, "rasterized": True}
    axes.scatter(*elements.filter(~changed)["x", "y"], color=COLOURS[-1], **style)  # type: ignore[arg-type]
    if elements["fdr"].is_not_null().any():
        for word, sign, colour in (("up", 1, COLOURS[1]), ("down", -1, COLOURS[0])):
            own = elements.filter(changed, sign * pl.col("effect") > 0)
            axes.scatter(*own["x", "y"], color=colour, label=f"{len(own):,} {word}", **style)  # type: ignore[arg-type]
        axes.legend(title=f"FDR < {FDR}", markerscale=2.5, loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=2)


@styled()
def pca_figure(replicates: pl.DataFrame, explained: Sequence[float]) -> Figure:
    """Colour is the condition, and shape the cell type."""
    figure = new_figure(6, 4)
    axes, table = figure.add_subplot(), replicates.with_columns(pl.col("condition", "cell_type").fill_null("other"))
    colours = dict(zip(table["condition"].unique(maintain_order=True), cycle(COLOURS)))
    markers = dict(zip(table["cell_type"].unique(maintain_order=True), cycle(_MARKERS)))
    for (condition, cell_type), own in table.group_by("condition", "cell_type", maintain_order=True):
        axes.scatter(own["pc1"], own["pc2"], color=colours[condition], marker=markers[cell_type])
    if len(table) <= _MOST_NAMED:
        for name, x, y in table["replicate", "pc1", "pc2"].rows():
            axes.annotate(name, (x, y), (4, 3), textcoords="offset points", fontsize=7)
    keys = [(name, colour, "o") for name, colour in colours.items()][: len(COLOURS)]
    if len(markers) > 1 and list(markers) != list(colours):
        keys += [(name, "black", marker) for name, marker in markers.items()][: len(_MARKERS)]
    handles = [Line2D([], [], color=colour, marker=marker, linestyle="") for _, colour, marker in keys]
    figure.legend(handles, [name for name, _, _ in keys], loc="outside right upper")
    axes.set(xlabel=f"PC1 ({explained[0]:.0%} of the variance)", ylabel=f"PC2 ({explained[1]:.0%})")
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.15)
    return figure
