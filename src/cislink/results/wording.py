"""How models, assays and lengths are shown to readers."""

from collections.abc import Iterable

MODELS = {"abc": "ABC", "gabc": "gABC", "learned": "Learned", "re2g": "ENCODE-rE2G", "sce2g": "scE2G"}
# From Okabe and Ito's palette, which people with colour blindness can tell apart.
MODEL_COLOURS = {"abc": "#CC79A7", "gabc": "#009E73", "learned": "#0072B2", "re2g": "#E69F00", "sce2g": "#56B4E9"}
ASSAYS = {"dnase": "DNase-seq", "atac": "ATAC-seq", "h3k27ac": "H3K27ac"}


def length(bases: float) -> str:
    """`500 bp`, `12.3 kb` or `5 Mb`."""
    rounded = float(f"{bases:.3g}")
    unit, size = ("Mb", 1e6) if rounded >= 1e6 else ("kb", 1e3) if rounded >= 1e3 else ("bp", 1)
    return f"{rounded / size:g} {unit}"


def listed(words: Iterable[str], joint: str = "and") -> str:
    *first, last = dict.fromkeys(words)
    return f"{', '.join(first)} {joint} {last}" if first else last
