"""How the samples of a run differ in links, genes and TFs (after Hecker et al. 2023)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from cislink.analysis.compare.compared_links import ComparedLinks
from cislink.analysis.compare.gene_sets import GeneSets
from cislink.analysis.expression.sample_expression import LEAST_TPM, SampleExpression, Specificity
from cislink.analysis.selection import chosen_model, chosen_samples, genes_of_samples
from cislink.analysis.strength.activity_scale import CLEAR_FOLD
from cislink.analysis.strength.strengths import Strengths
from cislink.analysis.tfs.activity import METHOD as TF_METHOD
from cislink.analysis.tfs.activity import compared_tfs
from cislink.base.errors import InputError
from cislink.files.frames import labelled
from cislink.results.folder import FinishedRun

MOST_SAMPLES = 2000
MOST_INTERSECTIONS = MOST_SETS = 100
TOP_LINKS = 200
FEATURES = ("links", "unique_share", "mean_activity", "mean_contact", "mean_distance")
_USUAL_MATCH = 0.5


@dataclass(frozen=True)
class ComparedSamples:
    """docs/compare.md describes each table. One that could not be made is None, and a note says why."""

    summary: pl.DataFrame
    links: pl.DataFrame
    top_links: pl.DataFrame
    intersections: pl.DataFrame
    similarity: pl.DataFrame
    notes: list[str]
    model: str
    method: str
    specific_genes: pl.DataFrame | None = None
    gene_features: pl.DataFrame | None = None
    enrichment: pl.DataFrame | None = None
    tfs: pl.DataFrame | None = None


def compare_samples(
    results: FinishedRun,
    gene_sets: Path | None = None,
    expression: Path | None = None,
    model: str | None = None,
    samples: Sequence[str] | None = None,
) -> ComparedSamples:
    samples, model = chosen_samples(results, samples), chosen_model(results, model)
    if not 2 <= len(samples) <= MOST_SAMPLES:
        raise InputError(
            f"a comparison takes 2 to {MOST_SAMPLES:,} samples, not {len(samples):,}. Choose them with --sample."
        )
    genes, notes = _shared_genes(results, samples)
    sets = GeneSets(gene_sets, genes) if gene_sets else None
    tpm = SampleExpression(results, expression, genes)
    specificity = Specificity(tpm, samples)
    if specificity.obstacle and gene_sets:
        raise InputError(f"--gene-sets cannot be used: {specificity.obstacle}")
    strengths = Strengths(results, samples)
    compared = ComparedLinks(results, strengths, model, genes)
    overlap, links = compared.overlap, compared.table()
    found = ComparedSamples(
        compared.summary(),
        links,
        _top_links(links),
        overlap.intersections(MOST_INTERSECTIONS),
        overlap.similarity(),
        [*notes, *strengths.notes, *compared.notes],
        model,
        _method(strengths, model, specificity),
    )

    if specificity.obstacle:
        found.notes.append(f"Specific genes were skipped: {specificity.obstacle}")
    else:
        found = _with_genes(found, results, compared, specificity, sets)
    if not all(map(results.has_affinities, samples)):
        cause = "come from a release that did not keep them" if results.has_gene_tf(samples[0]) else "have none"
        found.notes.append(
            f"TFs were skipped: they need the elements' affinities, and these results {cause}. "
            "Run again with --fasta and --motifs."
        )
        return found
    tfs = compared_tfs(results, strengths.activity, tpm)
    return replace(found, tfs=tfs, method=f"{found.method} {TF_METHOD}")


def _top_links(links: pl.DataFrame) -> pl.DataFrame:
    """Each sample's most specific links. Of two that differ as much, the stronger comes first."""
    merit = pl.col("log2_fold_change") * pl.col("strength").sqrt()
    columns = "strongest_in", "gene_name", "gene_id", "chrom", "start", "end", "log2_fold_change", "strength"
    unique = links.select(columns).filter(links["unique_to"].is_not_null())
    ranked = unique.sort(merit, descending=True, maintain_order=True)
    return ranked.filter(pl.int_range(pl.len()).over("strongest_in") < TOP_LINKS)


def _method(strengths: Strengths, model: str, specificity: Specificity) -> str:
    links = (
        f"Links ({model}) were compared by strength. {strengths.method} A link was called specific to a sample if its "
        f"strength, with a pseudocount set by sequencing depth, was at least {CLEAR_FOLD} times that in every other "
        "sample."
    )
    return links if specificity.obstacle else f"{links} {specificity.method}"


def _shared_genes(results: FinishedRun, samples: Sequence[str]) -> tuple[pl.DataFrame, list[str]]:
    """A link to a gene that another sample's annotation lacks would look unique, so such genes are left out."""
    genes = genes_of_samples(results, samples)
    shared = genes.filter("in_all")
    if shared.is_empty():
        raise InputError(
            "the samples' annotations share no gene ID, so their links cannot be compared. Use one kind of ID."
        )
    if len(shared) == len(genes):
        return shared, []
    return shared, [f"Only the {len(shared):,} of {len(genes):,} genes that are in every annotation are compared."]


def _feature_tests(genes: pl.DataFrame) -> pl.DataFrame:
    """Two-sided Mann-Whitney tests of the `specific` genes against the rest, on the genes that have each feature."""
    from scipy.stats import mannwhitneyu

    rows = []
    for feature in FEATURES:
        values, specific = genes[feature].cast(pl.Float64).to_numpy(), genes["specific"].to_numpy()
        ours, rest = (values[group & ~np.isnan(values)] for group in (specific, ~specific))
        if len(ours) and len(rest):
            u, p = mannwhitneyu(ours, rest)
            rows.append((feature, len(ours), len(rest), np.median(ours), np.median(rest), u / len(ours) / len(rest), p))
    counts = dict.fromkeys(("specific_genes", "other_genes"), pl.Int64)
    measures = dict.fromkeys(("specific_median", "other_median", "auc", "p_value"), pl.Float64)
    return pl.DataFrame(rows, {"feature": pl.String} | counts | measures, orient="row")


def _with_features(genes: pl.DataFrame, results: FinishedRun, compared: ComparedLinks, row: int) -> pl.DataFrame:
    """Add the FEATURES of the sample in this row. Genes whose links the run did not report are not `specific`."""
    overlap, model = compared.overlap, compared.model
    links = overlap.links_of(row)
    present, unique = (
        pl.Series(np.bincount(compared.gene[some], minlength=len(genes)))
        for some in (links, links[overlap.sample_counts[links] == 1])
    )
    means = results.gene_table(overlap.samples[row]).select(
        "gene_id",
        *(pl.col(f"{model}_{name}").cast(pl.Float64).alias(name) for name in FEATURES[2:]),
        links=pl.col(f"{model}_links"),
    )
    genes = genes.with_columns(pl.col("specific", "expressed") & pl.col("listed"), unique_share=unique / present)
    return genes.join(means, on="gene_id", how="left", maintain_order="left")


def _with_genes(
    found: ComparedSamples, results: FinishedRun, links: ComparedLinks, specificity: Specificity, sets: GeneSets | None
) -> ComparedSamples:
    columns = "gene_id", "gene_name", "tpm", "z", *FEATURES, *specificity.test_columns
    specific, tests, enriched = [], [], []
    for row, sample in enumerate(links.overlap.samples):
        genes = _with_features(specificity.genes(sample), results, links, row)
        specific.append(labelled(genes.filter("specific").sort(-pl.col("z"), "gene_id").select(columns), sample=sample))
        tests.append(labelled(_feature_tests(genes.filter("expressed")), sample=sample))
        if sets:
            background = (specificity.highest >= LEAST_TPM) & genes["listed"].to_numpy()
            best = sets.enrichment(genes["specific"].to_numpy(), background, MOST_SETS)
            enriched.append(labelled(best, sample=sample))
    if sets and sets.match_rate < _USUAL_MATCH:
        found.notes.append(f"Only {sets.match_rate:.0%} of the names in the gene sets match a gene of the annotation.")
    return replace(
        found,
        summary=found.summary.with_columns(specific_genes=pl.Series(map(len, specific))),
        specific_genes=pl.concat(specific),
        gene_features=pl.concat(tests),
        enrichment=pl.concat(enriched) if sets else None,
    )
