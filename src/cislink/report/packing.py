"""Numbers and records as compressed text for the page. assets/unpack.js reads them back."""

import json
import zlib
from base64 import b64encode
from typing import Any

import numpy as np

ACTIVITY_STEPS = 6  # for each doubling


def pack_record(record: Any) -> str:
    text = json.dumps(record, separators=(",", ":"), allow_nan=False)
    return b64encode(zlib.compress(text.encode(), 3)).decode()


def pack_arrays(*arrays: np.ndarray) -> str:
    """Arrays of whole numbers from 0 to 2^32 - 1."""
    return " ".join(map(_pack_array, arrays))


def _pack_array(values: np.ndarray) -> str:
    """The number of bytes a value, then all lowest bytes, then all next ones: higher bytes are mostly zero."""
    width = max(1, (int(values.max(initial=0)).bit_length() + 7) // 8)
    planes = values.astype("<u4").view(np.uint8).reshape(-1, 4).T[:width]
    # These bytes repeat only in runs. Not searching for other repeats is both faster and smaller.
    packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return b64encode(packer.compress(bytes([width]) + planes.tobytes()) + packer.flush()).decode()


def steps(values: np.ndarray) -> np.ndarray:
    """The differences between neighbours, with 0, -1, 1, -2 ... written as 0, 1, 2, 3 ..."""
    step: np.ndarray = np.diff(values.astype(np.int64, copy=False), prepend=0)
    return (step << 1) ^ (step >> 63)


def score_codes(scores: np.ndarray) -> np.ndarray:
    """Ten-thousandths up to 0.005, thousandths up to 0.1, then hundredths: the digits that the page shows."""
    return np.rint(np.minimum.reduce([scores * 10_000, scores * 1000 + 45, scores * 100 + 135])).astype(np.uint8)


def score_of(code: int) -> float:
    return max(code / 10_000, (code - 45) / 1000, (code - 135) / 100)


def activity_codes(activity: np.ndarray) -> np.ndarray:
    """0 for none; else a log scale on which 128 is the sample's mean."""
    with np.errstate(divide="ignore", invalid="ignore"):
        codes = np.rint(128 + ACTIVITY_STEPS * np.log2(activity / activity.mean())).clip(1, 255)
    return np.where(activity > 0, codes, 0).astype(np.uint8)
