"""Juicer's `.hic` format, versions 7 to 9 (github.com/aidenlab/hic-format), from a disk or a web server."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.contacts.companions import BEST_FIRST
from cislink.contacts.contact_map import ContactMap
from cislink.contacts.hic_blocks import decode_block
from cislink.contacts.normalise import normalised
from cislink.contacts.pixels import Piece
from cislink.contacts.reader import ContactSource, choose_resolution
from cislink.contacts.remote import open_bytes
from cislink.files.text import reading

BYTES_AT_ONCE = 1 << 22
LONGEST_GAP = 1 << 12
_BLOCK_ENTRY = np.dtype([("number", "<i4"), ("start", "<i8"), ("size", "<i4")])


class _Cursor:
    """Reads the format's fields, and never past the end of the file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.size = file, file.seek(0, io.SEEK_END)

    def go(self, place: int) -> None:
        if not 0 <= place <= self.size:
            raise EOFError("it points past its end")
        self._file.seek(place)

    def skip(self, size: int) -> None:
        self.go(self._file.tell() + size if size >= 0 else -1)

    def at_end(self) -> bool:
        return self._file.tell() == self.size

    def take(self, size: int) -> bytes:
        if not 0 <= size <= self.size - self._file.tell():
            raise EOFError("it ends too early")
        return self._file.read(size)

    def fields(self, codes: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{codes}", self.take(struct.calcsize(f"<{codes}")))

    def number(self, code: str = "i") -> int:
        return self.fields(code)[0]

    def text(self) -> str:
        letters = bytearray()
        while (letter := self._file.read(1)) != b"\0":
            if not letter or len(letters) > limits.LINE_CHARACTERS:
                raise EOFError("it ends too early")
            letters += letter
        return letters.decode(errors="replace")


class HicFile(ContactSource):
    format = "hic"

    def __init__(self, location: str | Path, resolution: int | None) -> None:
        super().__init__(location)
        with self._opened() as file:
            file.go(4)
            self._version, footer = file.fields("iq")
            if not 7 <= self._version <= 9:
                raise InputError(
                    f"this is version {self._version} of the .hic format, but cislink reads 7 to 9. "
                    "Convert it with `hictk convert`.",
                    location,
                )
            # Version 9 widened its sizes and narrowed its floats.
            self._long = "q" if self._version > 8 else "i"
            self._float = np.dtype("<f4" if self._version > 8 else "<f8")
            vector_index, sizes, resolutions = self._read_header(file)
            self.resolution = choose_resolution(resolutions, resolution, location)
            matrices, self._vectors = self._read_footer(file, footer, vector_index)
        self._numbers = {name: number for number, (name, _) in enumerate(sizes)}
        self.lengths = {name: length for name, length in sizes if name.casefold() != "all"}
        self._matrices = {
            name: matrices[key] for name, at in self._numbers.items() if (key := f"{at}_{at}") in matrices
        }
        self.chromosomes = [name for name in self.lengths if name in self._matrices]

    def _read(self, name: str, reach_bins: int) -> ContactMap | None:
        with self._opened() as file:
            blocks, bins = self._block_index(file, name), self.lengths[name] // self.resolution + 1
            counts = partial(self._counts, file, blocks, bins)
            return normalised(counts, self._stored(file, name), self.resolution, reach_bins)

    @contextmanager
    def _opened(self) -> Iterator[_Cursor]:
        with reading(self.location, ValueError, struct.error), open_bytes(self.location) as file:
            yield _Cursor(file)

    def _read_header(self, file: _Cursor) -> tuple[int, list[tuple[str, int]], list[int]]:
        file.text()  # the genome
        vector_index = file.fields("qq")[0] if self._version > 8 else 0
        for _ in range(2 * file.number()):  # attributes
            file.text()
        sizes = [(file.text(), file.number(self._long)) for _ in range(file.number())]
        if not all(0 <= length <= limits.COORDINATE for name, length in sizes if name.casefold() != "all"):
            raise ValueError("a chromosome has an impossible length")
        return vector_index, sizes, np.frombuffer(file.take(4 * file.number()), "<i4").tolist()

    def _read_footer(
        self, file: _Cursor, footer: int, vector_index: int
    ) -> tuple[dict[str, int], dict[tuple[int, str], int]]:
        """Where each matrix starts, and each norm vector of this resolution."""
        file.go(footer)
        file.number(self._long)
        matrices = {file.text(): file.fields("qi")[0] for _ in range(file.number())}
        if vector_index:
            file.go(vector_index)
        else:
            self._skip_expected(file, texts=1)
            if not file.at_end():
                self._skip_expected(file, texts=2)
        vectors = {}
        for _ in range(0 if file.at_end() else file.number()):
            method, chrom, unit = file.text(), file.number(), file.text()
            resolution, start, size = file.fields(f"iq{self._long}")
            if start + size > file.size:
                raise EOFError("it ends too early")
            if (unit, resolution) == ("BP", self.resolution):
                vectors[chrom, method] = start
        return matrices, vectors

    def _skip_expected(self, file: _Cursor, texts: int) -> None:
        for _ in range(file.number()):
            for _ in range(texts):
                file.text()
            file.skip(file.fields(f"i{self._long}")[1] * self._float.itemsize)
            file.skip(file.number() * (4 + self._float.itemsize))

    def _stored(self, file: _Cursor, name: str) -> Iterator[tuple[str, np.ndarray]]:
        for method in BEST_FIRST:
            if start := self._vectors.get((self._numbers[name], method)):
                file.go(start)
                yield method, np.frombuffer(file.take(file.number(self._long) * self._float.itemsize), self._float)

    def _block_index(self, file: _Cursor, name: str) -> np.ndarray:
        file.go(self._matrices[name])
        for _ in range(file.fields("iii")[2]):
            unit, (resolution, blocks) = file.text(), file.fields("20xi8xi")
            if (unit, resolution) == ("BP", self.resolution):
                return np.sort(np.frombuffer(file.take(blocks * _BLOCK_ENTRY.itemsize), _BLOCK_ENTRY), order="start")
            file.skip(blocks * _BLOCK_ENTRY.itemsize)
        return np.empty(0, _BLOCK_ENTRY)

    def _counts(self, file: _Cursor, blocks: np.ndarray, bins: int) -> Iterator[Piece]:
        """All of the chromosome's blocks, since row sums run over all distances."""
        for run in _runs([(start, start + size) for _, start, size in blocks.tolist() if size]):
            origin = run[0][0]
            file.go(origin)
            data = memoryview(file.take(run[-1][1] - origin))
            for start, end in run:
                yield decode_block(data[start - origin : end - origin], self._version, bins)


def _runs(spans: list[tuple[int, int]]) -> list[list[tuple[int, int]]]:
    """Group neighbouring blocks, so that one request fetches many."""
    runs: list[list[tuple[int, int]]] = []
    for start, end in spans:
        if not runs or start - runs[-1][-1][1] > LONGEST_GAP or end - runs[-1][0][0] > BYTES_AT_ONCE:
            runs.append([])
        runs[-1].append((start, end))
    return runs
