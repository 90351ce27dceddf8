"""The activity of elements and of genes' promoters in one sample."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from cislink.elements.classes import promoters
from cislink.elements.normalisation import Method, choose_normalisation, normalise
from cislink.elements.signals import Coverage, Signals, main_assay, measure, quantiles
from cislink.genome.intervals import chromosomes_of, on_chromosomes, overlap_pairs

EXPRESSION_CUTOFF = 1.0
PROMOTER_QUANTILE_CUTOFF = 0.3
_QUANTILE_PSEUDOCOUNT = 0.0001


@dataclass(frozen=True)
class ElementActivity:
    """`values` is the activity; `coverage` and `normalised` are by assay; `normalisation` is the main assay's."""

    values: np.ndarray
    normalisation: Method
    coverage: dict[str, Coverage]
    normalised: dict[str, np.ndarray]


@dataclass(frozen=True)
class GeneActivity:
    """Arrays with one value a gene. `expression` is NaN where unknown; `coverage` is that of the promoters."""

    promoter_quantile: np.ndarray
    expression: np.ndarray
    expressed: np.ndarray
    coverage: dict[str, Coverage]


def element_activity(
    elements: pl.DataFrame,
    is_promoter: np.ndarray,
    signals: Signals,
    reference: pl.DataFrame | None,
    normalisation: Method | Literal["auto"] = "auto",
    doubled: Collection[str] = (),
    require_signal: bool = True,
) -> ElementActivity:
    """The geometric mean of the assays' normalised signals. Only "none" does without a `reference`.

    With `require_signal`, an element without signal in the main assay has no activity. One that lacks only H3K27ac
    keeps the rank that all such elements share: that maps to 0 in a deep library, and to a low value in a shallow one.
    """
    coverage = measure(elements, signals, doubled, require_signal)
    main = main_assay(coverage)
    is_closed = coverage[main].rpm == 0
    methods = {assay: choose_normalisation(normalisation, own.measured.sum()) for assay, own in coverage.items()}
    normalised = {assay: np.zeros(len(elements)) for assay in coverage}
    for assay, own in coverage.items():
        rows, rpm = own.measured, own.rpm
        if require_signal and methods[assay] != "none":
            # Closed elements, such as other samples' peaks, must not drag down the rank of open ones without H3K27ac.
            rpm = np.where(is_closed & (rpm == 0), -1, rpm)
        normalised[assay][rows] = normalise(rpm[rows], is_promoter[rows], assay, reference, methods[assay])
    if require_signal:
        normalised[main][is_closed] = 0
    return ElementActivity(combined(normalised, coverage), methods[main], coverage, normalised)


def combined(values: dict[str, np.ndarray], coverage: dict[str, Coverage]) -> np.ndarray:
    """One activity from each assay's values."""
    main = values[main_assay(values)]
    return main if len(values) == 1 else with_h3k27ac(main, values["h3k27ac"], coverage["h3k27ac"].measured)


def with_h3k27ac(accessibility: np.ndarray, h3k27ac: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """Their geometric mean. Where H3K27ac was not `measured`, accessibility alone, brought to the same scale."""
    mean = np.sqrt(accessibility * h3k27ac)
    scale = mean[measured].sum() / accessibility[measured].sum() if mean[measured].any() else 1
    return np.where(measured, mean, scale * accessibility)


def reaches_cutoff(expression: np.ndarray) -> np.ndarray:
    """Whether genes are expressed, at the six decimals that ABC's tables keep."""
    return expression.round(6) >= EXPRESSION_CUTOFF


def promoter_quantiles(elements: pl.DataFrame, activity: np.ndarray, genes: pl.DataFrame) -> np.ndarray:
    """Without reads: samples x genes, by the activity of the elements at each promoter. Without any, 0.

    Genes on chromosomes without elements are not ranked.
    """
    gene, element = overlap_pairs(promoters(genes), elements)
    measured = on_chromosomes(genes, chromosomes_of(elements))
    found = np.zeros((len(activity), len(genes)), np.float32)
    for row, own in zip(found, activity):
        total = np.bincount(gene, own[element], len(genes))
        row[:] = np.where(total > 0, quantiles(total, measured), 0)
    return found


def gene_activity(
    genes: pl.DataFrame,
    signals: Signals,
    expression: np.ndarray | None = None,
    doubled: Collection[str] = (),
    require_signal: bool = True,
) -> GeneActivity:
    """A gene is expressed by its expression value or, where it has none, by its promoter's activity."""
    coverage = measure(promoters(genes), signals, doubled, require_signal)
    main = coverage[main_assay(coverage)]
    of_main = quantiles(main.rpkm, main.measured)
    of_assays = [np.where(own.measured, quantiles(own.rpkm, own.measured), of_main) for own in coverage.values()]
    quantile = quantiles(np.prod(np.add(of_assays, _QUANTILE_PSEUDOCOUNT), axis=0), main.measured)
    if require_signal:
        quantile[sum(own.rpm for own in coverage.values()) == 0] = 0
    expression = np.full(len(genes), np.nan) if expression is None else expression
    active = quantile.round(6) >= PROMOTER_QUANTILE_CUTOFF
    expressed = np.where(np.isnan(expression), active, reaches_cutoff(expression))
    return GeneActivity(quantile, expression, expressed, coverage)
