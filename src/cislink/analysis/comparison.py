"""How the samples of a run differ in links, genes and TFs (after Hecker et al. 2023)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from cislink.analysis.gene_sets import GeneSets
from cislink.analysis.link_overlap import LinkOverlap
from cislink.analysis.sample_expression import LEAST_TPM, SampleExpression, Specificity
from cislink.analysis.selection import chosen_samples, default_model, genes_of_samples
from cislink.analysis.tf_contrast import tf_contrast
from cislink.base.errors import InputError
from cislink.results.folder import FinishedRun

MOST_SAMPLES = 2000
MOST_INTERSECTIONS = MOST_SETS = 100
FEATURES = ("links", "unique_share", "mean_activity", "mean_contact", "mean_distance")
_USUAL_MATCH = 0.5


@dataclass(frozen=True)
class Comparison:
    """docs/analyses.md describes each table. One that could not be made is None, and a note says why."""

    summary: pl.DataFrame
    links: pl.DataFrame
    intersections: pl.DataFrame
    similarity: pl.DataFrame
    notes: list[str]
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
) -> Comparison:
    samples, model = chosen_samples(results, samples), model or default_model(results)
    if not 2 <= len(samples) <= MOST_SAMPLES:
        raise InputError(
            f"a comparison takes 2 to {MOST_SAMPLES:,} samples, not {len(samples):,}. Choose them with --sample."
        )
    genes, notes = _shared_genes(results, samples)
    sets = GeneSets(gene_sets, genes) if gene_sets else None
    specificity = Specificity(SampleExpression(results, expression, genes), samples)
    if specificity.obstacle and gene_sets:
        raise InputError(f"--gene-sets cannot be used: {specificity.obstacle}")
    gene = pl.col("gene_id").cast(pl.String).cast(pl.Enum(genes["gene_id"]), strict=False).to_physical()
    overlap = LinkOverlap(
        samples, lambda name: results.scan_links([name], model).select("start", "end", gene=gene).drop_nulls().collect()
    )
    if not len(overlap.gene):
        raise InputError(f"no sample has any {model} link. Run with a lower --threshold.", results.folder)
    found = Comparison(
        overlap.summary(), overlap.links(genes), overlap.intersections(MOST_INTERSECTIONS), overlap.similarity(), notes
    )

    if specificity.obstacle:
        found.notes.append(f"Specific genes were skipped: {specificity.obstacle}")
    else:
        found = _with_genes(found, _GeneContrast(results, model, overlap, specificity), sets)
    if all(map(results.has_gene_tf, samples)):
        matrices = (
            (name, results.gene_tf(name).filter(pl.col("gene_id").is_in(genes["gene_id"].implode())))
            for name in samples
        )
        return replace(found, tfs=tf_contrast(matrices))
    found.notes.append("TFs were skipped: the results have no gene-TF matrices. Run with --fasta and --motifs.")
    return found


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


def feature_tests(genes: pl.DataFrame) -> pl.DataFrame:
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


@dataclass(frozen=True)
class _GeneContrast:
    results: FinishedRun
    model: str
    overlap: LinkOverlap
    specificity: Specificity

    def genes(self, row: int) -> pl.DataFrame:
        """All genes of a sample with FEATURES. Those whose links the run did not report are not `specific`."""
        sample, links = self.overlap.samples[row], self.overlap.links_of(row)
        genes = self.specificity.genes(sample)
        every, unique = (
            pl.Series(np.bincount(self.overlap.gene[some], minlength=len(genes)))
            for some in (links, links[self.overlap.sample_counts[links] == 1])
        )
        means = self.results.gene_table(sample).select(
            "gene_id", *(pl.col(f"{self.model}_{name}").cast(pl.Float64).alias(name) for name in FEATURES[2:])
        )
        genes = genes.with_columns(
            pl.col("specific", "expressed") & pl.col("listed"), links=every, unique_share=unique / every
        )
        return genes.join(means, on="gene_id", how="left", maintain_order="left")


def _with_genes(found: Comparison, contrast: _GeneContrast, sets: GeneSets | None) -> Comparison:
    specific, tests, enriched = [], [], []
    for row, sample in enumerate(contrast.overlap.samples):
        genes, name = contrast.genes(row), pl.lit(sample).alias("sample")
        ranked = genes.filter("specific").sort(-pl.col("z"), "gene_id")
        specific.append(ranked.select(name, "gene_id", "gene_name", "tpm", "z", *FEATURES))
        tests.append(feature_tests(genes.filter("expressed")).select(name, pl.all()))
        if sets:
            background = (contrast.specificity.highest >= LEAST_TPM) & genes["listed"].to_numpy()
            enriched.append(sets.enrichment(genes["specific"].to_numpy(), background, MOST_SETS).select(name, pl.all()))
    if sets and sets.match_rate < _USUAL_MATCH:
        found.notes.append(f"Only {sets.match_rate:.0%} of the names in the gene sets match a gene of the annotation.")
    return replace(
        found,
        summary=found.summary.with_columns(specific_genes=pl.Series(map(len, specific))),
        specific_genes=pl.concat(specific),
        gene_features=pl.concat(tests),
        enrichment=pl.concat(enriched) if sets else None,
    )
