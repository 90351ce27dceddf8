"""What polars has no one call for."""

from collections.abc import Sequence

import numpy as np
import polars as pl


def places_in(order: Sequence[str] | pl.Series, names: pl.Series) -> np.ndarray:
    """Each name's place among the distinct names in `order`, in the narrowest unsigned type: widen it to compute."""
    return names.cast(pl.Enum(order)).to_physical().to_numpy()


def first_of_each(table: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """The first row with each value of the keys, in the table's order."""
    return table.unique(keys, keep="first", maintain_order=True)


def labelled(table: pl.DataFrame, **labels: str | None) -> pl.DataFrame:
    return table.select(*(pl.lit(text, pl.String).alias(name) for name, text in labels.items()), pl.all())
