"""Enhancer-gene links (ABC, gABC) and gene-TF affinities (TRAP). docs/python.md shows how to use this API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cislink.base.errors import InputError
from cislink.version import __version__

if TYPE_CHECKING:
    from cislink.api.compute import affinities, gene_tf, read_genes, score
    from cislink.api.results import Results, open_results, run, variants

__all__ = [
    "InputError",
    "Results",
    "__version__",
    "affinities",
    "gene_tf",
    "open_results",
    "read_genes",
    "run",
    "score",
    "variants",
]
_FROM_RESULTS = ("Results", "open_results", "run", "variants")


def __getattr__(name: str) -> Any:
    """Load the API on first use, so that the command line does not wait for pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'cislink' has no attribute '{name}'")
    return getattr(import_module("cislink.api.results" if name in _FROM_RESULTS else "cislink.api.compute"), name)


def __dir__() -> list[str]:
    return __all__
