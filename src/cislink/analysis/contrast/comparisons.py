"""From a design and --contrast to the comparisons to make: which samples are on each side, in each cell type."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from cislink.analysis.contrast.design import ASSAY, Design, Notes, require_one_spelling, shared_notes, value_of
from cislink.base.errors import InputError, did_you_mean, examples
from cislink.cells.replicates import CONDITIONS
from cislink.files.layout import folded

_SAMPLE, CELL_TYPE = "sample", "celltype"
_Result = TypeVar("_Result")


class Comparison(NamedTuple):
    """`sides` are the samples of `levels`: the condition, then its control. `column` is where the levels stand."""

    levels: tuple[str, str]
    column: str
    cell_type: str | None
    sides: tuple[list[str], list[str]]

    @property
    def contrast(self) -> str:
        return ":".join(self.levels)

    @property
    def title(self) -> str:
        return self.contrast if self.cell_type is None else f"{self.contrast} in {self.cell_type}"

    @property
    def samples(self) -> list[str]:
        return [*self.sides[0], *self.sides[1]]


def comparisons_of(design: Design, contrasts: Sequence[str], notes: list[str]) -> list[Comparison]:
    """A contrast is made within each cell type that has both of its levels. `notes` gets those that lack one."""
    design = {name: entries if entries else [{}] for name, entries in design.items()}
    levels, found = _levels_by_column(design), []
    for column, pair in dict.fromkeys(parsed for text in contrasts for parsed in _parsed(text, levels)):
        require_one_spelling(pair, levels[column], column)
        sides = _sides(design, column, pair)
        if blank := [name for name in design if not any(level_of(name, own, column) for own in design[name])]:
            notes.append(f"These samples have no {column}, and were left out: {examples(blank)}.")
        types = {name: value_of(shared_notes(design[name]), CELL_TYPE) for side in sides for name in side}
        within, lacking = [], []
        for own in dict.fromkeys(types.values()):
            ours, theirs = ([name for name in side if types[name] == own] for side in sides)
            if ours and theirs:
                within.append(Comparison(pair, column, own, (ours, theirs)))
            else:
                lacking.append(own if own else "samples without a cell type")
        if within and lacking:
            notes.append(f"{':'.join(pair)} was skipped where one of the conditions is missing: {examples(lacking)}.")
        found += within if within else [Comparison(pair, column, None, sides)]
    return found


def each_possible(
    comparisons: Sequence[Comparison], make: Callable[[Comparison], _Result], notes: list[str]
) -> list[_Result]:
    """A rare cell type may not allow a contrast, and is skipped with a note. It is an error if no cell type does."""
    made, done = [], set()
    errors: dict[str, InputError] = {}
    for comparison in comparisons:
        try:
            made.append(make(comparison))
            done.add(comparison.contrast)
        except InputError as error:
            errors.setdefault(comparison.contrast, error)
            notes.append(f"Skipped {error}")
    if failed := [error for contrast, error in errors.items() if contrast not in done]:
        raise failed[0]
    return made


def level_of(sample: str, notes: Notes, column: str) -> str | None:
    return sample if column == _SAMPLE else value_of(notes, column)


def _levels_by_column(design: Design) -> dict[str, list[str]]:
    """In the order in which the columns are tried."""
    titles = [folded(title) for entries in design.values() for notes in entries for title in notes]
    levels = {}
    for column in dict.fromkeys((*CONDITIONS, CELL_TYPE, _SAMPLE, *titles)):
        values = (level_of(name, notes, column) for name, entries in design.items() for notes in entries)
        if (distinct := list(dict.fromkeys(filter(None, values)))) and column != ASSAY:
            levels[column] = distinct
    return levels


def _parsed(text: str, levels: dict[str, list[str]]) -> list[tuple[str, tuple[str, str]]]:
    """Each contrast's column and levels. A level may itself hold a colon or a comma."""
    cuts = [(text[:at].strip(), text[at + 1 :].strip()) for at, letter in enumerate(text) if letter == ":"]
    for column, known in levels.items():
        fitting = [cut for cut in cuts if set(cut) <= set(known)]
        if len(fitting) > 1:
            raise InputError(f"--contrast {text} can be read in several ways. Rename the levels that hold a colon.")
        if fitting and fitting[0][0] == fitting[0][1]:
            raise InputError(f"--contrast {text} compares '{fitting[0][0]}' with itself. Name two conditions.")
        if fitting:
            return [(column, fitting[0])]
    if "," in text and len(cuts) > 1:
        return [parsed for part in text.split(",") for parsed in _parsed(part, levels)]
    if not cuts:
        raise InputError(f"--contrast is '{text}', but must be a condition and its control, as in KO:CONTROL.")
    column, cut = max(
        ((column, cut) for column in levels for cut in cuts), key=lambda own: len(set(own[1]) & set(levels[own[0]]))
    )
    unknown = next(level for level in cut if level not in levels[column])
    problem = (
        f"--contrast {text}: '{unknown}' is not in the column '{column}', which has {examples(levels[column], 10)}."
    )
    if column in CONDITIONS or set(cut) & set(levels[column]):
        raise InputError(problem + did_you_mean(unknown, levels[column]))
    raise InputError(
        f"--contrast {text}: no sample has a condition, and the samples are {examples(levels[_SAMPLE])}."
        f"{did_you_mean(unknown, levels[_SAMPLE])} Add the column 'condition' to the sheet, or give --design. "
        "Cells are split by the donor and condition in their table when the run has --contrast."
    )


def _sides(design: Design, column: str, pair: tuple[str, str]) -> tuple[list[str], list[str]]:
    sides: tuple[list[str], list[str]] = [], []
    for name, entries in design.items():
        own = sorted(set(filter(None, (level_of(name, notes, column) for notes in entries))))
        if len(own) > 1 and set(own) & set(pair):
            raise InputError(
                f"the rows of the sample {name} differ in '{column}' ({examples(own)}), but they are pooled. "
                "Give the rows of each condition their own sample name."
            )
        if own and own[0] in pair:
            sides[pair.index(own[0])].append(name)
    return sides
