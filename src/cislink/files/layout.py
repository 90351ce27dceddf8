"""Where a table starts in a file, and what separates its fields."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cislink.base.errors import InputError
from cislink.files.text import lines

BLANKS = " "
SEPARATORS = ("\t", ";", ",", BLANKS)
COMMENT = r"^(#|(track|browser)( |$))"
LINES_ABOVE_TABLE = 50
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|\.\d+)([eE][-+]?\d+)?")


_OPENING_CHARACTERS = 1 << 19

Row = tuple[str, ...]


class Line(NamedTuple):
    number: int
    text: str


def folded(name: str) -> str:
    """A column name without the letter case and punctuation that people vary."""
    return re.sub(r"[\W_]+", "", name.casefold())


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


@dataclass(frozen=True)
class Layout:
    """The shape of a delimited text file. Columns are numbered from 0."""

    path: Path
    separator: str
    first_line: int
    first_row: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    # A last column whose own blanks separate nothing.
    text_column: int | None = None
    # The first rows, for a look at the values.
    rows: tuple[Row, ...] = ()
    # A row with more fields than this is refused.
    most_fields: int | None = None
    # The column of each role that the file has, and the name of its format if that is a known one.
    roles: Mapping[str, int] = field(default_factory=dict)
    format: str = ""

    @property
    def width(self) -> int:
        return max(len(self.header), len(self.first_row), max(self.roles.values(), default=-1) + 1)

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the header has."""
        header = [folded(name) for name in self.header]
        for name in map(folded, names):
            if header.count(name) > 1:
                raise InputError(f"two columns are named '{self.header[header.index(name)]}'. Keep one.", self.path)
            if name in header:
                return header.index(name)
        return None

    def require(self, *names: str) -> int:
        column = self.find(*names)
        if column is None:
            raise InputError(f"there is no column '{names[0]}'. The header has: {', '.join(self.header)}.", self.path)
        return column

    def describe(self, column: int) -> str:
        name = self.header[column] if column < len(self.header) else ""
        return f"column {column + 1} ('{name}')" if name else f"column {column + 1}"


def named_layout(path: Path, *required: str | Sequence[str]) -> Layout:
    """Find the header that has every required column; a sequence lists one column's accepted names."""
    wanted = [(names,) if isinstance(names, str) else names for names in required]
    nearest, fewest = (0, ""), wanted
    for number, line in _opening_lines(path):
        for separator in SEPARATORS:
            fields = split(line.lstrip("#"), separator)
            present = set(map(folded, fields))
            missing = [names for names in wanted if present.isdisjoint(map(folded, names))]
            if not missing:
                return Layout(path, separator, number + 1, header=fields)
            if len(missing) < len(fewest) or not nearest[0]:
                nearest, fewest = (number, line), missing
    if not nearest[0]:
        raise InputError("the file is empty.", path)
    absent = ", ".join(f"'{names[0]}'" for names in fewest)
    raise InputError(f"the header needs the column {absent}, but reads '{nearest[1][:200]}'.", path, nearest[0])


def positional_layout(path: Path, numeric: Sequence[int], expected: str) -> Layout:
    """Find the first row with numbers in the `numeric` columns; the line above it may be a header.

    `expected` describes the format for messages, e.g. "chromosome, start and end". An empty file has width 0.
    """
    above: list[tuple[int, str]] = []
    for number, line in _opening_lines(path):
        for separator in () if re.match(COMMENT, line.lstrip('" ')) else SEPARATORS:
            fields = split(line, separator)
            if len(fields) > max(numeric) and all(is_number(fields[column]) for column in numeric):
                header = _header_among(above, Layout(path, separator, number, fields), numeric, expected)
                return Layout(path, separator, number, fields, header if len(header) >= len(fields) - 1 else ())
        above.append((number, line))
    for number, line in above[::-1]:
        if not re.match(COMMENT, line):
            raise InputError(f"expected {expected}, but found '{line[:200]}'.", path, number)
    return Layout(path, "\t", len(above) + 1)


def split(line: str, separator: str, whole: bool = False) -> Row:
    """The fields of one line, without quotes or padding; and unless `whole`, without empty ones at its end."""
    if separator == BLANKS:
        line = " ".join(line.split())
    if '"' in line and len(line) < csv.field_size_limit():
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        fields = line.split(separator)
    fields = [field.strip().strip('"').replace("\t", " ") for field in fields]
    while fields and not fields[-1] and not whole:
        fields.pop()
    return tuple(fields)


def opening_lines(path: Path) -> list[Line]:
    """The first lines that hold anything. Of comments, which may be thousands, only the first and the last few."""
    opening: list[Line] = []
    plain = size = 0
    for number, text in islice(lines(path), 1_000_000):
        if not text.strip('\t;," '):
            continue
        if not text.startswith("#"):
            plain, size = plain + 1, size + len(text)
        elif len(opening) >= LINES_ABOVE_TABLE and opening[-10].text.startswith("#"):
            del opening[-10]
        opening.append(Line(number, text))
        if plain == LINES_ABOVE_TABLE or (plain > 3 and size > _OPENING_CHARACTERS):
            break
    return opening


def _opening_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The first lines that hold anything. Comments do not use up the allowance: some formats have thousands."""
    plain = 0
    for number, line in islice(lines(path), 1_000_000):
        if line.strip('\t;," '):
            yield number, line
            plain += not line.startswith("#")
            if plain == LINES_ABOVE_TABLE:
                return


def _header_among(above: list[tuple[int, str]], data: Layout, numeric: Sequence[int], expected: str) -> tuple[str, ...]:
    """The last line above the data. A row with a damaged number must not pass for a header or a title."""
    header: tuple[str, ...] = ()
    for number, line in above:
        fields = split(line.lstrip("# "), data.separator) or ("",)
        has_number = any(is_number(fields[column]) for column in numeric if column < len(fields))
        like_a_row = (has_number or _numbered_alike(fields[0], data.first_row[0])) and not re.match(COMMENT, line)
        if like_a_row and (data.separator != BLANKS or len(fields) == data.width):
            raise InputError(f"expected {expected}, but found '{line[:200]}'.", data.path, number)
        if len(fields) >= max(numeric) and not has_number and not line.startswith(("##", "track ")):
            header = fields
    return header


def _numbered_alike(one: str, other: str) -> bool:
    """Like chr1 and chrX."""
    stems = [re.fullmatch(r"(.*?)(\d+|[XYM]|MT)", name[:100]) for name in (one, other)]
    return stems[0] is not None and stems[1] is not None and stems[0][1] == stems[1][1]
