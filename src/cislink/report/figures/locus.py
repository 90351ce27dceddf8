"""The locus figure: genes on top, then one lane a sample, with arcs above its line and activity below."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from cislink.report.figures.style import COLOURS, new_figure, styled
from cislink.report.locus_view import Lane, Locus, locus_of
from cislink.results.folder import FinishedRun
from cislink.results.wording import MODELS

_LINKED, _GREY, _FAINT = COLOURS[1], "#9AA4AF", "#566270"
_SHADES = LinearSegmentedColormap.from_list("scores", ["#96C6E6", "#08306B"])
_GENE_ROWS, _LONGEST_NAME = 4, 24
# A lane's arcs rise to 1, and its bars hang down to -_DROP.
_DROP = 0.5
# As shares of the view's width.
_LETTER, _THINNEST_BAR = 0.0125, 0.003
_MEGABASE = 1e6


@styled()
def plot_locus(
    results: FinishedRun,
    gene: str,
    samples: Sequence[str] | None = None,
    model: str | None = None,
    reach: int | None = None,
) -> Figure:
    """A gene's links and the activity around it. By default: the learned score, and a view that holds all links."""
    locus = locus_of(results, gene, samples, model, reach)
    rows, hidden = _gene_rows(locus)
    heights = [0.24 * len(rows), len(locus.lanes) * (0.42 if len(locus.lanes) > 6 else 0.95)]
    figure = new_figure(7.2, sum(heights) + 1.15)
    genes, lanes = figure.subplots(2, sharex=True, height_ratios=heights)
    _draw_genes(genes, locus, rows, hidden)
    _draw_lanes(lanes, locus)
    names = dict.fromkeys((locus.gene["gene_name"], locus.gene["gene_id"]))
    genes.set_title(" · ".join(names), loc="left", fontsize=10, fontweight="bold")
    handles: list[Any] = [Patch(color=_GREY, label="Activity (× sample mean)")]
    if locus.model:
        arc = Line2D([], [], color=_SHADES(0.7), label=f"{MODELS[locus.model]} score (height: square-root scale)")
        handles = [arc, *handles, Patch(color=_LINKED, label="Linked element")]
    figure.legend(handles=handles, loc="outside lower center", ncols=3, fontsize=8, handlelength=1.2)
    return figure


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def _gene_rows(locus: Locus) -> tuple[list[list[dict[str, Any]]], int]:
    """The chosen gene first and then the longest, each in the first row with room; and how many found none."""
    (low, high), hidden = locus.view, 0
    rows: list[list[dict[str, Any]]] = [[] for _ in range(_GENE_ROWS)]
    for gene in [locus.gene, *locus.neighbours.sort(pl.col("start") - pl.col("end"), "gene_id").to_dicts()]:
        name = _short(gene["gene_name"])
        words = f"← {name}" if gene["strand"] == "-" else f"{name} →"
        start, end, half = max(gene["start"], low), min(gene["end"], high), len(words) * _LETTER * (high - low) / 2
        middle = np.clip((start + end) / 2, low + half, high - half)
        gap = _LETTER * (high - low) / 2
        left, right = min(start, middle - half) - gap, max(end, middle + half) + gap
        free = [row for row in rows if all(other["right"] < left or other["left"] > right for other in row)]
        if free:
            free[0].append(gene | {"words": words, "middle": middle, "left": left, "right": right})
        else:
            hidden += 1
    return [row for row in rows if row], hidden


def _draw_genes(axes: Axes, locus: Locus, rows: list[list[dict[str, Any]]], hidden: int) -> None:
    for level, row in enumerate(rows):
        for gene in row:
            chosen = gene["gene_id"] == locus.gene["gene_id"]
            style: dict[str, Any] = {"color": "black", "weight": "bold"} if chosen else {"color": _FAINT}
            edges = gene["start"] / _MEGABASE, gene["end"] / _MEGABASE
            axes.hlines(level + 0.8, *edges, color="black" if chosen else _GREY, linewidth=3)
            axes.text(
                gene["middle"] / _MEGABASE, level + 0.56, gene["words"], ha="center", size=7, style="italic", **style
            )
    axes.set(ylim=(len(rows), 0), frame_on=False)
    axes.set_yticks([len(rows) / 2], ["Genes" + (f"\n({hidden} more)" if hidden else "")], size=8)
    axes.tick_params(length=0)


def _draw_lanes(axes: Axes, locus: Locus) -> None:
    top_score, top_activity = (
        float(np.concatenate(values).max(initial=0)) or 1.0
        for values in zip(*((lane.links["score"], lane.elements["activity"]) for lane in locus.lanes))
    )
    rise = 1 if locus.model else 0
    bases, (low, high) = -(rise + _DROP + 0.15) * np.arange(len(locus.lanes)), locus.view
    axes.axvline(locus.tss / _MEGABASE, color=_GREY, linewidth=0.6, linestyle=":", zorder=0)
    axes.hlines(bases, low / _MEGABASE, high / _MEGABASE, color=_GREY, linewidth=0.4)
    for lane, base in zip(locus.lanes, bases):
        _draw_activity(axes, lane, base, top_activity, (high - low) * _THINNEST_BAR)
        _draw_arcs(axes, lane, base, top_score, locus.tss)
    axes.set(xlim=(low / _MEGABASE, high / _MEGABASE), ylim=(bases[-1] - _DROP - 0.12, rise + 0.05))
    axes.set_xlabel(f"Position on {locus.gene['chrom']} (Mb)", size=8)
    axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    axes.locator_params(axis="x", nbins=7, steps=[1, 2, 5, 10])
    axes.set_yticks(bases, [_short(lane.sample) for lane in locus.lanes])
    axes.tick_params(labelsize=8)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    # One scale serves all lanes.
    scale = axes.secondary_yaxis("right")
    marks = {rise: f"score {top_score:.2g}"} | {0: "0", -_DROP: f"activity {float(f'{top_activity:.2g}'):g}×"}
    scale.set_ticks(list(marks), list(marks.values()), size=7)
    scale.spines["right"].set_bounds(-_DROP, rise)


def _draw_activity(axes: Axes, lane: Lane, base: float, top: float, thinnest: float) -> None:
    elements = lane.elements.select("start", "end", "activity")
    for how, colour in (("anti", _GREY), ("semi", _LINKED)):
        start, end, activity = elements.join(lane.links, ["start", "end"], how, maintain_order="left").to_numpy().T  # type: ignore[arg-type]
        half, depth = np.maximum(end - start, thinnest) / 2, np.maximum(_DROP * activity / top, 0.04 * (activity > 0))
        x = ((start + end)[:, None] / 2 + half[:, None] * [-1, -1, 1, 1]) / _MEGABASE
        y = base - depth[:, None] * [0, 1, 1, 0]
        axes.add_collection(PolyCollection(list(np.dstack([x, y])), facecolors=colour, linewidths=0))


def _draw_arcs(axes: Axes, lane: Lane, base: float, top: float, tss: int) -> None:
    start, end, score = lane.links.sort("score", "start").select("start", "end", "score").to_numpy().T
    share, angles = np.sqrt(score / top), np.linspace(0, np.pi, 61)
    x = (tss + ((start + end)[:, None] / 2 - tss) * (1 - np.cos(angles)) / 2) / _MEGABASE
    y = base + share[:, None] * np.sin(angles)
    axes.add_collection(LineCollection(list(np.dstack([x, y])), colors=_SHADES(share), linewidths=0.6 + 0.8 * share))
