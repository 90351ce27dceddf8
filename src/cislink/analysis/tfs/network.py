"""A sample's TF-element-gene triplets, and the network from TFs to genes that they add up to."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from cislink.analysis.expression.sample_expression import LEAST_TPM, SampleExpression
from cislink.analysis.selection import chosen_model
from cislink.analysis.tfs.adjustment import ROWS_AT_ONCE
from cislink.analysis.tfs.robust import RobustAffinities, robust_affinities
from cislink.base.errors import InputError
from cislink.files.frames import first_of_each
from cislink.genome.bed import PLACE
from cislink.results.folder import FinishedRun
from cislink.tfs.motifs import tf_names

TOP_PERCENT, MOST_PERCENT = 1.0, 10.0


class Network(NamedTuple):
    """docs/tfs.md describes both tables."""

    triplets: pl.DataFrame
    network: pl.DataFrame
    # How many motifs were left out because their TF is not expressed.
    silent_motifs: int


class Networks:
    """Makes one sample's network at a time. A motif has a site in the `top_percent` of the elements, by affinity."""

    def __init__(
        self,
        results: FinishedRun,
        model: str | None = None,
        expression: Path | None = None,
        top_percent: float = TOP_PERCENT,
    ) -> None:
        if not 0 < top_percent <= MOST_PERCENT:
            raise InputError(f"--top-percent must be above 0 and at most {MOST_PERCENT:g}, not {top_percent:g}.")
        self._results, self.model, self._top_percent = results, chosen_model(results, model), top_percent
        self.expression = SampleExpression(results, expression)
        self._sites_of_set: dict[str, pl.DataFrame] = {}

    def of(self, sample: str) -> Network:
        active = self._results.scan_links([sample], self.model).filter(pl.col("activity") > 0)
        links = active.select(pl.col("chrom", "gene_id", "gene_name").cast(str), "start", "end", "score").collect()
        motifs = self._results.affinities(sample).names
        silent = (self.expression.of_motifs(sample, motifs) < LEAST_TPM).fill_null(False)
        tfs = self._tfs(pl.Series(motifs, dtype=pl.Enum(motifs)).filter(~silent))
        sites = self._sites(sample).join(tfs, "motif", maintain_order="left_right")
        best_sites = first_of_each(sites, "tf", "element")
        elements = self._results.sample(sample).cohort.element_set.elements[PLACE].with_row_index("element")
        triplets = (
            links.join(elements.cast(links[PLACE].schema), PLACE, maintain_order="left")
            .join(best_sites, "element", maintain_order="left_right")
            .select("tf", "motif", *PLACE, "gene_id", "gene_name", "affinity", "score")
            .with_columns(weight=pl.col("affinity") * pl.col("score"))
        )
        return Network(triplets, _edges(triplets), int(silent.sum()))

    def _sites(self, sample: str) -> pl.DataFrame:
        key = self._results.record(sample)["elements"]
        if key not in self._sites_of_set:
            self._sites_of_set = {key: _best_elements(robust_affinities(self._results, [sample]), self._top_percent)}
        return self._sites_of_set[key]

    def _tfs(self, motifs: pl.Series) -> pl.DataFrame:
        """Each `motif` with each of its TFs. `Gata1` and `GATA1` are one `tf`, spelt as the annotation spells it."""
        pairs = [(motif, tf) for motif in motifs for tf in tf_names(motif) if tf]
        table = pl.DataFrame(pairs, {"motif": motifs.dtype, "tf": pl.String}, orient="row")
        genes, motif = self.expression.genes["gene_name"].cast(pl.String), pl.col("motif").cast(pl.String)
        # `GATA1_1` and `GATA1_2` are one TF, but `denovo_1` and `denovo_2` are not.
        is_gene = pl.col("tf").str.to_uppercase().is_in(genes.str.to_uppercase().implode())
        is_series = motif.str.starts_with(pl.col("tf") + "_") & pl.col("tf").is_duplicated() & ~is_gene
        table = table.with_columns(tf=pl.when(is_series).then(motif).otherwise("tf"))
        spellings = pl.concat([genes, table["tf"].sort()])
        spellings = spellings.filter(spellings.str.to_uppercase().is_first_distinct())
        symbol = pl.col("tf").str.to_uppercase().replace_strict(spellings.str.to_uppercase(), spellings)
        table = table.with_columns(symbol)
        return table.cast({"tf": pl.Enum(table["tf"].unique().sort())})


def _best_elements(affinities: RobustAffinities, top_percent: float) -> pl.DataFrame:
    """`element`, `motif` and `affinity`, highest first."""
    names, parts = pl.Series(affinities.names, dtype=pl.Enum(affinities.names)), []
    for rows in np.array_split(affinities.sequenced, len(affinities.sequenced) // ROWS_AT_ONCE + 1):
        scores = affinities.of(rows)
        row, motif = np.nonzero(scores >= np.log2(100 / top_percent))
        sites = {"element": rows[row].astype(np.uint32), "motif": names[motif], "affinity": scores[row, motif]}
        parts.append(pl.DataFrame(sites))
    return pl.concat(parts).sort("affinity", descending=True, maintain_order=True)


def _edges(triplets: pl.DataFrame) -> pl.DataFrame:
    """Genes that share a symbol become one target, with the largest of their weights."""
    # Sums of 32-bit numbers in 64 bits do not depend on their order.
    sums = triplets.group_by("tf", "gene_id", "gene_name").agg(pl.col("weight").cast(pl.Float64).sum().cast(pl.Float32))
    edges = sums.group_by(source="tf", target="gene_name").agg(pl.col("weight").max())
    return edges.sort("source", -pl.col("weight"), "target")
