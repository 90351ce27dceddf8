from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import polars as pl

from cislink.files.store import load_json, save_json
from cislink.interop import stare_matrices
from cislink.interop.stare_flags import file_name
from cislink.interop.stare_links import SampleFiles, StareLinks
from cislink.links.models import Gabc
from cislink.pipeline.cohorts import SampleBatch
from cislink.pipeline.settings import Settings
from cislink.pipeline.stage import FACTS, ElementFolder, Folders, Samples, WeightFolders, published
from cislink.pipeline.stages.matrices import StoredMatrix
from cislink.results import file_names

_VALUES_PER_BLOCK = 1 << 25
_OPEN_FILES = 50
_KINDS = ("ABCpp_scoredInteractions", "GeneInfo")


def run(
    out: Path,
    elements: ElementFolder,
    settings: Settings,
    weights: WeightFolders = (),
    matrices: Annotated[Sequence[Path], "What cislink-matrices wrote, for all samples of the elements."] = (),
    sample: Samples = (),
    folder: Folders = (),
    links_prefix: Annotated[str | None, "How the links' paths start. Default: in each sample's folder."] = None,
    matrices_prefix: Annotated[str | None, "How the matrices' paths start. Default: likewise."] = None,
    reshape: Annotated[bool, "Write the matrices as one binary file, at --matrices-prefix."] = False,
) -> None:
    """Write samples' gABC links and gene-TF matrices as STARE's files."""
    batch = SampleBatch(elements, weights, sample, folder, settings)
    own = {name: f"{file_names.SAMPLES}/{column}/stare/cislink" for name, column in batch.folders.items()}
    counts: dict[str, dict[str, int]] = {name: {} for name in own}
    if isinstance(model := batch.cohort.models.get(Gabc.name), Gabc):
        writer = StareLinks(batch.cohort.stores[model.name], model)
        starts = dict.fromkeys(own, links_prefix) if links_prefix else own
        outputs = (
            SampleFiles(one, *(published(out, file_name(starts[one.name], kind, column)) for kind in _KINDS))
            for one, column in batch
        )
        while some := list(islice(outputs, _OPEN_FILES)):
            for output, count in zip(some, writer.write(some)):
                counts[output.sample.name][model.name] = count
    if matrices:
        export = _MatrixExport(batch.cohort.landscape.genes, matrices)
        starts = dict.fromkeys(own, matrices_prefix) if matrices_prefix else own
        for prefix in set(starts.values()):
            export.write_discarded(published(out, f"{prefix}_discarded_Genes.txt"))
        if reshape and matrices_prefix:
            export.write_binary(published(out, matrices_prefix), batch.folders)
        else:
            for name, column in batch.folders.items():
                path = file_name(starts[name], "TF_Gene_Affinities", column)
                export.write_text(published(out, path), name)
    save_json(out / FACTS, {"stage": "export_stare", "samples": counts})


class _MatrixExport:
    """STARE's matrices all have the genes that have a region in any cell type. The others count as discarded."""

    def __init__(self, genes: pl.DataFrame, folders: Sequence[Path]) -> None:
        facts = {folder: load_json(folder / FACTS) for folder in folders}
        self._stored = {name: (out, own) for out, found in facts.items() for name, own in found["samples"].items()}
        self._motifs, self._ids = facts[folders[0]]["motifs"], genes["gene_id"]
        known = genes.select(stare_matrices.known_to_stare()).to_series().to_numpy()
        has_region = np.zeros(len(genes), bool)
        for place in self._stored.values():
            has_region[StoredMatrix(*place).rows] = True
        self._rows, self._discarded = np.flatnonzero(known & has_region), known & ~has_region

    def write_discarded(self, path: Path) -> None:
        stare_matrices.write_discarded(path, self._ids.filter(self._discarded))

    def write_text(self, path: Path, sample: str) -> None:
        stored = StoredMatrix(*self._stored[sample])
        values = self._values(stored, self._rows)
        stare_matrices.write_matrix(path, self._ids[self._rows], self._motifs, values, stored.features[self._rows])

    def write_binary(self, prefix: Path, columns: Mapping[str, str]) -> None:
        def of_sample(name: str, rows: np.ndarray) -> np.ndarray:
            stored = StoredMatrix(*self._stored[name])
            return np.hstack([self._values(stored, rows), stored.features[rows]], dtype=np.float32)

        def blocks() -> Iterator[np.ndarray]:
            step = max(1, _VALUES_PER_BLOCK // (len(columns) * len(self._motifs)))
            for start in range(0, len(self._rows), step):
                yield np.stack([of_sample(name, self._rows[start : start + step]) for name in columns], axis=1)

        stare_matrices.write_binary(prefix, self._ids[self._rows], self._motifs, list(columns.values()), blocks())

    def _values(self, stored: StoredMatrix, rows: np.ndarray) -> np.ndarray:
        """Zero for the genes that the sample's own matrix lacks."""
        _, wanted, own = np.intersect1d(rows, stored.rows, assume_unique=True, return_indices=True)
        values = np.zeros((len(rows), len(self._motifs)), np.float32)
        values[wanted] = stored.values(own)
        return values
