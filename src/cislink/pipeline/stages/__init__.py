"""One module a stage; pipeline/stage.py says what they share."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cislink.pipeline.stages import (  # noqa: F401
        affinities,
        analyse,
        cell_matrix,
        check,
        contacts,
        correlation,
        elements,
        export_abc,
        export_e2g,
        export_stare,
        export_tables,
        fasta_index,
        fragments,
        genes,
        links,
        matrices,
        merge,
        peaks,
        promoters,
        reads,
        regions,
        report,
        rna,
        sequences,
        tracks,
        weights,
    )
else:

    def __getattr__(name: str) -> ModuleType:
        """Import a stage when a run first names it, since most runs need only half of them."""
        if name.startswith("_"):
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")
