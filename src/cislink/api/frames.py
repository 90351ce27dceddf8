"""Users' DataFrames and AnnData objects as the package's own tables."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError, examples
from cislink.elements.regions import Regions, read_regions, tidy_regions
from cislink.elements.sample_columns import is_descriptive
from cislink.files.layout import LINES_ABOVE_TABLE, Layout, folded
from cislink.genome.annotation import read_genes
from cislink.genome.bed import BED, counts_from_one
from cislink.genome.genes import ROW_COLUMNS, genes_from_rows
from cislink.genome.intervals import with_one_spelling
from cislink.genome.peak_names import parse_peaks, peak_names

FilePath = str | PathLike[str]
_PLACE = {role: [folded(title) for title in column.titles] for role, column in BED.columns.items()}
_CELLS_AT_ONCE = 2000


def regions_from(source: Any, groupby: str | None = None) -> Regions:
    """From a file, a DataFrame with one numeric column a sample, or an AnnData object of samples or cells x peaks."""
    if hasattr(source, "var_names"):
        return _from_cells(source, groupby) if groupby else _from_samples(source)
    if groupby:
        raise InputError("`groupby` names a column of an AnnData object's `obs`, but the regions are not AnnData.")
    if not isinstance(source, pd.DataFrame):
        return read_regions(Path(source))
    places = _place_columns(source)
    values = source.iloc[:, _sample_columns(source, list(places.values()))]
    if text := [name for name, kind in values.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]:
        raise InputError(f"the column {examples(text)} is not numeric. Keep only the coordinates and the activities.")
    activity = values.to_numpy(np.float32, na_value=np.nan).T if values.shape[1] else np.ones((1, len(source)))
    return _checked(
        intervals_from(source), list(map(str, values.columns)) if values.shape[1] else ["regions"], activity
    )


def intervals_from(table: pd.DataFrame) -> pl.DataFrame:
    """`chrom`, `start` and `end`, from such columns or else from an index of names like chr1:100-600."""
    places = _place_columns(table)
    if not places:
        intervals = parse_peaks(pl.Series(list(map(str, table.index)), dtype=pl.String)).select(list(_PLACE))
        if intervals["chrom"].has_nulls():
            raise InputError("regions need the columns chrom, start and end, or names such as chr1:100-600.")
        return intervals
    edges = {
        name: pd.to_numeric(table[places[name]], errors="coerce").to_numpy(float, na_value=np.nan)
        for name in ("start", "end")
    }
    if counts_from_one(_layout_of(table, places)):
        edges["start"] = np.where(edges["start"] >= 1, edges["start"] - 1, edges["start"])
    good = (edges["start"] >= 0) & (edges["end"] > edges["start"]) & (edges["end"] <= limits.COORDINATE)
    good &= (edges["start"] % 1 == 0) & (edges["end"] % 1 == 0) & table[places["chrom"]].notna().to_numpy()
    if not good.all():
        raise InputError(f"row {table.index[~good][0]} needs a chromosome and whole numbers with 0 <= start < end.")
    chroms = pl.from_pandas(table[places["chrom"]].astype(str))
    return pl.DataFrame({"chrom": chroms} | {name: values.astype(np.int64) for name, values in edges.items()})


def genes_from(source: FilePath | pd.DataFrame) -> pl.DataFrame:
    """From an annotation, the table of `read_genes`, or one with a row for each gene or transcript."""
    if not isinstance(source, pd.DataFrame):
        return read_genes(Path(source))
    if (
        source.empty
        or not {"strand", "gene_id"} <= set(source.columns)
        or not source["strand"].isin(["+", "-", "."]).all()
    ):
        raise InputError("genes need rows with chrom, start, end, strand (+ or -) and gene_id.")
    names = [name for name in ("strand", "gene_id", "gene_name", "gene_type") if name in source.columns]
    rows = with_one_spelling(intervals_from(source)).hstack(pl.from_pandas(source[names].astype("string")))
    absent = {name: pl.lit(None, pl.String) for name in ("gene_name", "gene_type") if name not in names}
    rows = rows.with_columns(**absent, kind=pl.lit("transcript"), listed_id="gene_id", canonical=False)
    genes = genes_from_rows(rows.select(ROW_COLUMNS))
    known = [name for name in ("all_tss", "abc_tss", "in_abc") if name in source.columns]
    if not known:
        return genes
    return genes.update(pl.from_pandas(source[["gene_id", *known]]), on="gene_id").with_columns(
        pl.col("all_tss").list.sort()
    )


def _place_columns(table: pd.DataFrame) -> dict[str, Any]:
    by_name = {folded(str(name)): name for name in table.columns}
    found = {ours: by_name[name] for ours, names in _PLACE.items() for name in reversed(names) if name in by_name}
    return found if len(found) == len(_PLACE) else {}


def _layout_of(table: pd.DataFrame, places: dict[str, Any]) -> Layout:
    """The table as if it were a file, so that the same rules read both."""
    rows = tuple(tuple(map(str, row)) for row in table.head(LINES_ABOVE_TABLE).astype(object).to_numpy())
    roles = {role: list(table.columns).index(name) for role, name in places.items()}
    return Layout(Path("DataFrame"), "\t", 1, header=tuple(map(str, table.columns)), rows=rows, roles=roles)


def _sample_columns(table: pd.DataFrame, places: list[Any]) -> list[int]:
    """A peak file's signal, or else all columns but those such as `width` and `strand`."""
    titles = {at: str(name) for at, name in enumerate(table.columns) if name not in places}
    signal = [at for at, title in titles.items() if folded(title) == "signalvalue"]
    return signal if signal else [at for at, title in titles.items() if not is_descriptive(title)]


def _checked(intervals: pl.DataFrame, samples: list[str], activity: np.ndarray) -> Regions:
    if intervals.is_empty() or len(set(samples)) < len(samples):
        raise InputError("regions need at least one row, and each sample its own name.")
    bad = ~(np.isfinite(activity) & (activity >= 0))
    if bad.any():
        sample, row = np.unravel_index(bad.argmax(), bad.shape)
        place = "{}:{}-{}".format(*intervals.row(int(row)))
        raise InputError(f"{samples[sample]} has the activity {activity[sample, row]} at {place}, but needs 0 or more.")
    return tidy_regions(intervals, samples, np.array(activity, np.float32, order="C"))


def _from_samples(data: Any) -> Regions:
    if data.n_obs > limits.SAMPLES or data.n_obs * data.n_vars > 1 << 29:
        raise InputError(
            f"each of these {data.n_obs:,} rows would be a sample. For cells, name their groups with `groupby`."
        )
    return _checked(intervals_from(data.var), list(map(str, data.obs_names)), data.to_df().to_numpy())


def _from_cells(data: Any, groupby: str) -> Regions:
    from scipy.sparse import coo_array

    from cislink.cells.counts import CountMatrix, Entries
    from cislink.cells.labels import labels_from
    from cislink.cells.matrix_files import grouped_peaks

    counts = data.layers.get("counts", data.X)  # X is often binarised or normalised.

    def entries() -> Iterator[Entries]:
        for first in range(0, data.n_obs, _CELLS_AT_ONCE):
            block = coo_array(counts[first : first + _CELLS_AT_ONCE])
            yield block.col, block.row + first, block.data

    name, barcodes = Path("AnnData"), pl.Series(list(map(str, data.obs_names)))
    columns = {str(column): pl.Series(data.obs[column].astype("string")).fill_null("") for column in data.obs}
    features = pl.Series(list(map(str, data.var_names)))
    if _place_columns(data.var):
        features = peak_names(intervals_from(data.var))
    grouped = grouped_peaks(
        CountMatrix(name, barcodes, features, None, entries), labels_from(name, barcodes, columns, groupby)
    )
    return tidy_regions(grouped.peaks, grouped.groups, grouped.activity)
