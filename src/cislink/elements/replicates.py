"""What each replicate measured on an element set, before any normalisation. Contrasts are tested on this."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from cislink.files.store import load_json, map_array, save_arrays, save_json
from cislink.genome.intervals import overlap_pairs

_FOLDER, _INDEX = "replicates", "index.json"
# The assay of a table that does not name one.
UNNAMED_ASSAY = "signal"


class NewReplicates:
    def __init__(self) -> None:
        self._rows: dict[str, list[np.ndarray]] = defaultdict(list)
        self._index: dict[str, dict[str, dict]] = defaultdict(dict)

    def add(self, sample: str, assay: str, values: np.ndarray, are_counts: bool) -> None:
        """`values` has a row for each of the sample's files."""
        self._index[assay][sample] = {"row": len(self._rows[assay]), "files": len(values), "counts": are_counts}
        self._rows[assay].extend(as_counts(values) if are_counts else values.astype(np.float32))

    def add_counts(
        self, assay: str, samples: Sequence[str], counts: np.ndarray, regions: pl.DataFrame, elements: pl.DataFrame
    ) -> None:
        """`counts` is samples x `regions`, from which the `elements` were made."""
        rows = origin_rows(elements, regions)
        for sample, own in zip(samples, counts):
            self.add(sample, assay, own[None, rows], True)

    def save(self, element_set: Path) -> None:
        if self._rows:
            save_arrays(element_set / _FOLDER, self._rows)
            save_json(element_set / _FOLDER / _INDEX, self._index)


class Replicates:
    """replicates/<assay>.npy is files x elements, and replicates/index.json says which rows are each sample's."""

    def __init__(self, element_set: Path) -> None:
        self._folder = element_set / _FOLDER
        index = self._folder / _INDEX
        self._index: Mapping[str, Mapping[str, dict]] = load_json(index) if index.is_file() else {}

    def assays(self, samples: Sequence[str]) -> list[str]:
        """Those that all these samples have."""
        return [assay for assay, own in self._index.items() if all(sample in own for sample in samples)]

    def are_counts(self, sample: str, assay: str) -> bool:
        return self._index[assay][sample]["counts"]

    def values(self, sample: str, assay: str) -> np.ndarray:
        """Files x elements."""
        own = self._index[assay][sample]
        return map_array(self._folder / f"{assay}.npy")[own["row"] : own["row"] + own["files"]]


def as_counts(values: np.ndarray) -> np.ndarray:
    """In the smallest type that holds them, since a run may have a thousand groups."""
    counts = np.empty(values.shape, np.min_scalar_type(round(float(values.max(initial=0)))))
    return np.rint(values, out=counts, casting="unsafe")


def origin_rows(elements: pl.DataFrame, regions: pl.DataFrame) -> np.ndarray:
    """For each element, the region that is most like it. They differ only where regions overlapped."""
    if elements.equals(regions):
        return np.arange(len(regions))
    rows, hits = overlap_pairs(elements, regions)
    mismatch = np.abs(elements["start", "end"].to_numpy()[rows] - regions["start", "end"].to_numpy()[hits]).sum(axis=1)
    order = np.lexsort((hits, mismatch, rows))
    return hits[order][np.searchsorted(rows[order], np.arange(len(elements)))]
