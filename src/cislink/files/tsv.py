"""Large tab-separated tables, written fast."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from cislink.files.bgzf import BgzfWriter

VALUES_AT_ONCE = 1 << 16


class Labels(NamedTuple):
    """Texts end to end, as the kernel reads them. Pack them once if many writes share them."""

    data: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, texts: pl.Series | Sequence[str]) -> "Labels":
        if not isinstance(texts, pl.Series):  # For a few texts, each call of polars costs more than the work.
            encoded = [text.encode() for text in texts]
            return cls(np.frombuffer(b"".join(encoded), np.uint8), np.cumsum([0, *map(len, encoded)]))
        texts = texts.cast(pl.String).fill_null("")
        data = np.frombuffer(texts.str.join("").cast(pl.Binary).item(), np.uint8)
        return cls(data, np.r_[0, texts.str.len_bytes().to_numpy().cumsum(dtype=np.int64)])

    def between(self, first: int, stop: int) -> "Labels":
        starts = self.starts[first : stop + 1]
        return Labels(self.data[starts[0] : starts[-1]], starts - starts[0])


# What a writer takes for one or several columns:
# - an array, of one or two dimensions: integers whole, floats to seven digits, booleans as True and False;
# - a table, whose text is written without its tabs and line ends;
# - some texts and each row's number among them, where a text may span several columns;
# - one text for all rows.
Column = np.ndarray | pl.DataFrame | tuple[Labels | pl.Series | Sequence[str], np.ndarray] | str
_BOOLEANS = ("False", "True", "")


class TsvWriter:
    """A table on disk, block-compressed if its name ends in `.gz`.

    NaN is written as `missing`. With `decimals`, every float has that many.
    """

    def __init__(self, path: Path, header: Sequence[str] = (), missing: str = "", decimals: int | None = None) -> None:
        self.stream = BgzfWriter(path) if path.suffix == ".gz" else path.open("wb")
        self._missing, self._decimals = missing, decimals
        self._size = self.stream.write(("\t".join(header) + "\n").encode()) if header else 0

    def write(self, columns: Sequence[Column]) -> np.ndarray:
        """Add rows. Returns the uncompressed offset at which each begins, and then where the last one ends."""
        offsets = [np.array([self._size])]
        for text, row_ends in _formatted(columns, self._missing, self._decimals):
            offsets.append(row_ends + self._size)
            self._size += self.stream.write(text)
        return np.concatenate(offsets)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: Any) -> None:
        self.stream.close()


def write_tsv(
    path: Path, table: pl.DataFrame, decimals: int | None = None, header: bool = True, missing: str = ""
) -> None:
    with TsvWriter(path, table.columns if header else (), missing, decimals) as writer:
        writer.write([table])


def row_texts(table: pl.DataFrame, decimals: int | None = None, missing: str = "") -> pl.Series:
    """Each row as one text, so that what many rows share, such as a gene's columns, is formatted once."""
    blocks = [str(text[:-1], "utf-8") for text, _ in _formatted([table], missing, decimals)]
    return pl.Series(blocks, dtype=pl.String).str.split("\n").explode()


class _Part(NamedTuple):
    """Rows x columns of numbers. With `texts`, they stand for those, of which the first has the number `first`."""

    values: np.ndarray
    texts: Labels | None = None
    first: int = 0


def _parts(column: Column, rows: int) -> Iterator[_Part]:
    if isinstance(column, pl.DataFrame):
        for series in column:
            yield from _parts(_from_series(series), rows)
    elif isinstance(column, str):
        yield from _parts(([column], np.zeros(rows, np.uint8)), rows)
    elif isinstance(column, tuple):
        texts, numbers = column
        first, stop = int(numbers.min()), int(numbers.max()) + 1
        used = texts.between(first, stop) if isinstance(texts, Labels) else Labels.of(texts[first:stop])
        yield _Part(numbers.reshape(rows, -1), used, first)
    elif column.dtype == bool:
        yield from _parts((_BOOLEANS, column), rows)
    else:
        yield _Part(column.reshape(rows, -1))


def _from_series(series: pl.Series) -> Column:
    if series.dtype.is_float() or (series.dtype.is_integer() and not series.has_nulls()):
        return series.to_numpy()
    if series.dtype == pl.Boolean:
        return _BOOLEANS, series.cast(pl.UInt8).fill_null(2).to_numpy()
    texts, numbers = series, np.arange(len(series))
    if isinstance(series.dtype, pl.Enum) and not series.has_nulls():
        texts, numbers = series.dtype.categories, series.to_physical().to_numpy()
    return texts.cast(pl.String).str.replace_all(r"[\t\r\n]", " "), numbers


def _height(column: Column) -> int:
    if isinstance(column, str):
        return 0
    return len(column[1] if isinstance(column, tuple) else column)


def _formatted(
    columns: Sequence[Column], missing: str, decimals: int | None
) -> Iterator[tuple[memoryview, np.ndarray]]:
    """Blocks of text, each with the ends of its rows. A block is overwritten by the next."""
    from cislink.files import digits

    rows = max(map(_height, columns))
    if not rows:
        return
    parts = [part for column in columns for part in _parts(column, rows)]
    styles, first_labels, labels, row_width = [], [], [Labels.of([missing])], 0
    for numbers, texts, first in parts:
        style, width, count = digits.INTEGER, digits.WIDEST_NUMBER, numbers.shape[1]
        first_labels += [sum(len(some.starts) - 1 for some in labels) - first] * count
        if texts is not None:
            style, width = digits.LABEL, int(np.diff(texts.starts).max()) + 1
            labels.append(texts)
        elif numbers.dtype.kind == "f":
            style = decimals if decimals else digits.SIGNIFICANT
        styles += [style] * count
        row_width += width * count

    formats = np.array(styles), np.array(first_labels), *_joined(labels)
    step = max(1, min(VALUES_AT_ONCE // len(styles), VALUES_AT_ONCE * digits.WIDEST_NUMBER // row_width))
    values, text = np.empty((step, len(styles))), np.empty(step * row_width + 16, np.uint8)
    for start in range(0, rows, step):
        block = [part.values[start : start + step] for part in parts]
        row_ends = np.empty(len(block[0]), np.int64)
        digits.put_rows(np.concatenate(block, axis=1, out=values[: len(row_ends)]), *formats, _as_words(text), row_ends)
        yield text.data[: row_ends[-1]], row_ends


def _joined(labels: Sequence[Labels]) -> tuple[np.ndarray, np.ndarray]:
    """All texts as words, and where each begins."""
    data = np.concatenate([*(some.data for some in labels), np.zeros(8, np.uint8)])  # The kernel reads whole words.
    origins = np.cumsum([0, *(len(some.data) for some in labels)])
    return _as_words(data), np.concatenate([[0], *(some.starts[1:] + at for some, at in zip(labels, origins))])


def _as_words(text: np.ndarray) -> np.ndarray:
    return np.ndarray(len(text) - 7, "<u8", text, strides=(1,))
