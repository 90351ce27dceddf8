"""The compressed blocks in which a `.hic` file keeps its pixels."""

import struct

import numpy as np
from isal import isal_zlib

from cislink.base.jit import kernel
from cislink.contacts.pixels import Piece

_ROWS, _DENSE = 1, 2
_NO_COUNT = -32768
_LARGEST_BLOCK = 1 << 30


def decode_block(packed: bytes | memoryview, version: int, bins: int) -> Piece:
    """A block's pixels. Raises ValueError, or the error of struct or zlib, if it is damaged."""
    inflater = isal_zlib.decompressobj()
    data = inflater.decompress(packed, _LARGEST_BLOCK)
    if not inflater.eof:
        raise ValueError("a block is incomplete")
    records, x_offset, y_offset, float_counts = struct.unpack_from("<iii?", data)
    wide_x, wide_y = struct.unpack_from("??", data, 13) if version > 8 else (False, False)
    (style,) = struct.unpack_from("b", data, 15 if version > 8 else 13)
    body = np.frombuffer(data, np.uint8, offset=16 if version > 8 else 14)
    if style == _DENSE:
        x, y, counts = _dense(body, float_counts)
    elif style == _ROWS and 0 <= records <= len(body):
        x, y, counts = np.empty(records, np.int32), np.empty(records, np.int32), np.empty(records, np.int32)
        if _decode_rows(body, 2 + 2 * wide_x, 2 + 2 * wide_y, 2 + 2 * float_counts, x, y, counts) != records:
            raise ValueError("a block does not hold the pixels that it announces")
        counts = counts.view(np.float32) if float_counts else counts.astype(np.float32)
    else:
        raise ValueError("a block is of an unknown type")
    x += x_offset
    y += y_offset
    if len(x) and not 0 <= min(x.min(), y.min()) <= max(x.max(), y.max()) < bins:
        raise ValueError("a pixel lies outside its chromosome")
    return x, y, counts


def _dense(body: np.ndarray, float_counts: bool) -> Piece:
    size, width = struct.unpack_from("<ih", body.data)
    if size < 0 or width <= 0:
        raise ValueError("a block has no shape")
    counts = np.frombuffer(body.data, "<f4" if float_counts else "<i2", size, offset=6)
    present = np.flatnonzero(~np.isnan(counts) if float_counts else counts != _NO_COUNT)
    y, x = np.divmod(present.astype(np.int32), width)
    return x, y, counts[present].astype(np.float32)


@kernel(inline="always")
def _signed(data: np.ndarray, at: int, size: int) -> np.int32:
    low = np.int32(data[np.uint64(at)]) | np.int32(data[np.uint64(at + 1)]) << 8
    if size == 2:
        return np.int32(np.int16(low))
    return np.int32(low | np.int32(data[np.uint64(at + 2)]) << 16 | np.int32(data[np.uint64(at + 3)]) << 24)


@kernel()
def _decode_rows(
    data: np.ndarray, x_size: int, y_size: int, count_size: int, x: np.ndarray, y: np.ndarray, counts: np.ndarray
) -> int:
    """Fill the arrays from a list of rows, leaving float counts as bits. Returns the number of pixels, or -1."""
    if len(data) < y_size:
        return -1
    at, done = y_size, 0
    for _ in range(_signed(data, 0, y_size)):
        if at + y_size + x_size > len(data):
            return -1
        row, length = _signed(data, at, y_size), int(_signed(data, at + y_size, x_size))
        at += y_size + x_size
        if length < 0 or done + length > len(x) or at + length * (x_size + count_size) > len(data):
            return -1
        for _ in range(length):
            x[done], y[done], counts[done] = _signed(data, at, x_size), row, _signed(data, at + x_size, count_size)
            at += x_size + count_size
            done += 1
    return done
