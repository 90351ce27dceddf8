"""The samples in whose enhancers a trait's non-coding variants lie more often than expected."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from cislink.analysis.statistics import false_discovery_rates
from cislink.analysis.variants.enrichment_loci import (
    LOCUS_GAP,
    MOST_PIP,
    NEAR_TSS,
    NONCODING,
    not_shared,
    of_traits,
    positions_of,
    weighted_enhancers,
    weighted_loci,
)
from cislink.analysis.variants.enrichment_null import REACH, Enhancers, Loci, trait_sums
from cislink.analysis.variants.findings import Findings
from cislink.base.errors import InputError, examples
from cislink.genome.intervals import chromosomes_of
from cislink.results.wording import length

FDR, FEW_LOCI = 0.05, 10
# No genome-wide map has so few enhancers on so many chromosomes.
_FEW_ENHANCERS, _MANY_CHROMOSOMES = 1000, 10
_COVERED = "the part of the genome that has linked enhancers"
_COLUMNS: dict[Any, Any] = {
    **dict.fromkeys(("trait", "sample"), pl.String),
    **dict.fromkeys(("enrichment", "ci_low", "ci_high", "p_value", "fdr", "observed", "expected"), pl.Float64),
    **dict.fromkeys(("loci", "loci_in_enhancers", "variants", "variants_in_enhancers"), pl.Int64),
    **dict.fromkeys(("conditional_enrichment", "conditional_p_value"), pl.Float64),
}
_Tally = dict[str, np.ndarray]


def trait_enrichment(
    variants: pl.DataFrame,
    samples: Sequence[str],
    enhancers: Callable[[str], pl.DataFrame],
    genes: pl.DataFrame,
    background: pl.DataFrame | None = None,
    published: bool = False,
) -> Findings:
    """One row for each trait and sample, best first. `enhancers` gives a sample's intervals and their `activity`.

    `genes` gives the `tss` of the protein-coding genes.
    `published` links are often passed on with only the rows that hold a variant, and are then not tested.
    """
    chromosomes, controls = chromosomes_of(variants), None
    if background is not None:
        chromosomes += [chrom for chrom in chromosomes_of(background) if chrom not in chromosomes]
        controls = np.unique(positions_of(background.filter(NONCODING), chromosomes))
    traits, loci = weighted_loci(variants, chromosomes, genes)
    if not len(loci.weight):
        return _untested("no variant is non-coding and has a PIP above 0")
    everywhere, tallies, sizes = np.sort(positions_of(variants, chromosomes)), [], []

    def placed_in(sample: str) -> Enhancers:
        return weighted_enhancers(enhancers(sample), chromosomes)

    for sample in samples:
        placed = placed_in(sample)
        if published:
            held = (_counts(everywhere, placed.starts + shift, placed.ends + shift) for shift in (0, LOCUS_GAP))
            sizes.append((len(placed.starts), np.count_nonzero(placed.high), *map(np.count_nonzero, held)))
        tally = trait_sums(loci, placed, len(traits)) | {"rate_error": np.zeros(len(traits))}
        if not tally["variants"].any():
            continue
        if controls is not None:
            tally |= _against_background(tally, controls, placed, sample)
        tallies.append(pl.DataFrame({"trait": traits, "sample": sample, **tally}).filter(pl.col("variants") > 0))
    if not tallies:
        return _untested(f"no non-coding variant lies in {_COVERED}")
    if published and _is_cut_down(np.array(sizes)):
        return _untested("the links seem to have been cut down to those that hold a variant. Give genome-wide links")
    table = _ranked(_tested(pl.concat(tallies)))
    table = _with_conditional_tests(table, traits, loci, placed_in).select(*_COLUMNS).cast(_COLUMNS)
    return Findings(table, _notes(table, len(loci.weight)), method=_method(controls))


def _untested(reason: str) -> Findings:
    return Findings(pl.DataFrame(schema=_COLUMNS), [f"Enrichment was not tested: {reason}."])


def _counts(positions: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """How many of the sorted positions each interval holds."""
    return np.searchsorted(positions, ends) - np.searchsorted(positions, starts)


def _against_background(tally: _Tally, controls: np.ndarray, enhancers: Enhancers, sample: str) -> _Tally:
    """The background sets the expected sum. The shifts still tell how much linked variants make it vary."""
    held = _counts(controls, enhancers.starts, enhancers.ends)
    covered = _counts(controls, enhancers.low, enhancers.high).sum()
    if not covered:
        raise InputError(
            f"for {sample}, no non-coding variant of --background lies in {_COVERED}. "
            "Give a genome-wide background, or leave it out to use the built-in null."
        )
    # A background that misses every enhancer counts as one hit, and so as very uncertain.
    rate = max(held @ enhancers.level, 1) / covered
    expected = rate * tally["weight"]
    scale = np.divide(expected, tally["expected"], out=np.ones(len(expected)), where=tally["expected"] > 0)
    scaled = {name: scale * tally[name] for name in ("variance", "third_cumulant", "alone")}
    # Against a background it is also chance whether a locus lies in a region that is rich in enhancers.
    scaled["variance"] += (
        scale**2 * tally["expected_squared"]
        - 2 * scale * rate * tally["expected_by_weight"]
        + rate**2 * tally["weight_squared"]
    )
    # The rate's squared relative error. The background's variants in one enhancer are likely to be in LD.
    levels = enhancers.level[held > 0] if held.any() else np.ones(1)
    return scaled | {"expected": expected, "rate_error": np.full(len(expected), levels @ levels / levels.sum() ** 2)}


def _is_cut_down(sizes: np.ndarray) -> bool:
    """Each sample's row has its enhancers, their chromosomes, and how many hold a variant, in place and shifted."""
    enhancers, _, held, held_by_chance = sizes.sum(axis=0)
    most_enhancers, most_chromosomes = sizes[:, :2].max(axis=0)
    is_sparse = most_enhancers < _FEW_ENHANCERS and most_chromosomes >= _MANY_CHROMOSOMES
    return bool(held > 2 * held_by_chance and (is_sparse or held > 0.9 * enhancers))


def _tested(tallies: pl.DataFrame) -> pl.DataFrame:
    from scipy.special import gammaincc, gammaincinv

    names = "observed", "expected", "variance", "third_cumulant", "alone", "rate_error"
    observed, expected, variance, third, alone, rate_error = tallies.select(names).to_numpy().T
    with np.errstate(divide="ignore", invalid="ignore"):
        # The tail is that of a gamma distribution with the null's first three cumulants. It is never below the exact
        # chance that one locus gives as much, which is what matters where enhancers are rarely hit.
        shape = 4 / np.maximum(third / variance**1.5, 0.01) ** 2
        z = (observed - expected) / np.sqrt(variance + rate_error * expected**2)
        p_value = np.maximum(gammaincc(shape, np.maximum(shape + z * np.sqrt(shape), 0)), -np.expm1(-alone))
        # The interval is a Poisson count's, in units of the weight that one independent hit carries.
        unit = variance / expected + rate_error * observed
        low, high = gammaincinv(observed / unit, 0.025), gammaincinv(observed / unit + 1, 0.975)
        return tallies.with_columns(
            enrichment=observed / expected,
            ci_low=np.where(observed > 0, low, 0) * unit / expected,
            ci_high=high * unit / expected,
            p_value=np.where((observed > 0) & (variance > 0), p_value, 1),
        ).fill_nan(None)


def _ranked(table: pl.DataFrame) -> pl.DataFrame:
    table = table.sort("trait", "p_value", -pl.col("enrichment"), "sample", nulls_last=True)
    by_trait = table["trait", "p_value"].partition_by("trait")
    rates = np.concatenate([false_discovery_rates(own["p_value"].to_numpy()) for own in by_trait])
    return table.with_columns(fdr=rates).sort(pl.col("p_value").min().over("trait"), maintain_order=True)


def _with_conditional_tests(
    table: pl.DataFrame, traits: list[str], loci: Loci, placed_in: Callable[[str], Enhancers]
) -> pl.DataFrame:
    """Test each further significant sample again, on only the enhancers that the trait's best sample lacks.

    Cell types share many enhancers, so a trait that acts in one is enriched in unrelated ones too.
    """
    further = table.filter(pl.col("fdr") < FDR).with_columns(best=pl.col("sample").first().over("trait"))
    further = further.filter(pl.col("sample") != pl.col("best"))
    if further.is_empty():
        return table.with_columns(conditional_enrichment=None, conditional_p_value=None)
    placed_in_best, tallies = cache(placed_in), []
    for (sample,), rows in further.group_by("sample"):
        placed = placed_in(str(sample))
        for (best,), own in rows.group_by("best"):
            numbers = [traits.index(trait) for trait in own["trait"]]
            tally = trait_sums(of_traits(loci, numbers), not_shared(placed, placed_in_best(best)), len(traits))
            tallies.append(pl.DataFrame({"trait": traits, "sample": sample, **tally, "rate_error": 0.0})[numbers])
    again = _tested(pl.concat(tallies))
    again = again.select("trait", "sample", conditional_enrichment="enrichment", conditional_p_value="p_value")
    return table.join(again, on=["trait", "sample"], how="left", maintain_order="left")


def _notes(table: pl.DataFrame, variants: int) -> list[str]:
    traits, notes = table.group_by("trait", maintain_order=True).agg(pl.col("loci", "variants").max()), []
    if (tested := traits["variants"].sum()) < 0.95 * variants:
        notes.append(
            f"Enrichment was tested on the {tested:,} of {variants:,} non-coding variants that lie in {_COVERED}."
        )
    if few := traits.filter(pl.col("loci") < FEW_LOCI)["trait"].to_list():
        notes.append(f"With fewer than {FEW_LOCI} loci, the test of enrichment has little power for {examples(few)}.")
    return notes


def _method(controls: np.ndarray | None) -> str:
    null = "The expected sum and its spread came from"
    if controls is not None:
        null = f"The expected sum came from {len(controls):,} background variants, and its spread from"
    return (
        "For each trait and sample, the PIPs of non-coding variants in active, linked, non-promoter elements were "
        f"capped at {MOST_PIP:g}, weighted by the rank of the element's activity, and summed. "
        "Enrichment is the observed over the expected sum. "
        f"Credible sets within {length(LOCUS_GAP)} formed one locus. {null} shifting each locus as a whole by up to "
        f"{length(REACH)}, after Trynka et al. 2015, among the shifts that kept its most probable variant within "
        f"{length(NEAR_TSS)} of a protein-coding gene's TSS, or beyond that. P-values are one-sided, and were adjusted "
        "over each trait's samples (Benjamini and Hochberg 1995). Further significant samples were tested again "
        "without the enhancers that they share with the trait's best sample."
    )
