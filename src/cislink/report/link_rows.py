"""A sample's links from links.parquet, joined to the rows of its elements and genes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from cislink.results.folder import FinishedRun
from cislink.results.link_parquet import ROWS_PER_GROUP
from cislink.results.sample import Sample

_PLACE = ("chrom", "start", "end")


class LinkRows(NamedTuple):
    element: np.ndarray
    gene: np.ndarray
    distance: np.ndarray
    score: np.ndarray
    self_promoter: np.ndarray
    from_map: np.ndarray


def link_rows(results: FinishedRun, sample: Sample, model: str) -> Iterator[LinkRows]:
    """The links in genome order, about a million at a time. Of elements with one place, the first stands for all."""
    landscape = sample.cohort.landscape
    is_first = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in _PLACE)
    elements = landscape.elements.lazy().select(*_PLACE, element=pl.int_range(pl.len())).filter(is_first)
    genes = landscape.genes.lazy().select("gene_id", gene=pl.int_range(pl.len()))
    links = results.scan_links([sample.name], model).with_columns(from_map=pl.col("contact_source") == "map")
    for start in range(0, results.record(sample.name)["models"][model]["links"], ROWS_PER_GROUP):
        piece = links.slice(start, ROWS_PER_GROUP).join(elements, on=_PLACE, maintain_order="left")
        piece = piece.join(genes, on="gene_id", maintain_order="left")
        yield LinkRows(*(column.to_numpy() for column in piece.select(LinkRows._fields).collect()))
