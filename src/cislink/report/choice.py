"""The gene, samples and model that a user asks to see."""

from collections.abc import Sequence

import polars as pl

from cislink.analysis.selection import chosen_model, chosen_samples
from cislink.base.errors import InputError, did_you_mean, examples
from cislink.base.progress import warn
from cislink.genome.gene_names import match_genes
from cislink.results.folder import FinishedRun
from cislink.results.sample import Sample

SAMPLES_BY_DEFAULT = 24


def shown_samples(results: FinishedRun, samples: Sequence[str] | None) -> list[str]:
    """Those samples, or else the first few."""
    if not samples and len(results.samples) > SAMPLES_BY_DEFAULT:
        warn(f"Showing the first {SAMPLES_BY_DEFAULT} of {len(results.samples):,} samples. Choose with --sample.")
    return chosen_samples(results, samples if samples else results.samples[:SAMPLES_BY_DEFAULT])


def shown_model(results: FinishedRun, model: str | None = None) -> str | None:
    """That model, or else the default; None for a run without links."""
    return chosen_model(results, model) if model or results.models else None


def gene_row(sample: Sample, name: str) -> int:
    """The row of the one gene that has this ID or symbol."""
    genes = sample.cohort.element_set.genes
    rows = match_genes(pl.Series([name.strip()]), genes)["gene"].to_list()
    if not rows:
        hint = did_you_mean(name, genes["gene_name"], otherwise=" Give a symbol or an ID from the annotation.")
        raise InputError(f"there is no gene '{name}' in the sample {sample.name}.{hint}")
    if len(rows) > 1:
        raise InputError(f"several genes are called '{name}'. Give one of the IDs: {examples(genes['gene_id'][rows])}.")
    return rows[0]
