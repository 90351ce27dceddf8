"""A screen's tested pairs, matched to a run's genes and elements."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError, examples
from cislink.genome.chromosomes import require_shared
from cislink.genome.gene_names import match_genes
from cislink.genome.intervals import chromosomes_of, overlaps_any, renamed_like, with_one_spelling

LEAST_OF_A_CLASS = 10
LEAST_GENE_MATCH = 0.2
# On one assembly, over 90% of TSSs and of regulating elements are where the run has one; on two, under 25%.
LEAST_TSS_MATCH, LEAST_ELEMENT_MATCH = 0.5, 0.3
TSS_TOLERANCE = 5000
ANOTHER_ASSEMBLY = "These look like different assemblies; lift one over to the other."


@dataclass(frozen=True)
class Screen:
    """`pairs` has chrom, start, end, gene (a row number), gene_id, gene_name, regulated, effect and distance."""

    path: Path
    pairs: pl.DataFrame
    # How many of the file's rows are not among the pairs, by reason.
    left_out: Mapping[str, int]

    @property
    def labels(self) -> np.ndarray:
        return self.pairs["regulated"].to_numpy()

    @property
    def genes(self) -> np.ndarray:
        return np.unique(self.pairs["gene"].to_numpy())

    def require_both_classes(self, least: int, purpose: str) -> None:
        positives = int(self.labels.sum())
        if min(positives, len(self.pairs) - positives) < least:
            counts = [f"{reason}: {count:,}" for reason, count in self.left_out.items() if count]
            reasons = "; ".join(counts) if counts else "none"
            raise InputError(
                f"{positives:,} of the {len(self.pairs):,} usable pairs are regulated, but {purpose} needs at least "
                f"{least} that are and {least} that are not. Rows excluded: {reasons}. Use a larger screen.",
                self.path,
            )

    def within(self, elements: pl.DataFrame) -> "Screen":
        """The pairs on chromosomes that have elements."""
        chromosomes = chromosomes_of(elements)
        pairs = renamed_like(self.pairs, chromosomes).filter(pl.col("chrom").is_in(chromosomes))
        lost = {"no elements on the chromosome": len(self.pairs) - len(pairs)}
        screen = Screen(self.path, pairs, {**self.left_out, **lost})
        screen.require_both_classes(LEAST_OF_A_CLASS, "a benchmark")
        self.require_overlap(pairs, elements, "the run's elements")
        return screen

    def require_overlap(self, pairs: pl.DataFrame, elements: pl.DataFrame, source: str) -> None:
        hit = overlaps_any(pairs.filter("regulated"), elements)
        if hit.sum() < LEAST_ELEMENT_MATCH * len(hit):
            raise InputError(
                f"only {hit.sum():,} of {len(hit):,} regulating elements ({hit.mean():.0%}) overlap {source}. "
                + ANOTHER_ASSEMBLY,
                self.path,
            )


def matched_screen(path: Path, tested: pl.DataFrame, genes: pl.DataFrame, left_out: Mapping[str, int]) -> Screen:
    """`tested` has chrom, start, end, symbol, id, regulated, effect and tss; the last two may be null."""
    tested = with_one_spelling(tested)
    spelling = require_shared(chromosomes_of(tested), path, chromosomes_of(genes), "the genes")
    placed = tested.filter(pl.col("chrom").is_in(list(spelling))).with_columns(pl.col("chrom").replace(spelling))
    pairs = _with_genes(placed, genes)
    if len(pairs) < LEAST_GENE_MATCH * len(placed):
        names = placed.select(pl.when(pl.col("symbol") != "").then("symbol").otherwise("id")).to_series()
        raise InputError(
            f"only {len(pairs):,} of {len(placed):,} tested pairs ({len(pairs) / len(placed):.0%}) name a gene of the "
            f"annotation. The screen has {examples(names.unique(maintain_order=True), 3)}; the annotation has "
            f"{examples(genes['gene_name'], 3)} with the IDs {examples(genes['gene_id'], 3)}. Use the same names.",
            path,
        )
    _require_same_tss(path, pairs)
    lost = {"no genes on the chromosome": len(tested) - len(placed), "gene not found": len(placed) - len(pairs)}
    pairs = pairs.with_columns(distance=_distance(pl.coalesce("tss", "gene_tss")))
    columns = "chrom", "start", "end", "gene", "gene_id", "gene_name", "regulated", "effect", "distance"
    # One order, so that the bootstrap does not depend on the file's.
    screen = Screen(path, pairs.select(columns).sort("gene", *columns[1:3], *columns[6:]), {**left_out, **lost})
    screen.require_both_classes(LEAST_OF_A_CLASS, "a benchmark")
    return screen


def _with_genes(tested: pl.DataFrame, genes: pl.DataFrame) -> pl.DataFrame:
    """Each pair with the gene of its ID, or else of its symbol; of several such genes, the nearest."""
    by_id, by_symbol = (match_genes(tested[column], genes) for column in ("id", "symbol"))
    matches = pl.concat([by_id, by_symbol.join(by_id, on="name", how="anti")])
    facts = genes.select("gene_id", "gene_name", "all_tss", gene_chrom="chrom", gene_tss=pl.col("tss") - 1)
    pairs = pl.DataFrame([*tested[matches["name"]], *facts[matches["gene"]], *matches])
    return pairs.sort(_distance(pl.col("gene_tss")), "gene").unique("name", keep="first")


def _distance(tss: pl.Expr) -> pl.Expr:
    """From the element's midpoint. A gene on another chromosome is farther than any other."""
    along = ((pl.col("start") + pl.col("end")) / 2 - tss).abs()
    return pl.when(pl.col("chrom") == pl.col("gene_chrom")).then(along).otherwise(limits.COORDINATE)


def _require_same_tss(path: Path, pairs: pl.DataFrame) -> None:
    near = (pl.col("all_tss") - pl.col("tss")).abs().min() <= TSS_TOLERANCE
    stated = pairs.drop_nulls("tss").unique(["gene", "tss"]).explode("all_tss")
    agree = stated.group_by("gene").agg(near=near)["near"].to_numpy()
    if agree.sum() < LEAST_TSS_MATCH * len(agree):
        raise InputError(
            f"only {agree.sum():,} of {len(agree):,} genes ({agree.mean():.0%}) have their TSS within "
            f"{TSS_TOLERANCE:,} bases of one in the annotation. {ANOTHER_ASSEMBLY}",
            path,
        )
