"""From the change in each assay to that of elements, links, genes and TFs."""

from collections.abc import Mapping
from functools import reduce

import numpy as np
import polars as pl

from cislink.analysis.compare.compared_links import distinct_links
from cislink.analysis.contrast.comparisons import Comparison
from cislink.analysis.contrast.measurements import Change
from cislink.analysis.contrast.moderated import least_squares, moderated_test, variance_prior
from cislink.analysis.statistics import false_discovery_rates
from cislink.analysis.strength.strengths import CLOSED, Pairs, Strengths, Terms
from cislink.analysis.tfs.regression import activity_effects
from cislink.analysis.tfs.robust import RobustAffinities
from cislink.results.folder import FinishedRun

FDR = _SUM_P_VALUE = 0.05


def outcome(effect: np.ndarray, p_value: np.ndarray, prefix: str = "") -> dict[str, pl.Series]:
    """The columns that all tables have. They are empty where there was no test."""
    columns = {"effect": effect, "p_value": p_value, "fdr": false_discovery_rates(p_value)}
    return {prefix + name: pl.Series(values, dtype=pl.Float64).fill_nan(None) for name, values in columns.items()}


def simes(p_values: np.ndarray, groups: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each group's p-value for a change in any member (Simes 1986; with weights, Benjamini and Hochberg 1997).

    It holds for members that rise and fall together, too. Those without a p-value are left out.
    """
    combined, used = np.full(groups.max(initial=-1) + 1, np.nan), np.flatnonzero(~np.isnan(p_values))
    used = used[np.lexsort((p_values[used], groups[used]))]
    group, running = groups[used], np.r_[0, shares[used].cumsum()]
    before = running[np.searchsorted(group, group)]
    so_far, total = running[1:] - before, running[np.searchsorted(group, group, side="right")] - before
    np.fmin.at(combined, group, p_values[used] * total / so_far)
    return combined.clip(max=1)


def _in_any_assay(p_values: np.ndarray) -> np.ndarray:
    """`p_values` is assays x features."""
    return simes(p_values.ravel(), np.indices(p_values.shape)[1].ravel(), np.ones(p_values.size))


def element_table(elements: pl.DataFrame, changes: Mapping[str, Change]) -> pl.DataFrame:
    """Activity is the geometric mean of the assays, so its log fold change is the mean of theirs."""
    means, effects, p_values = (
        np.array([getattr(change, name) for change in changes.values()]) for name in ("mean", "effect", "p_value")
    )
    effect = (effects * (means > 0)).sum(axis=0) / np.maximum((means > 0).sum(axis=0), 1)
    table = elements.with_columns(mean=means[0], **outcome(effect, _in_any_assay(p_values)))
    if len(changes) > 1:
        for name, change in changes.items():
            table = table.with_columns(**outcome(change.effect, change.p_value, f"{name}_"))
    return table


def link_and_gene_tables(
    results: FinishedRun,
    strengths: Strengths,
    comparison: Comparison,
    model: str,
    elements: pl.DataFrame,
    changes: Mapping[str, Change],
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A link's effect is that of its element, contact and promoter together. Only the element's change is tested."""
    pairs, _, _ = distinct_links(results, strengths, model, strengths.genes)
    # A gene's own promoter may be a link even where no sample has any activity.
    active = reduce(np.logical_or, (strengths.activity.of(sample) > 0 for sample in strengths.samples))
    pairs = pairs.where(active[pairs.element])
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
    p_value = _unless_opposed(own["p_value"].to_numpy(), of_element, effect)
    links = own.select("chrom", "start", "end").hstack(strengths.genes["gene_id", "gene_name"][pairs.gene])
    links = links.with_columns(
        strength=sides[0].strength,
        control_strength=sides[1].strength,
        element_effect=of_element,
        **outcome(effect, p_value),
    )
    return links, _gene_table(strengths.genes, pairs, links, changes)


def _unless_opposed(p_value: np.ndarray, tested: np.ndarray, effect: np.ndarray) -> np.ndarray:
    """Where promoter and contact outweigh the `tested` change of the elements, that is no evidence for the `effect`."""
    return np.maximum(p_value, effect * tested < 0)


def _gene_table(genes: pl.DataFrame, pairs: Pairs, links: pl.DataFrame, changes: Mapping[str, Change]) -> pl.DataFrame:
    """The change in the summed strength of each gene's links.

    A gene changes if one of its links does, and if their sum does too. A weak link alone could not move the sum.
    """
    weight, of_links = (links["strength"] + links["control_strength"]).to_numpy(), links["effect"].to_numpy()
    rows, gene = np.unique(pairs.gene, return_inverse=True)
    share = weight / np.bincount(gene, weight)[gene]
    ours, theirs = (np.bincount(gene, share / (1 + np.exp2(sign * of_links))) for sign in (-1, 1))
    effect = np.log2(ours / theirs)
    tests = np.array([_summed_test(change, pairs.element, gene, share) for change in changes.values()])
    of_any, of_sum = simes(links["p_value"].to_numpy(), gene, share), _in_any_assay(tests[:, 1])
    p_value = np.maximum(of_any, np.where(of_sum < _SUM_P_VALUE, 0, of_sum))
    changed = (links["fdr"] < FDR).fill_null(False).to_numpy()
    table = genes.select("gene_id")[rows].with_columns(
        links=np.bincount(gene),
        links_up=np.bincount(gene[changed & (of_links > 0)], minlength=len(rows)),
        links_down=np.bincount(gene[changed & (of_links < 0)], minlength=len(rows)),
        **outcome(effect, _unless_opposed(p_value, tests[:, 0].mean(axis=0), effect)),
    )
    return genes["gene_id", "gene_name"].join(table, "gene_id", "left", maintain_order="left")


def _summed_test(change: Change, element: np.ndarray, gene: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Effects and p-values of each replicate's sum over a gene's elements, to which each gives its usual `share`."""
    relative, matrix = np.exp2(change.logs), change.model.matrix
    relative /= relative.mean(axis=0)
    sums = np.log2([np.bincount(gene, share * row[element]) for row in relative])
    p_value = np.full(sums.shape[1], np.nan)
    if change.is_tested:
        # A gene with one weak element varies more than a gene with many strong ones.
        usual, _ = variance_prior(change.logs, matrix, change.logs.mean(axis=0))
        noise = np.log(np.bincount(gene, share**2 * usual[element]))
        p_value = moderated_test(sums, matrix, noise, np.bincount(gene, share * change.has_zero[element]) > 0.25)
    return np.array([least_squares(sums, matrix)[0], p_value])


def tf_table(affinities: RobustAffinities, changes: Mapping[str, Change]) -> pl.DataFrame:
    """A motif must go with the change across elements, and its effect must be the same from replicate to replicate."""
    main = next(iter(changes.values()))
    change = np.mean([least_squares(own.logs, own.model.matrix)[0] for own in changes.values()], axis=0)
    level = np.mean([own.logs.mean(axis=0) for own in changes.values()], axis=0)
    of_replicates = main.logs - main.logs.mean(axis=0)
    found = activity_effects(affinities, np.vstack([change, of_replicates]), np.where(main.mean > 0, level, np.nan))
    p_value = np.full(len(affinities.names), np.nan)
    if main.is_tested:
        across = moderated_test(found.effect[1:], main.model.matrix, np.zeros(len(p_value)), trust_high=True)
        p_value = np.maximum(found.p_value[0], across)
    return pl.DataFrame({"tf": affinities.names, "family": affinities.families} | outcome(found.effect[0], p_value))
