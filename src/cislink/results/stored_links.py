"""links.parquet read back as the `Links` that were written."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import polars as pl

from cislink.files.frames import places_in
from cislink.files.store import scan_parquet
from cislink.links.landscape import Landscape
from cislink.links.scores import NO_LINKS, Links
from cislink.results.file_names import ALL_LINKS
from cislink.results.folder import FinishedRun
from cislink.results.link_parquet import ROW_NUMBERS, ROWS_PER_GROUP
from cislink.results.sample import Sample


def stored_links(results: FinishedRun, sample: Sample, model: str, *fields: str) -> Iterator[Links]:
    """In genome order, about a million at a time. Only `element`, `gene` and these fields are filled."""
    has_rows = results.run["format_version"] >= 3
    links = _all_links(results).filter(sample=pl.lit(sample.name), model=pl.lit(model))
    columns = (pl.col("contact_source").eq("map").alias(name) if name == "from_map" else name for name in fields)
    links = links.select(*(ROW_NUMBERS if has_rows else ("start", "end", "gene_id")), *columns)
    for start in range(0, results.record(sample.name)["models"][model]["links"], ROWS_PER_GROUP):
        piece = links.slice(start, ROWS_PER_GROUP).collect()
        rows = piece[ROW_NUMBERS].to_numpy().T if has_rows else _rows_in_older_formats(sample.cohort.landscape, piece)
        element, gene = rows.astype(np.int64)
        yield NO_LINKS._replace(element=element, gene=gene, **{name: piece[name].to_numpy() for name in fields})


@lru_cache(maxsize=1)
def _all_links(results: FinishedRun) -> pl.LazyFrame:
    """A scan whose schema is known keeps the file's index, which takes longer to read than one sample's links."""
    links = scan_parquet(results.folder / ALL_LINKS)
    links.collect_schema()
    return links


def _rows_in_older_formats(landscape: Landscape, links: pl.DataFrame) -> np.ndarray:
    """Those name a link's element only by its place, and its gene by its ID."""
    gene = places_in(landscape.genes["gene_id"], links["gene_id"])
    starts, ends = (landscape.gene_origins[gene] + links[edge].to_numpy() for edge in ("start", "end"))
    element = np.searchsorted(landscape.starts, starts)
    others = np.flatnonzero(landscape.ends[element] != ends)
    while len(others):
        element[others] += 1
        others = others[landscape.ends[element[others]] != ends[others]]
    return np.array([element, gene])
