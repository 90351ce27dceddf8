"""Elements and genes with the columns of ABC's EnhancerList.txt and GeneList.txt. Missing values are null."""

from collections.abc import Collection, Mapping

import numpy as np
import polars as pl

from cislink.elements.activity import ElementActivity, GeneActivity, combined
from cislink.elements.classes import CLASSES, promoters
from cislink.elements.normalisation import GROUPS
from cislink.elements.signals import ASSAYS, Coverage, quantiles
from cislink.genome.intervals import overlap_pairs

NORMALISED = {"h3k27ac": "normalized_h3K27ac", "atac": "normalized_atac", "dnase": "normalized_dhs"}


def enhancer_list(
    elements: pl.DataFrame, classes: pl.Series, genes: pl.DataFrame, activity: ElementActivity
) -> pl.DataFrame:
    table = elements.select(chr="chrom", start="start", end="end").with_columns(
        *_signal_block(activity.coverage),
        classes.cast(pl.String).alias("class"),
        *((classes == kind).alias(f"is{kind.title()}Element") for kind in CLASSES),
        promoterSymbol=_symbols(elements, promoters(genes), genes["gene_name"]),
        genicSymbol=_symbols(elements, genes, genes["gene_name"]),
    )
    return table.with_columns(
        pl.format("{}|{}:{}-{}", "class", "chr", "start", "end").alias("name"),
        *(column for assay in activity.coverage for column in _normalised(assay, activity, classes)),
        activity_base=activity.values,
        activity_base_no_qnorm=combined(
            {assay: own.rpm for assay, own in activity.coverage.items()}, activity.coverage
        ),
    )


def gene_list(
    genes: pl.DataFrame, activity: GeneActivity, bodies: Mapping[str, Coverage], ubiquitous: Collection[str] = ()
) -> pl.DataFrame:
    """`bodies` is `measure(genes, signals, doubled)`."""
    expression = [pl.Series("Expression", activity.expression, nan_to_null=True)]
    if not np.isnan(activity.expression).all():
        expression.append(pl.Series("Expression.quantile", quantiles(np.nan_to_num(activity.expression, nan=-np.inf))))
    table = genes.select(
        chr="chrom",
        start="start",
        end="end",
        name="gene_name",
        score=0,
        strand="strand",
        Ensembl_ID="listed_id",
        gene_type="gene_type",
        symbol="gene_name",
        tss="abc_tss",
    )
    return table.with_columns(
        *expression,
        pl.col("symbol").is_in(list(ubiquitous)).alias("is_ue"),
        pl.lit(None, pl.String).alias("cellType"),
        *_signal_block(bodies),
        *(column.alias(f"{column.name}.TSS1Kb") for column in _signal_block(activity.coverage)),
        PromoterActivityQuantile=activity.promoter_quantile,
    )


def file_labels(coverage: Coverage) -> list[str]:
    """The replicates' labels; one that repeats gets its position as a suffix."""
    labels: list[str] = []
    for position, label in enumerate(coverage.labels, 1):
        while label in labels:
            label += f".{position}"
        labels.append(label)
    return labels


def _signal_block(coverage: Mapping[str, Coverage]) -> list[pl.Series]:
    columns = []
    for assay, own in coverage.items():
        for label, counts, rpm, rpkm in zip(file_labels(own), own.counts, own.file_rpm, own.file_rpkm):
            prefix = f"{ASSAYS[assay]}.{label}"
            whole = counts.astype(np.int64) if (counts % 1 == 0).all() else counts
            columns += _with_quantiles({f"{prefix}.readCount": whole, f"{prefix}.RPM": rpm}, own)
            columns += _with_quantiles({f"{prefix}.RPKM": rpkm}, own)
        columns += _with_quantiles({f"{ASSAYS[assay]}.RPM": own.rpm}, own)
        columns += _with_quantiles({f"{ASSAYS[assay]}.RPKM": own.rpkm}, own)
    return columns


def _with_quantiles(columns: dict[str, np.ndarray], coverage: Coverage) -> list[pl.Series]:
    ranked = {f"{name}.quantile": quantiles(values, coverage.measured) for name, values in columns.items()}
    return [pl.Series(name, values) for name, values in (columns | ranked).items()]


def _normalised(assay: str, activity: ElementActivity, classes: pl.Series) -> list[pl.Series]:
    values = pl.Series(NORMALISED[assay], activity.normalised[assay])
    if activity.normalisation == "none":
        return [values]
    own, within = activity.coverage[assay], []
    for group, is_promoter in GROUPS.items():
        members, quantile = (classes == "promoter").to_numpy() == is_promoter, np.full(len(classes), np.nan)
        quantile[members] = quantiles(own.rpm[members], own.measured[members])
        within.append(pl.Series(f"{ASSAYS[assay]}.RPM{group}.quantile", quantile, nan_to_null=True))
    return [within[0], values, within[1]]


def _symbols(elements: pl.DataFrame, features: pl.DataFrame, names: pl.Series) -> pl.Series:
    """The sorted names of the features that each element overlaps."""
    rows, hits = overlap_pairs(elements, features)
    pairs = pl.DataFrame({"row": rows, "name": names.gather(hits)}).unique().sort("row", "name")
    joined = pairs.group_by("row", maintain_order=True).agg(pl.col("name").str.join(","))
    return pl.repeat(None, len(elements), dtype=pl.String, eager=True).scatter(joined["row"], joined["name"])
