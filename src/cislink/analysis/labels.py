"""Tables that say in their first columns which sample, contrast or predictor they are of."""

import polars as pl


def labelled(table: pl.DataFrame, **labels: str | None) -> pl.DataFrame:
    return table.select(*(pl.lit(text, pl.String).alias(name) for name, text in labels.items()), pl.all())
