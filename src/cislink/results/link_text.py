"""A sample's links and genes as text."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from cislink.elements.classes import CLASSES
from cislink.files.tabix import IndexedWriter
from cislink.files.text import blocks
from cislink.files.tsv import Column, Labels, TsvWriter, row_texts
from cislink.links.engine import Engine
from cislink.links.geometry import scored_genes, shown_tss
from cislink.links.landscape import Landscape
from cislink.links.scores import Links
from cislink.links.summary import STATUSES, GeneSummary
from cislink.links.table import CONTACT_SOURCES
from cislink.results.sample import Sample

REGION_FEATURES = ("tf_regions", "tf_region_distance", "tf_region_size")
_GENE_COLUMNS = ("gene_id", "gene_name", "chrom", "tss", "strand", "gene_type")
_OF_EACH_MODEL = ("links", "mean_activity", "mean_contact", "mean_distance", "contact_source", "status")
_GENE_VALUES = ("promoter_activity", "expression", "expressed")


class SampleText:
    """Holds the text of each element and gene, which is the same for all samples of a landscape."""

    def __init__(self, landscape: Landscape) -> None:
        self.landscape = landscape

    @cached_property
    def _texts(self) -> tuple[Labels, Labels]:
        elements, genes = self.landscape.elements, self.landscape.genes
        places, names = elements.select("chrom", "start", "end"), genes.select("gene_id", "gene_name")
        return Labels.of(row_texts(places)), Labels.of(row_texts(names))

    @cached_property
    def _genes(self) -> Labels:
        return Labels.of(row_texts(self.landscape.genes.with_columns(pl.col("tss") - 1).select(_GENE_COLUMNS)))

    def write_links(self, writer: IndexedWriter, engine: Engine, links: Links, *further: Column) -> None:
        """Write LINK_COLUMNS for all links of some chromosomes."""
        places, names = self._texts
        landscape, element = self.landscape, links.element
        columns: list[Column] = [(places, element), (names, links.gene), links.distance, links.activity, links.contact]
        columns += [links.score, links.adapted_activity, shown_tss(landscape.genes, engine.model)[links.gene]]
        columns += [(CLASSES, landscape.element_classes[element]), links.self_promoter]
        columns += [(CONTACT_SOURCES, links.from_map), *further]
        starts, ends = (landscape.elements[name].to_numpy()[element] for name in ("start", "end"))
        writer.write_chromosomes(columns, landscape.chromosomes, landscape.element_chromosomes[element], starts, ends)

    def write_genes(
        self,
        path: Path,
        sample: Sample,
        summaries: Mapping[str, tuple[Engine, GeneSummary]],
    ) -> None:
        rows = np.flatnonzero(sample.genes["listed"].to_numpy())
        known = [name for name in _GENE_VALUES if name in sample.genes.columns]
        header = [*_GENE_COLUMNS, *known]
        columns: list[Column] = [(self._genes, rows), sample.genes[rows].select(known)]
        for model, (engine, summary) in summaries.items():
            statuses = summary.statuses(scored_genes(self.landscape, engine.model), sample.reported)
            header += [f"{model}_{name}" for name in _OF_EACH_MODEL]
            means = np.where(summary.links[:, None] > 0, summary.means, np.nan)
            columns += [summary.links[rows], means[rows]]
            columns += [(CONTACT_SOURCES, summary.from_map[rows]), (STATUSES, statuses[rows])]
        with TsvWriter(path, header) as writer:
            writer.write(columns)


def add_region_features(source: Path, target: Path, features: np.ndarray) -> None:
    """Copy a gene table, with these further columns."""
    header, *rows = "".join(blocks(source)).split("\n")[:-1]
    with TsvWriter(target, [header, *REGION_FEATURES]) as writer:
        writer.write([(rows, np.arange(len(rows))), features])
