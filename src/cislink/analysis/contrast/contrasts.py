"""All contrasts of a finished run."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from cislink.analysis.contrast.assays import ACTIVITY, element_assays, expression_assay, tested
from cislink.analysis.contrast.comparisons import CELL_TYPE, Comparison, comparisons_of, each_possible, level_of
from cislink.analysis.contrast.components import principal_components
from cislink.analysis.contrast.design import Design, shared_notes, value_of, with_design_table
from cislink.analysis.contrast.measurements import Change
from cislink.analysis.contrast.methods import method_of
from cislink.analysis.contrast.model import Replicate, require_columns
from cislink.analysis.contrast.tables import FDR, element_table, link_and_gene_tables, outcome, tf_table
from cislink.analysis.selection import chosen_model
from cislink.analysis.strength.common_activity import CommonActivity
from cislink.analysis.strength.strengths import Strengths
from cislink.analysis.tfs.robust import RobustAffinities, robust_affinities
from cislink.base.errors import InputError, examples
from cislink.cells.replicates import DONORS
from cislink.files.frames import labelled
from cislink.results.folder import FinishedRun

FEWEST_CELLS = 10
_LEVELS = ("elements", "links", "genes", "tfs")


@dataclass(frozen=True)
class Contrasts:
    """The tables that docs/contrasts.md describes. `explained` is each principal component's share of the variance."""

    summary: pl.DataFrame
    elements: pl.DataFrame
    links: pl.DataFrame
    genes: pl.DataFrame
    replicates: pl.DataFrame
    explained: list[float]
    model: str
    method: str
    notes: list[str]
    tfs: pl.DataFrame | None = None


def contrast_samples(
    results: FinishedRun,
    contrasts: Sequence[str],
    design_table: Path | None = None,
    covariates: str | None = None,
    model: str | None = None,
) -> Contrasts:
    design: Design = {sample: results.record(sample).get("design", []) for sample in results.samples}
    if design_table:
        design = with_design_table(design, design_table)
    require_columns(design, covariates)
    model = chosen_model(results, model)
    work = _Work(results, design, covariates, model)
    # One thread, so that no sum depends on the number of cores.
    with threadpool_limits(1):
        found = each_possible(comparisons_of(design, contrasts, work.notes), work.compare, work.notes)
        replicates, explained = work.components(found)
    parts = {name: [own.tables[name] for own in found if name in own.tables] for name in ("summary", *_LEVELS)}
    tables = {name: pl.concat(some, how="diagonal") for name, some in parts.items() if some}
    method = method_of(tables["summary"].to_dicts(), "tfs" in tables)
    notes = list(dict.fromkeys(work.notes))
    return Contrasts(**tables, replicates=replicates, explained=explained, model=model, method=method, notes=notes)


@dataclass(frozen=True)
class _Compared:
    comparison: Comparison
    assay: str
    replicates: list[Replicate]
    tables: dict[str, pl.DataFrame]


@dataclass
class _Work:
    results: FinishedRun
    design: Design
    covariates: str | None
    model: str
    notes: list[str] = field(default_factory=list)
    _affinities: dict[frozenset[str], RobustAffinities] = field(default_factory=dict)

    def compare(self, planned: Comparison) -> _Compared:
        comparison = self._without_small_groups(planned)
        strengths = Strengths(self.results, comparison.samples)
        common = strengths.activity
        self.notes += strengths.notes
        changes = self._changes(comparison, common)
        elements = element_table(common.elements, changes)
        links, genes = link_and_gene_tables(self.results, strengths, comparison, self.model, elements, changes)
        genes = self._with_expression(genes, comparison, common)
        tables = {
            "elements": elements.filter(np.any([own.mean > 0 for own in changes.values()], axis=0)),
            "links": links,
            "genes": genes.filter(pl.any_horizontal(pl.col("^(expression_)?effect$").is_not_null())),
        }
        best_first = "p_value", -pl.col("effect").abs()
        tables = {name: table.sort(best_first, nulls_last=True, maintain_order=True) for name, table in tables.items()}
        if self.results.has_affinities(comparison.samples[0]):
            tfs = tf_table(self._affinities_of(common), changes)
            tables["tfs"] = tfs.sort(-pl.col("effect"), maintain_order=True)
        elif self.results.run["settings"]["motifs"]:
            self.notes.append("These results are of format 1 and lack the elements' affinities. Run again to get TFs.")
        tables["summary"] = _summary(changes, tables)
        labels = {"contrast": comparison.contrast, "cell_type": comparison.cell_type}
        tables = {name: labelled(table, **labels) for name, table in tables.items()}
        assay, main = next(iter(changes.items()))
        return _Compared(comparison, assay, main.model.replicates, tables)

    def components(self, found: Sequence[_Compared]) -> tuple[pl.DataFrame, list[float]]:
        """Of the compared replicates, and of the other samples that have the first comparison's elements and assay."""
        first, records = found[0], self.results.run["samples"]
        sets, assays = ([records[name][key] for name in first.comparison.samples] for key in ("elements", "assays"))
        samples = [
            name
            for name, own in records.items()
            if own["assays"] in assays and (own["elements"] in sets or len(set(sets)) > 1) and not self._is_small(name)
        ]
        assay = element_assays(CommonActivity(self.results, samples))[0]
        points: list[Replicate] = []
        left = dict.fromkeys(samples)
        for own in found:
            if own.assay == assay.name:
                points += [replicate for replicate in own.replicates if replicate.files[0][0] in left]
                left = {sample: None for sample in left if sample not in own.comparison.samples}
        for sample in left:
            files = [(sample, at) for at in range(len(assay.values(sample)))]
            points.append(Replicate(sample, False, files, list(self.design[sample])))
        scores, explained = principal_components(assay, points)
        rows = [self._described(point, first.comparison.column) for point in points]
        table = pl.DataFrame(rows, dict.fromkeys(rows[0], pl.String))
        return table.with_columns(pc1=scores[:, 0], pc2=scores[:, 1]), explained.tolist()

    def _described(self, replicate: Replicate, column: str) -> dict[str, str | None]:
        samples = list(dict.fromkeys(sample for sample, _ in replicate.files))
        notes = shared_notes(self.design[samples[0]])
        return {
            "replicate": replicate.name,
            "condition": level_of(samples[0], notes, column),
            "cell_type": value_of(notes, CELL_TYPE),
            "donor": replicate.value(*DONORS),
            "batch": replicate.value("batch"),
            "samples": ",".join(samples),
        }

    def _is_small(self, sample: str) -> bool:
        return self.results.record(sample)["facts"].get("cells", FEWEST_CELLS) < FEWEST_CELLS

    def _without_small_groups(self, comparison: Comparison) -> Comparison:
        small = list(filter(self._is_small, comparison.samples))
        if small:
            self.notes.append(
                f"These groups have fewer than {FEWEST_CELLS} cells and were left out: {examples(small)}."
            )
        ours, theirs = ([sample for sample in side if sample not in small] for side in comparison.sides)
        if not (ours and theirs):
            raise InputError(f"{comparison.title}: one condition has no group of at least {FEWEST_CELLS} cells.")
        return comparison._replace(sides=(ours, theirs))

    def _changes(self, comparison: Comparison, common: CommonActivity) -> dict[str, Change]:
        main, *others = element_assays(common)
        if not common.shares_elements and self._has_replicates(comparison):
            raise InputError(
                f"{comparison.title}: each sample has its own elements, but replicates are tested on shared ones. "
                "Run again with --contrast or --elements shared."
            )
        changes = {main.name: tested(main, comparison, self.design, self.covariates)}
        for assay in others:
            try:
                changes[assay.name] = tested(assay, comparison, self.design, self.covariates)
            except InputError as error:
                self.notes.append(f"{error} The contrast uses {main.name} alone.")
        self.notes += _remarks(comparison, changes[main.name])
        if main.name == ACTIVITY and len(changes[ACTIVITY].logs) > 2 and self.results.run["format_version"] == 1:
            self.notes.append("These results are of format 1 and lack raw counts, so their activity was tested.")
        return changes

    def _has_replicates(self, comparison: Comparison) -> bool:
        assays = (element_assays(CommonActivity(self.results, [sample]))[0] for sample in comparison.samples)
        return sum(len(assay.values(sample)) for assay, sample in zip(assays, comparison.samples)) > 2

    def _with_expression(self, genes: pl.DataFrame, comparison: Comparison, common: CommonActivity) -> pl.DataFrame:
        stored = expression_assay({sample: common.element_set(sample) for sample in common.samples})
        if stored:
            assay, ids = stored
            # One table may serve both conditions, and then says nothing about them.
            with suppress(InputError):
                change = tested(assay, comparison, self.design, self.covariates)
                columns = outcome(change.effect, change.p_value, "expression_")
                own = pl.DataFrame({"gene_id": ids, **columns}).filter(change.mean > 0)
                return genes.join(own, "gene_id", "left", maintain_order="left")
        return genes

    def _affinities_of(self, common: CommonActivity) -> RobustAffinities:
        key = frozenset(self.results.record(sample)["elements"] for sample in common.samples)
        if key not in self._affinities:
            self._affinities[key] = robust_affinities(self.results, common.samples, common.elements)
        return self._affinities[key]


def _remarks(comparison: Comparison, change: Change) -> list[str]:
    model, remarks = change.model, []
    if not change.is_tested:
        cause = "there are no replicates" if len(model.replicates) == 2 else "too few elements have enough reads"
        if len(model.replicates) > 2 and not model.residual_df:
            cause = f"no replicate is left after adjusting for {' and '.join(model.covariates)}"
        remarks.append(f"{comparison.title}: {cause}, so there are effect sizes but no p-values.")
    owners = [sample for replicate in model.replicates for sample in dict(replicate.files)]
    if split := [sample for sample in comparison.samples if owners.count(sample) > 1]:
        remarks.append(
            f"The files of {examples(split)} were treated as biological replicates. "
            "Give lanes of one library the same value in a column 'replicate'."
        )
    return remarks


def _summary(changes: Mapping[str, Change], tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    main = next(iter(changes.values()))
    test = "DESeq2" if main.are_counts else "moderated t"
    row: dict[str, Any] = {
        "replicates": int(main.model.in_condition.sum()),
        "control_replicates": int((~main.model.in_condition).sum()),
        "assays": ",".join(changes),
        "covariates": ",".join(main.model.covariates),
        "test": test if main.is_tested else "none",
    }
    for name in _LEVELS:
        for direction, sign in (("up", 1), ("down", -1)):
            count = None
            if main.is_tested and name in tables:
                count = len(tables[name].filter(pl.col("fdr") < FDR, sign * pl.col("effect") > 0))
            row[f"{name}_{direction}"] = pl.Series([count], dtype=pl.Int64)
    return pl.DataFrame(row)
