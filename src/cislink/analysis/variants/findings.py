"""What one part of the analysis of variants gives."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl


class Findings(NamedTuple):
    """`facts` go into the analysis's record, and `method` is text for a paper."""

    table: pl.DataFrame
    notes: list[str]
    facts: Mapping[str, Any] = {}
    method: str = ""
