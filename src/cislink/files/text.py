"""Users' files as blocks of whole lines: text, plain or compressed, and also Excel sheets and Parquet tables."""

import codecs
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

import polars as pl
from isal import isal_zlib
from xopen import xopen

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.base.progress import warn

BLOCK_CHARACTERS = 1 << 23
_DAMAGE: Any = OSError, EOFError, zlib.error, isal_zlib.error, lzma.LZMAError

_COMPRESSED = b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"
_WORKBOOK = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_BGZF = re.compile(rb"\x1f\x8b\x08\x04.{8}BC", re.DOTALL)
_BGZF_END = bytes.fromhex("42430200 1b000300 00000000 00000000")
_PARQUET_CELLS = 1 << 20
_warn_once = cache(warn)


@contextmanager
def reading(path: Path | str, *damage: type[Exception]) -> Iterator[None]:
    """Turn what can go wrong in reading a file into a message. A binary format names its own signs of `damage`."""
    try:
        yield
    except InputError:
        raise
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"cannot be read ({error.strerror}). Check the path.", path) from None
    except (*_DAMAGE, *damage) as error:
        raise InputError(f"the file is damaged or cut short ({error}). Copy or download it again.", path) from None
    except UnicodeDecodeError:
        raise InputError(
            "this is not UTF-8 text. Check that it is the right file, and save it as UTF-8.", path
        ) from None


def require_end_mark(is_present: bool) -> None:
    if not is_present:
        raise EOFError("its end-of-file marker is missing")


def require_whole(path: Path) -> bytes:
    """Refuse a bgzip file that was cut between two blocks, which gzip would not notice. Returns its first bytes."""
    with reading(path), path.open("rb") as file:
        head = file.read(16)
        if _BGZF.match(head):
            file.seek(-len(_BGZF_END), io.SEEK_END)
            require_end_mark(file.read() == _BGZF_END)
    return head


def blocks(path: Path, size: int = BLOCK_CHARACTERS) -> Iterator[str]:
    """Yield the text in pieces of about `size` characters, each ending with a line feed."""
    head = require_whole(path)
    if head.startswith(b"PAR1"):
        yield from _parquet_blocks(path)
        return
    with reading(path), _open_text(path, head) as stream:
        while block := stream.read(size):
            rest = stream.readline(limits.LINE_CHARACTERS)
            if len(rest) == limits.LINE_CHARACTERS:
                limit = f"{limits.LINE_CHARACTERS:,} characters"
                raise InputError(f"a line is longer than the limit of {limit}. Is this the right file?", path)
            block += rest
            yield block if block.endswith("\n") else block + "\n"


def lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, counting from 1."""
    number = 0
    for block in blocks(path, 1 << 16):
        for line in block[:-1].split("\n"):
            number += 1
            yield number, line


def _open_text(path: Path, head: bytes) -> IO[str]:
    if head.startswith(_WORKBOOK):
        return io.StringIO(_first_sheet(path))
    if head.startswith(_COMPRESSED) or not 0 < path.stat().st_size <= limits.SPREADSHEET_BYTES:
        return xopen(path, "rt", encoding="utf-8-sig", threads=0)
    from bs4.dammit import UnicodeDammit

    data = path.read_bytes()
    if b"\0" in data[:1000] and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError("this is not a text file. Check that it is the right one, or export it as text.", path)
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup
    return io.TextIOWrapper(io.BytesIO(text.encode() if text else b""), "utf-8")


def _first_sheet(path: Path) -> str:
    import fastexcel

    if path.stat().st_size > limits.SPREADSHEET_BYTES:
        raise InputError(f"a workbook may have up to {limits.SPREADSHEET_BYTES >> 20} MB. Save it as text.", path)
    try:
        workbook = fastexcel.read_excel(path.read_bytes())
        sheets = (
            workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in workbook.sheet_names
        )
        filled = (sheet for sheet in sheets if sheet.visible == "visible" and sheet.height)
        first = next(filled, None)
        if first is None:
            return ""
        if second := next(filled, None):
            _warn_once(f"only the sheet '{first.name}' of {path.name} is read, not '{second.name}' or later ones.")
        return _as_text(pl.DataFrame(first))
    except fastexcel.FastExcelError:
        raise InputError("this is an archive or a damaged workbook. Unpack it, or save it as text.", path) from None


def _parquet_blocks(path: Path) -> Iterator[str]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with reading(path, pa.ArrowException), path.open("rb") as file:
        table = pq.ParquetFile(file)
        names = [column.name for column in table.schema_arrow if not pa.types.is_nested(column.type)]
        yield "\t".join(re.sub(r"^__index_level_\d+__$", "", name) for name in names) + "\n"
        for batch in table.iter_batches(_PARQUET_CELLS // (len(names) + 1) + 1, columns=names):
            yield _as_text(pl.DataFrame(batch))


def _as_text(table: pl.DataFrame) -> str:
    cells = table.select(pl.all().cast(pl.String).str.replace_all(r"[\t\r\n]", " "))
    return cells.write_csv(separator="\t", include_header=False)
