"""Tables that people open in a spreadsheet."""

import polars as pl

# A spreadsheet drops opening quotes and spaces before it looks for a formula. A lone sign, as for a strand, is none.
_FORMULA = r'^["\s]*[=+@-].'


def without_formulas(table: pl.DataFrame) -> pl.DataFrame:
    """Text that would run as a formula gets the apostrophe by which spreadsheets mark text. Numbers stay."""
    texts = [_as_text(column.cast(pl.String)) for column in table if _may_hold_formulas(column)]
    return table.with_columns(texts).rename(dict(zip(table.columns, _as_text(pl.Series(table.columns)))))


def _may_hold_formulas(column: pl.Series) -> bool:
    if isinstance(column.dtype, pl.Enum):
        return column.dtype.categories.str.contains(_FORMULA).any()
    return column.dtype in (pl.String, pl.Categorical)


def _as_text(texts: pl.Series) -> pl.Series:
    is_formula = texts.str.contains(_FORMULA) & ~texts.str.contains(r"^-\d+(\.\d+)?$")
    return pl.select(pl.when(is_formula).then("'" + texts).otherwise(texts)).to_series().alias(texts.name)
