"""What was done in a run's contrasts, as text for a paper."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from cislink.base.errors import examples

_TESTS = {
    "DESeq2": "Read counts in elements were tested with the negative binomial model of DESeq2 (Love et al. 2014) in "
    "PyDESeq2 {} (Muzellec et al. 2023), by likelihood ratios referred to an F distribution.",
    "moderated t": "The log2 signal in elements was tested with a moderated t-test whose prior variance followed the "
    "mean (Smyth 2004).",
    "none": "Where there were no replicates, only log2 fold changes were computed.",
}
_LINKS = (
    "A link took the p-value of its element. A gene's links were combined by Simes's method (Simes 1986), weighted "
    "by strength, provided that their summed signal also changed (moderated t-test, p < 0.05; Smyth 2004). False "
    "discovery rates were computed within each contrast by the Benjamini-Hochberg method."
)
_ASSAYS = "Each assay was tested on its own, and their p-values were combined by Simes's method (Simes 1986)."
_TFS = (
    "A motif's effect was the slope of the elements' log2 fold change on its affinity rank, adjusted for GC content, "
    "width and mean activity."
)
_TF_TEST = "Its p-value was the larger of those from a test across elements and a moderated t-test across replicates."


def method_of(summary: Sequence[Mapping[str, Any]], has_tfs: bool) -> str:
    """`summary` has the rows of that table."""
    contrasts = dict.fromkeys(row["contrast"] for row in summary)
    within = " within each cell type" if any(row["cell_type"] for row in summary) else ""
    covariates = dict.fromkeys(name for row in summary for name in row["covariates"].split(",") if name)
    adjusted = f", adjusting for {' and '.join(covariates)}" if covariates else ""
    tests = dict.fromkeys(row["test"] for row in summary)
    sentences = [f"Conditions were compared{within} ({examples(contrasts, 20)}){adjusted}."]
    sentences += [_TESTS[test].format(version("pydeseq2")) for test in tests]
    is_tested = list(tests) != ["none"]
    if is_tested and any("," in row["assays"] for row in summary):
        sentences.append(_ASSAYS)
    if is_tested:
        sentences.append(_LINKS)
    if has_tfs:
        sentences.append(f"{_TFS} {_TF_TEST}" if is_tested else _TFS)
    return " ".join(sentences)
