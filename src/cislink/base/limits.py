"""The largest inputs that cislink accepts. docs/limits.md states them for users."""

from pathlib import Path

from cislink.base.errors import InputError

ELEMENTS = 10_000_000
SAMPLES = 20_000
MOTIFS = 20_000
MOTIF_LENGTH = 200
LINE_CHARACTERS = 1 << 26
WINDOW = 50_000_000
COORDINATE = (1 << 32) - 1
SPREADSHEET_BYTES = 1 << 25
EXPRESSION_ROWS = 10_000_000
EXPRESSION_VALUES = 500_000_000
LINKS = 30_000_000


def require(count: int, limit: int, things: str, path: Path | str | None = None, remedy: str = "") -> None:
    if count > limit:
        raise InputError(f"there are more than {limit:,} {things}, which is the limit. {remedy}".rstrip(), path)
