"""Each sample's expression, from tables or from counts per cell."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.base.progress import warn
from cislink.pipeline.handover import take
from cislink.pipeline.task import Job

_USUAL_MATCH = 0.9


def expression_values(job: Job, samples: Sequence[str], genes: pl.DataFrame) -> np.ndarray | None:
    """Samples x genes, NaN where unknown; None if no sample has a table."""
    if not job.args["expression"]:
        return None
    from cislink.elements.expression import expression_of

    values, rows = (
        np.full((len(samples), len(genes)), np.nan, np.float32),
        {name: at for at, name in enumerate(samples)},
    )
    for number, source in enumerate(job.args["expression"]):
        path, table = job.files[f"expression {number}"], _table(job, number, source["per_cell"])
        rates = []
        for name in filter(rows.__contains__, source["samples"]):
            try:
                values[rows[name]], rate = expression_of(genes, table, name)
            except InputError as error:
                raise InputError(str(error), path) from None
            rates.append(rate)
        if rates and rates[0] < _USUAL_MATCH:
            warn(f"{path.name} lists {rates[0]:.0%} of the annotation's genes.")
    return values


def expressed_by_value(expression: np.ndarray) -> np.ndarray:
    """1 or 0, and NaN where the expression is unknown."""
    from cislink.elements.activity import EXPRESSION_CUTOFF

    return np.where(np.isnan(expression), np.nan, expression >= EXPRESSION_CUTOFF).astype(np.float32)


def _table(job: Job, number: int, per_cell: bool) -> pl.DataFrame:
    from cislink.elements.expression import read_expression

    if not per_cell:
        return take(read_expression, job.files[f"expression {number}"])
    from cislink.cells.matrices import group_expression
    from cislink.pipeline.stages.cell_groups import labels_of

    labels = labels_of(job.files[f"cells of expression {number}"], job.args["group_column"])
    return group_expression(job.files[f"expression {number}"], labels)
