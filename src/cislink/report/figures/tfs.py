"""The TF families that set each sample apart."""

from collections.abc import Sequence

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cislink.report.figures.heat_map import MOST_ROWS, heat_map, shortened
from cislink.report.figures.style import COLOURS, new_figure, styled

_MOST_PANELS, _FAMILIES_IN_PANEL = 3, 10
_FDR = 0.05
_EFFECT = "TF activity against\nthe other samples (effect)"


@styled()
def tf_figure(tfs: pl.DataFrame, samples: Sequence[str]) -> Figure:
    """Each family is shown by its best motif: a panel for each of a few samples, or a heat map of many."""
    leaders = tfs.sort("rank").unique(["sample", "family"], keep="first", maintain_order=True)
    if len(samples) > _MOST_PANELS:
        return _heat_map(tfs, leaders, samples)
    shown = min(_FAMILIES_IN_PANEL, tfs["family"].n_unique())
    figure = new_figure(4.1 * len(samples), 1.45 + 0.22 * shown)
    for axes, sample in zip(figure.subplots(1, len(samples), sharex=True, squeeze=False)[0], samples):
        _draw_families(axes, tfs.filter(sample=sample), leaders.filter(sample=sample).head(shown))
        axes.set(title=shortened(sample), xlabel=_EFFECT)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2, handletextpad=0)
    return figure


def _draw_families(axes: Axes, tfs: pl.DataFrame, leaders: pl.DataFrame) -> None:
    motifs = tfs.join(leaders.select("family").with_row_index("row"), "family", maintain_order="left")
    for found, colour, label in ((False, COLOURS[-1], "Other motif"), (True, COLOURS[0], f"Motif with FDR < {_FDR}")):
        some = motifs.filter((pl.col("fdr") < _FDR) == found)
        axes.scatter(some["effect"], some["row"], 16, colour, alpha=0.75, linewidths=0, label=label)
    axes.axvline(0, color="#999999", linewidth=0.6)
    axes.set_yticks(range(len(leaders)), [*map(shortened, _labels(leaders))])
    axes.set_ylim(len(leaders) - 0.5, -0.5)
    axes.grid(axis="y", color="#EEEEEE")
    axes.set_axisbelow(True)


def _heat_map(tfs: pl.DataFrame, leaders: pl.DataFrame, samples: Sequence[str]) -> Figure:
    """Each sample's best family, then its second best, and so on, as far as there is room."""
    places = leaders.with_columns(place=pl.col("rank").rank().over("sample")).sort("place", -pl.col("effect"), "tf")
    best = places.unique("family", keep="first", maintain_order=True).head(MOST_ROWS)
    best = best.sort(pl.col("sample").cast(pl.Enum(samples)), "rank")
    cells = tfs.join(best.select("tf", row=_labels(best)), "tf").select("sample", "row", value="effect")
    return heat_map(cells, _labels(best).to_list(), samples, _EFFECT, signed=True)


def _labels(leaders: pl.DataFrame) -> pl.Series:
    alone = pl.col("family") == pl.col("tf")
    return leaders.select(pl.when(alone).then("tf").otherwise(pl.format("{}: {}", "family", "tf"))).to_series()
