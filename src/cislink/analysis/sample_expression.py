"""Each sample's expression, and the genes and TFs that it singles out."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from cislink.analysis.selection import genes_of_samples
from cislink.base.errors import InputError, examples
from cislink.elements.expression import column_of, expression_of, read_expression
from cislink.genome.genes import match_genes
from cislink.results.folder import FinishedRun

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
            stored = self._results.sample(sample).genes
            if "expression" not in stored.columns:
                return None
            aligned = self.genes.join(stored["gene_id", "expression"], "gene_id", "left", maintain_order="left")
            return aligned["expression"].cast(pl.Float64).to_numpy()
        try:
            return expression_of(self.genes, self._table, sample)[0]
        except InputError as error:
            raise InputError(str(error), self._path) from None

    def of_motifs(self, sample: str, motifs: Sequence[str]) -> np.ndarray:
        """The TPM of each motif's TF, or of a complex's scarcest member; NaN if none of its names has a value."""
        known = self.genes.select("gene_id", "gene_name", tpm=pl.Series(self.of(sample)))
        if self._table is not None:  # It may list TFs that the annotation lacks.
            column = column_of(self._table, sample)
            known = pl.concat([known, self._table.select(gene_id="name", gene_name="name", tpm=self._table[column])])
        known = known.filter(pl.col("tpm").is_not_nan())
        members = [(row, name) for row, motif in enumerate(motifs) for name in tf_names(motif)]
        pairs = match_genes(pl.Series([name for _, name in members]), known)
        of_members, values = np.full(len(members), np.nan), np.full(len(motifs), np.nan)
        np.fmax.at(of_members, pairs["name"].to_numpy(), known["tpm"].to_numpy()[pairs["gene"].to_numpy()])
        np.fmin.at(values, [row for row, _ in members], of_members)
        return values


def tf_names(motif: str) -> list[str]:
    """The gene symbols in `JUN(MA0488.1)`, `MAX::MYC`, `AHR_HUMAN.H11MO.0.B` or `Gata1(Zf)/...`."""
    return [re.split(r"[(/_]|\.H\d\d", member)[0].strip() for member in motif.split("::")]


class Specificity:
    """Which genes stand out in a sample, among all of `samples`. Holds a few values a gene, however many samples."""

    def __init__(self, expression: SampleExpression, samples: Sequence[str]) -> None:
        self._expression, self._count = expression, len(samples)
        self._mean, self._squares, self.highest, self._second = np.zeros((4, len(expression.genes)))
        lacking = []
        for seen, sample in enumerate(samples, 1):
            if (tpm := expression.of(sample)) is None:
                lacking.append(sample)
            else:
                self._add(np.nan_to_num(tpm), seen)
        self.obstacle = None
        if lacking:
            self.obstacle = f"there is no expression for {examples(lacking)}. Give --expression."
        elif not self._squares.any():
            self.obstacle = "expression does not differ between samples. Give a table with a column for each sample."

    def _add(self, tpm: np.ndarray, seen: int) -> None:
        step = tpm - self._mean
        self._mean += step / seen
        self._squares += step * (tpm - self._mean)
        self._second = np.maximum(self._second, np.minimum(self.highest, tpm))
        self.highest = np.maximum(self.highest, tpm)

    @cached_property
    def _deviation(self) -> np.ndarray:
        return np.sqrt(np.where(self._squares > 0, self._squares / self._count, np.inf))

    def genes(self, sample: str) -> pl.DataFrame:
        """The gene table with `tpm`, `z`, `expressed` and `specific`."""
        tpm = np.nan_to_num(np.asarray(self._expression.of(sample)))
        z, expressed = (tpm - self._mean) / self._deviation, tpm >= LEAST_TPM
        stands_out = z >= LEAST_Z if self._count >= FEWEST_FOR_Z else tpm >= LEAST_FOLD * self._second
        return self._expression.genes.with_columns(tpm=tpm, z=z, expressed=expressed, specific=expressed & stands_out)
