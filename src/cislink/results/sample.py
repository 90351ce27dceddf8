"""A sample's elements, genes and scores, in a finished results folder or in a running pipeline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.elements.element_set import ElementSet
from cislink.links.engine import Engine
from cislink.links.landscape import Landscape
from cislink.links.models import Model
from cislink.results.weight_store import WeightStore


@lru_cache(maxsize=2)
def landscape_of(element_set: ElementSet) -> Landscape:
    return Landscape(element_set.elements, element_set.genes)


class Cohort:
    """The samples that share elements and contacts, and so share weights."""

    def __init__(
        self, element_set: ElementSet, models: Mapping[str, Model], weight_folders: Sequence[Path], keep: bool = True
    ) -> None:
        self._keep = keep
        self.element_set, self.models, self._weight_folders = element_set, models, weight_folders

    @cached_property
    def landscape(self) -> Landscape:
        return landscape_of(self.element_set)

    @cached_property
    def stores(self) -> dict[str, WeightStore]:
        return {
            name: WeightStore(Engine(self.landscape, model), self._weight_folders, self._keep)
            for name, model in self.models.items()
        }


@dataclass(frozen=True)
class Sample:
    name: str
    cohort: Cohort
    thresholds: Mapping[str, float]
    only_expressed_genes: bool = False

    @property
    def facts(self) -> dict[str, Any]:
        return self.cohort.element_set.facts[self.name]

    @cached_property
    def activity(self) -> np.ndarray:
        return self.cohort.element_set.activity(self.name)

    @cached_property
    def elements(self) -> pl.DataFrame:
        """chrom, start, end, class, activity; and `dnase`, `atac` or `h3k27ac` as RPKM where reads were given."""
        return self.cohort.element_set.elements.with_columns(**self.cohort.element_set.element_values(self.name))

    @cached_property
    def genes(self) -> pl.DataFrame:
        """The genes, with `listed` and `ubiquitous`; `promoter_activity`, `expression` and `expressed` where known."""
        values = self.cohort.element_set.gene_values(self.name)
        genes = self.cohort.element_set.genes.with_columns(
            pl.Series(name, row).fill_nan(None) for name, row in values.items()
        )
        return genes.cast({"expressed": pl.Boolean}) if "expressed" in values else genes

    @cached_property
    def reported(self) -> np.ndarray:
        """The genes whose links are written: those on the gene list, and expressed if that was asked for."""
        if self.only_expressed_genes and "expressed" in self.genes.columns:
            return (self.genes["listed"] & self.genes["expressed"].fill_null(False)).to_numpy()
        return self.genes["listed"].to_numpy()

    def store(self, model: str) -> WeightStore:
        if model not in self.cohort.stores:
            raise InputError(f"the model '{model}' was not run. Run it with --models.")
        return self.cohort.stores[model]
