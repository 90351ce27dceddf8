"""The locus figure: variants and genes on top, then a lane for each sample, with arcs above and activity below."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from cislink.genome.intervals import overlaps_any
from cislink.report.figures.heat_map import shortened
from cislink.report.figures.locus_genes import FAINT, GREY, MEGABASE, draw_genes, gene_rows
from cislink.report.figures.locus_tracks import MOST_VECTORS, bars, draw_tracks, draw_variants
from cislink.report.figures.style import new_figure, styled
from cislink.report.locus_view import Lane, Locus
from cislink.report.promoter_kinds import ALTERNATIVE, OTHER, OWN
from cislink.results.wording import MODEL_COLOURS, MODELS

# A lane's arcs rise to 1, and its bars hang down to -_DROP.
_DROP = 0.5
_MARKED, _DASHES = "#F6C9A6", (0, (3, 1.5))
_HAS_ARC = pl.col("promoter").ne_missing(OWN)
_PROMOTERS: dict[str, dict[str, Any]] = {
    OWN: {"marker": "^", "mfc": "black"},
    ALTERNATIVE: {"marker": "^", "mfc": "white"},
    OTHER: {"marker": "o", "mfc": "white"},
}


@styled()
def locus_figure(locus: Locus) -> Figure:
    rows = gene_rows(locus)
    heights = {
        "variants": 0 if locus.variants is None else 0.8,
        "genes": 0.24 * len(rows),
        "tracks": 0.27 * len(locus.tracks),
        "lanes": len(locus.lanes) * (0.42 if len(locus.lanes) > 6 else 0.95),
    }
    heights = {name: height for name, height in heights.items() if height}
    # Long names widen the figure, since the genes' names were packed for panels of one width.
    figure = new_figure(
        max(7.2, 6.4 + 0.07 * max(len(shortened(lane.sample)) for lane in locus.lanes)), sum(heights.values()) + 1.35
    )
    panels = dict(zip(heights, figure.subplots(len(heights), sharex=True, height_ratios=list(heights.values()))))
    figure.axes[0].set_title(locus.title[:80], loc="left", fontsize=10, fontweight="bold")
    draw_genes(panels["genes"], locus, rows)
    if locus.tracks:
        draw_tracks(panels["tracks"], locus)
    keys = _draw_lanes(panels["lanes"], locus)
    if locus.focus:
        keys.append(Line2D([], [], color="black", linewidth=3.5, solid_capstyle="butt", label="Target gene"))
    if locus.variants is not None:
        keys += draw_variants(panels["variants"], locus, locus.variants)
    for label, intervals in locus.marked.items():
        for panel in panels.keys() & {"tracks", "lanes"}:
            _mark(panels[panel], intervals)
        keys.append(Line2D([], [], color=_MARKED, linewidth=2, label=label))
    figure.legend(handles=keys, loc="outside lower center", ncols=3, fontsize=7.5, handlelength=1.5, columnspacing=1.5)
    return figure


def _mark(axes: Axes, intervals: pl.DataFrame) -> None:
    for start, end in intervals.rows():
        axes.axvspan(start / MEGABASE, end / MEGABASE, color=_MARKED, linewidth=1.2, zorder=0)


def _draw_lanes(axes: Axes, locus: Locus) -> list[Artist]:
    """One scale serves all lanes. Returns the keys of the marks that were drawn."""
    links = pl.concat(lane.links for lane in locus.lanes)
    top_link = max(links.filter(_HAS_ARC)["height"], default=0)
    top_activity = max(pl.concat(lane.elements["activity"] for lane in locus.lanes).drop_nulls(), default=0)
    rise, colour = (1, MODEL_COLOURS.get(locus.model, FAINT)) if locus.model else (0, FAINT)
    bases, (low, high) = -(rise + _DROP + 0.15) * np.arange(len(locus.lanes)), np.divide(locus.view, MEGABASE)
    axes.hlines(bases, low, high, color=GREY, linewidth=0.4)
    for lane, base in zip(locus.lanes, bases):
        _draw_activity(axes, locus, lane, base, top_activity if top_activity else 1, colour)
        _draw_arcs(axes, lane, base, top_link if top_link else 1, colour)
    axes.set(xlim=(low, high), ylim=(bases[-1] - _DROP - 0.12, rise + 0.05))
    axes.set_xlabel(f"Position on {locus.chrom} (Mb)", size=8)
    axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    axes.locator_params(axis="x", nbins=7, steps=[1, 2, 5, 10])
    axes.set_yticks(bases, [shortened(lane.sample) for lane in locus.lanes])
    axes.tick_params(labelsize=8)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    marks: dict[float, str] = {0: "0"}
    keys: list[Artist] = []
    if top_link:
        marks[rise] = f"{locus.measure} {top_link:.2g}"
        label = f"{MODELS.get(str(locus.model), 'Published')} link (height: √{locus.measure})"
        keys.append(Line2D([], [], color=colour, label=label))
    if not links.filter(_HAS_ARC)["linked"].all():
        keys.append(Line2D([], [], color=colour, linestyle=_DASHES, label="Below the threshold here"))
    if len(links):
        keys.append(Patch(color=colour, label="Linked element"))
    if top_activity:
        marks[-_DROP] = f"activity {float(f'{top_activity:.2g}'):g}× mean"
    keys.append(Patch(color=GREY, label="Element (depth: √activity)" if top_activity else "Element"))
    scale = axes.secondary_yaxis("right")
    scale.set_ticks(list(marks), list(marks.values()), size=7)
    scale.spines["right"].set_bounds(min(marks), max(marks))
    return keys + _draw_promoters(axes, locus, bases)


def _draw_activity(axes: Axes, locus: Locus, lane: Lane, base: float, top: float, colour: str) -> None:
    elements = lane.elements.with_columns(pl.col("activity").fill_null(top / 2)).filter(pl.col("activity") > 0)
    placed = (table.with_columns(chrom=pl.lit(locus.chrom)) for table in (elements, lane.links.filter("linked")))
    is_linked = overlaps_any(*placed)
    depth = np.maximum(_DROP * np.sqrt(elements["activity"].to_numpy() / top), 0.04)
    for chosen, fill in ((~is_linked, GREY), (is_linked, colour)):
        axes.add_collection(bars(locus, elements.filter(chosen), base, depth[chosen], fill))


def _draw_arcs(axes: Axes, lane: Lane, base: float, top: float, colour: str) -> None:
    links = lane.links.filter(_HAS_ARC).sort("height", "start", "tss")
    if links.is_empty():
        return
    start, end, tss, height = links["start", "end", "tss", "height"].to_numpy().T[:, :, None]
    share, angles = np.sqrt(height / top), np.linspace(0, np.pi, 61)
    x = (tss + ((start + end) / 2 - tss) * (1 - np.cos(angles)) / 2) / MEGABASE
    arcs = LineCollection(
        list(np.dstack([x, base + share * np.sin(angles)])),
        colors=to_rgba_array(colour, 0.4 + 0.6 * share.ravel()),
        linewidths=0.6 + 0.8 * share.ravel(),
        linestyles=["-" if linked else _DASHES for linked in links["linked"]],
    )
    axes.add_collection(arcs).set_rasterized(len(links) > MOST_VECTORS)


def _draw_promoters(axes: Axes, locus: Locus, bases: np.ndarray) -> list[Artist]:
    """Mark the linked elements that are promoters. Among several genes, an element's own gene comes first."""
    links = pl.concat(lane.links.filter("linked").with_columns(y=base) for lane, base in zip(locus.lanes, bases))
    links = links.with_columns(x=(pl.col("start") + pl.col("end")) / 2 / MEGABASE)
    links = links.filter((pl.col("x") * MEGABASE).is_between(*locus.view))
    keys: list[Artist] = []
    for order, (kind, style) in enumerate(_PROMOTERS.items()):
        x, y = links.filter(promoter=kind)["x", "y"]
        if len(x):
            keys += axes.plot(
                x, y, linestyle="", mec="black", mew=0.6, ms=4, zorder=6 - order, label=kind.capitalize(), **style
            )
    return keys
