"""The assays of a comparison's samples, added up by replicate and tested."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from cislink.analysis.contrast.comparisons import Comparison
from cislink.analysis.contrast.design import Design
from cislink.analysis.contrast.measurements import Change, change_in
from cislink.analysis.contrast.model import Replicate, linear_model, replicates_of
from cislink.analysis.strength.common_activity import CommonActivity
from cislink.base.errors import InputError
from cislink.elements.element_set import ElementSet

ACTIVITY, EXPRESSION = "activity", "expression"


class Assay(NamedTuple):
    """`values` gives a sample's files x features."""

    name: str
    are_counts: bool
    values: Callable[[str], np.ndarray]

    def of(self, replicate: Replicate) -> np.ndarray:
        return np.array([self.values(sample)[file] for sample, file in replicate.files], np.float64).sum(axis=0)


def element_assays(common: CommonActivity) -> list[Assay]:
    """Those that all samples have, accessibility first. Where the run kept no raw values, the activity."""
    stored, samples = common.element_set(common.samples[0]).replicates, common.samples

    def raw(name: str) -> Assay:
        are_counts = all(stored.are_counts(sample, name) for sample in samples)
        return Assay(name, are_counts, lambda sample: stored.values(sample, name))

    names = sorted(stored.assays(samples), key=lambda name: name == "h3k27ac") if common.shares_elements else []
    return list(map(raw, names)) if names else [Assay(ACTIVITY, False, lambda sample: common.of(sample)[None])]


def expression_assay(sets: Mapping[str, ElementSet]) -> tuple[Assay, pl.Series] | None:
    """RNA counts of cells or else TPM, if all these samples have them; and the genes that all have a value for."""
    ids = next(iter(sets.values())).genes["gene_id"]
    stored = {sample: own.gene_values(sample) for sample, own in sets.items() if own.genes["gene_id"].equals(ids)}
    for kind in ("rna_counts", EXPRESSION):
        if all(kind in stored.get(sample, ()) for sample in sets):
            known = np.flatnonzero(np.isfinite(sum(own[kind] for own in stored.values())))
            values = {sample: own[kind][None, known] for sample, own in stored.items()}
            return Assay(EXPRESSION, kind != EXPRESSION, values.__getitem__), ids[known]
    return None


def tested(assay: Assay, comparison: Comparison, design: Design, covariates: str | None) -> Change:
    """A file that several replicates of a condition share counts once."""
    distinct: dict[bytes, Replicate] = {}
    files = {sample: len(assay.values(sample)) for sample in comparison.samples}
    for replicate in replicates_of(comparison, design, assay.name, files):
        values = assay.of(replicate)
        if not values.any():
            raise InputError(f"{comparison.title}: {replicate.name} has no {assay.name} in any element. Leave it out.")
        first = distinct.setdefault(values.tobytes(), replicate)
        if first.is_control != replicate.is_control:
            raise InputError(
                f"{comparison.title}: {first.name} and {replicate.name} have the same {assay.name} values. "
                "Check that each has its own file."
            )
    model = linear_model(comparison, list(distinct.values()), covariates)
    return change_in(np.array([np.frombuffer(values) for values in distinct]), assay.are_counts, model)
