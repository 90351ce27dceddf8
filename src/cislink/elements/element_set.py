"""Elements, genes and the values of all samples that share them, as a folder."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cislink.elements.classes import classify
from cislink.elements.regions import Regions
from cislink.elements.replicates import Replicates
from cislink.files.store import load_json, load_parquet, map_array, save_arrays, save_json, save_parquet
from cislink.genome.assemblies import Assembly
from cislink.genome.intervals import chromosomes_of, renamed_like


def paired(elements: pl.DataFrame, genes: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The elements with their `class`, and the genes with their chromosomes spelt as the elements spell them."""
    genes = renamed_like(genes, chromosomes_of(elements))
    return elements.with_columns(classify(elements, genes.filter("in_abc"))), genes


class ElementSet:
    """elements.parquet      chrom, start, end, class; sorted
    genes.parquet         the gene table, with chromosomes spelt as the elements spell them
    of_elements/*.npy     samples x elements: `activity`, and each assay's RPKM where reads were given
    of_genes/*.npy        samples x genes: `promoter_activity` and `expression`, where known
    replicates/           each file's raw counts or signal; see `Replicates`
    assembly.json         what the inputs say about their chromosomes
    samples.json          the samples in row order with facts about each, and those skipped with the reason
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        record = load_json(folder / "samples.json")
        self.facts: dict[str, dict[str, Any]] = record["samples"]
        self.skipped: dict[str, str] = record["skipped"]
        self._rows = {sample: row for row, sample in enumerate(self.facts)}

    @cached_property
    def elements(self) -> pl.DataFrame:
        return load_parquet(self.folder / "elements.parquet")

    @cached_property
    def genes(self) -> pl.DataFrame:
        return load_parquet(self.folder / "genes.parquet")

    @cached_property
    def assembly(self) -> Assembly:
        return Assembly.load(self.folder)

    @cached_property
    def replicates(self) -> Replicates:
        return Replicates(self.folder)

    def activity(self, sample: str) -> np.ndarray:
        return np.array(map_array(self.folder / "of_elements/activity.npy")[self._rows[sample]])

    def element_values(self, sample: str) -> dict[str, np.ndarray]:
        return self._values("of_elements", sample)

    def gene_values(self, sample: str) -> dict[str, np.ndarray]:
        return self._values("of_genes", sample)

    def _values(self, kind: str, sample: str) -> dict[str, np.ndarray]:
        """A row of NaN stands for a value that only other samples have."""
        paths = sorted((self.folder / kind).glob("*.npy"))
        rows = {path.stem: np.array(map_array(path)[self._rows[sample]]) for path in paths}
        return {name: row for name, row in rows.items() if not np.isnan(row).all()}

    @staticmethod
    def save(
        folder: Path,
        regions: Regions,
        genes: pl.DataFrame,
        facts: Mapping[str, Mapping[str, Any]] = {},
        skipped: Mapping[str, str] = {},
        signals: Mapping[str, np.ndarray] = {},
        gene_values: Mapping[str, np.ndarray] = {},
        assembly: Assembly | None = None,
    ) -> None:
        save_arrays(folder / "of_elements", {"activity": regions.activity, **signals})
        save_arrays(folder / "of_genes", gene_values)
        for name, table in zip(("elements", "genes"), paired(regions.table, genes)):
            save_parquet(folder / f"{name}.parquet", table)
        if assembly:
            assembly.save(folder)
        samples = {sample: dict(facts.get(sample, {})) for sample in regions.samples}
        save_json(folder / "samples.json", {"samples": samples, "skipped": dict(skipped)})
