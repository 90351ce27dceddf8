"""Numbers and records as compressed text for the page. assets/unpack.js reads them back."""

import json
from base64 import b64encode
from typing import Any

import numpy as np
from isal import isal_zlib

STEPS_A_DOUBLING = 12


def pack_text(text: bytes) -> str:
    return b64encode(isal_zlib.compress(text, 1)).decode()


def pack_record(record: Any) -> str:
    return pack_text(json.dumps(record, separators=(",", ":"), allow_nan=False).encode())


def pack_arrays(*arrays: np.ndarray) -> str:
    """Arrays of whole numbers from 0 to 2^32 - 1."""
    return " ".join(map(_pack_array, arrays))


def _pack_array(values: np.ndarray) -> str:
    """The number of bytes a value, then all lowest bytes, then all next ones: higher bytes are mostly zero."""
    width = max(1, (int(values.max(initial=0)).bit_length() + 7) // 8)
    planes = values.astype("<u4").view(np.uint8).reshape(-1, 4).T[:width]
    return pack_text(bytes([width]) + planes.tobytes())


def without_sign(values: np.ndarray) -> np.ndarray:
    """0, -1, 1, -2 ... as 0, 1, 2, 3 ..."""
    wide = values.astype(np.int64, copy=False)
    return (wide << 1) ^ (wide >> 63)


def steps(values: np.ndarray) -> np.ndarray:
    """The differences between neighbours, without their sign."""
    return without_sign(np.diff(values.astype(np.int64, copy=False), prepend=0))


def score_codes(scores: np.ndarray) -> np.ndarray:
    """Ten-thousandths up to 0.005, thousandths up to 0.1, then hundredths: the digits that the page shows."""
    return np.rint(np.minimum.reduce([scores * 10_000, scores * 1000 + 45, scores * 100 + 135])).astype(np.uint8)


def score_of(code: int) -> float:
    return max(code / 10_000, (code - 45) / 1000, (code - 135) / 100)


def ratio_codes(ratios: np.ndarray) -> np.ndarray:
    """0 for 0; else a log scale on which 128 is 1."""
    with np.errstate(divide="ignore", invalid="ignore"):
        codes = np.rint(128 + STEPS_A_DOUBLING * np.log2(ratios)).clip(1, 255)
    return np.where(ratios > 0, codes, 0).astype(np.uint8)


def expression_codes(tpm: np.ndarray) -> np.ndarray:
    """0 for unknown; else 1 + the tenths of a TPM, rounded to two digits."""
    tenths = 10 * np.nan_to_num(tpm).astype(float)
    unit = 10 ** np.floor(np.log10(np.maximum(tenths, 10)) - 1)
    return np.where(np.isnan(tpm), 0, 1 + np.rint(tenths / unit) * unit)
