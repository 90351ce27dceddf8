"""ABC's folder Metrics, and its lists of parameters."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cislink.elements.abc_tables import file_labels
from cislink.elements.signals import ASSAYS
from cislink.files.tsv import write_tsv
from cislink.interop.abc_lists import BODIES, ELEMENTS, PROMOTERS, Lists

_COUNTED = {ELEMENTS: "countsEnhancers", PROMOTERS: "countsGeneTSS", BODIES: "countsGenes"}


class LinkCounts(NamedTuple):
    """The links of each gene, element and chromosome that has any, in a last column `count`."""

    by_gene: pl.DataFrame
    by_element: pl.DataFrame
    by_chromosome: pl.DataFrame


def count_links(lists: Lists, links: pl.DataFrame) -> LinkCounts:
    def counted(table: pl.DataFrame, rows: pl.Series) -> pl.DataFrame:
        return table.with_columns(count=np.bincount(rows.to_numpy(), minlength=len(table))).filter(pl.col("count") > 0)

    by_gene = counted(lists.genes.select(TargetGene="symbol"), links["gene"]).sort("TargetGene", "count")
    by_element = counted(lists.enhancers.select("chr", "start", "end"), links["element"])
    return LinkCounts(by_gene, by_element, by_element.group_by("chr", maintain_order=True).agg(pl.sum("count")))


def write_metrics(folder: Path, tag: str, counts: LinkCounts, summary: Mapping[str, Any]) -> None:
    folder.mkdir(parents=True)
    # The odd headers are ABC's.
    write_tsv(folder / "EnhancerPerGene.tsv", counts.by_gene.rename({"count": "0"}))
    write_tsv(folder / "GenesPerEnhancer.tsv", counts.by_element.rename({"count": "0"}))
    write_tsv(folder / "EnhancerGenePairsPerChrom.txt", counts.by_chromosome.rename({"chr": "", "count": "0"}))
    write_values(folder / f"QCSummary_{tag}.tsv", summary, "\t", "\r\n")


def write_values(path: Path, values: Mapping[str, Any], separator: str = " ", line_end: str = "\n") -> None:
    lines = (f"{name}{separator}{'' if value is None else value}{line_end}" for name, value in values.items())
    path.write_bytes("".join(lines).encode())


def qc_summary(lists: Lists, counts: LinkCounts, distances: pl.Series, peaks: pl.DataFrame | None) -> dict[str, Any]:
    """ABC's names in ABC's order. A value that cannot be known is None."""
    per_gene, per_element, per_chromosome = (table["count"] for table in counts)
    distances = distances.filter(distances > 0)
    of_peaks = {} if peaks is None else _widths(peaks.unique(["chrom", "start", "end"], maintain_order=True))
    return {
        "MedianEnhPerGene": per_gene.median(),
        "StdEnhPerGene": per_gene.std(),
        "MedianGenePerEnh": per_element.median(),
        "StdGenePerEnh": per_element.std(),
        "MeanEnhPerGene": per_gene.mean(),
        "MeanGenePerEnh": per_element.mean(),
        "MedianEGDist": distances.median(),
        "MeanEGDist": distances.mean(),
        "StdEGDist": distances.std(ddof=0),
        "NumEnhancersPerChrom": per_chromosome.median(),
        "MeanEnhancersPerChrom": per_chromosome.mean(),
        "NumEnhancers": len(per_element),
        "EG10th": distances.quantile(0.1, "linear"),
        "EG90th": distances.quantile(0.9, "linear"),
        "NumPeaks": of_peaks.get("Num"),
        **{name: of_peaks.get(name) for name in ("MedWidth", "MeanWidth", "StdWidth")},
        **{f"{name}Candidate": value for name, value in _widths(lists.enhancers).items()},
        **_read_counts(lists),
    }


def _widths(intervals: pl.DataFrame) -> dict[str, Any]:
    widths = intervals["end"] - intervals["start"]
    return {"Num": len(widths), "MedWidth": widths.median(), "MeanWidth": widths.mean(), "StdWidth": widths.std()}


def _read_counts(lists: Lists) -> dict[str, int]:
    """Each assay's total, and each file's where there are replicates."""
    totals = {}
    for assay in reversed(lists.assays):
        for kind, name in _COUNTED.items():
            coverage = lists.coverage[kind][assay]
            totals[f"{name}_{ASSAYS[assay]}"] = round(coverage.counts.sum())
            if len(coverage.counts) > 1:
                for label, counts in zip(file_labels(coverage), coverage.counts):
                    totals[f"{name}_{ASSAYS[assay]}.{label}"] = round(counts.sum())
    return totals
