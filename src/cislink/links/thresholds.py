"""Each model's published threshold, and the data for which it holds."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import polars as pl

GABC_THRESHOLD = 0.02
# Of the human genome's 3.1 billion bases, a whole library covers about 2.8.
_GENOME_WIDE = 2_000_000_000
# Set by the ABC authors for 70% recall of CRISPR-validated pairs in K562, by (accessibility assay, has H3K27ac).
_ABC_THRESHOLDS = {
    ("dnase", True): {"map": 0.027, "distance": 0.017, "average": 0.016},
    ("dnase", False): {"map": 0.024, "distance": 0.016, "average": 0.016},
    ("atac", True): {"map": 0.025, "distance": 0.016, "average": 0.016},
    ("atac", False): {"map": 0.021, "distance": 0.013, "average": 0.012},
}


class Threshold(NamedTuple):
    value: float
    # "calibrated", "published" (gABC's one value for all inputs), "nearest" (not calibrated) or "user"
    origin: str


def choose_threshold(
    model: str, chosen: float | None, assays: Collection[str], contact: str, normalised: bool
) -> Threshold:
    """`contact` is `map`, `average` or `distance`. Without assays, the activity was given ready-made."""
    if chosen is not None:
        return Threshold(chosen, "user")
    if model == "gabc":
        return Threshold(GABC_THRESHOLD, "published")
    accessibility = "atac" if "atac" in assays else "dnase"
    value = _ABC_THRESHOLDS[accessibility, "h3k27ac" in assays][contact]
    return Threshold(value, "calibrated" if normalised and accessibility in assays else "nearest")


def is_human(assembly: str | None, genes: pl.DataFrame) -> bool:
    """By the assembly's name or, where no file tells that, by the genes' Ensembl IDs."""
    if assembly:
        return assembly in ("hg19", "hg38")
    return 2 * genes["gene_id"].str.contains(r"^ENSG\d").sum() > len(genes)


def unlike_calibration(facts: Mapping[str, Any], human: bool, covered: int) -> str | None:
    """What sets a sample apart from the data of ABC's thresholds. `covered` is how much genome has its signal."""
    reads = facts.get("reads", {})
    sources = {own.get("source", "reads") for own in reads.values()}
    differences = {
        "activity from a table or matrix": not reads,
        "peak files": "peaks" in sources,
        "bigWig files": "bigwig" in sources,
        "a genome other than human hg19 or hg38": not human,
        "H3K27ac alone": not reads.keys() & {"dnase", "atac"},
        "part of a genome": covered < _GENOME_WIDE,
        "reads that are not normalised by rank": facts.get("normalisation") != "rank",
    }
    return next((difference for difference, applies in differences.items() if applies), None)
