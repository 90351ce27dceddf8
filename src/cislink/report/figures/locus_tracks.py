"""The user's own data in a locus figure: variants by their PIP, and tracks of intervals."""

import numpy as np
import polars as pl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from cislink.report.figures.heat_map import shortened
from cislink.report.figures.locus_genes import FAINT, LETTER, MEGABASE
from cislink.report.locus_view import Locus

# Shapes tell traits apart, since colours stand for models.
_SHAPES, _COLOUR = "osDvP", "#D55E00"
_THINNEST_BAR, _MOST_NAMES = 0.003, 4
# More marks than this are drawn as pixels, to keep an SVG small.
MOST_VECTORS = 2000


def bars(locus: Locus, intervals: pl.DataFrame, top: float, depth: np.ndarray | float, colour: str) -> PolyCollection:
    """Rectangles that hang from `top`, none too thin to see."""
    start, end = intervals["start"].to_numpy(), intervals["end"].to_numpy()
    half = np.maximum(end - start, _THINNEST_BAR * (locus.view[1] - locus.view[0])) / 2
    x = ((start + end)[:, None] / 2 + half[:, None] * [-1, -1, 1, 1]) / MEGABASE
    y = top - np.broadcast_to(depth, len(start))[:, None] * [0, 1, 1, 0]
    return PolyCollection(list(np.dstack([x, y])), facecolors=colour, linewidths=0, rasterized=len(x) > MOST_VECTORS)


def draw_tracks(axes: Axes, locus: Locus) -> None:
    for level, (name, intervals) in enumerate(locus.tracks.items()):
        axes.add_collection(bars(locus, intervals, level + 0.15, 0.3, FAINT))
        axes.text(locus.view[0] / MEGABASE, level - 0.27, shortened(name), size=7, color=FAINT)
    axes.hlines(range(len(locus.tracks)), *np.divide(locus.view, MEGABASE), color="#E3E6EA", linewidth=0.5, zorder=0)
    axes.set(ylim=(len(locus.tracks) - 0.75, -0.7), frame_on=False)
    axes.set_yticks([])
    axes.tick_params(length=0)


def draw_variants(axes: Axes, locus: Locus, variants: pl.DataFrame) -> list[Artist]:
    """A pin for each, as high as its PIP, and the names of the highest. Returns the keys."""
    has_pips = variants["pip"].is_not_null().any()
    variants = variants.with_columns(x=pl.col("start") / MEGABASE, y=pl.col("pip").fill_null(0 if has_pips else 0.4))
    variants = variants.sort("y", descending=True, maintain_order=True)
    traits = variants["trait"].unique(maintain_order=True).to_list()
    if len(traits) > len(_SHAPES):
        traits = [*traits[: len(_SHAPES) - 1], "other traits"]
        variants = variants.with_columns(pl.col("trait").replace_strict(traits, traits, default=traits[-1]))
    is_dense, keys = len(variants) > MOST_VECTORS, []
    axes.vlines(variants["x"], 0, variants["y"], color=_COLOUR, linewidth=0.6, alpha=0.5, rasterized=is_dense)
    for trait, shape in zip(traits, _SHAPES):
        x, y = variants.filter(trait=trait)["x", "y"]
        keys += axes.plot(x, y, shape, color=_COLOUR, markersize=4, mec="white", mew=0.4, rasterized=is_dense)
        keys[-1].set_label(f"Variant of {shortened(trait)}")
    _name_highest(axes, locus, variants)
    axes.set_ylim(-0.06, 1.3)
    axes.spines["bottom"].set_visible(False)
    axes.tick_params(axis="x", length=0)
    axes.spines["left"].set(bounds=(0, 1), visible=has_pips)
    axes.set_yticks([0, 0.5, 1] if has_pips else [])
    axes.tick_params(labelsize=7)
    axes.set_ylabel("PIP" if has_pips else "Variants", size=8, rotation=0, ha="right", va="center")
    return list(keys)


def _name_highest(axes: Axes, locus: Locus, variants: pl.DataFrame) -> None:
    low, high = np.divide(locus.view, MEGABASE)
    taken: list[tuple[float, float]] = []
    for name, x, y in variants.head(_MOST_NAMES)["variant", "x", "y"].rows():
        half = len(shortened(name)) * LETTER * (high - low) / 2
        middle = np.clip(x, low + half, high - half)
        if all(abs(middle - other) > half + room for other, room in taken):
            axes.text(middle, y + 0.11, shortened(name), ha="center", size=7)
        taken.append((middle, half))
