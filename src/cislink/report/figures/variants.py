"""The figures of `cislink variants`: the strongest links, and traits by samples."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from cislink.analysis.variants.enrichment import FDR
from cislink.files.frames import first_of_each
from cislink.report.figures.heat_map import MOST_NAMES, MOST_ROWS, heat_map, name_room, name_samples, shortened
from cislink.report.figures.locus_genes import GREY
from cislink.report.figures.style import new_figure, styled

MOST_INTERVALS = 40
_SIGNIFICANT, _SHARED = "#D55E00", "#F0BE96"
_LABELS = f"FDR < {FDR}", f"FDR < {FDR}, but not beyond the best sample", "Not significant"
# Each row's place in _LABELS.
_KIND = pl.when(pl.col("fdr") >= FDR).then(2).when(pl.col("conditional_p_value") >= FDR).then(1).otherwise(0)


@styled()
def variant_figure(links: pl.DataFrame, samples: Sequence[str]) -> Figure:
    """Grey means no link in that sample."""
    # Millions of links are cut down to the variants that may be drawn before any is named.
    scores = links.group_by("variant").agg(pl.col("score").max()).cast({"variant": pl.String})
    strongest = scores.top_k(MOST_ROWS, by=["score", "variant"], reverse=[False, True])["variant"]
    links = links.filter(pl.col("variant").is_in(strongest.cast(links["variant"].dtype).implode()))
    cells = links.group_by(pl.col("sample").cast(pl.String), row=pl.format("{} → {}", "variant", "gene_name")).agg(
        value=pl.col("score").max()
    )
    best = first_of_each(cells.sort(-pl.col("value"), "row", "sample"), "row").head(MOST_ROWS)
    rows = best.sort(pl.col("sample").cast(pl.Enum(samples)), maintain_order=True)["row"].to_list()
    return heat_map(cells, rows, samples, "Link score", signed=False)


@styled()
def enrichment_figure(table: pl.DataFrame) -> Figure:
    """Traits by samples, from enrichment.tsv. A few are drawn with their intervals, and many as a grid of dots."""
    traits = table["trait"].unique(maintain_order=True).head(MOST_ROWS).to_list()
    shown = table.filter(pl.col("trait").is_in(traits), pl.col("enrichment").is_not_null())
    # Each trait's best sample comes before any trait's second.
    samples = shown.sort(pl.int_range(pl.len()).over("trait"), maintain_order=True)["sample"].unique(
        maintain_order=True
    )
    shown = shown.filter(pl.col("sample").is_in(samples.head(MOST_NAMES).implode()))
    figure = _intervals(shown) if len(shown) <= MOST_INTERVALS else _grid(shown, traits)
    if len(traits) < table["trait"].n_unique() or len(samples) > MOST_NAMES:
        sizes = (f"{shown[name].n_unique()} of {table[name].n_unique():,} {name}s" for name in ("trait", "sample"))
        figure.suptitle(" and ".join(sizes) + ", the most significant first", size=8)
    return figure


def _intervals(table: pl.DataFrame) -> Figure:
    # Where every shift gives the same sum, as with very few enhancers, there is no interval.
    table = table.with_columns(pl.col("ci_low", "ci_high").fill_null(pl.col("enrichment")))
    table = table.with_columns(y=pl.int_range(pl.len()) + 0.6 * pl.col("trait").rle_id())
    traits = table.group_by("trait", maintain_order=True).agg(pl.col("y").mean(), pl.col("loci").max())
    names = [
        f"{shortened(trait)} ({loci:,} {'locus' if loci == 1 else 'loci'})"
        for trait, loci in traits["trait", "loci"].rows()
    ]
    room = sum(0.07 * max(map(len, map(shortened, texts)), default=0) for texts in (names, table["sample"]))
    last = max(table["y"], default=0)
    figure = new_figure(4 + room, 0.19 * last + 1.3)
    axes = figure.subplots()
    axes.axvline(1, color=GREY, linewidth=0.7, linestyle="--", label="No enrichment")
    for (kind,), rows in table.with_columns(kind=_KIND).sort("kind").group_by("kind", maintain_order=True):
        colour, label = (_SIGNIFICANT, _SHARED, GREY)[kind], _LABELS[kind]
        y, middle, low, high = rows["y", "enrichment", "ci_low", "ci_high"]
        axes.hlines(y, low, high, color=colour, linewidth=1.2)
        axes.plot(middle, y, "o", color=colour, markersize=4.5, label=label, clip_on=False)
    # The upper limits of traits with few loci would squeeze all else.
    right = min(max(table["ci_high"], default=2), 3 * max(table["enrichment"], default=1))
    right = 1.03 * max(right, 2)
    if len(beyond := table.filter(pl.col("ci_high") > right)["y"]):
        axes.plot([right] * len(beyond), beyond, ">", color=GREY, markersize=4, clip_on=False, label="Interval goes on")
    axes.set(xlim=(0, right), ylim=(last + 0.7, -0.7))
    axes.set_xlabel("Fold enrichment in linked enhancers (95% interval)", size=8)
    axes.set_yticks(table["y"], list(map(shortened, table["sample"])))
    axes.tick_params(labelsize=8)
    groups = axes.secondary_yaxis("right")
    groups.set_ticks(traits["y"], names, size=8)
    groups.tick_params(length=0, pad=6)
    groups.spines["right"].set_visible(False)
    for (_,), rows in list(table.group_by("trait", maintain_order=True))[::2]:
        axes.axhspan(min(rows["y"]) - 0.8, max(rows["y"]) + 0.8, color="#F3F4F6", linewidth=0, zorder=0)
    figure.legend(loc="outside lower center", ncols=2, fontsize=7.5, columnspacing=1)
    return figure


def _grid(table: pl.DataFrame, traits: Sequence[str]) -> Figure:
    by_rank = table.sort(pl.col("p_value").rank("ordinal").over("trait"), maintain_order=True)
    samples = by_rank["sample"].unique(maintain_order=True).to_list()
    x, y = (table[name].cast(pl.Enum(order)).to_physical() for name, order in (("sample", samples), ("trait", traits)))
    width, height = max(0.2 * len(samples), 1.6), max(0.2 * len(traits), 0.5)
    figure = new_figure(width + name_room(traits) + 1.5, max(height + name_room(samples), 1.6) + 0.7)
    axes, is_significant = figure.subplots(), (table["fdr"] < FDR).to_numpy()
    top = max([2, *table.filter(is_significant)["enrichment"]])
    edges = np.where(is_significant, "black", "#C9CED4").tolist()
    dots = axes.scatter(
        x,
        y,
        np.array([90, 40, 18])[table.select(_KIND).to_series()],
        table["enrichment"],
        cmap="Oranges",
        vmin=1,
        vmax=top,
        edgecolors=edges,
        linewidths=0.6,
    )
    axes.set(xlim=(-0.6, len(samples) - 0.4), ylim=(len(traits) - 0.4, -0.6), frame_on=False)
    axes.set_yticks(range(len(traits)), list(map(shortened, traits)))
    name_samples(axes.xaxis, samples)
    axes.tick_params(length=0, labelsize=8)
    bar = figure.colorbar(dots, shrink=min(1.6 / height, 1), aspect=12, fraction=0.15 / width, extend="both")
    bar.set_label("Fold enrichment", size=8)
    bar.ax.tick_params(labelsize=8)
    keys = [
        Line2D([], [], linestyle="", marker="o", mfc="white", mec=edge, mew=0.6, ms=size, label=label)
        for edge, size, label in zip(("black", "black", "#C9CED4"), (9, 6, 4), _LABELS)
    ]
    figure.legend(handles=keys, loc="outside lower center", fontsize=7.5)
    return figure
