"""The TF families that set each sample apart."""

from collections.abc import Sequence

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cislink.analysis.expression.sample_expression import LEAST_TPM
from cislink.files.frames import first_of_each
from cislink.report.figures.heat_map import MOST_ROWS, heat_map, shortened
from cislink.report.figures.style import COLOURS, new_figure, styled

_MOST_PANELS, _FAMILIES_IN_PANEL = 3, 10
_FDR = 0.05
_EFFECT = "TF activity against\nthe other samples (effect)"


@styled()
def tf_figure(tfs: pl.DataFrame, samples: Sequence[str]) -> Figure:
    """A panel for each of a few samples, or for many a heat map of each family's best motif."""
    # The best motif is often that of a silent relative, so only a TF known to be expressed is named.
    expressed = pl.col("tf").filter(pl.col("tpm") >= LEAST_TPM).first().over("sample", "family")
    label = pl.when(expressed != pl.col("family")).then(pl.format("{}: {}", "family", expressed)).otherwise("family")
    leaders = first_of_each(tfs.sort("rank").with_columns(label=label), "sample", "family")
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
    axes.set_yticks(range(len(leaders)), [*map(shortened, leaders["label"])])
    axes.set_ylim(len(leaders) - 0.5, -0.5)
    axes.grid(axis="y", color="#EEEEEE")
    axes.set_axisbelow(True)


def _heat_map(tfs: pl.DataFrame, leaders: pl.DataFrame, samples: Sequence[str]) -> Figure:
    """Each sample's best family, then its further significant ones, as far as there is room."""
    places = leaders.with_columns(place=pl.col("rank").rank().over("sample")).sort("place", -pl.col("effect"), "tf")
    places = places.filter((pl.col("place") == 1) | (pl.col("fdr") < _FDR) & (pl.col("effect") > 0))
    best = first_of_each(places, "family").head(MOST_ROWS)
    best = best.sort(pl.col("sample").cast(pl.Enum(samples)), "rank")
    cells = tfs.join(best.select("tf", row="label"), "tf").select("sample", "row", value="effect")
    return heat_map(cells, best["label"].to_list(), samples, _EFFECT, signed=True)
