"""Mapping a sample's signal onto that of a reference cell type."""

from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.elements.signals import ASSAYS, ranks
from cislink.files.kinds import Column, TableKind, find_layout
from cislink.files.tables import read_table

Method = Literal["rank", "quantile", "none"]
ELEMENTS_FOR_RANKS = 100_000
GROUPS = {"promoter": True, "nonpromoter": False}
_REFERENCE = TableKind(
    "ABC's normalisation reference, with enh_class, quantile, rank, H3K27ac.RPM and DHS.RPM",
    {"class": Column(("enh_class",)), "quantile": Column(("quantile",)), "rank": Column(("rank",))}
    | {
        assay: Column((f"{name}.RPM", "DHS.RPM") if assay == "atac" else (f"{name}.RPM",))
        for assay, name in ASSAYS.items()
    },
)
# The K562 signal that activity is normalised to, in any species.
NORMALISATION_CURVE = Path(__file__).parent / "data/k562_curve.tsv"


def choose_normalisation(setting: Method | Literal["auto"], elements: int) -> Method:
    """The reference's ranks are those of a whole genome, so they suit only a whole genome's elements."""
    if setting != "auto":
        return setting
    return "rank" if elements >= ELEMENTS_FOR_RANKS else "quantile"


def read_normalisation_reference(given: Path | None) -> pl.DataFrame:
    """ABC's table, as `is_promoter`, `quantile`, `rank` and one column an assay. ATAC falls back on DNase."""
    path = NORMALISATION_CURVE if given is None else given
    table = read_table(find_layout(path, _REFERENCE).with_rows("reference"))
    classes = table.text("class").str.to_lowercase()
    table.refuse(~classes.is_in(["any", *GROUPS]), "class", "any, promoter or nonpromoter")
    reference = pl.DataFrame({name: table.numbers(name, least=0) for name in ("quantile", "rank", *ASSAYS)})
    for group in GROUPS:
        if any(reference[axis].filter(classes == group).n_unique() < 2 for axis in ("quantile", "rank")):
            raise InputError(f"the class '{group}' needs at least two rows, with different ranks and quantiles.", path)
    return reference.with_columns(is_promoter=classes == "promoter").filter(classes != "any")


def normalise(
    rpm: np.ndarray, is_promoter: np.ndarray, assay: str, reference: pl.DataFrame | None, method: Method
) -> np.ndarray:
    """The reference's value at each element's rank or quantile, among promoters or among the others."""
    if method == "none":
        return rpm
    if reference is None:
        raise ValueError(f"normalisation by {method} needs a reference")
    normalised = np.zeros(len(rpm))
    for promoters in GROUPS.values():
        rows = np.flatnonzero(is_promoter == promoters)
        rank = ranks(rpm[rows])
        points = reference.filter(pl.col("is_promoter") == promoters)
        places = len(rows) - rank if method == "rank" else rank / len(rows)
        normalised[rows] = _extrapolate(places, points[method].to_numpy(), points[assay].to_numpy())
    return np.maximum(normalised, 0)


def _extrapolate(places: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """Linear interpolation that carries the outermost segments on."""
    xs, first = np.unique(xs, return_index=True)
    ys = ys[first]
    segment = np.searchsorted(xs[1:-1], places)
    return ys[segment] + (np.diff(ys) / np.diff(xs))[segment] * (places - xs[segment])
