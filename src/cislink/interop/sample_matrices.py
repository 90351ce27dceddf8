"""Samples by genes, by TFs and by elements, as AnnData objects."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import polars as pl
from anndata import AnnData

from cislink.analysis.selection import by_annotation
from cislink.analysis.strength.strengths import Strengths
from cislink.base.errors import InputError
from cislink.base.progress import warn
from cislink.files.frames import first_of_each
from cislink.genome.intervals import renamed_like
from cislink.genome.peak_names import peak_names
from cislink.results.checks.findings import has_elements
from cislink.results.folder import FinishedRun
from cislink.tfs.motifs import tf_names

_GENE_COLUMNS = ("gene_id", "gene_name", "gene_type", "chrom", "tss", "strand")
_SAMPLE_FACTS = ("cells", "fragments")


class SampleMatrices:
    """docs/exports.md describes the values."""

    def __init__(self, results: FinishedRun, samples: Sequence[str] | None = None) -> None:
        if not has_elements(results.run):
            raise InputError("this run has no activity. Run it with --input, --regions or --matrix.", results.folder)
        self._results, self._strengths = results, Strengths(results, samples)
        self._activity, self.samples = self._strengths.activity, self._strengths.samples
        for note in self._activity.notes:
            warn(note)

    def genes(self) -> AnnData:
        genes = self._genes
        values = self._strengths.of_genes(genes)
        # A symbol that several genes share is told apart by the ID.
        with_id = pl.format("{}_{}", "gene_name", "gene_id")
        names = genes.select(pl.when(pl.col("gene_name").is_unique()).then("gene_name").otherwise(with_id))
        return self._matrix(values, genes, names.to_series())

    def elements(self) -> AnnData:
        elements = self._activity.elements.with_columns(pl.col("chrom").cast(pl.String))
        genes = renamed_like(self._genes, self._activity.chromosomes).cast({"chrom": pl.String, "tss": pl.Int64})
        middle = ((pl.col("start") + pl.col("end")) // 2).cast(pl.Int64)
        nearest = (
            elements.with_row_index()
            .with_columns(middle=middle)
            .sort("middle")
            .join_asof(
                genes.sort("tss", "gene_id"),
                left_on="middle",
                right_on="tss",
                by="chrom",
                strategy="nearest",
                check_sortedness=False,
            )
            .sort("index")
            .select(nearest_gene="gene_name", nearest_gene_id="gene_id", distance=(middle - pl.col("tss")).abs())
        )
        names = peak_names(elements)
        return self._matrix(self._activity.matrix(), elements.hstack(nearest), names)

    def tfs(self) -> AnnData:
        from cislink.analysis.tfs.activity import sample_effects
        from cislink.analysis.tfs.robust import robust_affinities

        affinities = robust_affinities(self._results, self.samples, self._activity.elements)
        found = sample_effects(affinities, self._activity)
        symbols = [",".join(tf_names(motif)) for motif in affinities.names]
        motifs = pl.DataFrame({"gene_name": symbols, "family": affinities.families})
        data = self._matrix(found.effect, motifs, pl.Series(affinities.names))
        data.layers = {name: getattr(found, name).astype(np.float32) for name in ("t", "mean_affinity")}
        return data

    @cached_property
    def _genes(self) -> pl.DataFrame:
        tables = [genes.filter("listed")[_GENE_COLUMNS] for genes, _ in by_annotation(self._results, self.samples)]
        return first_of_each(pl.concat(tables), "gene_id").with_columns(pl.col("tss") - 1)

    def _matrix(self, values: np.ndarray, columns: pl.DataFrame, names: pl.Series) -> AnnData:
        rows = pl.DataFrame([self._facts(sample) for sample in self.samples], infer_schema_length=None)
        obs, var = _annotation(rows, self.samples), _annotation(columns, names.to_list())
        return AnnData(values.astype(np.float32, copy=False), obs, var)

    def _facts(self, sample: str) -> dict[str, object]:
        record = self._results.record(sample)
        facts = {name: record["facts"][name] for name in _SAMPLE_FACTS if name in record["facts"]}
        links = {f"{model}_links": own["links"] for model, own in record["models"].items()}
        # A group of cells has a row for each replicate. It gets the values that all of them share.
        design = pl.DataFrame(record.get("design", []), infer_schema_length=None)
        shared = {column.name.replace("/", "_"): column[0] for column in design if column.n_unique() == 1}
        return shared | {"sample": sample} | facts | links


def _annotation(table: pl.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Text as categories and names as plain objects, which every reader of .h5ad files knows."""
    frame = table.cast({pl.Categorical: pl.String, pl.Enum: pl.String}).to_pandas()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = pd.Categorical(frame[name], pd.Index(sorted(frame[name].dropna().unique()), dtype=object))
    return frame.set_axis(pd.Index(names, dtype=object))
