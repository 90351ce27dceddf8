"""The share of eQTL-supported element-gene pairs among the best-scored links (Hecker et al. 2023)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

from cislink.analysis.eqtl.eqtl_files import Eqtls, match_eqtls, read_eqtls
from cislink.analysis.selection import assembly_of, by_annotation, chosen_samples, distinct_names, linked_models
from cislink.base.errors import InputError
from cislink.cells.coaccessibility import coaccessible_links, read_coaccessibility
from cislink.files.frames import labelled
from cislink.genome.gene_types import of_types
from cislink.genome.intervals import overlap_pairs
from cislink.links.scores import pair_keys
from cislink.predictors.opening import open_model
from cislink.results.folder import FinishedRun
from cislink.results.sample import Sample

TOP = (100_000, 200_000, 300_000)
FEWEST_SUPPORTED = 10
DISTANCE, COACCESSIBILITY = "distance", "coaccessibility"
_CURVE_POINTS = 50
_USUAL_MATCH = 0.9


@dataclass(frozen=True)
class EqtlOptions:
    tissues: Sequence[str] = ()
    min_probability: float = 0.0
    top: Sequence[int] = TOP
    coaccessibility: Path | None = None
    # Only the links of genes of these types, and of elements further than this from every TSS, are ranked.
    gene_types: Sequence[str] = ()
    beyond_tss: int | None = None
    # A variant supports the elements within this many bases.
    margin: int = 0
    # Whether to count variant-gene pairs, each by its best element, rather than element-gene pairs.
    by_variant: bool = False


@dataclass(frozen=True)
class EqtlRecall:
    """docs/analyses.md describes each table."""

    summary: pl.DataFrame
    curves: pl.DataFrame
    tests: pl.DataFrame | None
    notes: list[str]


class Ranking:
    """One predictor's best scores, and its scores for some watched pairs. Fed piece by piece, in bounded memory."""

    def __init__(self, watched: np.ndarray, most: int) -> None:
        self._watched, self._most, self._best = watched, most, np.empty(0, np.float32)
        self._least = np.finfo(np.float32).smallest_subnormal
        self.scores = np.full(len(watched), np.nan, np.float32)

    def add(self, keys: np.ndarray, scores: np.ndarray) -> None:
        """`keys` are sorted. A score of 0 is no link."""
        if not len(keys):
            return
        rows = np.searchsorted(keys, self._watched).clip(max=len(keys) - 1)
        found = keys[rows] == self._watched
        self.scores[found] = scores[rows[found]]
        self._best = np.concatenate([self._best, scores[scores >= self._least]])
        if len(self._best) > 2 * self._most:
            self._least = np.partition(self._best, -self._most)[-self._most]
            self._best = self._best[self._best >= self._least]

    def recall(self, supported: np.ndarray, tops: np.ndarray, counted_as: np.ndarray) -> pl.DataFrame:
        """Supported pairs with the same number in `counted_as` count once, by their best score.

        Pairs that tie at the cut count by the share of them that fits, so the order of rows does not matter.
        """
        groups, group = np.unique(counted_as, return_inverse=True)
        scores = np.zeros(len(groups), np.float32)
        np.maximum.at(scores, group, np.nan_to_num(self.scores[supported]))
        best, scores = np.sort(-self._best), np.sort(-scores)
        links, found = np.minimum(tops, len(best)), np.zeros(len(tops))
        if len(best):
            cuts = best[links - 1]
            above, through = (np.searchsorted(best, cuts, side) for side in ("left", "right"))
            sure, tied = (np.searchsorted(scores, cuts, side) for side in ("left", "right"))
            found = sure + (tied - sure) * (links - above) / (through - above)
        counts = {"top": tops, "links": links, "supported": len(scores), "found": found}
        return pl.DataFrame(counts | {"recall": found / len(scores)})


def eqtl_recall(
    results: FinishedRun, paths: Sequence[Path], options: EqtlOptions, samples: Sequence[str] | None = None
) -> EqtlRecall:
    linked_models(results)
    tables = [read_eqtls(path, options.tissues, options.min_probability) for path in paths]
    names = distinct_names([path.name for path in paths])
    pairs = read_coaccessibility(options.coaccessibility) if options.coaccessibility else None
    most = max(options.top)
    tops = np.union1d(np.geomspace(10, most, _CURVE_POINTS).round().clip(max=most), options.top).astype(int)
    curves, too_few, notes = [], [], []
    for genes, group in by_annotation(results, chosen_samples(results, samples)):
        assembly = assembly_of(results, group[0])
        sets = {name: match_eqtls(table, genes, path, assembly) for name, path, table in zip(names, paths, tables)}
        notes += [
            f"Only {eqtls.gene_match:.0%} of the genes in {name} match a gene of the annotation."
            for name, eqtls in sets.items()
            if eqtls.gene_match < _USUAL_MATCH
        ]
        outside = None if pairs is None else coaccessible_links(pairs, genes)
        for sample in group:
            found = _supported(results, results.sample(sample), sets, outside, options)
            for name, supported, counted_as, rankings in found:
                if (count := len(np.unique(counted_as))) < FEWEST_SUPPORTED:
                    too_few.append(
                        f"{name} supports only {count} scored element-gene pairs of '{sample}', with its "
                        f"{len(sets[name].pairs):,} eQTLs; recall needs {FEWEST_SUPPORTED}. "
                        "Check the assembly, or use more eQTLs."
                    )
                    continue
                for predictor, ranking in rankings.items():
                    recall = ranking.recall(supported, tops, counted_as)
                    curves.append(labelled(recall, sample=sample, eqtls=name, predictor=predictor))
    if not curves:
        raise InputError(too_few[0])
    summary = pl.concat(curves).filter(pl.col("top").is_in(list(options.top)))
    notes = [*dict.fromkeys(notes), *too_few, *_short_lists(summary)]
    return EqtlRecall(summary, pl.concat(curves), _paired_tests(summary), notes)


def _supported(
    results: FinishedRun, sample: Sample, sets: Mapping[str, Eqtls], outside: pl.DataFrame | None, options: EqtlOptions
) -> Iterator[tuple[str, np.ndarray, np.ndarray, dict[str, Ranking]]]:
    """Each set's supported pairs, as rows of the rankings, and what each is counted as.

    Only pairs that both ABC and gABC score count, to be fair. A trained model that leaves one out has missed it.
    """
    elements, keys, variants = sample.cohort.element_set.elements, {}, {}
    for name, eqtls in sets.items():
        widened = eqtls.pairs.with_columns((pl.col("start") - options.margin).clip(0), pl.col("end") + options.margin)
        variants[name], element = overlap_pairs(widened, elements)
        keys[name] = pair_keys(element, eqtls.pairs["gene"].to_numpy()[variants[name]])
    watched, most = np.unique(np.concatenate(list(keys.values()))), max(options.top)
    ranked_elements, ranked_genes = _ranked_elements(sample, options), _ranked_genes(sample, options)
    rankings = {name: Ranking(watched, most) for name in (*results.models, DISTANCE)}
    for name in results.models:
        for pairs, _ in open_model(results, sample, name).pairs(np.flatnonzero(ranked_genes)):
            ranked = ranked_elements[pairs.element]
            found_keys = pair_keys(pairs.element, pairs.gene)[ranked]
            rankings[name].add(found_keys, pairs.score[ranked])
            if name == next(iter(sample.cohort.models)):
                rankings[DISTANCE].add(found_keys, 1 / (1 + pairs.distance[ranked]))
    scored = reduce(np.logical_and, (~np.isnan(rankings[name].scores) for name in sample.cohort.models))
    if outside is not None:
        found_keys, scores = _on_elements(outside, elements)
        ranked = ranked_elements[found_keys >> 32] & ranked_genes[found_keys & 0xFFFFFFFF]
        rankings[COACCESSIBILITY] = Ranking(watched, most)
        rankings[COACCESSIBILITY].add(found_keys[ranked], scores[ranked])
    for name in sets:
        rows = np.searchsorted(watched, keys[name])
        counted_as = variants[name] if options.by_variant else rows
        yield name, rows[scored[rows]], counted_as[scored[rows]], rankings


def _ranked_genes(sample: Sample, options: EqtlOptions) -> np.ndarray:
    return sample.reported & of_types(sample.genes, options.gene_types) if options.gene_types else sample.reported


def _ranked_elements(sample: Sample, options: EqtlOptions) -> np.ndarray:
    landscape, reach = sample.cohort.landscape, options.beyond_tss
    if reach is None:
        return np.ones(len(landscape.starts), bool)
    tss = np.sort(landscape.all_tss[0])
    return np.searchsorted(tss, landscape.starts - reach) == np.searchsorted(tss, landscape.ends + reach)


def _on_elements(links: pl.DataFrame, elements: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The sorted keys of the pairs that the links overlap, and the best score of each."""
    rows, element = overlap_pairs(links, elements)
    pairs = links[rows].select(pl.col("score").cast(pl.Float32), key=pair_keys(element, links["gene"].to_numpy()[rows]))
    best = pairs.group_by("key").max().sort("key")
    return best["key"].to_numpy(), best["score"].to_numpy()


def _short_lists(summary: pl.DataFrame) -> list[str]:
    short = summary.filter(pl.col("links") < pl.col("top")).group_by("predictor", maintain_order=True)
    return [
        f"{predictor} has as few as {links:,} scored links, so its recall at the top {top:,} uses all of them."
        for predictor, links, top in short.agg(pl.col("links").min(), pl.col("top").max()).iter_rows()
    ]


def _paired_tests(summary: pl.DataFrame) -> pl.DataFrame | None:
    """Wilcoxon's signed-rank test between predictors, over the combinations of sample and eQTL file."""
    from scipy.stats import wilcoxon

    rows = []
    for (top,), some in summary.group_by("top", maintain_order=True):
        recalls = {name: part["recall"].to_numpy() for (name,), part in some.group_by("predictor", maintain_order=True)}
        for first, second in combinations(recalls, 2):
            gains = recalls[first] - recalls[second]
            if len(gains) > 1:
                p_value = wilcoxon(gains).pvalue if gains.any() else 1.0
                rows.append((top, first, second, len(gains), gains.mean(), p_value))
    columns = ["top", "predictor", "other", "cases", "mean_difference", "p_value"]
    return pl.DataFrame(rows, columns, orient="row") if rows else None
