"""The kernel that turns rows of numbers and labels into tab-separated text.

Writing is most of a scoring run, and the table libraries take several times as long (docs/architecture.md).
`words` is the output buffer seen as overlapping 8-byte integers, so that eight characters are stored at once.
"""

import math

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numpy import int64, uint64

from cislink.base.jit import kernel

# A column's style. A positive one is a number of decimals, from 1 to 16.
LABEL, INTEGER, SIGNIFICANT = -2, -1, 0
WIDEST_NUMBER = 40

_ZEROS = np.uint64(0x3030303030303030)
_LEAST_EXPONENT = -305
_POWERS = 10.0 ** np.arange(_LEAST_EXPONENT, 309)
_FOUR_DIGITS = (np.arange(10_000)[:, None] // [1000, 100, 10, 1] % 10).astype(np.uint8).view("<u4").ravel()
_TAB, _NEWLINE, _MINUS, _PLUS, _POINT, _E = b"\t\n-+.e"


@kernel(inline="always")
def _power(exponent: int) -> float:
    return _POWERS[uint64(exponent - _LEAST_EXPONENT)]


@kernel(inline="always")
def _eight_digits(number: np.uint64) -> np.uint64:
    """The digits of a number below 10^8, one a byte, the first in the lowest."""
    upper = number // uint64(10_000)
    return uint64(_FOUR_DIGITS[upper]) | uint64(_FOUR_DIGITS[number - upper * uint64(10_000)]) << uint64(32)


@kernel(inline="always")
def _put_padded(words: np.ndarray, at: int, number: np.uint64, width: int) -> int:
    if width > 8:
        upper = number // uint64(10**8)
        words[uint64(at)] = (_eight_digits(upper) | _ZEROS) >> uint64(8 * (16 - width))
        at, number, width = at + width - 8, number - upper * uint64(10**8), 8
    words[uint64(at)] = (_eight_digits(number) | _ZEROS) >> uint64(8 * (8 - width))
    return at + width


@kernel(inline="always")
def _put_integer(words: np.ndarray, at: int, number: np.uint64) -> int:
    if number < uint64(10):
        words[uint64(at)] = _ZEROS | number
        return at + 1
    upper = number // uint64(10**8)
    digits = _eight_digits(upper if upper else number)
    unused = int64(trailing_zeros(digits | uint64(1 << 56))) >> 3
    words[uint64(at)] = (digits | _ZEROS) >> uint64(8 * unused)
    at += 8 - unused  # type: ignore[assignment]
    return _put_padded(words, at, number - upper * uint64(10**8), 8) if upper else at


@kernel(inline="always")
def _put_fixed(words: np.ndarray, at: int, value: float, decimals: int) -> int:
    whole = np.floor(value)
    fraction = np.rint((value - whole) * _power(decimals))
    if fraction == _power(decimals):
        whole, fraction = whole + 1, 0.0
    at = _put_integer(words, at, uint64(whole))
    words[uint64(at)] = _POINT
    return _put_padded(words, at + 1, uint64(fraction), decimals)


@kernel(inline="always")
def _put_significant(words: np.ndarray, at: int, value: float) -> int:
    """Seven significant digits, which is what a 32-bit float holds, without trailing zeros."""
    exponent = (((int64(np.float64(value).view(np.int64)) >> 52) - 1023) * 78913) >> 18  # floor(log10), or one less
    exponent += value >= _power(exponent + 1)
    scaled = uint64(value * _power(6 - exponent) + 0.5)
    if scaled == uint64(10**7):
        scaled, exponent = uint64(10**6), exponent + 1
    digits = _eight_digits(scaled * uint64(10))
    count = 8 - (int64(leading_zeros(digits)) >> 3)
    digits |= _ZEROS
    if -7 <= exponent < 0:
        words[uint64(at)] = _ZEROS - uint64(0x0200)  # 0.000000
        words[uint64(at + 1 - exponent)] = digits
        return at + 1 - exponent + count
    whole = exponent + 1 if 0 <= exponent < 7 else 1
    words[uint64(at)] = digits
    words[uint64(at + whole)] = ((digits >> uint64(8 * whole)) << uint64(8)) | uint64(_POINT)
    at += count + 1 if count > whole else whole  # type: ignore[assignment]
    if whole == exponent + 1:
        return at
    words[uint64(at)] = _E | ((_MINUS if exponent < 0 else _PLUS) << 8)
    return _put_padded(words, at + 2, uint64(abs(exponent)), 2 + (abs(exponent) > 99))


@kernel()
def put_rows(
    values: np.ndarray,
    styles: np.ndarray,
    first_label: np.ndarray,
    label_words: np.ndarray,
    label_starts: np.ndarray,
    words: np.ndarray,
    row_ends: np.ndarray,
) -> None:
    """Write each row of `values`. In a LABEL column a value numbers a label; label 0 stands for a missing number."""
    at = 0
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            value, style = values[row, column], styles[column]
            if style == LABEL or not math.isfinite(value):
                label = uint64(first_label[column] + int64(value) if style == LABEL else 0)
                start, length = label_starts[label], label_starts[label + uint64(1)] - label_starts[label]
                for step in range(0, length, 8):
                    words[uint64(at + step)] = label_words[uint64(start + step)]
                at += length
            else:
                words[uint64(at)] = _MINUS
                at += value < 0
                value = abs(value)
                if style > 0 and value < 1e15:
                    at = _put_fixed(words, at, value, style)
                elif style == INTEGER or value < 1e-290 or 1e6 <= value < 1e15:
                    at = _put_integer(words, at, uint64(value + 0.5))
                else:
                    at = _put_significant(words, at, value)
            words[uint64(at)] = _TAB
            at += 1
        words[uint64(at - 1)] = _NEWLINE
        row_ends[row] = at
