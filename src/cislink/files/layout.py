"""Where a table starts in a file, and what separates its fields."""

import csv
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from cislink.base.errors import InputError
from cislink.files.text import lines

BLANKS = " "
SEPARATORS = ("\t", ";", ",", BLANKS)
COMMENT = r"^(#|```|(track|browser)( |$))"
LINES_ABOVE_TABLE = 50
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|\.\d+)([eE][-+]?\d+)?")


_OPENING_CHARACTERS = 1 << 19

Row = tuple[str, ...]
# A column, by its number or by its role.
Key = int | str


class Line(NamedTuple):
    number: int
    text: str


def folded(name: str) -> str:
    """A column name without the letter case and punctuation that people vary."""
    return re.sub(r"[\W_]+", "", name.casefold())


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def cell(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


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
    # False where quotation marks are ordinary text.
    quotes: bool = True

    @property
    def width(self) -> int:
        return max(len(self.header), len(self.first_row), max(self.roles.values(), default=-1) + 1)

    def with_rows(self, things: str) -> Self:
        """Refuse a file that has none."""
        if not self.rows:
            raise InputError(f"the file is empty: it holds no {things}.", self.path)
        return self

    def number(self, column: Key) -> int:
        return self.roles[column] if isinstance(column, str) else column

    def opening(self, column: Key) -> list[str]:
        """A column in the first rows; nothing if the file lacks it."""
        at = self.roles.get(column) if isinstance(column, str) else column
        return [row[at] for row in self.rows if at is not None and at < len(row)]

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

    def title(self, column: Key) -> str:
        return cell(self.header, self.number(column))

    def describe(self, column: Key) -> str:
        name, number = self.title(column), self.number(column) + 1
        return f"column {number} ('{name}')" if name else f"column {number}"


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
