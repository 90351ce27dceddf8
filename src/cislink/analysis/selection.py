"""The samples and models of a run that an analysis works on."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from cislink.base.errors import InputError
from cislink.files.frames import first_of_each
from cislink.genome.assemblies import Assembly
from cislink.links.models import LEARNED, preferred_model
from cislink.results.folder import FinishedRun


def chosen_samples(results: FinishedRun, names: Sequence[str] | None) -> list[str]:
    """The named samples, each once, or else all."""
    chosen = list(dict.fromkeys(names if names else results.samples))
    for name in chosen:
        results.record(name)  # Refuses an unknown one.
    return chosen


def by_annotation(results: FinishedRun, samples: Sequence[str]) -> list[tuple[pl.DataFrame, list[str]]]:
    """Each gene table, with the neighbouring samples that have it. A sheet may give each sample its own."""
    groups: list[tuple[pl.DataFrame, list[str]]] = []
    for sample in samples:
        genes = results.sample(sample).cohort.element_set.genes
        if not groups or not (genes is groups[-1][0] or genes.equals(groups[-1][0])):
            groups.append((genes, []))
        groups[-1][1].append(sample)
    return groups


def assembly_of(results: FinishedRun, sample: str) -> Assembly:
    return results.sample(sample).cohort.element_set.assembly


def genes_of_samples(results: FinishedRun, samples: Sequence[str], *further: str) -> pl.DataFrame:
    """The genes that any of the samples has, each once, and whether each is `in_all`."""
    columns = "chrom", "gene_id", "gene_name", "listed", *further
    tables = [genes.select(columns) for genes, _ in by_annotation(results, samples)]
    genes = pl.concat(tables).with_columns(in_all=pl.len().over("gene_id") == len(tables))
    return first_of_each(genes, "gene_id")


def linked_models(results: FinishedRun) -> list[str]:
    if not results.models:
        raise InputError("these results have no links. Run with --models gabc or abc.", results.folder)
    return results.models


def base_model(results: FinishedRun) -> str:
    """gABC, or else ABC."""
    return preferred_model(linked_models(results))


def chosen_model(results: FinishedRun, name: str | None = None) -> str:
    """The named model, or else the one whose links are shown and analysed by default."""
    if name:
        return results.model_named(name)
    return LEARNED if LEARNED in results.models else base_model(results)


def distinct_names(names: Sequence[str]) -> list[str]:
    """Names that repeat get their position, as in `window (2)`."""
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} ({position})" for position, name in enumerate(names, 1)]
