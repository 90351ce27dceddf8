"""The one way to find a table's columns. Each kind of input declares them, and `find_layout` applies that.

A header wins over position. Without one, a file has a known format only if its rows prove it.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from cislink.base.errors import InputError
from cislink.files.layout import (
    BLANKS,
    COMMENT,
    SEPARATORS,
    Layout,
    Line,
    Row,
    cell,
    folded,
    is_number,
    opening_lines,
    split,
)

Test = Callable[[str], bool]

# What people mistake for one another, by a line that only this format has.
_OTHER_FORMATS = {
    "a VCF file": r"##fileformat=VCF",
    "a GTF or GFF file": r"##gff-version|([^\t]+\t){3}\d+\t\d+\t[^\t]+\t[-+.]\t",
    "a FASTA or motif file": r">",
    "a FASTQ file, whose reads are not aligned": r"[ACGTN]{30,}$",
    "a SAM file": r"@(HD|SQ)\t",
    "a Matrix Market file": r"%%MatrixMarket",
    "a wiggle track": r"(fixed|variable)Step ",
    "a web page, probably from a failed download": r"(?i)\s*<(!doctype html|html|\?xml)",
    "a Git LFS pointer, not the file itself": r"version https://git-lfs",
}


def anything(text: str) -> bool:
    return True


def is_filled(text: str) -> bool:
    return text != ""


def is_word(text: str) -> bool:
    return text != "" and not is_number(text)


def is_strand(text: str) -> bool:
    return text in ("+", "-", ".", "*", "?")


class Column(NamedTuple):
    """The titles that a column goes by, best first, and a test of its values. Titles match in any spelling."""

    titles: tuple[str, ...]
    holds: Test = anything
    required: bool = True


@dataclass(frozen=True)
class Titled:
    """A tool's table, known by having all these `titles`. `roles` titles the columns that it names its own way."""

    name: str
    titles: tuple[str, ...]
    roles: Mapping[str, str] = field(default_factory=dict)
    # Why it cannot be used, and what to do instead.
    refusal: str = ""


@dataclass(frozen=True)
class Positional:
    """A format known by what its first columns hold. `roles` gives the columns' numbers, from 0."""

    name: str
    cells: tuple[Test, ...]
    roles: Mapping[str, int] = field(default_factory=dict)
    # The most columns that it may have, and a further test of a whole row.
    widest: int | None = None
    proof: Callable[[Row], bool] | None = None
    # A test of the first rows together, where no one row can tell.
    together: Callable[[Sequence[Row]], bool] | None = None
    refusal: str = ""

    def fits(self, row: Row) -> bool:
        if self.widest is not None and len(row) > self.widest:
            return False
        row += ("",) * (len(self.cells) - len(row))
        return all(holds(text) for holds, text in zip(self.cells, row)) and (self.proof is None or self.proof(row))

    def fits_table(self, rows: Sequence[Row]) -> bool:
        if not self.fits(rows[0]):
            return False
        fitting = [row for row in rows if self.fits(row)]
        return 2 * len(fitting) >= len(rows) and (self.together is None or self.together(fitting))


@dataclass(frozen=True)
class TableKind:
    """`expected` finishes the sentence "expected ...". `columns` are by role. Formats are tried in order."""

    expected: str
    columns: Mapping[str, Column]
    formats: Sequence[Titled | Positional] = ()
    # Whether rows may be longer than the header or the other rows. Not checking also saves time.
    ragged: bool = False
    # A last column whose own blanks separate nothing.
    text_column: int | None = None


def find_layout(path: Path, kind: TableKind, from_line: int = 1) -> Layout:
    """Where the table starts, and which column has which role. A file without rows or header has the width 0."""
    opening = [line for line in opening_lines(path) if line.number >= from_line]
    for at in range(len(opening)):
        for separator in SEPARATORS:
            layout = _below_header(path, kind, opening[at:], separator)
            if layout is not None:
                _refuse_rows_above(layout, opening[:at])
            elif not _is_header(kind, opening[at + 1 : at + 2]):
                layout = _by_position(path, kind, opening[:at], opening[at:], separator)
            if layout is not None:
                return layout
    if all(_is_comment(line) for line in opening):
        return Layout(path, "\t", opening[-1].number + 1 if opening else 1)
    raise _no_fit(path, kind, opening)


def _is_comment(line: Line) -> bool:
    return re.match(COMMENT, line.text.lstrip('" ')) is not None


def _rows(lines: Sequence[Line], separator: str) -> list[Row]:
    rows = (split(line.text, separator) for line in lines if not _is_comment(line))
    return [row if row else ("",) for row in rows]


def _titles(line: Line, separator: str) -> Row:
    return () if line.text.startswith("##") else split(line.text.lstrip("# "), separator)


def _mostly(verdicts: Sequence[bool]) -> bool:
    return 2 * sum(verdicts) >= len(verdicts)


def _roles_in(header: Row, kind: TableKind) -> tuple[dict[str, str], Titled | None]:
    """The title of each column that the header has, and the tool's format if it is one."""
    present = set(map(folded, header))
    titled = (known for known in kind.formats if isinstance(known, Titled))
    known = next((known for known in titled if present.issuperset(map(folded, known.titles))), None)
    wanted = {role: column.titles for role, column in kind.columns.items()}
    if known:
        wanted |= {role: (title,) for role, title in known.roles.items()}
    found = {role: [title for title in titles if folded(title) in present] for role, titles in wanted.items()}
    return {role: titles[0] for role, titles in found.items() if titles}, known


def _lacking(roles: Mapping[str, object], kind: TableKind) -> list[str]:
    return [role for role, column in kind.columns.items() if column.required and role not in roles]


def _is_header(kind: TableKind, lines: Sequence[Line]) -> bool:
    """Whether a tool's header comes next. The line above it may look like a row, as GCT's line of sizes does."""
    headers = (_titles(line, separator) for line in lines for separator in SEPARATORS)
    return any(_roles_in(header, kind)[1] is not None for header in headers)


def _below_header(path: Path, kind: TableKind, lines: Sequence[Line], separator: str) -> Layout | None:
    header = _titles(lines[0], separator)
    titles, known = _roles_in(header, kind)
    if known and known.refusal:
        raise InputError(f"this is {known.name}. {known.refusal}", path, lines[0].number)
    if not titles or _lacking(titles, kind):
        return None
    rows = _rows(lines[1:], separator)
    named = Layout(path, separator, 0, header=header)
    roles = {role: named.require(title) for role, title in titles.items()}

    def hold(shift: int) -> bool:
        tests = [(kind.columns[role].holds, at + shift) for role, at in roles.items() if role in kind.columns]
        return all(_mostly([holds(cell(row, at)) for row in rows]) for holds, at in tests)

    # R gives no title to its row names.
    like_r = not _is_comment(lines[0]) and _has_row_names(header, rows) and hold(1)
    shift = int(like_r and (len(rows) > 2 or _are_row_numbers(rows) or not hold(0)))
    is_sentence = _is_comment(lines[0]) or separator == BLANKS or not _mostly([len(row) > 1 for row in rows])
    is_wider = bool(rows) and len(header) > 2 * max(map(len, rows))
    if is_sentence and (is_wider or not hold(shift)):
        return None
    layout = _layout(path, kind, lines[0], ("",) * shift + header, lines[1:], separator)
    return replace(layout, roles={role: at + shift for role, at in roles.items()}, format=known.name if known else "")


def _refuse_rows_above(layout: Layout, above: Sequence[Line]) -> None:
    """Sorting a file moves its header down. The rows above it must not pass for titles."""
    numeric = [at for at, text in enumerate(layout.first_row) if is_number(text)]
    for line in above:
        row = split(line.text, layout.separator)
        alike = len(row) == len(layout.first_row) and all(is_number(row[at]) for at in numeric)
        if numeric and alike and len(row) > 2 and not _is_comment(line):
            raise InputError("this row lies above the header. Move the header to the top.", layout.path, line.number)


def _by_position(
    path: Path, kind: TableKind, above: Sequence[Line], lines: Sequence[Line], separator: str
) -> Layout | None:
    if _is_comment(lines[0]) or (separator != BLANKS and separator not in lines[0].text):
        return None
    rows = _rows(lines, separator)
    if _numbers_columns(rows[0], rows[1:]):
        return None
    title_line = next((line for line in above[::-1] if _could_be_header(line, rows, separator)), None)
    header = _titles(title_line, separator) if title_line else ()
    if _has_row_names(header, rows):
        header = ("", *header)
    required = [role for role, column in kind.columns.items() if column.required]
    fits = [
        (known, shift)
        for shift in _shifts(header, rows)
        for known in kind.formats
        if isinstance(known, Positional) and known.fits_table([row[shift:] for row in rows])
    ]
    for known, shift in fits:
        if known.refusal:
            raise InputError(f"this is {known.name}. {known.refusal}", path, lines[0].number)
        layout = _layout(path, kind, title_line, header, lines, separator)
        titled = {role: layout.require(title) for role, title in _roles_in(header, kind)[0].items()}
        placed = {role: at + shift for role, at in known.roles.items()}
        # A header that names only some columns must agree with the format.
        if all(placed.get(role, at) == at for role, at in titled.items() if role in required):
            _refuse_damaged_rows(layout, kind, above, len(known.cells) + shift)
            untitled = {role: at for role, at in placed.items() if at not in titled.values()}
            return replace(layout, roles=untitled | titled, format=known.name)
    if fits:
        raise _no_fit(path, kind, [*above, *lines])
    return None


def _layout(
    path: Path, kind: TableKind, title_line: Line | None, header: Row, lines: Sequence[Line], separator: str
) -> Layout:
    """`lines` are those from the first row on. They are none if the file has only a header."""
    plain = [line for line in lines if not _is_comment(line)]
    widths = Counter(len(split(line.text, separator, whole=True)) for line in plain)
    width = max(widths, key=widths.__getitem__, default=0)
    # The last columns may be untitled, if all rows have them and no comma or blank in a value explains them.
    if title_line and (separator in (",", BLANKS) or len(widths) > 1 or len(plain) < 2):
        empty_titles = len(split(title_line.text, separator, whole=True)) - len(split(title_line.text, separator))
        width = len(header) + empty_titles
    first_line = plain[0].number if plain else title_line.number + 1 if title_line else 1
    rows = tuple(_rows(plain, separator))
    most_fields = None if kind.ragged or kind.text_column else max(width, len(header))
    return Layout(path, separator, first_line, rows[0] if rows else (), header, kind.text_column, rows, most_fields)


def _has_row_names(header: Row, rows: Sequence[Row]) -> bool:
    """Whether the header is one short, as R writes it, above a first column whose values all differ."""
    if not header or max(map(len, rows), default=0) != len(header) + 1:
        return False
    wide = [len(row) > len(header) for row in rows]
    return wide[0] and _mostly(wide) and _firsts_differ(rows)


def _firsts_differ(rows: Sequence[Row]) -> bool:
    return len({row[0] for row in rows}) == len(rows)


def _are_row_numbers(rows: Sequence[Row]) -> bool:
    return all(row[0].isdecimal() for row in rows) and _firsts_differ(rows)


def _numbers_columns(first: Row, rows: Sequence[Row]) -> bool:
    """Whether a row is a header of numbers, as clusters and the columns of a pandas table have."""
    if len(first) > 2 and first == tuple(map(str, range(len(first)))):
        return bool(rows)
    titles = first[1:] if first[0] == "" else first
    small = all(len(title) < 4 and title.isdecimal() for title in titles) and len(set(titles)) == len(titles)
    return small and bool(rows) and all(len(row) == len(titles) + 1 for row in rows)


def _shifts(header: Row, rows: Sequence[Row]) -> tuple[int, ...]:
    """How many columns may come before the format's first: one, where R or pandas numbered or named the rows."""
    marked = header[:1] == ("",)
    if not _are_row_numbers(rows):
        return (0, 1) if marked else (0,)
    counts = [int(row[0]) - at for at, row in enumerate(rows)] in ([0] * len(rows), [1] * len(rows))
    # Chromosomes 1, 2, 3 and gene numbers also differ from row to row, but no column repeats beside them.
    repeats = len(rows) > 2 and len({cell(row, 1) for row in rows[:3]}) == 1 and cell(rows[0], 1) != "0"
    return (1, 0) if marked + counts + repeats >= 2 else (0, 1)


def _could_be_header(line: Line, rows: Sequence[Row], separator: str) -> bool:
    titles = _titles(line, separator)
    if re.match("(track|browser) ", line.text) or not max(2, len(rows[0]) - 1) <= len(titles):
        return False
    # A sentence above a table is no header.
    return separator != BLANKS or len(titles) <= max(map(len, rows))


def _refuse_damaged_rows(layout: Layout, kind: TableKind, above: Sequence[Line], proven: int) -> None:
    """A first row with a typing error must not pass for a header or a title."""
    numeric = [at for at, text in enumerate(layout.first_row[:proven]) if is_number(text)]
    for line in above:
        row = split(line.text, layout.separator)
        if _is_comment(line) or row[:1] in ((), ("",)) or _numbers_columns(row, layout.rows):
            continue
        has_number = any(is_number(cell(row, at)) for at in numeric)
        like_a_row = has_number or _numbered_alike(row[0], layout.first_row[0])
        if like_a_row and (layout.separator != BLANKS or len(row) == len(layout.first_row)):
            raise InputError(f"expected {kind.expected}, but found '{line.text[:200]}'.", layout.path, line.number)


def _numbered_alike(one: str, other: str) -> bool:
    """Like chr1 and chrX."""
    stems = [re.fullmatch(r"(.*?)(\d+|[XYM]|MT)", name[:100]) for name in (one, other)]
    return stems[0] is not None and stems[1] is not None and stems[0][1] == stems[1][1]


def _no_fit(path: Path, kind: TableKind, opening: Sequence[Line]) -> InputError:
    plain = [line for line in opening if not _is_comment(line)]
    for name, pattern in _OTHER_FORMATS.items():
        if any(re.match(pattern, line.text) for line in (opening[0], *plain[:2])):
            problem = f"this is {name}. Expected {kind.expected}, but found '{plain[0].text[:200]}'."
            return InputError(problem, path, plain[0].number)
    headers = [(line, _titles(line, separator)) for line in opening for separator in SEPARATORS]
    line, header = max(headers, key=lambda pair: -len(_lacking(_roles_in(pair[1], kind)[0], kind)))
    titles = _roles_in(header, kind)[0]
    lacking = _lacking(titles, kind)
    if lacking and any(kind.columns[role].required for role in titles if role in kind.columns):
        absent = ", ".join(f"'{kind.columns[role].titles[0]}'" for role in lacking)
        problem = f"the header needs the column {absent}, but reads '{line.text[:200]}'. Expected {kind.expected}."
        return InputError(problem, path, line.number)
    # A good first row is not to blame.
    positional = [known for known in kind.formats if isinstance(known, Positional)]
    odd = (line for line in plain if not any(f.fits(split(line.text, s)) for f in positional for s in SEPARATORS))
    line = next(odd, plain[0])
    return InputError(f"expected {kind.expected}, but found '{line.text[:200]}'.", path, line.number)
