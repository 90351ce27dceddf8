"""Fine-mapped eQTLs from GTEx (CAVIAR, CaVEMaN, DAP-G and SuSiE) and the eQTL Catalogue."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from cislink.analysis.placement import (
    CHROM_TITLES,
    POSITION_TITLES,
    places_in_columns,
    places_in_ids,
    require_on_assembly,
    run_assembly,
    stated_lengths,
    without_plink_codes,
)
from cislink.base import limits
from cislink.base.errors import InputError, require_known
from cislink.files.kinds import Column, Positional, TableKind, anything, find_layout, is_filled
from cislink.files.layout import folded, is_number
from cislink.files.tables import Table, stream_table
from cislink.genome.assemblies import Assembly
from cislink.genome.chromosomes import require_shared
from cislink.genome.gene_names import match_genes, no_gene_matches
from cislink.genome.intervals import chromosomes_of, distance_to, renamed_like

MOST_EQTLS = 50_000_000
_ID_TITLES = ("variant_id", "eQTL", "variant")
_SIGNAL = r"^(?<name>[^:@]+):\d+@(?<tissue>[^=]+)=(?<probability>[-+.\deE]+)"
_EQTLS = TableKind(
    "GTEx's columns GENE, CHROM and POS, a table with gene_id and variant_id, or DAP-G's credible sets",
    {
        "gene": Column(("GENE", "gene_id", "gene_ensembl", "phenotype_id", "molecular_trait_id"), is_filled),
        "position": Column((*POSITION_TITLES, *_ID_TITLES), is_filled),
        "chrom": Column(CHROM_TITLES, required=False),
        "id": Column(_ID_TITLES, required=False),
        "tissue": Column(("TISSUE", "tissue_id"), required=False),
        "probability": Column(("Probability", "variant_pip", "pip"), required=False),
    },
    [
        Positional(
            "DAP-G",
            (is_filled, is_number, anything, anything, anything, lambda text: "@" in text),
            {"chrom": 0, "position": 1, "signals": 5},
        )
    ],
)
# GTEx tests variants within 1 Mb of a TSS. On another assembly, many lie further from their gene.
_CIS_REACH, _LEAST_IN_CIS = 1_100_000, 0.9


@dataclass(frozen=True)
class Eqtls:
    """`pairs` has each variant's chrom, start and end with a `gene` row. `gene_match` is the share of genes found."""

    pairs: pl.DataFrame
    gene_match: float


def read_eqtls(path: Path, tissues: Sequence[str] = (), least_probability: float = 0) -> pl.DataFrame:
    """The distinct `chrom`, `position` (1-based) and gene `name`, of these tissues or of all."""
    kept, seen, wanted = [], set(), set(map(folded, tissues))
    for rows in _pieces(path):
        here = rows["tissue"].unique().to_list()
        seen.update(here)
        if wanted:
            rows = rows.filter(pl.col("tissue").is_in([tissue for tissue in here if folded(tissue) in wanted]))
        if least_probability and rows["probability"].has_nulls():
            raise InputError("--min-probability needs a probability for every row, in a column 'Probability'.", path)
        likely = rows.filter(pl.col("probability").fill_null(0) >= least_probability)
        kept.append(likely.select("chrom", "position", "name").unique())
        limits.require(sum(map(len, kept)), MOST_EQTLS, "eQTLs", path, "Give the fine-mapped ones, not all tests.")
    for tissue in tissues:
        if folded(tissue) not in map(folded, seen):
            require_known(tissue, sorted(seen - {""}), "tissue", path)
    eqtls = pl.concat(kept).unique().sort(pl.all())
    if eqtls.is_empty():
        raise InputError(f"0 eQTLs have a probability of {least_probability:g} or more. Lower --min-probability.", path)
    return eqtls


def match_eqtls(eqtls: pl.DataFrame, genes: pl.DataFrame, path: Path, assembly: Assembly | None = None) -> Eqtls:
    """Find the genes of the eQTLs on the annotation's chromosomes, and stop if they are not where they should be."""
    chromosomes, known = chromosomes_of(genes), run_assembly(genes, assembly)
    eqtls = without_plink_codes(eqtls, [*known.lengths, *chromosomes])
    require_shared(chromosomes_of(eqtls), path, chromosomes, "the annotation")
    eqtls = renamed_like(eqtls, chromosomes).filter(pl.col("chrom").is_in(chromosomes))
    names = eqtls["name"].unique(maintain_order=True)
    found = match_genes(names, genes)
    if found.is_empty():
        raise InputError(no_gene_matches(names, genes), path)
    pairs = eqtls.with_row_index().join(found.with_columns(names.gather(found["name"])), on="name")
    bodies = genes.select("chrom", "start", "end")[pairs["gene"]]
    distances = distance_to(bodies["start"].to_numpy(), bodies["end"].to_numpy(), pairs["position"].to_numpy() - 1)
    in_cis = pairs.filter((bodies["chrom"] == pairs["chrom"]) & pl.Series(distances <= _CIS_REACH))
    share = in_cis["index"].n_unique() / pairs["index"].n_unique()
    if share < _LEAST_IN_CIS:
        raise InputError(
            f"only {share:.0%} of the {pairs['index'].n_unique():,} eQTLs lie within 1 Mb of their gene, so they seem "
            "to be on another assembly than the annotation (GTEx v8 is on hg38). Lift them over, or run on theirs.",
            path,
        )
    placed = in_cis.select("chrom", "gene", start=pl.col("position") - 1, end="position")
    require_on_assembly(path, placed, known, stated_lengths(find_layout(path, _EQTLS)))
    return Eqtls(placed.unique().sort(pl.all()), found["name"].n_unique() / len(names))


def _pieces(path: Path) -> Iterator[pl.DataFrame]:
    layout = find_layout(path, _EQTLS).with_rows(f"eQTLs. Expected {_EQTLS.expected}")
    if "signals" not in layout.roles and "id" not in layout.roles:
        layout.require(*CHROM_TITLES)
    return map(_credible_sets if "signals" in layout.roles else _named_rows, stream_table(layout, layout.roles))


def _named_rows(table: Table) -> pl.DataFrame:
    roles = table.layout.roles
    if "id" in roles and ("chrom" not in roles or roles["id"] == roles["position"]):
        places = places_in_ids(table.text("id")).drop("allele")
        table.refuse(places["chrom"].is_null(), "id", "a variant such as chr1_13550_G_A_b38")
    else:
        places = places_in_columns(table)
    probability, tissue = table.optional_numbers("probability", least=0), table.optional_text("tissue")
    return places.with_columns(name=table.text("gene"), tissue=tissue, probability=probability)


def _credible_sets(table: Table) -> pl.DataFrame:
    """DAP-G lists each variant's signals as `gene:cluster@tissue=probability`, with bars between."""
    signals = table.text("signals").str.strip_chars("|").str.split("|")
    rows = places_in_columns(table).with_columns(signal=signals).with_row_index().explode("signal")
    rows = rows.with_columns(pl.col("signal").str.extract_groups(_SIGNAL)).unnest("signal")
    rows = rows.with_columns(pl.col("probability").cast(pl.Float64, strict=False))
    bad = np.isin(np.arange(len(table)), rows.filter(pl.col("probability").is_null())["index"])
    table.refuse(bad, "signals", "DAP-G's signals, such as ENSG00000117620.14:1@Lung=1.0e-02")
    return rows.drop("index")
