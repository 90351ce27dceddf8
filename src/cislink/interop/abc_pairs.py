"""Element-gene pairs with the columns of ABC's prediction tables."""

from typing import NamedTuple

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.contacts.powerlaw import REFERENCE
from cislink.elements.abc_tables import NORMALISED
from cislink.elements.signals import ASSAYS
from cislink.files.tsv import Column, Labels, row_texts
from cislink.interop.abc_lists import DECIMALS, Lists
from cislink.links.abc import contact_scaling
from cislink.links.engine import Engine
from cislink.links.models import Abc
from cislink.links.scores import EVERY_PAIR
from cislink.links.weights import Weights

SCORE = "ABC.Score"
_FROM_DISTANCE = "powerlaw_contact", "powerlaw_contact_reference"
_FROM_MAP = "hic_contact", "hic_contact_pl_scaled", "hic_pseudocount", "hic_contact_pl_scaled_adj"
_SCORES = "ABC.Score.Numerator", SCORE, "powerlaw.Score.Numerator", "powerlaw.Score"


class AbcPairs(NamedTuple):
    """`element` and `gene` are rows of the two lists. `values` are the pairs' own numbers, by column name."""

    element: np.ndarray
    gene: np.ndarray
    self_promoter: np.ndarray
    values: dict[str, np.ndarray]

    def where(self, chosen: np.ndarray) -> "AbcPairs":
        keep = np.flatnonzero(chosen)
        values = {name: column[keep] for name, column in self.values.items()}
        return AbcPairs(self.element[keep], self.gene[keep], self.self_promoter[keep], values)


class PairScorer:
    """Adds ABC's intermediate values to the engine's pairs."""

    def __init__(self, engine: Engine, model: Abc, activity: np.ndarray, lists: Lists, has_map: bool) -> None:
        self.engine, self.model, self.activity, self.has_map = engine, model, activity, has_map
        self._printed_activity = lists.enhancers["activity_base"].to_numpy().round(DECIMALS)
        self._list_rows = engine.landscape.genes["in_abc"].to_numpy().cumsum() - 1
        # By row of the gene list, and known once `pairs` has given all of the gene's.
        self.candidates, self.powerlaw_totals = np.zeros(len(lists.genes), np.int64), np.zeros(len(lists.genes))

    def pairs(self, weights: Weights, threshold: float, wanted: np.ndarray) -> AbcPairs:
        links, _ = self.engine.links(weights, self.activity, threshold, wanted)
        element, gene, geometry = links.element.astype(np.intp), self._list_rows[links.gene], self.engine.geometry
        distance = abs(geometry.near[element] - 2 * geometry.tss[links.gene]) / 2
        activity, expected = self._printed_activity[element], self.model.power_law(distance)
        by_distance, reference = activity * expected, REFERENCE(distance)
        if threshold == EVERY_PAIR:
            self.candidates += np.bincount(gene, minlength=len(self.candidates))
            self.powerlaw_totals += np.bincount(gene, by_distance, len(self.candidates))
        totals = self.powerlaw_totals[gene]
        totals[totals == 0] = np.nan
        powerlaw_score = np.where(links.self_promoter, 1, by_distance / totals)
        values = {"distance": distance, "powerlaw_contact": expected, "powerlaw_contact_reference": reference}
        values |= {"powerlaw.Score.Numerator": by_distance, "powerlaw.Score": powerlaw_score}
        values["ABC.Score.Numerator"] = activity * links.contact if self.has_map else by_distance
        values[SCORE] = np.where(links.self_promoter | np.isnan(totals), powerlaw_score, links.score)
        if self.has_map:
            # A chromosome that the map lacks has the power law as contact, and no pseudocount.
            contact, scaled, pseudocount = expected, expected, np.zeros_like(expected)
            if len(weights.map_contact):
                run = links.gene - weights.genes[0]
                contact = weights.map_contact[weights.offsets[run] + element - weights.first[run]].astype(np.float64)
                scaled = contact * contact_scaling(distance, expected, self.model)
                pseudocount = expected
            elif links.from_map.any():
                raise InputError("these weights lack the map's own contacts. Run cislink-weights with --export abc.")
            values |= dict(zip(_FROM_MAP, (contact, scaled, pseudocount, links.contact.astype(np.float64))))
            values["hic_contact_squared"] = contact**2
        return AbcPairs(element, gene, links.self_promoter, values)


class PairFormat:
    """All of ABC's pair columns. `trim` takes that many bases from both ends of an element, but never its last."""

    def __init__(self, lists: Lists, has_map: bool, missing: str = "", trim: int = 0) -> None:
        elements, genes = _element_columns(lists, has_map, trim), _gene_columns(lists, has_map, missing)
        self._elements, self._genes = (Labels.of(row_texts(table, DECIMALS, missing)) for table in (elements, genes))
        self._cell_type = row_texts(pl.DataFrame([[lists.cell_type]])).item()
        self._middle = *_FROM_DISTANCE, *(_FROM_MAP if has_map else ()), *_SCORES
        self._last = ("hic_contact_squared",) if has_map else ()
        self.header = [*elements.columns, *genes.columns, "distance", "isSelfPromoter"]
        self.header += [*self._middle, "CellType", *self._last]

    def columns(self, pairs: AbcPairs) -> list[Column]:
        return [
            (self._elements, pairs.element),
            (self._genes, pairs.gene),
            pairs.values["distance"],
            pairs.self_promoter,
            *(pairs.values[name] for name in self._middle),
            self._cell_type,
            *(pairs.values[name] for name in self._last),
        ]


def _assays(lists: Lists) -> list[str]:
    """ABC always has an accessibility column, and then H3K27ac's if that was given."""
    return ["atac" if "atac" in lists.assays else "dnase", *({"h3k27ac"} & set(lists.assays))]


def _known(table: pl.DataFrame, name: str) -> pl.Expr:
    return pl.col(name) if name in table.columns else pl.lit(None, pl.Float64)


def _element_columns(lists: Lists, has_map: bool, trim: int) -> pl.DataFrame:
    table, activity = lists.enhancers, pl.col("activity_base").round(DECIMALS)
    trimmed = ((pl.col("end") - pl.col("start") - 1) // 2).clip(0, trim)
    places = {"enh_midpoint": (pl.col("start") + pl.col("end")) / 2, "enh_idx": pl.row_index()}
    return table.select(
        *("chr", pl.col("start") + trimmed, pl.col("end") - trimmed, "name", "class", activity),
        activity.alias("activity_base_enh"),
        (activity**2).alias("activity_base_squared_enh"),
        *(_known(table, NORMALISED[assay]).alias(f"{NORMALISED[assay].lower()}_enh") for assay in _assays(lists)),
        **({} if has_map else places),
    )


def _gene_columns(lists: Lists, has_map: bool, missing: str) -> pl.DataFrame:
    table = lists.genes
    promoters = {
        f"{NORMALISED[assay].lower()}_prom": _known(table, f"{ASSAYS[assay]}.RPKM.quantile.TSS1Kb")
        for assay in _assays(lists)
    }
    return table.select(
        TargetGene="symbol",
        TargetGeneTSS="tss",
        TargetGeneExpression="Expression",
        TargetGenePromoterActivityQuantile="PromoterActivityQuantile",
        TargetGeneIsExpressed=lists.expressed.cast(pl.String).str.to_titlecase().fill_null(missing),
        TargetGeneEnsembl_ID=pl.col("Ensembl_ID").fill_null(missing),
        **promoters,
        **({} if has_map else {"gene_idx": pl.row_index()}),
    )
