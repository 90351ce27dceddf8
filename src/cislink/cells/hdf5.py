"""Count matrices in HDF5: Cell Ranger's (versions 2 and 3), AnnData's and MuData's."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin  # noqa: F401 (registers Blosc and Zstandard, with which SnapATAC2 compresses)
import numpy as np
import polars as pl

from cislink.base.errors import InputError, examples
from cislink.cells import counts
from cislink.cells.counts import CountMatrix, Entries, dense_entries, require_few_names
from cislink.files.layout import folded
from cislink.genome.peak_names import are_peak_names

_COUNT_LAYERS = ("counts", "rawcounts", "count", "countsraw", "raw", "umi", "umis")
_PEAK_MODALITIES, _GENE_MODALITIES = ("atac", "peaks", "peak"), ("rna", "gex", "geneexpression")


def open_hdf5(path: Path, of_peaks: bool) -> CountMatrix:
    """`of_peaks` chooses between the peaks and the genes of a MuData file."""
    with _opened(path) as file:
        if "mod" in file:
            return _anndata(path, _modality(path, file["mod"], of_peaks))
        return _anndata(path, file) if "obs" in file else _cell_ranger(path, file)


def cell_annotations(path: Path) -> tuple[pl.Series, dict[str, pl.Series]]:
    """The barcodes of an AnnData or MuData file, and the columns of `obs` as text. A modality's are `atac:leiden`."""
    with _opened(path) as file:
        if "obs" not in file:
            raise InputError("this file holds no groups. Give a table of barcodes and groups with it.", path)
        obs = _frame(file["obs"])
        columns = {str(name): _text(values) for name, values in obs.items()}
        for modality, group in file.get("mod", {}).items():
            own = _frame(group["obs"])
            for name, values in own[~own.index.duplicated()].astype("string").reindex(obs.index).items():
                if name not in columns:
                    columns[f"{modality}:{name}"] = _text(values)
    return _text(obs.index), columns


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except (OSError, KeyError) as error:
        raise InputError(
            f"this is not a whole Cell Ranger, AnnData or MuData matrix ({error}). Copy or save it again.", path
        ) from None


def _cell_ranger(path: Path, file: h5py.File) -> CountMatrix:
    names = [name for name, item in file.items() if isinstance(item, h5py.Group) and "indptr" in item]
    if len(names) != 1:
        raise InputError(
            f"expected one count matrix from Cell Ranger or AnnData, but the file holds: {examples(file)}. "
            "Give filtered_feature_bc_matrix.h5, filtered_peak_bc_matrix.h5 or an .h5ad file, for one genome.",
            path,
        )
    group = file[names[0]]

    def text(name: str) -> pl.Series:
        require_few_names(len(group[name]), path)
        return pl.Series(group[name].asstr("utf-8")[:].tolist(), dtype=pl.String)

    features = text("features/name" if "features" in group else "gene_names")
    kinds = text("features/feature_type") if "features/feature_type" in group else None
    ids = next((text(name) for name in ("features/id", "genes") if name in group), None)
    return CountMatrix(path, text("barcodes"), features, kinds, partial(_entries, path, names[0]), ids)


def _modality(path: Path, modalities: h5py.Group, of_peaks: bool) -> h5py.Group:
    def holds_peaks(group: h5py.Group) -> bool:
        names = _text(_frame(group["var"]).index)
        return 2 * are_peak_names(names).sum() > len(names)

    fitting = [name for name, group in modalities.items() if holds_peaks(group) == of_peaks]
    usual = _PEAK_MODALITIES if of_peaks else _GENE_MODALITIES
    named = [name for name in fitting if folded(name) in usual]
    # Proteins and gene activities have names like genes', so only peaks are known by their names alone.
    if of_peaks and not named:
        named = fitting
    if len(named) != 1:
        raise InputError(
            f"expected one modality of {'peaks' if of_peaks else 'genes'} called '{usual[0]}', but the file has: "
            f"{examples(modalities)}. Save the right one as .h5ad.",
            path,
        )
    return modalities[named[0]]


def _anndata(path: Path, data: h5py.Group) -> CountMatrix:
    """The counts in a layer, X or `raw`. Counts beat a binarised matrix, and then more features beat fewer."""
    barcodes = _text(_frame(data["obs"]).index)
    layers = [f"layers/{name}" for name in data.get("layers", ()) if folded(name) in _COUNT_LAYERS]
    merits, refusals = {}, []
    for name in [place for place in (*layers, "X", "raw/X") if place in data]:
        var = _frame(data["raw/var" if name == "raw/X" else "var"])
        kinds, ids = (_text(var[column]) if column in var else None for column in ("feature_types", "gene_ids"))
        matrix = CountMatrix(path, barcodes, _text(var.index), kinds, partial(_entries, path, data[name].name), ids)
        try:
            above_one = [(values > 1).any() for *_, values in matrix.counts(most_pieces=1)]
            merits[matrix] = any(above_one), len(var)
        except InputError as refusal:
            refusals.append(refusal)
    if refusals and not merits:
        raise InputError(f"{refusals[0]} Counts are looked for in X, layers['counts'] and raw.")
    if not merits:
        raise InputError("there is no matrix. Count the peaks first, or give the fragments.", path)
    return max(merits, key=merits.__getitem__)


def _frame(element: h5py.Group) -> Any:
    from anndata.io import read_elem

    path = Path(element.file.filename)
    if element.attrs.get("encoding-type") != "dataframe":
        raise InputError("the file is in an old form. Read and write it with a current AnnData.", path)
    # A small compressed file can hold very long arrays.
    lengths: list[int] = []
    element.visititems(lambda _, item: lengths.append(len(item) if getattr(item, "shape", ()) else 0))
    require_few_names(max(lengths, default=0), path)
    return read_elem(element)


def _text(values: Any) -> pl.Series:
    """A pandas column as text, empty where it is missing."""
    return pl.Series(values.astype("string").fillna("").tolist(), dtype=pl.String).str.strip_chars()


def _entries(path: Path, name: str) -> Iterator[Entries]:
    with _opened(path) as file:
        stored = file[name]
        if isinstance(stored, h5py.Dataset):
            require_few_names(max(stored.shape), path)
            step = max(1, counts.ENTRIES_AT_ONCE // max(1, stored.shape[1]))
            for first in range(0, len(stored), step):
                yield dense_entries(stored[first : first + step], first, cells_in_rows=True)
            return
        # Cell Ranger's matrix is stored cell by cell, like AnnData's CSR.
        by_feature = stored.attrs.get("encoding-type") == "csc_matrix"
        require_few_names(len(stored["indptr"]) - 1, path)
        bounds = stored["indptr"][:].astype(np.int64)
        for first in range(0, bounds[-1], counts.ENTRIES_AT_ONCE):
            last = min(first + counts.ENTRIES_AT_ONCE, bounds[-1])
            major = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds.clip(first, last)))
            minor, values = stored["indices"][first:last], stored["data"][first:last]
            yield (major, minor, values) if by_feature else (minor, major, values)
