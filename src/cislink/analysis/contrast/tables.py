"""From the change in each assay to that of elements, links, genes and TFs."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from cislink.analysis.compared_links import DistinctLinks
from cislink.analysis.contrast.comparisons import Comparison
from cislink.analysis.contrast.measurements import Change
from cislink.analysis.contrast.moderated import least_squares, moderated_test
from cislink.analysis.statistics import false_discovery_rates
from cislink.analysis.strength import CLOSED, Strengths, Terms
from cislink.analysis.tfs.regression import motif_effects
from cislink.analysis.tfs.robust import RobustAffinities
from cislink.results.folder import FinishedRun

FDR = 0.05


def outcome(effect: np.ndarray, p_value: np.ndarray, prefix: str = "") -> dict[str, pl.Series]:
    """The columns that all tables have. They are empty where there was no test."""
    columns = {"effect": effect, "p_value": p_value, "fdr": false_discovery_rates(p_value)}
    return {prefix + name: pl.Series(values, dtype=pl.Float64).fill_nan(None) for name, values in columns.items()}


def simes(p_values: np.ndarray, weights: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Each group's p-value for a change in any member (Simes 1986; weights after Benjamini and Hochberg 1997).

    It holds for members that rise and fall together. Those without a p-value are left out.
    """
    used = np.flatnonzero(~np.isnan(p_values) & (weights > 0))
    used = used[np.lexsort((p_values[used], groups[used]))]
    members = pl.DataFrame({"group": groups[used], "weight": weights[used].astype(np.float64)})
    so_far = members.select(pl.col("weight").cum_sum().over("group")).to_series().to_numpy()
    totals, combined = np.bincount(groups[used], weights[used], count), np.full(count, np.nan)
    np.fmin.at(combined, groups[used], p_values[used] * totals[groups[used]] / so_far)
    return combined.clip(max=1)


def element_table(elements: pl.DataFrame, changes: Mapping[str, Change]) -> pl.DataFrame:
    """Activity is the geometric mean of the assays, so its log fold change is the mean of theirs."""
    means, effects, p_values = (
        np.array([getattr(change, name) for change in changes.values()]) for name in ("mean", "effect", "p_value")
    )
    effect = (effects * (means > 0)).sum(axis=0) / np.maximum((means > 0).sum(axis=0), 1)
    groups = np.tile(np.arange(len(elements)), len(changes))
    p_value = simes(p_values.ravel(), np.ones(len(groups)), groups, len(elements))
    table = elements.with_columns(mean=means[0], **outcome(effect, p_value))
    for name, change in changes.items() if len(changes) > 1 else ():
        table = table.with_columns(**outcome(change.effect, change.p_value, f"{name}_"))
    return table


def link_and_gene_tables(
    results: FinishedRun, strengths: Strengths, comparison: Comparison, model: str, elements: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A link's effect is that of its element, contact and promoter together. Only the element's change is tested."""
    pairs = DistinctLinks(results, strengths, model).pairs
    sides = []
    for side in comparison.sides:
        sums = [np.zeros(len(pairs.gene)) for _ in Terms._fields]
        for sample in side:
            sums = [total + term for total, term in zip(sums, strengths.terms(sample, pairs))]
        sides.append(Terms(*(total / len(side) for total in sums)))
    at_promoter = np.maximum(np.maximum(sides[0].pseudocount, sides[1].pseudocount), CLOSED)
    ours, theirs = (side.contact * side.promoter_state(at_promoter) for side in sides)
    own = elements[pairs.element]
    of_element = own["effect"].to_numpy()
    effect = of_element + np.log2(np.divide(ours, theirs, out=np.ones(len(own)), where=theirs > 0))
    # Where the promoter outweighs the element, the element is no evidence for the link's change.
    p_value = np.maximum(own["p_value"].to_numpy(), effect * of_element < 0)
    links = own.select("chrom", "start", "end").hstack(strengths.genes["gene_id", "gene_name"][pairs.gene])
    links = links.with_columns(
        strength=sides[0].strength,
        control_strength=sides[1].strength,
        element_effect=of_element,
        **outcome(effect, p_value),
    )
    return links, _gene_table(strengths.genes, pairs.gene, links)


def _gene_table(genes: pl.DataFrame, gene: np.ndarray, links: pl.DataFrame) -> pl.DataFrame:
    """The change in the summed strength of each gene's links. Strong links weigh more in its p-value too."""
    weight, effect = (links["strength"] + links["control_strength"]).to_numpy(), links["effect"].to_numpy()
    ours, theirs = (np.bincount(gene, weight / (1 + np.exp2(sign * effect)), len(genes)) for sign in (-1, 1))
    changed = (links["fdr"] < FDR).fill_null(False).to_numpy()
    return genes.select("gene_id", "gene_name").with_columns(
        links=np.bincount(gene, minlength=len(genes)),
        links_up=np.bincount(gene[changed & (effect > 0)], minlength=len(genes)),
        links_down=np.bincount(gene[changed & (effect < 0)], minlength=len(genes)),
        **outcome(
            np.log2(np.divide(ours, theirs, out=np.full(len(genes), np.nan), where=theirs > 0)),
            simes(links["p_value"].to_numpy(), weight, gene, len(genes)),
        ),
    )


def tf_table(affinities: RobustAffinities, changes: Mapping[str, Change]) -> pl.DataFrame:
    """A motif must go with the change across elements, and its effect must be the same from replicate to replicate."""
    main = next(iter(changes.values()))
    change = np.mean([least_squares(own.logs, own.model.matrix)[0] for own in changes.values()], axis=0)
    level = np.mean([own.logs.mean(axis=0) for own in changes.values()], axis=0)
    of_replicates = main.logs - main.logs.mean(axis=0)
    found = motif_effects(affinities, np.vstack([change, of_replicates]), np.where(main.mean > 0, level, np.nan))
    p_value = np.full(len(affinities.names), np.nan)
    if main.is_tested:
        across = moderated_test(found.effect[1:], main.model.matrix, np.zeros(len(p_value)), trust_high=True)
        p_value = np.maximum(found.p_value[0], across)
    return pl.DataFrame({"tf": affinities.names, "family": affinities.families} | outcome(found.effect[0], p_value))
