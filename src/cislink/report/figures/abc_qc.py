"""The quality plots that go with ABC's files."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cislink.contacts.powerlaw import PowerLaw
from cislink.interop.abc_metrics import LinkCounts
from cislink.report.figures.style import COLOURS, new_figure, styled

MOST_POINTS, MOST_BARS, MOST_CHROMOSOMES = 10_000, 40, 30
DECAY_RANGE = 10_000, 1_000_000


@styled()
def abc_qc_figure(counts: LinkCounts, links: pl.DataFrame, widths: np.ndarray, power_law: PowerLaw) -> Figure:
    """`links` has `distance`, and `hic_contact` if there is a map."""
    figure = new_figure(11, 7)
    # Fixed margins, since fitting them takes as long as drawing.
    figure.set_layout_engine("none")
    grid = figure.add_gridspec(2, 3, left=0.07, right=0.98, bottom=0.08, top=0.97, wspace=0.3, hspace=0.35)
    distances = links["distance"].to_numpy()
    _histogram(figure.add_subplot(grid[0]), counts.by_gene["count"].to_numpy(), "Elements per gene", "Genes")
    _histogram(figure.add_subplot(grid[1]), counts.by_element["count"].to_numpy(), "Genes per element", "Elements")
    _chromosomes(figure.add_subplot(grid[2]), counts.by_chromosome)
    _histogram(figure.add_subplot(grid[3]), np.log10(distances[distances > 0]), "log10 distance (bases)", "Links")
    _histogram(figure.add_subplot(grid[4]), widths, "Width (bases)", "Candidate elements")
    if "hic_contact" in links.columns:
        _decay(figure.add_subplot(grid[5]), links, power_law)
    return figure


def _histogram(axes: Axes, values: np.ndarray, x_label: str, y_label: str) -> None:
    few_whole_numbers = values.dtype.kind == "i" and values.max(initial=0) <= MOST_BARS
    bins = np.arange(values.max(initial=1) + 1) + 0.5 if few_whole_numbers else MOST_BARS
    axes.stairs(*np.histogram(values, bins), fill=True)
    axes.set(xlabel=x_label, ylabel=y_label)


def _chromosomes(axes: Axes, counts: pl.DataFrame) -> None:
    shown = counts.filter(pl.col("count").rank("ordinal", descending=True) <= MOST_CHROMOSOMES)
    axes.bar(shown["chr"].to_list(), shown["count"].to_numpy())
    axes.tick_params("x", labelrotation=90, labelsize=7)
    axes.set(ylabel="Links")


def _decay(axes: Axes, links: pl.DataFrame, power_law: PowerLaw) -> None:
    shown = links.filter(pl.col("distance").is_between(*DECAY_RANGE, "none"), pl.col("hic_contact").round(6) > 0)
    shown = shown.gather_every(len(shown) // MOST_POINTS + 1)
    axes.plot(*np.log(shown.select("distance", "hic_contact").to_numpy().T), ".", markersize=2, alpha=0.5)
    axes.plot(np.log(DECAY_RANGE), np.log(power_law(np.array(DECAY_RANGE))), color=COLOURS[1], label="Power law")
    axes.set(xlabel="ln distance (bases)", ylabel="ln Hi-C contact")
    axes.legend(loc="upper right")
