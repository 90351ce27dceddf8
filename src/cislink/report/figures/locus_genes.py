"""The genes of a locus figure, packed into a few rows so that no names collide."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from cislink.genome.gene_types import CODING_TYPES
from cislink.report.figures.heat_map import shortened
from cislink.report.locus_view import Locus

GREY, FAINT = "#9AA4AF", "#566270"
MEGABASE = 1e6
# As shares of the view's width.
LETTER, _SHORTEST_GENE = 0.013, 0.005
_ROWS = 4

GeneRows = list[list[dict[str, Any]]]


def gene_rows(locus: Locus) -> GeneRows:
    """The genes in focus first, and coding and long ones before others, each in the first row with room."""
    low, high = locus.view
    rank = pl.col("gene_id").replace_strict({gene: at for at, gene in enumerate(locus.focus)}, default=len(locus.focus))
    is_other = ~pl.col("gene_type").str.contains(CODING_TYPES)
    rows: GeneRows = [[] for _ in range(_ROWS)]
    for gene in locus.genes.sort(
        rank == len(locus.focus), (rank > 0) & is_other, rank, pl.col("start") - pl.col("end"), "gene_id"
    ).iter_rows(named=True):
        name = shortened(gene["gene_name"])
        words = {"-": f"← {name}", "+": f"{name} →"}.get(gene.get("strand", ""), name)
        start, end, half = max(gene["start"], low), min(gene["end"], high), len(words) * LETTER * (high - low) / 2
        middle = np.clip((start + end) / 2, low + half, high - half)
        gap = LETTER * (high - low) / 2
        left, right = min(start, middle - half) - gap, max(end, middle + half) + gap
        free = [row for row in rows if all(other["right"] < left or other["left"] > right for other in row)]
        if free:
            free[0].append(gene | {"words": words, "middle": middle, "left": left, "right": right})
    return [rows[0], *filter(None, rows[1:])]


def draw_genes(axes: Axes, locus: Locus, rows: GeneRows) -> None:
    shortest = _SHORTEST_GENE * (locus.view[1] - locus.view[0])
    for level, row in enumerate(rows):
        for gene in row:
            chosen = gene["gene_id"] in locus.focus
            style: dict[str, Any] = {"color": "black", "weight": "bold"} if chosen else {"color": FAINT}
            more = max(shortest - (gene["end"] - gene["start"]), 0) / 2
            edges = (gene["start"] - more) / MEGABASE, (gene["end"] + more) / MEGABASE
            axes.hlines(level + 0.8, *edges, color="black" if chosen else GREY, linewidth=3.5)
            axes.text(
                gene["middle"] / MEGABASE, level + 0.56, gene["words"], ha="center", size=7, style="italic", **style
            )
    hidden = len(locus.genes) - sum(map(len, rows))
    axes.set(ylim=(len(rows), 0), frame_on=False)
    axes.set_yticks([len(rows) / 2], ["Genes" + (f"\n({hidden:,} not shown)" if hidden else "")], size=8)
    axes.tick_params(length=0)
