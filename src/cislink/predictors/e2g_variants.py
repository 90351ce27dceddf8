"""The published variants of ENCODE-rE2G and scE2G, and which of them suits a sample."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cislink.base.errors import InputError, did_you_mean

DATA = Path(__file__).with_name("data")
FAMILIES = RE2G, SCE2G = "re2g", "sce2g"
_ASSAYS = {"dnase": "DNase", "atac": "ATAC"}


@dataclass(frozen=True)
class Inputs:
    """What a sample has. `contact` is `map`, `average` (a map pooled over cell types) or `distance`."""

    assays: Collection[str]
    contact: str
    rna_by_cell: bool = False


@dataclass(frozen=True, eq=False)
class Variant:
    """A logistic regression on ln(|feature| + 0.01), and the inputs that it was trained on."""

    name: str
    family: str
    released: bool
    accessibility: str
    h3k27ac: bool
    rna: bool
    contact: str
    tss_table: str
    threshold: float
    intercept: float
    weights: dict[str, float]

    def require(self, inputs: Inputs) -> None:
        """Stop if a feature cannot be computed. Ready-made activity has no assays, and passes for accessibility."""
        if self.contact != "distance" and inputs.contact == "distance":
            raise InputError(f"the model {self.name} needs a Hi-C map. Give --contacts, or choose a powerlaw model.")
        if self.h3k27ac and "h3k27ac" not in inputs.assays:
            raise InputError(f"the model {self.name} needs H3K27ac. Give those reads, or choose a model without it.")
        if self.rna and not inputs.rna_by_cell:
            raise InputError(
                f"the model {self.name} needs each cell's fragments and RNA counts. "
                "Give the count matrix with --expression, or choose an scATAC model."
            )
        if set(inputs.assays) == {"h3k27ac"}:
            raise InputError(f"the model {self.name} needs DNase or ATAC reads, but a sample has only H3K27ac.")

    def departures(self, inputs: Inputs) -> list[str]:
        """What the published threshold is not calibrated for, among these inputs."""
        reasons = []
        if not self.released:
            reasons.append("a variant that its authors have not released")
        if inputs.assays and self.accessibility not in inputs.assays:
            reasons.append(f"an assay other than {_ASSAYS[self.accessibility]}")
        if "h3k27ac" in inputs.assays and not self.h3k27ac:
            reasons.append("activity with H3K27ac")
        if self.contact == "map" and inputs.contact == "average":
            reasons.append("an average Hi-C map")
        return reasons


@cache
def variants() -> dict[str, Variant]:
    records = json.loads((DATA / "variants.json").read_text(encoding="utf-8"))
    return {name: Variant(name, **record) for name, record in records.items()}


def variant_named(name: str) -> Variant:
    for variant in variants().values():
        if variant.name.casefold() == name.casefold():
            return variant
    hint = did_you_mean(name, variants(), otherwise=f" The models are {', '.join(variants())}.")
    raise InputError(f"there is no ENCODE-rE2G or scE2G model '{name}'.{hint}")


def choose_variant(family: str, inputs: Inputs, name: str | Path | None = None) -> Variant:
    """The named variant if it is of this family, and otherwise the one that was trained on such inputs."""
    variant = variant_named(str(name)) if name else None
    if variant is None or variant.family != family:
        # The authors of scE2G support only the power-law variants.
        of_sce2g = "multiome_powerlaw_v3" if inputs.rna_by_cell else "scATAC_powerlaw_v3"
        variant = variant_named(_re2g_name(inputs) if family == RE2G else of_sce2g)
    variant.require(inputs)
    return variant


def _re2g_name(inputs: Inputs) -> str:
    if inputs.contact == "distance" and "atac" not in inputs.assays:
        raise InputError(
            "without a Hi-C map, ENCODE-rE2G has models only for ATAC reads. "
            "Give --contacts, or use such a model anyway with --e2g-model atac_powerlaw."
        )
    accessibility = "atac" if "atac" in inputs.assays else "dhs"
    mark = "_h3k27ac" if "h3k27ac" in inputs.assays else ""
    contact = {"map": "intact_hic", "average": "megamap", "distance": "powerlaw"}[inputs.contact]
    return f"{accessibility}{mark}_{contact}"
