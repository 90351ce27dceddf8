"""links.parquet read back as the `Links` that were written.

The file names elements and genes for its readers. To find their rows is far cheaper than to score the sample again.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import polars as pl

from cislink.links.landscape import Landscape
from cislink.links.scores import NO_LINKS, Links
from cislink.results.folder import FinishedRun
from cislink.results.link_parquet import ROWS_PER_GROUP
from cislink.results.sample import Sample


def stored_links(results: FinishedRun, sample: Sample, model: str, *fields: str) -> Iterator[Links]:
    """In genome order, about a million at a time. Only `element`, `gene` and these fields are filled."""
    landscape = sample.cohort.landscape
    gene_ids = pl.Enum(landscape.genes["gene_id"])
    links = _all_links(results).filter(sample=pl.lit(sample.name), model=pl.lit(model))
    columns = (pl.col("contact_source").eq("map").alias(name) if name == "from_map" else name for name in fields)
    links = links.select("start", "end", "gene_id", *columns)
    for start in range(0, results.record(sample.name)["models"][model]["links"], ROWS_PER_GROUP):
        piece = links.slice(start, ROWS_PER_GROUP).collect()
        gene = piece["gene_id"].cast(gene_ids).to_physical().to_numpy().astype(np.int64)
        origins = landscape.gene_origins[gene]
        element = _element_rows(landscape, origins + piece["start"].to_numpy(), origins + piece["end"].to_numpy())
        yield NO_LINKS._replace(element=element, gene=gene, **{name: piece[name].to_numpy() for name in fields})


@lru_cache(maxsize=1)
def _all_links(results: FinishedRun) -> pl.LazyFrame:
    """A scan whose schema is known keeps the file's index, which takes longer to read than one sample's links."""
    links = results.scan_links()
    links.collect_schema()
    return links


def _element_rows(landscape: Landscape, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Of elements with one place, the first stands for all."""
    rows = np.searchsorted(landscape.starts, starts)
    others = np.flatnonzero(landscape.ends[rows] != ends)
    while len(others):
        rows[others] += 1
        others = others[landscape.ends[rows[others]] != ends[others]]
    return rows
