"""The genes and transcripts of a GTF or GFF3 file."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

import polars as pl

from cislink.base.progress import warn
from cislink.files.layout import Layout
from cislink.files.tables import Table, stream_table
from cislink.genome.bed import intervals_of
from cislink.genome.gene_types import NOT_FOR_ABC
from cislink.genome.genes import ROW_COLUMNS

_GENE = r"(?i)^(.*_)?(pseudo)?gene$"
_TRANSCRIPT = r"(?i)(transcript|rna|segment)$"
_PART = r"(?i)^(exon|cds)$"
_STRANDS = {"+": "+", "-": "-", "1": "+", "+1": "+", "-1": "-", ".": ".", "?": "?", "*": "."}
_IS_CANONICAL = pl.col("attributes").str.contains("Ensembl_canonical|MANE.Select|RefSeq.Select")
_IS_GENE = pl.col("feature").str.contains(_GENE)


def feature_rows(layout: Layout, one_based: bool) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The rows that `genes_from_rows` takes, and the exons of those transcripts whose gene the file does not give."""
    attributes = "".join(layout.first_row[layout.roles["attributes"] :])
    if re.match(r"[^\s\"=]+=", attributes) or any("ID=" in row[-1] for row in layout.rows):
        rows, exons = _gff3_rows(layout, one_based), None
    else:
        rows, exons = _gtf_rows(layout, one_based)
    return _with_implied_types(rows).with_columns(listed_id="gene_id").select(*ROW_COLUMNS, "transcript_id"), exons


def places_of(table: Table, one_based: bool) -> pl.DataFrame:
    """The checked `chrom`, `start`, `end` and `strand` of an annotation's rows, in BED coordinates."""
    table.integers("start", least=int(one_based))
    strands = table.text("strand", required=False)
    if not strands.is_in(["+", "-"]).all():
        table.refuse(~strands.is_in(list(_STRANDS)), "strand", "a strand (+ or -)")
        strands = strands.replace(_STRANDS)
    return intervals_of(table).with_columns(pl.col("start") - int(one_based), strand=strands)


def _pieces(layout: Layout) -> Iterator[Table]:
    for table in stream_table(layout, layout.roles, {"start": pl.Int64, "end": pl.Int64}):
        sequence = table.cells(0).str.starts_with(">").fill_null(False) & table.cells("feature").is_null()
        if sequence.any():  # A GFF3 file may end in FASTA.
            yield table.where(sequence.cum_sum() == 0)
            return
        yield table


def _of_kind(table: Table, *patterns: str) -> Table:
    return table.where(_matching(table.text("feature"), "|".join(patterns)))


def _matching(features: pl.Series, pattern: str) -> pl.Series:
    """A file has few distinct features, so only those are searched."""
    names = features.unique()
    return features.is_in(names.filter(names.str.contains(pattern)).to_list())


def _rows(table: Table, one_based: bool) -> pl.DataFrame:
    columns = {"feature": table.text("feature"), "attributes": table.text("attributes", required=False)}
    kind = pl.when(_matching(columns["feature"], _GENE)).then(pl.lit("gene")).otherwise(pl.lit("transcript"))
    return places_of(table, one_based).with_columns(**columns).with_columns(kind=kind, canonical=_IS_CANONICAL)


def _with_implied_types(rows: pl.DataFrame) -> pl.DataFrame:
    """FlyBase and TAIR give a gene's type only as the kind of its rows, such as tRNA."""
    if not rows["gene_type"].has_nulls():
        return rows
    kinds = rows["feature"].unique()
    telling = kinds.filter(kinds.str.contains(NOT_FOR_ABC)).to_list()
    if not telling:
        return rows
    gene, feature = ("chrom", "gene_id"), pl.col("feature")
    is_coding = (feature == "mRNA").any().over(gene) & ~(_IS_GENE & feature.is_in(telling)).any().over(gene)
    implied = pl.when(feature.is_in(telling) & ~is_coding).then(feature).min().over(gene)
    return rows.with_columns(gene_type=pl.coalesce("gene_type", pl.col("gene_type").max().over(gene), implied))


def _gtf_value(key: str, column: str = "attributes") -> pl.Expr:
    """A quoted value may hold a semicolon, as PIP1;2 does. A whole match is found twice as fast as a group."""
    pair = pl.col(column).str.extract(rf'(?-u:\b){key} +(?:"+[^";][^"]*|[^"; ][^";]*)', 0)
    return pair.str.splitn(" ", 2).struct[1].str.strip_chars('" ')


def _gtf_rows(layout: Layout, one_based: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Exons are most of a file, and are needed only for a gene that has no transcript row."""
    whole, parts = [], []
    for table in _pieces(layout):
        whole.append(_named(_of_kind(table, _GENE, _TRANSCRIPT), one_based))
        if not len(table := _of_kind(table, _PART)):
            continue
        transcripts = whole[-1].filter(pl.col("gene_id").ne_missing(pl.col("transcript_id")), kind="transcript")
        gene_id = _gtf_value("gene_id", str(layout.roles["attributes"]))
        known = table.frame.select(gene_id.is_in(transcripts["gene_id"].implode())).to_series().fill_null(False)
        parts.append(_named(table.where(~known), one_based))
    rows, exons = pl.concat(whole), pl.concat([whole[0].clear(), *parts])
    if nameless := sum(part.filter(pl.col("gene_id").is_null(), ~pl.col("is_bare")).height for part in (rows, exons)):
        warn(f"{layout.path.name}: rows with an empty gene_id are skipped ({nameless:,} of them).")
    rows, exons = rows.drop_nulls("gene_id"), exons.drop_nulls("gene_id")
    if exons.is_empty():
        return rows, exons
    # Some exons name only their transcript, which is then no gene of its own.
    of_genes = rows.filter(pl.col("gene_id") != pl.col("transcript_id")).select("chrom", gene_id="transcript_id")
    exons = exons.join(of_genes, on=["chrom", "gene_id"], how="anti")
    spans = (
        exons.join(rows.filter(kind="transcript"), on=["chrom", "gene_id"], how="anti")
        .group_by("chrom", "strand", "gene_id", "transcript_id", maintain_order=True)
        .agg(pl.col("start").min(), pl.col("end").max(), pl.exclude("start", "end").first())
    )
    return pl.concat([rows, spans.select(rows.columns)]), exons


def _of_gene(rows: pl.DataFrame, key: str) -> pl.Series:
    """A gene's attribute for each row. Its transcripts repeat it, so it is read once for a run of them if possible."""
    gene_id = pl.col("gene_id")
    opens = rows.select((gene_id != gene_id.shift()).fill_null(True) | (pl.col("kind") == "gene")).to_series()
    values = rows.filter(opens).select(_gtf_value(key)).to_series()
    return rows.select(_gtf_value(key)).to_series() if values.has_nulls() else values.gather(opens.cum_sum() - 1)


def _named(table: Table, one_based: bool) -> pl.DataFrame:
    """`gene_id` is null where it is empty, and on BRAKER's gene and transcript rows, which hold only a bare ID."""
    attributes = pl.col("attributes")
    rows = _rows(table, one_based).with_columns(
        gene_id=_gtf_value("gene_id"), transcript_id=_gtf_value("transcript_id"), is_bare=False
    )
    rows = rows.with_columns(
        gene_name=_of_gene(rows, "gene_(?:name|symbol)"), gene_type=_of_gene(rows, "gene_(?:bio)?type")
    )
    if rows["gene_name"].has_nulls():  # RefSeq's key, which is slow to look for
        rows = rows.with_columns(
            gene_name=pl.coalesce("gene_name", attributes.str.extract(r'(?:; |;)gene "+([^";][^"]*)"'))
        )
    if rows["gene_id"].has_nulls():
        is_stated = attributes.str.contains("gene_id", literal=True)
        rows = rows.with_columns(
            gene_id=pl.when(is_stated).then("gene_id").otherwise("transcript_id"),
            is_bare=attributes.str.contains(r"^\S+$"),
        )
        unnamed = rows.select(pl.col("gene_id").is_null() & ~is_stated & ~pl.col("is_bare")).to_series()
        table.refuse(unnamed, "attributes", "a gene_id attribute")
    # FlyBase calls a pseudogene's transcript a pseudogene too.
    is_child = (pl.col("feature") == "pseudogene") & pl.col("transcript_id").is_not_null()
    return rows.with_columns(kind=pl.when(is_child).then(pl.lit("transcript")).otherwise("kind")).drop("attributes")


def _gff3_rows(layout: Layout, one_based: bool) -> pl.DataFrame:
    def value(*keys: str) -> pl.Expr:
        return pl.coalesce(pl.col("attributes").str.extract(rf"(?:^|;)\s*{key}=([^;]+)") for key in keys)

    columns = {
        "own_id": value("ID"),
        "transcript_id": pl.coalesce(value("transcript_id"), value("ID").str.replace("^(transcript:|rna-)", "")),
        "parent": value("Parent").str.split(","),
        "gene_id": value("gene_id", "geneID"),
        "gene_name": pl.when(_IS_GENE)
        .then(value("gene_name", "Name", "gene", "locus_tag"))
        .otherwise(value("gene_name", "gene")),
        "gene_type": pl.coalesce(
            value("gene_type", "gene_biotype", "biotype"),
            pl.col("attributes").str.extract(r"Note=(protein_coding|\w*RNA)(?:_gene)?(?:;|$)"),
        ),
    }
    tables = (_of_kind(table, _GENE, _TRANSCRIPT) for table in _pieces(layout))
    return _inherit_from_genes(
        pl.concat(_rows(table, one_based).with_columns(**columns).drop("attributes") for table in tables)
    )


def _inherit_from_genes(rows: pl.DataFrame) -> pl.DataFrame:
    """Give each GFF3 transcript the identity of each of its parents. Features that belong to no gene are dropped."""
    rows = rows.explode("parent")
    is_child = (pl.col("feature") == "pseudogene") & pl.col("parent").is_not_null()
    rows = rows.with_columns(kind=pl.when(is_child).then(pl.lit("transcript")).otherwise("kind"))
    bare_id = pl.col("own_id").str.replace("^gene[:-]", "")
    genes = (
        rows.filter(kind="gene")
        .with_columns(gene_id=pl.coalesce("gene_id", bare_id, "gene_name"))
        .drop_nulls("gene_id")
    )
    identity = genes.select("chrom", "gene_id", "gene_name", "gene_type", parent="own_id").unique(
        ["chrom", "parent"], keep="first"
    )
    others = rows.filter(kind="transcript")
    children = others.drop("gene_id", "gene_name", "gene_type").join(identity, on=["chrom", "parent"])
    orphans = (
        others.filter(pl.col("feature").str.contains("(?i)^(transcript|mrna)$"))
        .join(identity, on=["chrom", "parent"], how="anti")
        .with_columns(gene_id=pl.coalesce("gene_id", "parent", "gene_name", "transcript_id"))
        .drop_nulls("gene_id")
    )
    rows = pl.concat([genes, children, orphans], how="diagonal")
    escaped = {
        name: unquote(name) for name in pl.concat([rows["gene_id"], rows["gene_name"]]).unique() if name and "%" in name
    }
    return rows.with_columns(pl.col("gene_id", "gene_name").replace(escaped).str.replace_all(r"[\t\r\n]", " "))
