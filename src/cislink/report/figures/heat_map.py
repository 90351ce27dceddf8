"""Heat maps with samples as columns, and axes of names that stay legible however many there are."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure

from cislink.files.frames import places_in
from cislink.report.figures.style import new_figure

MOST_NAMES = 40
MOST_ROWS = 30
_LONGEST_NAME = 36


def shortened(name: str) -> str:
    """Long names often differ only at their end, so the middle goes."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def name_room(names: Sequence[str]) -> float:
    """The inches that the longest name takes on an axis."""
    return 0.075 * max(map(len, map(shortened, names))) if len(names) <= MOST_NAMES else 0.2


def name_samples(axis: Axis, samples: Sequence[str]) -> None:
    if len(samples) > MOST_NAMES:
        axis.set_ticks([])
        axis.set_label_text(f"{len(samples):,} samples")
    else:
        axis.set_ticks(range(len(samples)), [*map(shortened, samples)], rotation=90 if isinstance(axis, XAxis) else 0)


def heat_map(cells: pl.DataFrame, rows: Sequence[str], samples: Sequence[str], meaning: str, signed: bool) -> Figure:
    """`cells` has `row`, `sample` and `value`; cells that it lacks are grey."""
    cells = cells.filter(pl.col("row").is_in(rows))
    values = np.full((len(rows), len(samples)), np.nan)
    values[places_in(rows, cells["row"]), places_in(samples, cells["sample"])] = cells["value"].to_numpy()
    width, height = min(max(0.22 * len(samples), 1.0), 6.0), max(0.17 * len(rows), 1.6)
    figure = new_figure(width + name_room(rows) + 1.2, height + name_room(samples) + 0.3)
    axes, limit = figure.subplots(), np.nanmax(np.abs(values)) if np.nan_to_num(values).any() else 1
    colours = colormaps["RdBu_r" if signed else "YlGnBu"].with_extremes(bad="#EEEEEE")
    image = axes.imshow(
        values, cmap=colours, vmin=-limit if signed else 0, vmax=limit, aspect="auto", interpolation="none"
    )
    axes.set_yticks(range(len(rows)), [*map(shortened, rows)])
    name_samples(axes.xaxis, samples)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    bar = figure.colorbar(image, label=meaning, shrink=1.6 / height, aspect=14, fraction=0.15 / width)
    bar.outline.set_visible(False)
    return figure
