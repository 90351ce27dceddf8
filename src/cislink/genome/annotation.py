"""Genes and their TSSs from a GTF, a GFF3, a BED file or a table of genes."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from cislink.base.errors import InputError
from cislink.files.kinds import Column, Positional, TableKind, Titled, anything, find_layout, is_strand, is_word
from cislink.files.layout import Layout, is_number
from cislink.files.tables import read_table
from cislink.genome.features import feature_rows, places_of
from cislink.genome.genes import genes_from_rows
from cislink.genome.intervals import with_one_spelling
from cislink.genome.loci import with_loci, with_transcripts_joined

_PLACE = (anything, is_number, is_number)
_BED = {"chrom": 0, "start": 1, "end": 2, "name": 3, "strand": 5}
_GFF = Positional(
    "GTF or GFF3",
    (anything, anything, is_word, is_number, is_number, anything, is_strand),
    {"chrom": 0, "feature": 2, "start": 3, "end": 4, "strand": 6, "attributes": 8},
)
_BEDOPS = Positional(
    "the output of gtf2bed or gff2bed",
    (*_PLACE, anything, anything, is_strand, anything, is_word, lambda frame: frame in (".", "0", "1", "2")),
    _BED | {"feature": 7, "attributes": 9},
    proof=lambda row: len(row) > 9,
)
_BED12 = Positional(
    "BED12",
    (*_PLACE, anything, anything, is_strand, is_number, is_number, anything, str.isdecimal),
    _BED | {"exon_sizes": 10, "exon_starts": 11},
    proof=lambda row: len(row) > 11,
)
_GENE_PRED = Positional(
    "a UCSC gene table",
    (is_number, is_word, anything, is_strand, is_number, is_number),
    {"id": 1, "chrom": 2, "strand": 3, "start": 4, "end": 5, "name": 12},
    proof=lambda row: len(row) > 12,
)
_REF_FLAT = Positional(
    "UCSC's refFlat",
    (is_word, is_word, anything, is_strand, is_number, is_number),
    {"name": 0, "id": 1, "chrom": 2, "strand": 3, "start": 4, "end": 5},
)
_BIOMART = Titled(
    "a BioMart table",
    ("Chromosome/scaffold name", "Gene start (bp)"),
    {"chrom": "Chromosome/scaffold name", "start": "Gene start (bp)", "end": "Gene end (bp)"},
)
_ONE_BASED = (
    _BIOMART,
    Titled("a biomaRt table", ("chromosome_name", "start_position"), {"chrom": "chromosome_name"}),
    Titled("a GRanges table", ("seqnames",)),
)
ANNOTATION = TableKind(
    "a GTF, a GFF3, or a BED file of genes (chrom, start, end, name, score, strand)",
    {
        "chrom": Column(("chrom", "chr", "chromosome", "seqnames", "seqname", "seqid")),
        "start": Column(("start", "chromStart", "txStart", "start_position", "gene_start"), is_number),
        "end": Column(("end", "chromEnd", "txEnd", "end_position", "gene_end", "stop"), is_number),
        "strand": Column(("strand",)),
        "name": Column(
            ("gene_name", "symbol", "gene_symbol", "external_gene_name", "hgnc_symbol", "name2", "gene", "name"),
            required=False,
        ),
        "id": Column(("gene_id", "Ensembl_ID", "ensembl_gene_id", "Gene stable ID"), required=False),
        "type": Column(("gene_type", "gene_biotype", "biotype"), required=False),
        "feature": Column(("feature", "type"), required=False),
        "attributes": Column(("attributes", "attribute"), required=False),
    },
    (
        *_ONE_BASED,
        Titled(_GENE_PRED.name, ("name", "txStart", "name2"), {"id": "name"}),
        _GFF,
        _BEDOPS,
        _BED12,
        _GENE_PRED,
        _REF_FLAT,
        Positional("BED", (*_PLACE, anything, anything, is_strand), _BED | {"id": 6, "type": 7}),
        Positional(
            "a BED file without strands",
            _PLACE,
            widest=5,
            refusal="A BED file of genes needs six columns: chrom, start, end, name, score, strand.",
        ),
    ),
    ragged=True,
)
_TRANSCRIPT_ID = r"^(ENS[A-Z]*T\d|[NX][MR]_\d|uc\d{3}[a-z]{3}|FBtr\d)"


def read_genes(path: Path) -> pl.DataFrame:
    """Read an annotation, whatever its format, into the table that `genes_from_rows` describes."""
    layout = find_layout(path, ANNOTATION).with_rows("gene. Give a GTF, a GFF3 or a BED file of genes")
    if "attributes" in layout.roles and "feature" in layout.roles:
        one_based = layout.format != _BEDOPS.name
        rows, exons = feature_rows(replace(layout, text_column=layout.roles["attributes"]), one_based)
    else:
        rows, exons = _listed_rows(layout)
    if rows.is_empty():
        raise InputError("the annotation holds no gene, transcript or exon. Check that it is the right file.", path)
    rows = with_loci(with_one_spelling(with_transcripts_joined(rows, exons, path)))
    return genes_from_rows(_with_own_ids(rows) if rows["kind"][0] == "listed" else rows)


def _listed_rows(layout: Layout) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """One row a gene, as ABC has it, or one a transcript, with the gene's name on each. Also BED12's exons."""
    roles = layout.roles
    table = read_table(layout, roles)
    if table.optional_text("feature").is_in(["exon", "CDS"]).any():
        table = table.where(table.text("feature").is_in(["gene", "transcript", "mRNA"]))

    def words(role: str) -> pl.Series:
        return table.optional_text(role).replace(["", ".", "NA"], None)

    ids, types = words("id"), words("type")
    if layout.format == "BED":  # Its further columns may hold anything.
        ids, types = (text.set(text.cast(pl.Float64, strict=False).is_not_null(), None) for text in (ids, types))
        if (ids == "protein_coding").any():
            ids, types = types, ids
    names = words("name").fill_null(ids)
    if "name" not in roles and "id" not in roles:
        raise InputError("the table needs a column 'gene_name' or 'gene_id'.", layout.path)
    table.refuse(names.is_null(), roles.get("name", roles.get("id", 0)), "the gene's name")
    is_saf = layout.title(0) in ("GeneID", "Geneid") and layout.header[1:5] == ("Chr", "Start", "End", "Strand")
    if is_saf and (is_exon := names.is_duplicated() | table.text("start").str.contains(";")).any():
        problem = "this lists a gene's exons, which do not show its TSSs. Give the GTF that it was made from."
        raise table.error(is_exon, problem)
    rows = places_of(table, one_based=is_saf or layout.format in [known.name for known in _ONE_BASED])
    if len(rows) and not rows["strand"].is_in(["+", "-"]).any():
        raise InputError("no row has a strand, so no TSS is known. Is this a file of peaks, not of genes?", layout.path)
    rows = rows.with_columns(gene_id=names, gene_name=names, gene_type=types, listed_id=ids)
    of_transcript = [pl.when(pl.col(name).str.contains(_TRANSCRIPT_ID)).then(name) for name in ("listed_id", "gene_id")]
    rows = rows.with_columns(
        transcript_id=pl.coalesce(of_transcript),
        listed_id=pl.when(~pl.col("listed_id").str.contains(_TRANSCRIPT_ID)).then("listed_id"),
        kind=pl.lit("listed"),
        canonical=False,
    )
    if "exon_sizes" not in roles:
        return rows, None
    blocks = {role: words(role).str.extract_all(r"\d+") for role in ("exon_starts", "exon_sizes")}
    table.refuse(blocks["exon_starts"].list.len() != blocks["exon_sizes"].list.len(), 11, "a start for each exon")
    first, size = (pl.col(role).cast(pl.Int64, strict=False) for role in blocks)
    exons = rows.with_columns(**blocks).explode(*blocks)
    return rows, exons.with_columns(start=pl.col("start") + first, end=pl.col("start") + first + size).drop_nulls("end")


def _with_own_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """A listed gene goes by its ID, unless genes of other names share that."""
    rows = rows.with_columns(own_id=pl.when(pl.col("gene_name").n_unique().over("listed_id") == 1).then("listed_id"))
    return rows.with_columns(gene_id=pl.coalesce(pl.col("own_id").min().over("chrom", "gene_id", "locus"), "gene_id"))
