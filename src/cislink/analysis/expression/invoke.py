"""Expression from TF affinities: the INVOKE model (Schmidt et al. 2017)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from cislink.analysis.expression.elastic_net import INNER_FOLDS, OUTER_FOLDS, Folds, draw_folds, nested_fit
from cislink.analysis.expression.sample_expression import LEAST_TPM, SampleExpression, Specificity
from cislink.analysis.selection import base_model, chosen_samples, distinct_names
from cislink.base.errors import InputError, examples
from cislink.elements.signals import ranks
from cislink.files.frames import labelled
from cislink.results.checks.findings import has_elements
from cislink.results.folder import FinishedRun
from cislink.results.link_text import REGION_FEATURES

FEWEST_GENES = OUTER_FOLDS * INNER_FOLDS
MOST_FEATURES = 3000
_MEASURES = ("pearson", "spearman", "mse")


@dataclass(frozen=True)
class ExpressionOptions:
    expressed_tfs: bool = False
    specific_genes: bool = False
    shuffle: bool = False


@dataclass(frozen=True)
class ExpressionModels:
    """docs/analyses.md describes each table."""

    accuracy: pl.DataFrame
    folds: pl.DataFrame
    coefficients: pl.DataFrame
    notes: list[str]


def predict_expression(
    runs: Sequence[FinishedRun],
    expression: Path | None = None,
    options: ExpressionOptions = ExpressionOptions(),
    samples: Sequence[str] | None = None,
    done: Callable[[str], object] = str,
) -> ExpressionModels:
    """One model for each sample of the first run and each run's matrix. A sample's models share genes and folds.

    `done` is told each sample's name when it is finished.
    """
    modeller, samples = _Modeller(runs, expression, options), chosen_samples(runs[0], samples)
    for sample in samples:
        for run in runs:
            if not run.has_gene_tf(_sample_in(run, sample)):
                raise InputError("these results have no gene-TF matrix. Run with --fasta and --motifs.", run.folder)
    fitted, skipped = [], []
    for sample in samples:
        try:
            fitted += modeller.fit(sample)
        except _Unfit as reason:
            skipped.append(f"'{sample}' cannot be modelled: {reason}")
        done(sample)
    if not fitted:
        raise InputError(skipped[0])
    accuracy, folds, coefficients = (pl.concat(tables) for tables in zip(*fitted))
    return ExpressionModels(accuracy, folds, coefficients, [*dict.fromkeys(modeller.notes), *skipped])


def require_few_motifs(count: int) -> None:
    if count > MOST_FEATURES:
        raise InputError(
            f"there are {count:,} motifs, but the expression model takes at most {MOST_FEATURES:,}. "
            "Run with a motif set that has fewer."
        )


def matrix_name(run: FinishedRun) -> str:
    """The kind of a run's gene-TF matrices."""
    settings = run.run["settings"]
    if not has_elements(run.run):
        return "promoter"
    if settings["links"]:
        return f"links from {settings['links']}"
    return "window" if settings["tf_mode"] == "window" or not run.models else base_model(run)


def fold_accuracy(predicted: np.ndarray, target: np.ndarray, outer: np.ndarray) -> pl.DataFrame:
    """A fold whose predictions are all alike has r = 0. The error is in units of the target's variance."""

    def pearson(first: np.ndarray, second: np.ndarray) -> float:
        return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0

    pairs = [(predicted[outer == fold], target[outer == fold]) for fold in range(OUTER_FOLDS)]
    rows = [
        (fold, pearson(guess, true), pearson(ranks(guess), ranks(true)), np.mean((guess - true) ** 2) / target.var())
        for fold, (guess, true) in enumerate(pairs, 1)
    ]
    return pl.DataFrame(rows, ["fold", *_MEASURES], orient="row")


class _Unfit(Exception):
    """Why one sample has no model. The others go on."""


class _Modeller:
    def __init__(self, runs: Sequence[FinishedRun], expression: Path | None, options: ExpressionOptions) -> None:
        self.runs = dict(zip(distinct_names([matrix_name(run) for run in runs]), runs))
        stored = next((run for run in runs if "expression" in run.sample(run.samples[0]).genes.columns), runs[0])
        source = runs[0] if expression else stored
        self.expression, self.options = SampleExpression(source, expression), options
        self.notes: list[str] = []
        self.specificity = Specificity(self.expression, source.samples) if options.specific_genes else None
        if self.specificity and self.specificity.obstacle:
            raise InputError(f"--specific-genes cannot be used: {self.specificity.obstacle}")

    def fit(self, sample: str) -> list[list[pl.DataFrame]]:
        genes = self._genes(sample)
        matrices = {name: _features(run, _sample_in(run, sample)) for name, run in self.runs.items()}
        usable = genes
        for matrix in matrices.values():
            usable = usable.join(matrix.select("gene_id"), on="gene_id", how="semi")
        usable = usable.sort("gene_id")
        target = np.log2(usable["tpm"].to_numpy() + 1)
        if len(usable) < FEWEST_GENES:
            raise _Unfit(
                f"{len(genes):,} of the {len(self.expression.genes):,} genes have an expression value"
                f"{' and are specific to it' if self.specificity else ''}, and {len(usable):,} of those are in "
                f"every gene-TF matrix. At least {FEWEST_GENES} are needed."
            )
        if not np.ptp(target):
            raise _Unfit(f"all {len(usable):,} genes have the same expression.")
        rng = np.random.default_rng(1)
        folds = draw_folds(len(target), rng)
        target = rng.permutation(target) if self.options.shuffle else target
        fitted = []
        for name, matrix in matrices.items():
            features = usable.select("gene_id").join(matrix, on="gene_id", maintain_order="left").drop("gene_id")
            tables = _fit(self._without_silent_tfs(sample, features), target, folds)
            fitted.append([labelled(table, sample=sample, matrix=name) for table in tables])
        return fitted

    def _genes(self, sample: str) -> pl.DataFrame:
        tpm = self.expression.of(sample)
        if tpm is None:
            raise _Unfit("the run stored no expression for it. Give --expression.")
        wanted = ~np.isnan(tpm)
        if self.specificity:
            wanted &= self.specificity.genes(sample)["specific"].to_numpy()
        return self.expression.genes.select("gene_id", tpm=tpm).filter(wanted)

    def _without_silent_tfs(self, sample: str, features: pl.DataFrame) -> pl.DataFrame:
        if not self.options.expressed_tfs:
            return features
        motifs = np.array([column for column in features.columns if column not in REGION_FEATURES])
        tpm = self.expression.of_motifs(sample, motifs.tolist()).to_numpy()
        unknown = motifs[np.isnan(tpm)]
        if len(unknown) == len(motifs):
            raise InputError(
                f"0 of the {len(motifs):,} motifs ({examples(motifs)}) are named after a gene with an expression "
                "value. Name them by gene symbol, or leave out --expressed-tfs."
            )
        if len(unknown):
            self.notes.append(
                f"{len(unknown):,} of the {len(motifs):,} motifs ({examples(unknown)}) are not named after a gene "
                "with an expression value, and were kept."
            )
        silent = set(motifs[tpm < LEAST_TPM])
        return pl.DataFrame([column for column in features if column.name not in silent])


def _sample_in(run: FinishedRun, sample: str) -> str:
    """A matrix from promoter sequence alone is the same for every sample."""
    return sample if has_elements(run.run) else run.samples[0]


def _features(run: FinishedRun, sample: str) -> pl.DataFrame:
    matrix = run.gene_tf(sample)
    require_few_motifs(matrix.width - 1)
    return matrix.join(run.gene_table(sample).select("gene_id", *REGION_FEATURES), on="gene_id")


def _fit(features: pl.DataFrame, target: np.ndarray, folds: Folds) -> tuple[pl.DataFrame, ...]:
    values = np.log1p(features.to_numpy().astype(np.float64)) / np.log(2)  # Affinities can be as small as 1e-25.
    varies = np.ptp(values, axis=0) > 0
    if not varies.any():
        raise _Unfit("every feature is the same for all genes.")
    predicted, fit = nested_fit(values[:, varies], target, folds)
    by_fold = fold_accuracy(predicted, target, folds.outer)
    accuracy = by_fold.select(
        pl.lit(len(target)).alias("genes"),
        pl.lit(int(varies.sum())).alias("features"),
        pl.col(_MEASURES).mean(),
        pearson_sd=pl.col("pearson").std(),
        mixing=fit.mixing,
        penalty=fit.penalty,
    )
    names = pl.Series(features.columns).filter(varies)
    coefficients = pl.DataFrame({"feature": names, "coefficient": fit.coefficients + 0.0})
    ranked = coefficients.sort(-pl.col("coefficient").abs(), "feature").with_columns(
        is_tf=~pl.col("feature").is_in(REGION_FEATURES), rank=pl.int_range(1, pl.len() + 1)
    )
    return accuracy, by_fold, ranked
