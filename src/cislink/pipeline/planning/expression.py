"""Which expression table serves each sample."""

from collections.abc import Sequence

import polars as pl

from cislink.base.errors import InputError
from cislink.pipeline.handover import read_and_keep
from cislink.pipeline.planning.planner import PlannedSample, Planner


def plan_expression(
    planner: Planner, samples: Sequence[PlannedSample], genes: pl.DataFrame
) -> tuple[dict[str, object], dict[str, str]]:
    """The arguments and files that `stages.expression` needs. The files' roles are their numbers."""
    served: dict[tuple[str, str | None], list[str]] = {}
    for sample in samples:
        if sample.expression:
            served.setdefault((sample.expression, sample.cells), []).append(sample.name)
    sources, files = [], {}
    for number, ((location, cells), names) in enumerate(served.items()):
        per_cell = _check(planner, location, cells, names, genes)
        files[f"expression {number}"] = location
        if per_cell and cells:
            files[f"cells of expression {number}"] = cells
        sources.append({"samples": names, "per_cell": per_cell})
    return {"expression": sources} | (planner.values("group_column") if sources else {}), files


def _check(planner: Planner, location: str, cells: str | None, samples: list[str], genes: pl.DataFrame) -> bool:
    """Whether the file holds counts per cell."""
    from cislink.cells.matrices import check_matrix, is_cell_matrix
    from cislink.elements.expression import column_of, expression_of, read_expression
    from cislink.pipeline.stages.cell_groups import labels_of

    path = planner.paths[location]
    if is_cell_matrix(path, labels_of(planner.paths[cells], planner.settings.group_column) if cells else None):
        if not cells:
            raise InputError("these are counts per cell, but the sample has no cell groups. Give a table of TPM.", path)
        check_matrix(path, of_peaks=False)
        return True
    table = read_and_keep(read_expression, path)
    try:
        columns = [column_of(table, name) for name in samples]
        expression_of(genes, table, columns[0])
    except InputError as error:
        raise InputError(str(error), path) from None
    return False
