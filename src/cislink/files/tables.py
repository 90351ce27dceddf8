"""Delimited text as columns, with the line number of every row kept for messages."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.files.layout import BLANKS, COMMENT, Key, Layout, is_number
from cislink.files.text import BLOCK_CHARACTERS, blocks

Types = Mapping[int, type[pl.DataType]]
_FIRST_ROWS = 1 << 18
MISSING = ["", "na", "nan", "-nan", "n/a", "#n/a", "null", "none", "."]


@dataclass(frozen=True)
class Table:
    """Rows of a file, without blank lines and comments. Each accessor checks its column and names a bad line."""

    layout: Layout
    frame: pl.DataFrame

    def __len__(self) -> int:
        return len(self.frame)

    def where(self, keep: np.ndarray | pl.Series) -> "Table":
        return Table(self.layout, self.frame.filter(keep))

    def without_total(self, names: Key) -> "Table":
        """Without the row of totals that people add in a spreadsheet, if the column `names` ends in one."""
        is_total = len(self) and str(self.cells(names)[-1]).strip(": ").casefold() in ("total", "totals", "sum")
        return Table(self.layout, self.frame[:-1]) if is_total else self

    def cells(self, column: Key) -> pl.Series:
        """As they were parsed."""
        return self.frame[str(self.layout.number(column))]

    def line(self, row: int) -> int:
        return int(self.frame["line"][row])

    def error(self, bad: np.ndarray | pl.Series, problem: str) -> InputError:
        """For the first bad row."""
        return InputError(problem, self.layout.path, self.line(int(np.argmax(np.asarray(bad)))))

    def text(self, column: Key, required: bool = True) -> pl.Series:
        values = self.cells(column).cast(pl.String).str.strip_chars().fill_null("")
        if required:
            self.refuse(values == "", column, "a value")
        return values

    def chromosomes(self, column: Key) -> pl.Series:
        """pandas writes the chromosome 1 as 1.0 if the column has a gap."""
        names = self.text(column)
        if len(names) and is_number(names[0]) and not names[0].isdecimal():
            numbers = names.cast(pl.Float64, strict=False)
            whole = (numbers == numbers.floor()).fill_null(False)
            return numbers.cast(pl.Int64, strict=False).cast(pl.String).zip_with(whole, names).fill_null(names)
        return names

    def integers(self, column: Key, least: int = 0, most: int = 1 << 62) -> np.ndarray:
        values = self.cells(column).cast(pl.Int64, strict=False)
        if values.has_nulls():
            # R writes 100000 as 1e+05, and a spreadsheet as 100000.0 or 100,000.
            text = self.text(column)
            self.refuse(text.str.contains(r"^[1-9]\d{0,2}\.000$"), column, "a whole number without a decimal point")
            grouped = text.str.contains(r"^[1-9]\d{0,2}([,\s]\d{3})+$|^[1-9]\d{0,2}(\.\d{3}){2,}$")
            numbers = text.zip_with(~grouped, text.str.replace_all(r"\D", "")).cast(pl.Float64, strict=False)
            self.refuse((numbers != numbers.floor()).fill_null(True) | numbers.is_nan(), column, "a whole number")
            values = numbers.clip(least - 1, most + 1).cast(pl.Int64)
        array = values.to_numpy()
        if array.min(initial=least) < least or array.max(initial=most) > most:
            self.refuse((array < least) | (array > most), column, f"a whole number from {least:,} to {most:,}")
        return array

    def numbers(self, column: Key, least: float = -np.inf, missing: bool = False) -> np.ndarray:
        """A column as float64. With `missing`, empty cells, NA, NaN and infinities become NaN."""
        values = self.cells(column).cast(pl.Float64, strict=False)
        if values.has_nulls():
            text = self._with_decimal_points(column)
            values = text.cast(pl.Float64, strict=False)
            self.refuse(values.is_null() & ~(text.str.to_lowercase().is_in(MISSING) & missing), column, "a number")
        array = values.to_numpy()
        finite = np.isfinite(array)
        if not finite.all():
            self.refuse(~finite & (not missing), column, "a number")
            array = np.where(finite, array, np.nan)
        self.refuse(array < least, column, f"a number of {least:g} or more")
        return array

    def optional_text(self, role: str) -> pl.Series:
        """The column with this role, or empty texts if the file has none."""
        if role not in self.layout.roles:
            return pl.repeat("", len(self), eager=True)
        return self.text(role, required=False)

    def optional_numbers(self, role: str, least: float = -np.inf) -> pl.Series:
        """Null where a number is missing, or the whole column."""
        if role not in self.layout.roles:
            return pl.repeat(None, len(self), dtype=pl.Float64, eager=True)
        return pl.Series(self.numbers(role, least, missing=True), nan_to_null=True)

    def matrix(self, columns: Sequence[int], least: float, most: float) -> np.ndarray:
        """Several columns as float32, one row of the result each."""
        cells = self.frame[[str(column) for column in columns]]
        values = cells.to_numpy().T if all(dtype.is_float() for dtype in cells.dtypes) else None
        if values is None or not ((values >= least) & (values <= most)).all():
            values = np.array([self.numbers(column, least) for column in columns])
            for column, row in zip(columns, values):
                self.refuse(row > most, column, f"a number up to {most:.1g}")
        for column, row in zip(columns, values):
            self.refuse_thousands_points(column, row)
        return values.astype(np.float32)

    def refuse_thousands_points(self, column: int, values: np.ndarray) -> None:
        """Many spreadsheets write the count 1200 as 1.200. Read as a decimal, the strongest rows would be the weakest.

        Then no number has four digits, many are whole, and the others are small but never below 1.
        """
        if not 100 <= np.nanmax(values, initial=0) < 1000 or ((values > 0) & (values < 1)).any():
            return
        is_dotted = values > np.floor(values)
        dotted, whole = values[is_dotted], values[~is_dotted & (values > 0)]
        if not len(dotted) or 10 * len(whole) < len(dotted) or whole.max() < max(100, 5 * np.median(dotted)):
            return
        texts = self.layout.opening(column)
        has_three = any(re.fullmatch(r"\d+\.\d{3}", text) for text in texts) or (dotted.round(2) != dotted).any()
        if has_three and (dotted.round(3) == dotted).all() and any(map(str.isdecimal, texts)):
            self.refuse(is_dotted, column, "a count without a thousands separator, like the column's others")

    def refuse(self, bad: np.ndarray | pl.Series, column: Key, expected: str) -> None:
        """Stop at the first bad row, saying what the column holds there and what it should."""
        if bad.any():
            row = int(np.argmax(np.asarray(bad)))
            value = self.cells(column)[row]
            found = "is empty" if value in (None, "") else f"holds '{str(value)[:80]}'"
            remedy = "Fix or remove this row."
            if self._is_like_a_header(row) and "number" in expected:
                remedy = "If this row is a header, move it to the top. Joined files need the same column order."
            raise self.error(bad, f"{self.layout.describe(column)} {found}, but needs {expected}. {remedy}")

    def _is_like_a_header(self, row: int) -> bool:
        cells = self.frame.drop("line").row(row)
        return len(cells) > 1 and all(isinstance(text, str) and text[:1].isalpha() for text in cells)

    def _with_decimal_points(self, column: Key) -> pl.Series:
        """Read 1,5 as 1.5, unless every comma in the column could be a thousands mark."""
        text = self.text(column, required=False)
        grouped = text.str.contains(r"^[1-9]\d{0,2}(\s\d{3})+([.,]\d+)?$")
        text = text.zip_with(~grouped, text.str.replace_all(r"\s", ""))
        commas = text.str.contains(r"^[-+]?\d+,\d+([eE][-+]?\d+)?$")
        thousands = text.str.contains(r"^[-+]?[1-9]\d{0,2},\d{3}$")
        if not (commas & ~thousands).any() or text.str.contains(r"\d\.\d").any():
            self.refuse(commas, column, "a plain number with a decimal point and no thousands separator")
        return text.str.replace(",", ".", literal=True)


def stream_table(
    layout: Layout, columns: Iterable[Key] | None = None, types: Mapping[Any, type] = {}
) -> Iterator[Table]:
    """Yield a large table piece by piece. `types`, by column, only makes clean pieces parse faster."""
    wanted, types = _wanted(layout, columns), {layout.number(column): kind for column, kind in types.items()}
    line, skip = 1, layout.first_line - 1
    # Small blocks stay in the processor's cache, but each column of each block has a fixed cost.
    scale = 4 if len(wanted) > 100 else 1 / 4 if layout.width <= 4 else 1
    for block in blocks(layout.path, math.ceil(BLOCK_CHARACTERS * scale)):
        if skip:
            *skipped, block = block.split("\n", skip)
            line, skip = line + len(skipped), skip - len(skipped)
        if block:
            frame = _parse(block, layout, wanted, types, line)
            line += len(frame)
            table = _only_rows(Table(layout, frame))
            _refuse_long_rows(table)
            yield Table(layout, table.frame[["line", *map(str, wanted)]])


def read_table(layout: Layout, columns: Collection[Key] | None = None) -> Table:
    """The whole table, or just some of its columns."""
    empty = pl.DataFrame(schema={"line": pl.Int64} | {str(column): pl.String for column in _wanted(layout, columns)})
    return Table(layout, pl.concat([empty, *(piece.frame for piece in stream_table(layout, columns))]))


def within_limit(pieces: Iterable[Table], limit: int, things: str, remedy: str = "") -> Iterator[Table]:
    """Pass on pieces until they hold more than `limit` rows. A small compressed file can hold more than any memory."""
    rows = 0
    for piece in pieces:
        rows += len(piece)
        limits.require(rows, limit, things, piece.layout.path, remedy)
        yield piece


def _wanted(layout: Layout, columns: Iterable[Key] | None) -> list[int]:
    return sorted({0, *(range(layout.width) if columns is None else map(layout.number, columns))})


def _refuse_long_rows(table: Table) -> None:
    column = table.layout.most_fields
    if column is None or str(column) not in table.frame or table.frame[str(column)].null_count() == len(table):
        return
    if (long := table.text(column, required=False) != "").any():
        usual = "the header has" if table.layout.header else "the other rows have"
        remedy = "Remove the extra field, add it to the header, or put quotes around a value that holds the separator."
        raise table.error(long, f"this row has more fields than the {column} that {usual}. {remedy}")


def _parse(block: str, layout: Layout, wanted: list[int], types: Types, first_line: int) -> pl.DataFrame:
    """One row per line, blank ones included, so that row numbers are line numbers."""
    block, separator = _single_separators(block, layout)
    # Free text is full of quotation marks, which are slow to look through. A spreadsheet would quote all of its rows.
    sample = block[:_FIRST_ROWS] if layout.text_column else block
    openings = (f'{mark}"' in sample for mark in ("\n", separator, f"{separator} "))
    quoted = layout.quotes and '"' in sample and (sample[0] == '"' or any(openings))
    rows = re.sub(f'{separator} +"', f'{separator}"', block) if quoted else block
    for columns, attempt, lenient in _attempts(layout, wanted, types):
        schema = {str(column): attempt.get(column, pl.String) for column in range(columns[-1] + 1)}
        try:
            frame = pl.read_csv(
                # A header of our own tells polars the width, whatever the block starts with.
                f"{separator.join(schema)}\n{rows}".encode(),
                separator=separator,
                quote_char='"' if quoted else None,
                schema=schema,
                columns=columns if lenient else None,
                truncate_ragged_lines=lenient,
            )
        except pl.exceptions.ComputeError:
            continue
        if quoted or (separator != "\t" and "\t" in block):  # A tab within a value would break our own tables.
            frame = frame.with_columns(pl.col(pl.String).str.replace_all("\t", " ", literal=True))
        if not quoted or len(frame) == block.count("\n"):
            return frame.insert_column(0, pl.Series("line", np.arange(first_line, first_line + len(frame))))
    # Most tools quote nothing between tabs. If all rows are as wide, no mark hides a tab or a line break.
    if quoted and separator == "\t" and len({text.count("\t") for text in block.split("\n") if text}) == 1:
        frame = _parse(block, replace(layout, quotes=False), wanted, {}, first_line)
        return frame.with_columns(pl.col(pl.String).str.replace(r'^"(.*)"$', "$1"))
    unclosed = next((at for at, text in enumerate(block.split("\n")) if text.count('"') % 2), 0)
    raise InputError("a quotation mark is misplaced, or not closed on its line.", layout.path, first_line + unclosed)


def _attempts(layout: Layout, wanted: list[int], types: Types) -> Iterator[tuple[list[int], Types, bool]]:
    """The columns to parse, their types, and whether longer rows pass; fastest first."""
    if types and layout.most_fields and wanted == list(range(layout.most_fields)):
        yield wanted, types, False
    # A value in the column after the last shows a row that is too long.
    columns = wanted if layout.most_fields is None else sorted({*wanted, layout.most_fields})
    if types:
        yield columns, types, True
    yield columns, {}, True


def _single_separators(block: str, layout: Layout) -> tuple[str, str]:
    """Runs of blanks as one character, and that character."""
    if layout.separator != BLANKS:
        return block, layout.separator
    if layout.text_column:
        return "\n".join("\t".join(line.split(None, layout.text_column)) for line in block.split("\n")), "\t"
    if block[0] == " " or any(mark in block for mark in ("\t", "  ", "\n ")):
        block = re.sub(r"(?m)^ ", "", re.sub(r"[ \t]+", " ", block))
    return block, BLANKS


def _only_rows(table: Table) -> Table:
    """Without blank lines, comments, and the repeats of the header that joined files have."""
    first = table.frame["0"]
    if first.dtype == pl.String:
        # The distinct values are few in a long table, where this column is the chromosome.
        runs = first.rle().struct.field("value")
        odd = runs.str.contains(rf"{COMMENT}|^\s*$") | (runs == table.layout.title(0))
        if not runs.has_nulls() and not odd.any():
            return table
        table = _without_headers(table)
        table = table.where(~table.frame["0"].str.contains(COMMENT).fill_null(False))
    elif not first.has_nulls():
        return table
    filled = pl.any_horizontal(pl.exclude("line").cast(pl.String).str.strip_chars().fill_null("") != "")
    return Table(table.layout, table.frame.filter(filled))


def _without_headers(table: Table) -> Table:
    layout, first = table.layout, table.frame["0"].fill_null("")
    alike = table.where(first.str.strip_chars("# ") == layout.title(0))
    if not layout.header or not len(alike):
        return table
    others = [int(name) for name in alike.frame.columns[2:]]
    same = pl.repeat(True, len(alike), eager=True)
    for column in others:
        same &= alike.text(column, required=False) == layout.title(column)
    # Any other header is refused for its words, but this one would pass for a comment.
    if others and layout.title(0):
        hidden = alike.text(0).str.starts_with("#") & (alike.text(others[0], required=False) != "") & ~same
        if hidden.any():
            raise alike.error(hidden, "this header differs from the first. Joined files need the same column order.")
    return table.where(~table.frame["line"].is_in(alike.frame["line"].filter(same).implode()))
