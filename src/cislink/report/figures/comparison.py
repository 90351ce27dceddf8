"""The links that samples share, and those that tell them apart."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from cislink.files.frames import first_of_each
from cislink.report.figures.heat_map import MOST_NAMES, MOST_ROWS, heat_map, name_room, name_samples
from cislink.report.figures.style import COLOURS, new_figure, styled

_SHOWN_INTERSECTIONS = 20


@styled()
def upset_figure(summary: pl.DataFrame, intersections: pl.DataFrame) -> Figure:
    """An UpSet plot (Lex et al. 2014) of the largest intersections."""
    samples, shown = summary["sample"].to_list(), intersections.head(_SHOWN_INTERSECTIONS)
    width, height = max(0.22 * len(shown), 1.0), max(0.2 * len(samples), 0.5) if len(samples) <= MOST_NAMES else 3.0
    figure = new_figure(width + 2.2 + name_room(samples), height + 2.4)
    (sizes, corner), (members, totals) = figure.subplots(
        2, 2, sharex="col", sharey="row", width_ratios=(width, 1.4), height_ratios=(1.8, height)
    )
    corner.remove()
    sizes.bar(range(len(shown)), shown["links"], 0.7, color=COLOURS[0])
    sizes.set_ylabel("Links present in\nexactly these samples")
    _draw_members(members, np.array([np.isin(samples, names) for names in shown["samples"].to_list()]).T)
    name_samples(members.yaxis, samples)
    members.set(xticks=[], xlim=(-0.6, len(shown) - 0.4), ylim=(len(samples) - 0.5, -0.5))
    for column, colour, label in (("links", "#CCCCCC", "All"), ("unique_links", COLOURS[1], "Specific")):
        if len(samples) <= MOST_NAMES:
            totals.barh(range(len(samples)), summary[column], 0.7, color=colour, label=label)
        else:
            edges = np.arange(len(samples) + 1) - 0.5
            totals.stairs(summary[column], edges, orientation="horizontal", fill=True, color=colour, label=label)
    totals.set_xlabel("Links")
    totals.tick_params(left=False)
    totals.legend(loc="lower left", bbox_to_anchor=(0, 1), handlelength=1).set_in_layout(False)
    for axis, ticks in ((sizes.yaxis, 5), (totals.xaxis, 3)):
        axis.set(major_locator=MaxNLocator(ticks, integer=True), major_formatter=EngFormatter(sep=""))
    return figure


def _draw_members(axes: Axes, member: np.ndarray) -> None:
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    if len(member) > MOST_NAMES:
        axes.imshow(member, cmap="Greys", vmin=-0.15, vmax=1.1, aspect="auto", interpolation="none")
        axes.vlines(np.arange(member.shape[1]) + 0.5, -0.5, len(member), color="white", linewidth=4)
        return
    rows, columns = np.indices(member.shape)
    axes.scatter(columns, rows, 42, np.where(member, "#222222", "#E3E3E3").ravel(), linewidths=0)
    axes.vlines(
        range(member.shape[1]), member.argmax(axis=0), len(member) - 1 - member[::-1].argmax(axis=0), color="#222222"
    )


@styled()
def specific_figure(links: pl.DataFrame, samples: Sequence[str]) -> Figure | None:
    """The best link of the genes whose links differ most, taken from each sample in turn. None if none differs."""
    columns = {f"strength_{sample}": sample for sample in samples}
    if not columns.keys() <= set(links.columns) or not links["unique_to"].count():
        return None
    specific = links.select(
        "chrom", "start", "gene_id", "gene_name", "unique_to", "log2_fold_change", "strength", *columns
    )
    # Genes with many specific links come first, since one peak can differ by accident.
    weight = pl.col("log2_fold_change") * pl.col("strength").sqrt()
    unnamed = pl.col("gene_name") == pl.col("gene_id")
    best = specific.drop_nulls("unique_to").sort(
        unnamed, -weight.sum().over("gene_id", "unique_to"), -weight, maintain_order=True
    )
    best = first_of_each(best, "gene_name")
    best = first_of_each(best, "chrom", "start")
    shown = best.sort(pl.int_range(pl.len()).over("unique_to"), maintain_order=True).head(MOST_ROWS)
    shown = shown.sort(pl.col("unique_to").cast(pl.Enum(samples)), maintain_order=True).select(
        *(pl.col(column) / pl.col("strength") for column in columns),
        row=pl.format("{} {}:{}", "gene_name", "chrom", "start"),
    )
    cells = shown.unpivot(index="row", variable_name="sample").with_columns(pl.col("sample").replace_strict(columns))
    return heat_map(cells, shown["row"].to_list(), samples, "Strength, as a share\nof the highest", signed=False)


@styled()
def sharing_figure(sample_counts: np.ndarray, samples: int) -> Figure:
    """How many links are found in one sample, in two, and so on."""
    figure = new_figure(3.6, 2.6)
    axes, counts = figure.subplots(), np.bincount(sample_counts, minlength=samples + 1)[1:]
    if samples <= MOST_NAMES:
        axes.bar(range(1, samples + 1), counts, 0.8)
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    else:
        axes.plot(np.flatnonzero(counts) + 1, counts[counts > 0], ".", markersize=3)
        axes.set_yscale("log")
        axes.yaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter="")
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    axes.set(xlabel="Samples in which the link is present", ylabel="Links")
    return figure
