"""How models, assays and lengths are spelt for readers."""

from collections.abc import Iterable

MODELS = {"abc": "ABC", "gabc": "gABC", "learned": "Learned", "re2g": "ENCODE-rE2G", "sce2g": "scE2G"}
ASSAYS = {"dnase": "DNase-seq", "atac": "ATAC-seq", "h3k27ac": "H3K27ac"}


def length(bases: float) -> str:
    """`500 bp`, `12.3 kb` or `5 Mb`."""
    rounded = float(f"{bases:.3g}")
    unit, size = ("Mb", 1e6) if rounded >= 1e6 else ("kb", 1e3) if rounded >= 1e3 else ("bp", 1)
    return f"{rounded / size:g} {unit}"


def listed(words: Iterable[str], joint: str = "and") -> str:
    *first, last = dict.fromkeys(words)
    return f"{', '.join(first)} {joint} {last}" if first else last
