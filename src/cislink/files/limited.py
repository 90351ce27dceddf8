"""Reading a table only as far as a limit allows. A small compressed file can hold more rows than any memory."""

from collections.abc import Iterable, Iterator

from cislink.base.errors import InputError
from cislink.files.tables import Table


def within_limit(pieces: Iterable[Table], limit: int, things: str) -> Iterator[Table]:
    """Pass on a table's pieces until they hold more than `limit` rows, which are `things` to the user."""
    rows = 0
    for piece in pieces:
        rows += len(piece)
        if rows > limit:
            raise InputError(f"there are more than {limit:,} {things}, which is the limit.", piece.layout.path)
        yield piece
