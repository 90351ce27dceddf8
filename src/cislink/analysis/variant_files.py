"""Variants from a VCF, a BED file, PLINK's files or a table of association results."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import polars as pl

from cislink.analysis.placement import (
    CHROM_TITLES,
    POSITION_TITLES,
    is_placed_id,
    places_in_ids,
    require_on_assembly,
    run_assembly,
    stated_assembly,
    without_plink_codes,
)
from cislink.base import limits
from cislink.base.errors import InputError
from cislink.base.progress import warn
from cislink.elements.text_reads import opening_values
from cislink.files.kinds import Column, Positional, TableKind, Titled, anything, find_layout, is_filled, is_word
from cislink.files.layout import Layout, Row, folded, is_number
from cislink.files.tables import MISSING, Table, stream_table
from cislink.files.text import lines
from cislink.genome.assemblies import Assembly
from cislink.genome.bed import BED_AFTER_ID, have_ids_first, intervals_of
from cislink.genome.chromosomes import require_shared
from cislink.genome.intervals import chromosomes_of, renamed_like, sort_intervals

MOST_VARIANTS = 50_000_000
_VCF, _BED, _CATALOG, _IDS, _POSITIONS = "VCF", "BED", "the GWAS Catalog", "IDs", "positions"
_STARTS = ("start", "chromStart", "BEG")
_EXPECTED = "a VCF, a BED file, or a table with the columns CHROM and POS or with IDs such as chr1:100:A:G"


def _is_rsid(text: str) -> bool:
    return re.fullmatch(r"rs\d+", text) is not None


def _is_usual_chromosome(text: str) -> bool:
    return re.fullmatch(r"(?i)(chr)?([1-9]\d?|X|Y|MT?)", text) is not None


def _is_allele(text: str) -> bool:
    return re.fullmatch(r"[ACGTN]+", text) is not None


def _is_centimorgans(text: str) -> bool:
    return re.fullmatch(r"-?\d{1,3}(\.\d+)?([eE]-\d+)?", text) is not None


def _is_not_reversed(row: Row) -> bool:
    return not (row[1].isdecimal() and row[2].isdecimal() and int(row[2]) < int(row[1]))


def _is_one_base(row: Row) -> bool:
    return row[2].isdecimal() and row[3] == str(int(row[2]) + 1)


def _has_placed_id(row: Row) -> bool:
    return any(map(is_placed_id, row))


_VARIANTS = TableKind(
    _EXPECTED,
    {
        "chrom": Column(CHROM_TITLES, is_filled),
        "position": Column((*POSITION_TITLES, *_STARTS), is_number),
        "start": Column(_STARTS, required=False),
        "end": Column(("end", "chromEnd"), required=False),
        "name": Column(
            ("ID", "rsid", "SNP", "SNPS", "rs", "rsids", "variant_id", "variant", "MarkerName", "MarkerID", "name"),
            required=False,
        ),
        "ref": Column(("REF",), required=False),
        "alt": Column(("ALT",), required=False),
        "filter": Column(("FILTER",), required=False),
        "info": Column(("INFO",), required=False),
    },
    (
        Titled(_VCF, ("CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO")),
        Titled(_CATALOG, ("CHR_ID", "CHR_POS", "SNPS", "STRONGEST SNP-RISK ALLELE")),
        Titled("the PGS Catalog", ("hm_chr", "hm_pos"), {"chrom": "hm_chr", "position": "hm_pos"}),
        Positional(
            _VCF,
            (is_filled, str.isdecimal, anything, _is_allele, is_word, anything, anything, is_filled),
            {"chrom": 0, "position": 1, "name": 2, "ref": 3, "alt": 4, "filter": 6, "info": 7},
        ),
        Positional(
            _POSITIONS, (is_filled, str.isdecimal, _is_allele, _is_allele), {"chrom": 0, "position": 1, "ref": 2}
        ),
        replace(BED_AFTER_ID, roles={"name": 0, "chrom": 1, "position": 2, "end": 3}, proof=_is_one_base),
        Positional(_POSITIONS, (_is_rsid, _is_usual_chromosome, is_number), {"name": 0, "chrom": 1, "position": 2}),
        Positional(
            _POSITIONS,
            (str.isdecimal, _is_usual_chromosome, str.isdecimal, is_word),
            {"chrom": 1, "position": 2, "name": 3},
            together=have_ids_first,
        ),
        Positional(
            _BED,
            (is_filled, is_number, is_number),
            {"chrom": 0, "position": 1, "end": 2, "name": 3},
            proof=_is_not_reversed,
        ),
        Positional(
            "PLINK",
            (is_filled, anything, _is_centimorgans, str.isdecimal),
            {"chrom": 0, "name": 1, "position": 3},
            widest=6,
        ),
        Positional(_POSITIONS, (_is_usual_chromosome, str.isdecimal, is_word), {"chrom": 0, "position": 1, "name": 2}),
        Positional(_POSITIONS, (_is_usual_chromosome, str.isdecimal), {"chrom": 0, "position": 1}, widest=2),
        Positional(_IDS, (), proof=_has_placed_id),
        Positional(
            "a list of rsIDs",
            (_is_rsid,),
            refusal="It has no positions. Add the columns CHROM and POS, for example with Ensembl's Variant Recoder.",
        ),
    ),
)


def read_variants(path: Path) -> pl.DataFrame:
    """The distinct variants, sorted: chrom, start, end and `variant`, its name or else `chrom:position`."""
    return _variants(_layout(path))


def variants_for(path: Path, genes: pl.DataFrame, assembly: Assembly | None = None) -> pl.DataFrame:
    """`read_variants`, with the annotation's chromosome names. Stops where the two are seen not to fit."""
    layout, known, chromosomes = _layout(path), run_assembly(genes, assembly), chromosomes_of(genes)
    variants = without_plink_codes(_variants(layout), [*known.lengths, *chromosomes])
    require_shared(chromosomes_of(variants), path, chromosomes, "the annotation")
    known.add_lengths(path, _contig_lengths(path))
    require_on_assembly(path, variants, known, "hg38" if layout.format == _CATALOG else stated_assembly(layout))
    return sort_intervals(renamed_like(variants, chromosomes))


def _layout(path: Path) -> Layout:
    layout = find_layout(path, _VARIANTS)
    if layout.format == _POSITIONS and layout.header:
        found = " ".join(layout.header)[:200]
        raise InputError(f"the header needs the columns CHROM and POS, but reads '{found}'.", path)
    if layout.format == _VCF:  # The genotypes need not be parsed.
        return replace(layout, most_fields=None)
    if layout.format == _CATALOG and layout.separator == "\t":  # Studies' titles hold stray quotation marks.
        return replace(layout, quotes=False)
    if layout.format == _IDS:
        column = next(at for at, text in enumerate(layout.first_row) if is_placed_id(text))
        return replace(layout, roles={"id": column, "name": layout.roles.get("name", column)})
    return layout


def _variants(layout: Layout) -> pl.DataFrame:
    pieces, rows, unplaced = [], 0, 0
    for piece in _pieces(layout) if layout.rows else ():
        pieces.append(piece.drop_nulls("start").unique())
        rows += len(piece)
        if rows > MOST_VARIANTS:
            raise InputError(f"the limit is {MOST_VARIANTS:,} variants. Keep those of interest.", layout.path)
        unplaced += piece["start"].null_count()
    if not sum(map(len, pieces)):
        raise InputError("the file holds 0 variants with a position.", layout.path)
    if unplaced:
        warn(f"{layout.path.name}: {unplaced:,} of {rows:,} rows have no position and are left out.")
    variants = pl.concat(pieces).with_columns(
        end=pl.max_horizontal("end", pl.col("start") + 1),  # BED gives an insertion no width.
        variant=pl.when(pl.col("variant").is_in(["", "."]))
        .then(pl.format("{}:{}", "chrom", pl.col("start") + 1))
        .otherwise("variant"),
    )
    return sort_intervals(variants.unique().sort("variant"))


def _pieces(layout: Layout) -> Iterator[pl.DataFrame]:
    """Each row's chrom, start, end and variant. The start is null where the row has no position."""
    if layout.format == _IDS:
        read = _from_ids
    elif layout.format == _CATALOG:
        read = _from_catalog
    else:
        read = _from_intervals if _has_intervals(layout) else _from_positions
    return map(read, stream_table(layout, list(layout.roles.values())))


def _has_intervals(layout: Layout) -> bool:
    if layout.format == _BED:
        return True
    if not layout.roles.keys() >= {"start", "end"}:
        return False
    # Some tables repeat a BED start, which counts from 0, under the title "position".
    position, start, end = (opening_values(layout, role) for role in ("position", "start", "end"))
    one_base = [left.isdecimal() and right == str(int(left) + 1) for left, right in zip(start, end)]
    return layout.roles["position"] == layout.roles["start"] or (position == start and 2 * sum(one_base) > len(start))


def _from_intervals(table: Table) -> pl.DataFrame:
    chrom, start, end = (table.layout.roles[role] for role in ("chrom", "position", "end"))
    variants = intervals_of(table, (chrom, start, end)).with_columns(variant=_optional(table, "name"))
    # ANNOVAR and VEP count from 1, so most of their rows start where they end.
    alike = [
        left == right for left, right in zip(*(opening_values(table.layout, role) for role in ("position", "end")))
    ]
    is_telling = len(alike) > 1 or "ref" in table.layout.roles
    from_one = (is_telling and 2 * sum(alike) > len(alike)) or folded(table.layout.title(chrom)) == "seqnames"
    return variants.with_columns((pl.col("start") - 1).clip(0)) if from_one else variants


def _from_ids(table: Table) -> pl.DataFrame:
    ids = _optional(table, "id")
    places = places_in_ids(ids)
    # Consortia name some variants by place and others by rsID.
    unknown = ids.str.to_lowercase().is_in(MISSING) | ids.str.contains(r"^rs\d+$")
    table.refuse(places["chrom"].is_null() & ~unknown, table.layout.roles["id"], "a variant such as chr1:100:A:G")
    start = pl.col("position") - 1
    end = start + pl.col("allele").str.len_bytes()
    return places.select("chrom", start=start, end=end, variant=_optional(table, "name"))


def _from_catalog(table: Table) -> pl.DataFrame:
    """One row may list the variants of a haplotype, with semicolons between, or of an interaction, with an x."""
    fields = {role: _optional(table, role) for role in ("chrom", "position", "name")}
    rows = pl.DataFrame(fields).with_columns(pl.all().str.replace_all(r"\s*;\s*| x ", ";").str.split(";"))
    chroms, positions, names = (pl.col(role).list.len() for role in fields)
    table.refuse(
        rows.select(chroms != positions).to_series(), table.layout.roles["position"], "a position for each CHR_ID"
    )
    # Variants that could not be mapped are named but not placed, so then the names cannot be told apart.
    rows = rows.with_columns(name=pl.when(names == positions).then("name").otherwise(pl.lit("").repeat_by(positions)))
    end = pl.col("position").cast(pl.Int64, strict=False)
    return rows.explode(*fields).select("chrom", start=end - 1, end=end, variant="name")


def _from_positions(table: Table) -> pl.DataFrame:
    """A variant covers its REF allele, or what a structural variant states. A gVCF's reference blocks are dropped."""
    roles = table.layout.roles
    unplaced = _optional(table, "position").str.to_lowercase().is_in([*MISSING, "0"])
    table = table.where(~unplaced)
    rows = pl.DataFrame(
        {role: _optional(table, role) for role in ("name", "ref", "alt", "filter", "info")}
    ).with_columns(
        chrom=table.chromosomes(roles["chrom"]), position=table.integers(roles["position"], 1, limits.COORDINATE)
    )
    alt, info, position = pl.col("alt"), pl.col("info"), pl.col("position")
    stated_end = info.str.extract(r"(?:^|;)END=(\d{1,9})(?:;|$)").cast(pl.Int64)
    length = info.str.extract(r"(?:^|;)SVLEN=([^;]*)").str.extract_all(r"\d{1,9}").cast(pl.List(pl.Int64)).list.max()
    # Without genotypes, a row that has no ALT may be a site of interest.
    is_invariant = (alt == ".") & (stated_end.is_not_null() | ("FORMAT" in table.layout.header))
    is_reference = alt.is_in(["<NON_REF>", "<*>", "<X>"]) | is_invariant | (pl.col("filter") == "RefCall")
    # The END of a breakend or translocation is that of its partner.
    is_junction = alt.str.contains(r"[\[\]]|<(BND|TRA|CTX)") | info.str.contains(r"SVTYPE=(BND|TRA|CTX)")
    end = pl.max_horizontal(
        position - 1 + pl.col("ref").str.len_bytes(),
        pl.when(~is_junction).then(stated_end),
        pl.when(alt.str.contains("<(DEL|DUP|INV|CNV)")).then(position + length),
    )
    variants = rows.filter(~is_reference).select("chrom", start=position - 1, end=end, variant="name")
    return pl.concat([variants, variants.clear(int(unplaced.sum()))])


def _optional(table: Table, role: str) -> pl.Series:
    column = table.layout.roles.get(role)
    return pl.repeat("", len(table), eager=True) if column is None else table.text(column, required=False)


def _contig_lengths(path: Path) -> dict[str, int]:
    meta = takewhile(lambda line: line.startswith("##"), (line for _, line in lines(path)))
    contigs = (re.match(r"##contig=<ID=([^,>]+),(?:.*,)?length=(\d{1,12})\b", line) for line in meta)
    return {contig[1]: int(contig[2]) for contig in contigs if contig}
