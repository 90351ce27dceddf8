"""The strongest links from variants to genes."""

from collections.abc import Sequence

import polars as pl
from matplotlib.figure import Figure

from cislink.report.figures.heat_map import MOST_ROWS, heat_map
from cislink.report.figures.style import styled


@styled()
def variant_figure(links: pl.DataFrame, samples: Sequence[str]) -> Figure:
    """Grey means no link in that sample."""
    cells = links.group_by("sample", row=pl.format("{} → {}", "variant", "gene_name")).agg(value=pl.col("score").max())
    best = (
        cells.sort(-pl.col("value"), "row", "sample").unique("row", keep="first", maintain_order=True).head(MOST_ROWS)
    )
    rows = best.sort(pl.col("sample").cast(pl.Enum(samples)), maintain_order=True)["row"].to_list()
    return heat_map(cells, rows, samples, "Link score", signed=False)
