"""The replicates of a comparison, and the linear model of their condition and covariates."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from cislink.analysis.contrast.comparisons import CELL_TYPE, Comparison
from cislink.analysis.contrast.design import (
    ASSAY,
    Design,
    Notes,
    require_one_spelling,
    shared_notes,
    spelling_of,
    value_of,
)
from cislink.base.errors import InputError, did_you_mean, examples
from cislink.cells.replicates import CONDITIONS, DONORS
from cislink.files.layout import folded, is_number

# Adjusted for unless --covariates says otherwise.
_USUAL = (*DONORS, "batch")
_BLOCKS = ("pair", "block", "litter", "cell_line", "line", "experiment", "run", "lane", "plate", "site", "time_point")
# These too, but only where they leave `_SPARE_DF` degrees of freedom and are not confounded with the condition.
_OPTIONAL, _SPARE_DF = (*_BLOCKS, *CONDITIONS, "tissue", "sex", "age"), 2
# Numbers in these columns are names, and not amounts.
_LABELS = (*_USUAL, *_BLOCKS, "replicate", "rep", "clone", "pool")


@dataclass
class Replicate:
    """`files` are added up. Each is a sample and the number of one of its files of the assay."""

    name: str
    is_control: bool
    files: list[tuple[str, int]] = field(default_factory=list)
    notes: list[Notes] = field(default_factory=list)

    def value(self, *titles: str) -> str | None:
        values = {value for notes in self.notes if (value := value_of(notes, *titles))}
        return "+".join(sorted(values)) if values else None


@dataclass(frozen=True)
class LinearModel:
    """`matrix` has a row for each replicate. Its last column is 1 for the condition, and 0 for its control."""

    replicates: list[Replicate]
    covariates: list[str]
    matrix: np.ndarray

    @property
    def in_condition(self) -> np.ndarray:
        return self.matrix[:, -1] == 1

    @property
    def residual_df(self) -> int:
        return self.matrix.shape[0] - self.matrix.shape[1]


def replicates_of(comparison: Comparison, design: Design, assay: str, files: Mapping[str, int]) -> list[Replicate]:
    """`files` counts each sample's files of the assay.

    Donors are the replicates if a condition has several. Otherwise its samples are, or the files of its only sample.
    """
    replicates: dict[tuple[bool, str], Replicate] = {}
    for is_control, side in zip((False, True), comparison.sides):
        rows = [(name, at, notes) for name in side for at, notes in enumerate(_notes(design[name], assay, files[name]))]
        donors = [value_of(notes, *DONORS) for _, _, notes in rows]
        for (sample, at, notes), donor in zip(rows, donors):
            if None not in donors and len(set(donors)) > 1:
                name = str(donor)
            elif len(side) == 1 and len(rows) > 1:
                label = value_of(notes, "replicate")
                name = f"{sample} {label if label else at + 1}"
            else:
                name = sample
            own = replicates.setdefault((is_control, name), Replicate(name, is_control))
            own.files.append((sample, at))
            own.notes.append(notes)
    return list(replicates.values())


def _notes(entries: Sequence[Notes], assay: str, files: int) -> list[Notes]:
    shared, own = shared_notes(entries), [notes for notes in entries if notes.get(ASSAY) == assay]
    return [shared | notes for notes in own] if len(own) == files else [shared] * files


def linear_model(comparison: Comparison, replicates: list[Replicate], covariates: str | None) -> LinearModel:
    """A covariate that says nothing new is left out. One that cannot be told from the condition is refused."""
    condition = np.array([not replicate.is_control for replicate in replicates], float)
    model = LinearModel(replicates, [], np.c_[np.ones(len(replicates)), condition])
    if len(replicates) == 2:
        return model
    if covariates is not None:
        required, optional = _listed(covariates), []
    else:
        # Cell types are compared across conditions, which must then be adjusted for.
        usual = (*_USUAL, CONDITIONS[0]) if comparison.column == CELL_TYPE else _USUAL
        required, optional = [name for name in usual if any(own.value(name) for own in replicates)], list(_OPTIONAL)
    for title in required:
        if folded(title) != comparison.column:
            model = _adjusted(model, title, comparison)
    for title in optional:
        with suppress(InputError):
            if (wider := _adjusted(model, title, comparison)).residual_df >= _SPARE_DF:
                model = wider
    return model


def _adjusted(model: LinearModel, title: str, comparison: Comparison) -> LinearModel:
    values = [replicate.value(title) for replicate in model.replicates]
    if lacking := [replicate.name for replicate, value in zip(model.replicates, values) if value is None]:
        raise InputError(
            f"{comparison.title}: '{title}' has no value for {examples(lacking)}. "
            "Fill it in, or name the columns to adjust for with --covariates."
        )
    columns, matrix, condition = _columns(title, list(map(str, values))), model.matrix[:, :-1], model.matrix[:, -1]
    if columns.shape[1] == len(values) - 1:  # It only names the replicates.
        return model
    for column in columns.T:
        if _is_new(column, matrix):
            matrix = np.c_[matrix, column]
    if not _is_new(condition, matrix):
        others = ",".join(model.covariates) if model.covariates else "none"
        raise InputError(
            f"{comparison.title}: the condition is confounded with '{title}', so the two cannot be told apart. "
            f"To compare the conditions anyway, give --covariates {others}."
        )
    if matrix.shape[1] < model.matrix.shape[1]:
        return model
    return LinearModel(model.replicates, [*model.covariates, title], np.c_[matrix, condition])


def require_columns(design: Design, covariates: str | None) -> None:
    titles = list(dict.fromkeys(title for entries in design.values() for notes in entries for title in notes))
    for name in _listed(covariates):
        if folded(name) not in map(folded, titles):
            hint = did_you_mean(name, titles, otherwise=f" There are: {examples(titles, 10)}.")
            raise InputError(f"--covariates names '{name}', but no sample has a value in such a column.{hint}")


def _listed(covariates: str | None) -> list[str]:
    names = covariates.split(",") if covariates else []
    return [name.strip() for name in names if name.strip().casefold() not in ("", "none")]


def _columns(title: str, values: Sequence[str]) -> np.ndarray:
    """An amount as one standardised column; otherwise a column for each level but the first."""
    levels = sorted(set(values))
    require_one_spelling({spelling_of(level): level for level in levels}.values(), levels, title)
    is_label = folded(title).removesuffix("id") in map(folded, _LABELS)
    if len(levels) > 1 and not is_label and all(map(is_number, levels)):
        amounts = np.array([float(value.replace(",", ".")) for value in values])
        return ((amounts - amounts.mean()) / (amounts.std() if amounts.std() else 1))[:, None]
    return (np.array(values)[:, None] == np.array(levels)[1:]).astype(float)


def _is_new(column: np.ndarray, matrix: np.ndarray) -> bool:
    return np.linalg.matrix_rank(np.c_[matrix, column]) > matrix.shape[1]
