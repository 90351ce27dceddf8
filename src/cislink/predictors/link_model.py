"""What every model gives a run and a results folder. A new model is a subclass, and a line in registry.py."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from cislink.links.engine import Engine
from cislink.links.scores import NO_LINKS, Links, joined
from cislink.links.table import links_table
from cislink.results.sample import Sample


@dataclass(frozen=True)
class Offer:
    """What a run has for one sample, and what the user chose for the model.

    Ready-made activity has no `assays`. `contact` is `map`, `average` or `distance`. `choice` is a variant's name or
    a model's file. `multiome` is the folder of the correlations over the sample's cells. `folder` is the sample's
    name in paths.
    """

    assays: Sequence[str]
    contact: str
    choice: str | Path | None = None
    multiome: Path | None = None
    folder: str = ""


class LinkModel(ABC):
    """One model on one sample. `engine` is that of the model, ABC or gABC, whose pairs it scores."""

    sample: Sample
    engine: Engine
    threshold: float
    uses_map = True

    @abstractmethod
    def links(self) -> Iterator[Links]:
        """The reported genes' links, whole chromosomes at a time, sorted by element and then by gene."""

    @abstractmethod
    def pairs(self, genes: np.ndarray) -> Iterator[tuple[Links, np.ndarray]]:
        """Every scored pair of some genes (row numbers), and whether each is a link. Batches hold whole genes."""

    def left_out(self) -> dict[str, np.ndarray]:
        """The genes (masks) that can have no link, by their status in links/summary.py. An earlier one wins."""
        return {}

    def sorted_pairs(self, genes: np.ndarray) -> tuple[Links, np.ndarray]:
        """The `pairs` as one block, sorted as links are."""
        batches, flags = zip((NO_LINKS, np.empty(0, bool)), *self.pairs(genes))
        pairs = joined(batches)
        order = np.argsort(pairs.element, kind="stable")
        return pairs.where(order), np.concatenate(flags)[order]

    def _mask_of(self, genes: np.ndarray) -> np.ndarray:
        return np.bincount(genes, minlength=len(self.sample.genes)) > 0

    def table(self, genes: np.ndarray | None = None) -> pl.DataFrame:
        """The `pairs` with the link columns, the row numbers `element` and `gene`, and `linked`."""
        pairs, linked = self.sorted_pairs(np.arange(len(self.sample.genes)) if genes is None else genes)
        return links_table(self.engine, pairs).with_columns(linked=linked)


class TrainedModel(LinkModel):
    """A model on top of ABC's or gABC's pairs. It starts with its own threshold, which the user's may replace."""

    @classmethod
    @abstractmethod
    def choose(cls, name: str, sample: Sample, offer: Offer) -> Self:
        """The variant that suits the sample. `name` is the model's in --models."""

    @classmethod
    @abstractmethod
    def reopen(cls, sample: Sample, record: Mapping[str, Any], results: Path) -> Self:
        """As it was in a finished run, from its entry in the run record and what it kept."""

    @abstractmethod
    def record(self) -> dict[str, Any]:
        """For the run record: `threshold_origin`, and whatever else is known of the variant and its own threshold.

        That may be `variant`, `not_calibrated_for`, and `precision` and `recall` with what they were `measured_on`.
        """

    def is_link(self, pairs: Links) -> np.ndarray:
        """For pairs that have their final score. As in the base models, a score of 0 is no link."""
        return (pairs.score >= self.threshold) & (pairs.score > 0) & self.sample.reported[pairs.gene]

    def keep(self, results: Path) -> None:
        """Write what `reopen` needs into the results folder. Samples that write the same file must write it alike."""
