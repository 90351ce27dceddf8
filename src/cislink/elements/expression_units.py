"""Expression in TPM, or the nearest that a table allows. The cutoff for expressed genes holds in no other unit."""

import re
from enum import Enum

import numpy as np

from cislink.base.errors import InputError

_MILLION = 1e6
_RATE = re.compile(r"(?<![a-z])[np]?(tpm|fpkm|rpkm|cpm)(?![a-z])", re.I)
_COUNTS = re.compile(r"(?<![a-z])(raw|read|num)?(counts?|reads)(?![a-z])", re.I)
_LOGARITHM = re.compile(r"(?<![a-z])(log(2|10|1p)|log[tfrc]p|logcounts)", re.I)
# Whole numbers in so many rows are no accident; and so many rows cover a whole genome.
_TELLING_ROWS, _GENOME_ROWS = 100, 5000
# Among so many genes some have more than this, unless the values are logarithms.
_ROWS_FOR_LOGARITHMS, _LARGEST_LOGARITHM = 1000, 25


class Unit(Enum):
    """In the order in which they decide for a table's other columns."""

    LOGARITHMS = "logarithms"
    COUNTS = "read counts"
    OTHER_TOTAL = "values that do not add up to a million"
    PER_MILLION = "values per million"
    UNKNOWN = "values in an unknown unit"


def units_of(columns: list[np.ndarray], titles: list[str], counted: bool) -> list[Unit]:
    """A column that shows no unit has that of the others. `counted` is for the table of a tool that counts reads."""
    units = [_unit(values[~np.isnan(values)], title, counted) for values, title in zip(columns, titles)]
    shared = next(unit for unit in Unit if unit in units)
    if shared is Unit.UNKNOWN:
        _refuse_counts_of_few_genes(columns[0][~np.isnan(columns[0])], titles[0])
        shared = Unit.PER_MILLION
    return [shared if unit is Unit.UNKNOWN else unit for unit in units]


def in_tpm(values: np.ndarray, unit: Unit, title: str, lengths: np.ndarray | None) -> np.ndarray:
    """Counts without the genes' lengths become counts per million. A gene that alone lacks one is unknown."""
    if unit is Unit.PER_MILLION or not np.nansum(values):
        return values
    if unit is Unit.LOGARITHMS:
        return _without_logarithm(values, title)
    if unit is Unit.COUNTS and lengths is not None and (lengths > 0).any():
        values = values / np.where(lengths == 0, np.inf, lengths)
    return values * (_MILLION / max(np.nansum(values), np.finfo(np.float32).tiny))


def _unit(values: np.ndarray, title: str, counted: bool) -> Unit:
    total, largest, whole = values.sum(), values.max(initial=0), not (values % 1).any()
    all_small = len(values) >= _ROWS_FOR_LOGARITHMS and not whole and largest < _LARGEST_LOGARITHM
    if _LOGARITHM.search(title) or all_small:
        return Unit.LOGARITHMS
    if _RATE.search(title):
        return Unit.PER_MILLION
    past_tpm, genome_wide = total > 1.1 * _MILLION, len(values) >= _GENOME_ROWS
    if counted or _COUNTS.search(title) or (whole and largest > 1 and (past_tpm or genome_wide)):
        return Unit.COUNTS
    per_ten_thousand = genome_wide and 9000 < total < 10_100  # as Seurat's averages are
    return Unit.OTHER_TOTAL if past_tpm or per_ten_thousand else Unit.UNKNOWN


def _refuse_counts_of_few_genes(values: np.ndarray, title: str) -> None:
    whole = len(values) >= _TELLING_ROWS and not (values % 1).any()
    if whole and values.max() >= 100 and values.sum() < 0.9 * _MILLION:
        raise InputError(
            f"'{title}' has only whole numbers, like read counts, but too few genes to scale them. Give the counts of "
            f"all genes; or if these are TPM, name the column '{title}_TPM'."
        )


def _without_logarithm(values: np.ndarray, title: str) -> np.ndarray:
    """The title may give the formula. Otherwise only the right base makes the values add up to a million."""
    with np.errstate(over="ignore"):
        if formula := re.search(r"log(2|10)\W*(tpm|fpkm|rpkm|cpm)\s*\+\s*1\b(?!\.)", title, re.I):
            return float(formula[1]) ** values - 1
        for base in (2, np.e, 10):
            if 0.8 * _MILLION < np.nansum(base**values - 1) < 1.1 * _MILLION:
                return base**values - 1
    raise InputError(
        f"the values of '{title}' look like logarithms (the largest is {np.nanmax(values):.3g}), of a kind that cannot "
        "be undone. Give TPM or raw read counts."
    )
