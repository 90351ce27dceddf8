"""Each sample's expression, and the genes and TFs that it singles out."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from cislink.analysis.expression.count_test import MOST_FDR, Counts, CountTest
from cislink.analysis.selection import genes_of_samples
from cislink.analysis.strength.activity_scale import counts_in
from cislink.base.errors import about, examples
from cislink.elements.expression import column_of, expression_of, read_expression
from cislink.genome.gene_names import match_genes
from cislink.results.folder import FinishedRun
from cislink.tfs.motifs import tf_names

LEAST_TPM = 0.5
LEAST_Z = 2
# Among n samples no z-score is above the root of n - 1, so few samples need another rule.
FEWEST_FOR_Z, LEAST_FOLD = 6, 4


class SampleExpression:
    """TPM from a table, or else as the run stored it. Arrays follow the rows of `genes`: by default, all samples'."""

    def __init__(self, results: FinishedRun, path: Path | None = None, genes: pl.DataFrame | None = None) -> None:
        self._results, self._path = results, path
        self._table = read_expression(path) if path else None
        genes = genes_of_samples(results, results.samples) if genes is None else genes
        self.genes = genes.select("gene_id", "gene_name", "listed")

    def of(self, sample: str) -> np.ndarray | None:
        """NaN for the genes that have no value; None if none has."""
        if self._table is None:
            stored = self._stored(sample, "expression")
            return None if stored is None else stored[0]
        with about(self._path):
            return expression_of(self.genes, self._table, sample)[0]

    def counts(self, sample: str, tpm: np.ndarray) -> Counts | None:
        """The counts behind the sample's values, if these are counts per million."""
        stored = self._stored(sample, "rna_counts", "rna_dispersion")
        if stored is not None:
            return Counts(np.nan_to_num(stored[0]), np.nan_to_num(stored[1], nan=1))
        counts = counts_in(tpm)
        # TPM that were rounded to some decimals rise in equal steps too.
        if counts is None or np.isclose(tpm.max() / counts.max(), [0.1, 0.01, 0.001, 0.0001], rtol=1e-3, atol=0).any():
            return None
        return Counts(counts.round(), np.ones(len(counts)))

    def _stored(self, sample: str, *names: str) -> list[np.ndarray] | None:
        if self._table is not None:
            return None
        own = self._results.sample(sample).cohort.element_set
        values = own.gene_values(sample)
        if not values.keys() >= set(names):
            return None
        if own.genes["gene_id"].equals(self.genes["gene_id"]):
            return [values[name].astype(np.float64) for name in names]
        stored = own.genes.select("gene_id", **{name: values[name] for name in names})
        aligned = self.genes.join(stored, "gene_id", "left", maintain_order="left")
        return [aligned[name].cast(pl.Float64).to_numpy() for name in names]

    def of_motifs(self, sample: str, motifs: Sequence[str]) -> pl.Series:
        """The TPM of each motif's TF, or of a complex's scarcest member; null if none of its names has a value."""
        if (tpm := self.of(sample)) is None:
            return pl.Series([None] * len(motifs), dtype=pl.Float64)
        known = self.genes.select("gene_id", "gene_name", tpm=tpm)
        if self._table is not None:  # It may list TFs that the annotation lacks.
            column = column_of(self._table, sample)
            known = pl.concat([known, self._table.select(gene_id="name", gene_name="name", tpm=self._table[column])])
        known = known.filter(pl.col("tpm").is_not_nan())
        members = [(row, name) for row, motif in enumerate(motifs) for name in tf_names(motif)]
        pairs = match_genes(pl.Series([name for _, name in members]), known)
        of_members, values = np.full(len(members), np.nan), np.full(len(motifs), np.nan)
        np.fmax.at(of_members, pairs["name"].to_numpy(), known["tpm"].to_numpy()[pairs["gene"].to_numpy()])
        np.fmin.at(values, [row for row, _ in members], of_members)
        return pl.Series(values, nan_to_null=True)


class Specificity:
    """Which genes stand out in a sample, among all of `samples`. Holds a few values a gene, however many samples."""

    def __init__(self, expression: SampleExpression, samples: Sequence[str]) -> None:
        self._expression, self._count = expression, len(samples)
        self._mean, self._squares, self.highest, self._second = np.zeros((4, len(expression.genes)))
        self._test: CountTest | None = CountTest(len(expression.genes))
        lacking = []
        for seen, sample in enumerate(samples, 1):
            if (tpm := expression.of(sample)) is None:
                lacking.append(sample)
            else:
                self._add(sample, np.nan_to_num(tpm), seen)
        self._deviation = np.sqrt(np.where(self._squares > 0, self._squares / self._count, np.inf))
        self.obstacle = None
        if lacking:
            self.obstacle = f"there is no expression for {examples(lacking)}. Give --expression."
        elif not self._squares.any():
            self.obstacle = "expression does not differ between samples. Give a table with a column for each sample."

    def _add(self, sample: str, tpm: np.ndarray, seen: int) -> None:
        step = tpm - self._mean
        self._mean += step / seen
        self._squares += step * (tpm - self._mean)
        self._second = np.maximum(self._second, np.minimum(self.highest, tpm))
        self.highest = np.maximum(self.highest, tpm)
        if self._test and (counts := self._expression.counts(sample, tpm)):
            self._test.add(counts)
        else:
            self._test = None

    @property
    def test_columns(self) -> tuple[str, ...]:
        return ("count", "p_value", "fdr") if self._test else ()

    @property
    def method(self) -> str:
        rule = f"a z-score of at least {LEAST_Z} across samples"
        if self._count < FEWEST_FOR_Z:
            rule = f"{LEAST_FOLD} times the expression of every other sample"
        test = f", and were significant in a quasi-binomial test on counts (FDR < {MOST_FDR})" if self._test else ""
        return f"Specific genes had at least {LEAST_TPM} TPM and {rule}{test}."

    def genes(self, sample: str) -> pl.DataFrame:
        """The gene table with `tpm`, `z`, `expressed`, `specific` and the `test_columns`."""
        tpm = np.nan_to_num(np.asarray(self._expression.of(sample)))
        z, expressed = (tpm - self._mean) / self._deviation, tpm >= LEAST_TPM
        stands_out = z >= LEAST_Z if self._count >= FEWEST_FOR_Z else tpm >= LEAST_FOLD * self._second
        genes = self._expression.genes.with_columns(tpm=tpm, z=z, expressed=expressed, specific=expressed & stands_out)
        if not self._test or not (counts := self._expression.counts(sample, tpm)):
            return genes
        p_value, fdr = self._test.against_the_rest(counts, expressed & stands_out)
        return genes.with_columns(
            count=counts.total.astype(np.int64), p_value=p_value, fdr=fdr, specific=fdr < MOST_FDR
        )
