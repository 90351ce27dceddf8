"""Where a sample's signal came from, and what its user can therefore do about a fault."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Route(NamedTuple):
    if_noise: str
    if_shallow: str
    if_few_elements: str
    if_many_elements: str
    if_odd_widths: str


_FROM_CALLED_PEAKS = (
    "Raise --top-peaks or --macs-p-value; if you gave peaks, give all of them.",
    "Lower --top-peaks.",
    "Check the widths in --include-list, or lower --top-peaks so that fewer peaks merge.",
)
ROUTES = {
    "reads": Route(
        "Check that the file is not an input control and is on the annotation's assembly; "
        "otherwise use another library, or remove the sample from the sheet.",
        "Check that the file is complete, and add further runs or replicates as rows of the same sample.",
        *_FROM_CALLED_PEAKS,
    ),
    "bigwig": Route(
        "Check that the bigWig holds coverage, not a control or a log ratio, and is on the annotation's assembly; "
        "otherwise give the reads.",
        "Check that the bigWig is complete, or give the reads.",
        *_FROM_CALLED_PEAKS,
    ),
    "peaks": Route(
        "Check that the peaks are the sample's own and are on the annotation's assembly; otherwise give the reads.",
        "Give all of the sample's peaks, not only the strongest, or give the reads.",
        "Give all of the sample's peaks, or call them less strictly.",
        "Lower --top-peaks.",
        "Give narrow peaks with their summits.",
    ),
    "fragments": Route(
        "Check that the group is not empty droplets or dying cells, and remove those barcodes from the cell table.",
        "Merge similar groups in the cell table.",
        *_FROM_CALLED_PEAKS,
    ),
    "matrix": Route(
        "Check that the matrix holds raw counts, and that the group is not empty droplets or dying cells.",
        "Merge similar groups in the cell table.",
        "Give the matrix of all peaks, not only the variable ones.",
        "Give a matrix of the stronger peaks, not of tiles.",
        "Count the cells in about 500 bp around each summit, or give the fragments instead.",
    ),
    "regions": Route(
        "Check that the sample's column holds read counts or signal, not logarithms, ranks or a control; "
        "otherwise leave it out with --activity-columns.",
        "Check that its column is complete. Add a replicate's counts, or leave it out with --activity-columns.",
        "Give all of the sample's peaks, or call them less strictly.",
        "Keep the strongest regions, about 50 per Mb.",
        "Use about 500 bp around each summit.",
    ),
}


def route_of(facts: Mapping[str, Any], assay: str | None = None) -> str:
    """The key in ROUTES for one assay of a sample. Without `assay`, for the one that its elements came from."""
    reads = facts.get("reads", {})
    if "cells" in facts and assay != "h3k27ac":
        return "fragments" if reads else "matrix"
    if not reads:
        return "regions"
    # H3K27ac sorts after the accessibility assays.
    return reads[assay if assay else min(reads)].get("source", "reads")
