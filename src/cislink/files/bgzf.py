"""Block-compressed gzip (SAM specification, section 4.1). It is written here because isal is several times
faster than htslib's zlib, and because an index needs to know where each block went."""

import struct
from pathlib import Path

import numpy as np
from isal import isal_zlib

BLOCK_BYTES = 0xFF00
_OPENING = 16
# A table repeats itself only in neighbouring rows. Chance matches further back cost time, and more bits than they save.
_WINDOW_BITS = 9
_HEADER = bytes.fromhex("1f8b08040000000000ff060042430200")
_END_MARK = _HEADER + bytes.fromhex("1b0003000000000000000000")


class BgzfWriter:
    def __init__(self, path: Path) -> None:
        self._file = path.open("wb", buffering=1 << 20)
        self._pending = bytearray()
        self._block_starts = [0]

    def write(self, data: bytes | memoryview) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        while len(self._pending) + len(rest) >= BLOCK_BYTES:
            room = BLOCK_BYTES - len(self._pending)
            self._write_block(self._pending + rest[:room] if self._pending else rest[:room])
            self._pending, rest = bytearray(), rest[room:]
        self._pending += rest
        return size

    def close(self) -> None:
        with self._file:
            if self._pending:
                self._write_block(self._pending)
            self._file.write(_END_MARK)

    def virtual_offsets(self, offsets: np.ndarray) -> np.ndarray:
        """Uncompressed offsets as an index states them: the block's place in the file, and the place within it."""
        block, within = np.divmod(offsets, BLOCK_BYTES)
        return np.array(self._block_starts)[block] << 16 | within

    def _write_block(self, data: bytearray | memoryview) -> None:
        # In one call, ISA-L's choices for the first bytes vary from process to process. A flush avoids that.
        deflater = isal_zlib.compressobj(1, wbits=-_WINDOW_BITS)
        opening = deflater.compress(data[:_OPENING]) + deflater.flush(isal_zlib.Z_SYNC_FLUSH)
        packed = opening + deflater.compress(data[_OPENING:]) + deflater.flush()
        size = len(_HEADER) + 2 + len(packed) + 8
        trailer = struct.pack("<II", isal_zlib.crc32(data), len(data))
        self._file.writelines((_HEADER, struct.pack("<H", size - 1), packed, trailer))
        self._block_starts.append(self._block_starts[-1] + size)
