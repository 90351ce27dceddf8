"""The analyses' tables as text for the page: whole while there is room, or else their first rows."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from xopen import xopen

from cislink.report.packing import pack_text

ROOM = 6_000_000
_LONGEST_TEXT = 8_000_000
_FIRST_ROWS, _LONGEST_PREVIEW = 1000, 300_000


class PackedTable(NamedTuple):
    data: str
    is_cut: bool


def packed_tables(paths: Iterable[Path]) -> dict[Path, PackedTable]:
    """The smallest go first, so that one large table cannot crowd out many. Those without any room are left out."""
    texts = {path: _beginning(path) for path in paths}
    tables, room = {}, ROOM
    for path, text in sorted(texts.items(), key=lambda item: len(item[1])):
        table = PackedTable(pack_text(text), False) if len(text) <= _LONGEST_TEXT else None
        # A table leaves a quarter of the room to the first rows of the larger ones.
        if table is None or len(table.data) > room * 3 // 4:
            rows = text[:_LONGEST_PREVIEW].split(b"\n")[:-1][: 1 + _FIRST_ROWS]
            table = PackedTable(pack_text(b"\n".join(rows)), True) if rows else None
        if text and table and len(table.data) <= room:
            tables[path] = table
            room -= len(table.data)
    return tables


def _beginning(path: Path) -> bytes:
    """Enough to tell whether the table is too long."""
    with xopen(path, "rb", threads=0) as file:
        return file.read(_LONGEST_TEXT + 1)
