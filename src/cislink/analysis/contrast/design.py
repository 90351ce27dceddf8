"""What is known of each sample: its condition, donor and other columns, from a sheet, a table of cells or --design."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from cislink.base.errors import InputError, did_you_mean, examples
from cislink.cells.replicates import titled
from cislink.elements.sample_columns import without_file_parts
from cislink.files.kinds import Column, TableKind, Titled, find_layout
from cislink.files.layout import folded
from cislink.files.tables import Table, read_table

Notes = dict[str, str]
# By sample: the notes of each of its files, which include the `assay`; or one entry, for a column or a cell group.
Design = Mapping[str, Sequence[Notes]]
ASSAY, LIBRARY = "assay", "library"

_UNKNOWN = ("", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan")
_KEYS = ("sample", "sample_id", "sample_name", "name", "id", "group", "donor", "donor_id", "patient", "library")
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


def shared_notes(entries: Sequence[Notes]) -> Notes:
    """The values on which the entries do not disagree."""
    merged = {title: value for notes in entries for title, value in notes.items()}
    return {title: value for title, value in merged.items() if all(own.get(title, value) == value for own in entries)}


def with_design_table(design: Design, path: Path) -> dict[str, list[Notes]]:
    """The table's values replace those of the same columns. A row may name a sample, or the donor of cell groups."""
    rows, lines = _read(path)
    keys = {sample: _key_of(sample, shared_notes(entries), rows) for sample, entries in design.items()}
    unmatched = [sample for sample, key in keys.items() if key is None]
    unused = [name for name in rows if name not in keys.values()]
    if unmatched and unused:
        hint = did_you_mean(unused[0], unmatched) or f" Without a row are: {examples(unmatched)}."
        raise InputError(f"the run has no sample '{unused[0]}'.{hint}", path, lines[unused[0]])
    replaced = {folded(title) for notes in rows.values() for title in notes} - {ASSAY}
    return {
        sample: [
            {title: value for title, value in notes.items() if folded(title) not in replaced}
            | {title: value for title, value in rows.get(keys[sample] or "", {}).items() if folded(title) in replaced}
            for notes in entries or [{}]
        ]
        for sample, entries in design.items()
    }


def _key_of(sample: str, notes: Notes, names: Collection[str]) -> str | None:
    others = (value_of(notes, title) for title in ("donor", LIBRARY, "sample", "cell_type"))
    return next((name for name in (sample, *others) if name in names), None)


def _read(path: Path) -> tuple[dict[str, Notes], dict[str, int]]:
    layout = find_layout(path, _DESIGN)
    if not layout.rows:
        raise InputError("the design has no rows. It needs the columns sample and condition.", path)
    # R and pandas leave the column of row names untitled.
    untitled = not layout.title(0) and not all(row[0].isdecimal() for row in layout.rows)
    key = 0 if untitled else layout.find(*_KEYS) or 0
    if layout.width < 2:
        raise InputError("the design needs a column of sample names, and a column 'condition'.", path)
    for title in filter(None, layout.header):
        layout.find(title)  # This refuses a repeated title.
    table = read_table(layout)
    is_sample = folded(layout.title(key)) not in ("donor", "donorid", "patient")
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
