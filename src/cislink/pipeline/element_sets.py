"""What the stages that make an element set share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.elements.activity import promoter_quantiles
from cislink.elements.element_set import ElementSet
from cislink.elements.overlaps import without_overlaps
from cislink.elements.regions import Regions
from cislink.elements.replicates import NewReplicates
from cislink.elements.usable import require_activity
from cislink.files.store import load_parquet, save_json
from cislink.genome.assemblies import Assembly
from cislink.genome.bed import read_bed, read_chromosome_sizes
from cislink.genome.chromosomes import match_names, require_shared
from cislink.genome.intervals import chromosomes_of, extents, on_chromosomes, overlaps_any
from cislink.pipeline.shards import save_chromosomes
from cislink.pipeline.stage import FACTS, SampleFile, files_by_sample
from cislink.pipeline.stages.genes import GENES

PROMOTER_WINDOWS = "the promoter windows"


class NewElementSet:
    """Starts from the genes' folder. `source` is what messages call the origin of the elements."""

    def __init__(self, genes: Path, source: str) -> None:
        self.genes, self.assembly, self.source = load_parquet(genes / GENES), Assembly.load(genes), source
        self.facts: dict[str, dict[str, Any]] = {}
        self.skipped: dict[str, str] = {}
        self.of_elements: dict[str, np.ndarray] = {}
        self.of_genes: dict[str, np.ndarray] = {}
        self.replicates = NewReplicates()
        self._common_facts: dict[str, Any] = {}

    def note_files(self, **files: Path | None) -> None:
        """Name those that were given among each sample's facts."""
        self._common_facts |= {role: path.name for role, path in files.items() if path}

    def checked(
        self,
        regions: Regions,
        path: Path,
        chrom_sizes: Path | None,
        blocklist: Path | None,
        merge: bool,
        each_active: bool = True,
    ) -> Regions:
        """The user's regions that are to be used, once they are seen to fit the genes."""
        regions = restricted(regions, chrom_sizes, blocklist)
        self.assembly.add_regions(path, regions.table, self.genes)
        require_activity(regions, path, each_active)
        self.note_files(blocklist=blocklist)
        merged = without_overlaps(regions, path.name) if merge else regions
        if merged is not regions:
            self._common_facts["merged_overlaps"] = True
        return merged

    def add_expression(
        self,
        samples: Sequence[str],
        files: Sequence[SampleFile],
        cells: Sequence[SampleFile] = (),
        column: str | None = None,
        pooled: Sequence[str] = (),
    ) -> None:
        """The `pooled` samples are cells, whose RNA counts are added up if no table groups them."""
        if files:
            from cislink.cells.group_expression import expression_arrays

            self.of_genes |= expression_arrays(
                samples, self.genes, files_by_sample(files, samples), files_by_sample(cells, samples), column, pooled
            )

    def add_promoter_activity(self, regions: Regions) -> None:
        """Where no reads measure it."""
        self.of_genes["promoter_activity"] = promoter_activity(regions, self.genes)

    def save(self, out: Path, regions: Regions, assays: Mapping[str, Sequence[str]] = {}) -> None:
        facts = {name: self.facts.get(name, {}) | self._common_facts for name in regions.samples}
        ElementSet.save(out, regions, self.genes, facts, self.skipped, self.of_elements, self.of_genes, self.assembly)
        self.replicates.save(out)
        save_json(out / FACTS, {"source": self.source, "assays": assays})
        reach = extents(regions.table)
        save_chromosomes(out, {chrom: reach[chrom] for chrom in match_names(reach, chromosomes_of(self.genes))})


def promoter_activity(regions: Regions, genes: pl.DataFrame) -> np.ndarray:
    """Samples x genes; NaN for the genes that ABC leaves out."""
    values, in_abc = np.full((len(regions.samples), len(genes)), np.nan, np.float32), genes["in_abc"].to_numpy()
    values[:, in_abc] = promoter_quantiles(regions.table, regions.activity, genes.filter(in_abc))
    return values


def restricted(regions: Regions, chrom_sizes: Path | None, blocklist: Path | None) -> Regions:
    if chrom_sizes:
        listed = require_shared(extents(regions.table), "the regions", read_chromosome_sizes(chrom_sizes), chrom_sizes)
        regions = regions.where(on_chromosomes(regions.table, listed))
    if blocklist:
        regions = regions.where(~overlaps_any(regions.table, read_bed(blocklist)))
        if regions.table.is_empty():
            raise InputError("every region overlaps this blocklist. Check that it is the right file.", blocklist)
    return regions
