"""Gene symbols that a spreadsheet turned into dates: SEPT2 into 2-Sep, or into 2020-09-02 in a workbook."""

import polars as pl

_MONTHS = {"03": "mar", "09": "sep", "12": "dec"}
# MARC1 and MARCH1 become the same date, and so do MARC2 and MARCH2.
_AMBIGUOUS = ["mar1", "mar2"]


def as_dates(symbols: pl.Series) -> pl.Series:
    """`sep2` for SEPT2 and its present name SEPTIN2; null for a symbol that is no date, or not the only one."""
    dates = symbols.str.extract(r"(?i)^((?:sept|septin|march|marchf|dec)\d{1,2})$").str.to_lowercase()
    dates = dates.str.replace(r"^(\D{3})\D*", "$1")
    return dates.set(dates.is_in(_AMBIGUOUS).fill_null(False), None)


def dates_in(names: pl.Series) -> pl.Series:
    """`sep2` for either form of that date; null for other names. In a year up to 2015, the year may be the number."""
    shown = names.str.extract_groups(r"^0?(?<day>\d{1,2})-(?<month>[A-Za-z]{3})$").struct
    stored = names.str.extract_groups(r"^20(?:1[6-9]|[2-9]\d)-(?<month>\d\d)-0?(?<day>\d{1,2})(?: 00:00:00)?$").struct
    dates = shown["month"].str.to_lowercase() + shown["day"]
    return dates.fill_null(stored["month"].replace(_MONTHS) + stored["day"])
