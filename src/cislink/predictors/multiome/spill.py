"""Rows of numbers in a plain binary file, for data of all cells that memory need not hold."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

ROWS_AT_ONCE = 1 << 20


def append_rows(path: Path, rows: np.ndarray) -> None:
    with path.open("ab") as file:
        file.write(rows.view(np.uint8).data)


def read_rows(path: Path, kind: np.dtype) -> Iterator[np.ndarray]:
    """A piece at a time. A file that was never written has no rows."""
    if path.exists():
        with path.open("rb") as file:
            while data := file.read(ROWS_AT_ONCE * kind.itemsize):
                yield np.frombuffer(data, kind)
