"""What is known of each sample: its condition, donor and other columns, from a sheet, a table of cells or --design."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from cislink.base.errors import InputError, did_you_mean, examples
from cislink.cells.replicates import CONDITIONS, DONORS, titled
from cislink.elements.sample_columns import without_file_parts
from cislink.files.kinds import Column, TableKind, Titled, find_layout
from cislink.files.layout import folded
from cislink.files.tables import Table, read_table

Notes = dict[str, str]
# By sample: the notes of each of its files, which include the `assay`; or one entry, for a column or a cell group.
Design = Mapping[str, Sequence[Notes]]
ASSAY, LIBRARY = "assay", "library"

_UNKNOWN = ("", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "#N/A", "#VALUE!", "#REF!", "#DIV/0!")
_KEYS = ("sample", "sample_id", "sample_name", "name", "id", "group", "library", *DONORS)
_DESIGN = TableKind(
    "a design with the columns sample and condition",
    {"sample": Column((*_KEYS, "condition"), lambda text: not set(text) & set(",;"))},
    [Titled("a design", ("condition",))],
)


def notes_by_line(table: Table, columns: Iterable[int]) -> dict[int, Notes]:
    """Each row's filled cells in these columns, by title."""
    texts = {table.layout.title(at): table.text(at, required=False).to_list() for at in columns}
    return {
        table.line(row): {title: own[row] for title, own in texts.items() if title and own[row] not in _UNKNOWN}
        for row in range(len(table))
    }


def value_of(notes: Notes, *titles: str) -> str | None:
    """That of the first of these columns, in any spelling."""
    return next((notes[title] for title in titled(notes, titles)), None)


def spelling_of(name: str) -> str:
    """Names that differ only in what this removes are likely to be typing errors."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def require_one_spelling(used: Collection[str], levels: Iterable[str], column: str) -> None:
    by_spelling = {spelling_of(level): level for level in used}
    for level in levels:
        if level not in used and (like := by_spelling.get(spelling_of(level))):
            raise InputError(
                f"is '{level}' in the column '{column}' the same as '{like}'? "
                "If so, spell them the same; if not, rename one."
            )


def shared_notes(entries: Sequence[Notes]) -> Notes:
    """The values on which the entries do not disagree."""
    merged = {title: value for notes in entries for title, value in notes.items()}
    return {title: value for title, value in merged.items() if all(own.get(title, value) == value for own in entries)}


def with_design_table(design: Design, path: Path) -> dict[str, list[Notes]]:
    """The table's values replace those of the same columns. A row may name a sample, or the donor of cell groups."""
    names = {sample: _names_of(sample, shared_notes(entries)) for sample, entries in design.items()}
    rows, lines = _read(path, list(names.values()))
    keys = {sample: next((name for name in own if name in rows), "") for sample, own in names.items()}
    unmatched = [sample for sample, key in keys.items() if not key]
    unused = [name for name in rows if name not in keys.values()]
    if unmatched and unused:
        hint = did_you_mean(unused[0], unmatched, otherwise=f" Without a row are: {examples(unmatched)}.")
        raise InputError(f"the run has no sample '{unused[0]}'.{hint}", path, lines[unused[0]])
    replaced = {folded(title) for notes in rows.values() for title in notes} - {ASSAY}
    merged = {}
    for sample, entries in design.items():
        given = {title: value for title, value in rows.get(keys[sample], {}).items() if folded(title) in replaced}
        kept = [{title: value for title, value in notes.items() if folded(title) not in replaced} for notes in entries]
        merged[sample] = [notes | given for notes in kept] if kept else [given]
    return merged


def _names_of(sample: str, notes: Notes) -> list[str | None]:
    """What a design may call the sample, best first."""
    return [sample, *(value_of(notes, title) for title in ("donor", LIBRARY, "sample", "cell_type"))]


def _key_column(table: Table, names: Sequence[Sequence[str | None]]) -> int:
    """The column that names most samples, whatever its title."""

    def merit(column: int) -> tuple[list[int], bool]:
        values = set(without_file_parts(table.text(column, required=False).to_list()))
        return [sum(name in values for name in kind) for kind in zip(*names)], column == table.layout.find(*_KEYS)

    return max(range(table.layout.width), key=merit)


def _read(path: Path, names: Sequence[Sequence[str | None]]) -> tuple[dict[str, Notes], dict[str, int]]:
    layout = find_layout(path, _DESIGN)
    if not layout.rows:
        raise InputError("the design has no rows. It needs the columns sample and condition.", path)
    if layout.width < 2:
        raise InputError("the design needs a column of sample names, and a column 'condition'.", path)
    for title in filter(None, layout.header):
        layout.find(title)  # This refuses a repeated title.
    table = read_table(layout)
    key = _key_column(table, names)
    is_sample = not titled([layout.title(key)], (*DONORS, *CONDITIONS, "cell_type"))
    notes = notes_by_line(table, (at for at in range(layout.width) if at != key or not is_sample))
    rows: dict[str, Notes] = {}
    lines: dict[str, int] = {}
    for name, (line, own) in zip(without_file_parts(table.text(key).to_list()), notes.items()):
        if rows.setdefault(name, own) != own:
            raise InputError(
                f"'{name}' has other values on line {lines[name]}. Keep one row for each sample.", path, line
            )
        lines[name] = line
    return rows, lines
