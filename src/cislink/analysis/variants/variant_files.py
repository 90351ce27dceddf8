"""Variants from a VCF, a BED file, PLINK's files or a table of association results."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import polars as pl

from cislink.analysis.placement import (
    CHROM_TITLES,
    POSITION_TITLES,
    is_placed_id,
    places_in_columns,
    places_in_ids,
    stated_lengths,
)
from cislink.base import limits
from cislink.base.errors import InputError
from cislink.base.progress import warn
from cislink.files.kinds import Column, Positional, TableKind, Titled, anything, find_layout, is_filled, is_word
from cislink.files.layout import Layout, Row, folded, is_number
from cislink.files.tables import MISSING, Table, stream_table
from cislink.files.text import lines
from cislink.genome.assemblies import LENGTHS
from cislink.genome.bed import BED_AFTER_ID, have_ids_first, intervals_of

MOST_VARIANTS = 50_000_000
_VCF, _BED, _CATALOG, _IDS, _POSITIONS = "VCF", "BED", "the GWAS Catalog", "IDs", "positions"
_PLINK, _UKBB, _OPEN_TARGETS = "PLINK", "the UK Biobank release", "Open Targets Genetics"
# The release has no header. It lists these titles in a file of their own.
_UKBB_TITLES = (
    *("chromosome", "start", "end", "variant", "rsid", "allele1", "allele2", "minorallele", "cohort"),
    *("model_marginal", "method", "trait", "region", "maf", "beta_marginal", "se_marginal", "chisq_marginal"),
    *("pip", "cs_id", "beta_posterior", "sd_posterior", "LD_HWE", "LD_SV"),
)
_VCF_COLUMNS = 8
_OF_A_LOCUS = r"lead|index|sentinel|best|top|set|^cs|locus|region|signal"
_STARTS = ("start", "chromStart", "BEG")
_EXPECTED = "a VCF, a BED file, or a table with the columns CHROM and POS or with IDs such as chr1:100:A:G"


def _matching(pattern: str) -> Callable[[str], bool]:
    return lambda text: re.fullmatch(pattern, text) is not None


_is_rsid = _matching(r"rs\d+")
_is_usual_chromosome = _matching(r"(?i)(chr)?([1-9]\d?|X|Y|MT?)")
_is_allele = _matching(r"[ACGTN]+")
_is_centimorgans = _matching(r"-?\d{1,3}(\.\d+)?([eE]-\d+)?")


def _is_not_reversed(row: Row) -> bool:
    return not (row[1].isdecimal() and row[2].isdecimal() and int(row[2]) < int(row[1]))


def _is_one_base(row: Row) -> bool:
    return row[2].isdecimal() and row[3] == str(int(row[2]) + 1)


def _is_of_ukbb(row: Row) -> bool:
    return len(row) == len(_UKBB_TITLES) and row[_UKBB_TITLES.index("method")] in ("SUSIE", "FINEMAP")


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
        Titled(
            _OPEN_TARGETS,
            ("tag_chrom", "tag_pos"),
            {"chrom": "tag_chrom", "position": "tag_pos", "name": "tag_variant_id", "ref": "tag_ref", "alt": "tag_alt"},
        ),
        Positional(
            _UKBB,
            (is_filled, is_number, is_number),
            {"chrom": 0, "position": 1, "end": 2, "name": 4},
            proof=_is_of_ukbb,
        ),
        Positional(
            _VCF,
            (is_filled, str.isdecimal, anything, _is_allele, is_word, anything, anything, is_filled),
            {"chrom": 0, "position": 1, "name": 2, "ref": 3, "alt": 4, "filter": 6, "info": 7},
        ),
        Positional(
            _POSITIONS,
            (is_filled, str.isdecimal, _is_allele, _is_allele),
            {"chrom": 0, "position": 1, "ref": 2, "alt": 3},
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
            _PLINK,
            (is_filled, anything, _is_centimorgans, str.isdecimal),
            {"chrom": 0, "name": 1, "position": 3, "effect_allele": 4, "other_allele": 5},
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


def read_variant_rows(path: Path) -> Table:
    """The file's rows that have a position, as `_with_places` gives them."""
    layout = _layout(path)
    columns = range(min(layout.width, _VCF_COLUMNS)) if layout.format == _VCF else range(layout.width)
    pieces = stream_table(layout, [*columns, *layout.roles.values()]) if layout.rows else ()
    return _with_places(layout, pieces)


def with_ids(path: Path, cells: pl.DataFrame, ids: str) -> Table:
    """`_with_places` for a table in memory. Its column `ids` holds IDs such as 1_100_A_G."""
    column = cells.columns.index(ids)
    layout = Layout(path, "\t", 1, header=tuple(cells.columns), roles={"id": column, "name": column}, format=_IDS)
    frame = cells.select(pl.col(name).cast(pl.String).alias(str(at)) for at, name in enumerate(cells.columns))
    return _with_places(layout, [Table(layout, frame.with_row_index("line", 1).cast({"line": pl.Int64}))])


def _with_places(layout: Layout, pieces: Iterable[Table]) -> Table:
    """The rows with four more columns: chrom, start, end and `variant`, its name or else `chrom:position`."""
    placed, rows = [], 0
    for piece in pieces:
        places = _places(piece)
        placed.append(places.drop_nulls("start").join(piece.frame, on="line", maintain_order="left"))
        rows += len(places)
        limits.require(rows, MOST_VARIANTS, "variants", layout.path, "Keep those of interest.")
    unplaced = rows - sum(map(len, placed))
    if unplaced == rows:
        raise InputError("the file holds 0 variants with a position.", layout.path)
    if unplaced:
        warn(f"{layout.path.name}: {unplaced:,} of {rows:,} rows have no position and are left out.")
    variants = pl.concat(placed).with_columns(
        end=pl.max_horizontal("end", pl.col("start") + 1),  # BED gives an insertion no width.
        variant=pl.when(pl.col("variant").is_in(["", ".", "NA"]))
        .then(pl.format("{}:{}", "chrom", pl.col("start") + 1))
        .otherwise("variant"),
    )
    return Table(layout, variants)


def assembly_lengths(layout: Layout) -> dict[str, int]:
    """The chromosomes' lengths, if a VCF's header, the format, the column titles or the IDs tell the assembly."""
    if layout.format == _VCF and (contigs := _contig_lengths(layout.path)):
        return contigs
    return LENGTHS["hg38"] if layout.format in (_CATALOG, _OPEN_TARGETS) else stated_lengths(layout)


def _layout(path: Path) -> Layout:
    layout = find_layout(path, _VARIANTS)
    # Beside IDs, a PIP and a set's number can look like a BED row or one of PLINK.
    is_guessed = layout.format in (_BED, _PLINK, _POSITIONS)
    if is_guessed and _has_placed_id(layout.first_row) and (layout.header or is_placed_id(layout.first_row[0])):
        layout = replace(layout, format=_IDS)
    if layout.format == _POSITIONS and layout.header:
        found = " ".join(layout.header)[:200]
        raise InputError(f"the header needs the columns CHROM and POS, but reads '{found}'.", path)
    if layout.format == _VCF:  # The genotypes need not be parsed.
        return replace(layout, most_fields=None)
    if layout.format == _CATALOG and layout.separator == "\t":  # Studies' titles hold stray quotation marks.
        return replace(layout, quotes=False)
    if layout.format == _UKBB and not layout.header:
        return replace(layout, header=_UKBB_TITLES)
    if layout.format == _IDS:
        columns = [at for at, text in enumerate(layout.first_row) if is_placed_id(text)]
        # Credible sets are often named after their lead variant.
        column = min(columns, key=lambda at: re.search(_OF_A_LOCUS, folded(layout.title(at))) is not None)
        name = layout.find(*_VARIANTS.columns["name"].titles)
        return replace(layout, roles={"id": column, "name": column if name is None else name})
    return layout


def _places(table: Table) -> pl.DataFrame:
    """Each row's chrom, start, end, variant and line. The start is null where the row has no position."""
    if table.layout.format == _IDS:
        return _from_ids(table)
    if table.layout.format == _CATALOG:
        return _from_catalog(table)
    return _from_intervals(table) if _has_intervals(table.layout) else _from_positions(table)


def _has_intervals(layout: Layout) -> bool:
    if layout.format in (_BED, _UKBB):
        return True
    if not layout.roles.keys() >= {"start", "end"}:
        return False
    # Some tables repeat a BED start, which counts from 0, under the title "position".
    position, start, end = map(layout.opening, ("position", "start", "end"))
    one_base = [left.isdecimal() and right == str(int(left) + 1) for left, right in zip(start, end)]
    return layout.roles["position"] == layout.roles["start"] or (position == start and 2 * sum(one_base) > len(start))


def _from_intervals(table: Table) -> pl.DataFrame:
    roles = {**table.layout.roles, "start": table.layout.roles["position"]}
    variants = intervals_of(Table(replace(table.layout, roles=roles), table.frame))
    variants = variants.with_columns(variant=table.optional_text("name"), line=table.frame["line"])
    # ANNOVAR and VEP count from 1, so most of their rows start where they end.
    alike = [left == right for left, right in zip(table.layout.opening("position"), table.layout.opening("end"))]
    is_telling = len(alike) > 1 or "ref" in table.layout.roles
    from_one = (is_telling and 2 * sum(alike) > len(alike)) or folded(table.layout.title("chrom")) == "seqnames"
    return variants.with_columns((pl.col("start") - 1).clip(0)) if from_one else variants


def _from_ids(table: Table) -> pl.DataFrame:
    ids = table.optional_text("id")
    places = places_in_ids(ids)
    # Consortia name some variants by place and others by rsID.
    unknown = ids.str.to_lowercase().is_in(MISSING) | ids.str.contains(r"^rs\d+$")
    table.refuse(places["chrom"].is_null() & ~unknown, "id", "a variant such as chr1:100:A:G")
    start = pl.col("position") - 1
    end = start + pl.col("allele").str.len_bytes()
    return places.select("chrom", start=start, end=end, variant=table.optional_text("name"), line=table.frame["line"])


def _from_catalog(table: Table) -> pl.DataFrame:
    """One row may list the variants of a haplotype, with semicolons between, or of an interaction, with an x."""
    fields = {role: table.optional_text(role) for role in ("chrom", "position", "name")}
    rows = pl.DataFrame(fields).with_columns(pl.all().str.replace_all(r"\s*;\s*| x ", ";").str.split(";"))
    chroms, positions, names = (pl.col(role).list.len() for role in fields)
    table.refuse(rows.select(chroms != positions).to_series(), "position", "a position for each CHR_ID")
    # Variants that could not be mapped are named but not placed, so then the names cannot be told apart.
    rows = rows.with_columns(name=pl.when(names == positions).then("name").otherwise(pl.lit("").repeat_by(positions)))
    end = pl.col("position").cast(pl.Int64, strict=False)
    rows = rows.with_columns(table.frame["line"]).explode(*fields)
    return rows.select("chrom", start=end - 1, end=end, variant="name", line="line")


def _from_positions(table: Table) -> pl.DataFrame:
    """A variant covers its REF allele, or what a structural variant states. A gVCF's reference blocks are dropped."""
    unplaced = table.optional_text("position").str.to_lowercase().is_in([*MISSING, "0"])
    table = table.where(~unplaced)
    rows = pl.DataFrame({role: table.optional_text(role) for role in ("name", "ref", "alt", "filter", "info")})
    rows = rows.with_columns(table.frame["line"], *places_in_columns(table))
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
    variants = rows.filter(~is_reference).select("chrom", start=position - 1, end=end, variant="name", line="line")
    return pl.concat([variants, variants.clear(int(unplaced.sum()))])


def _contig_lengths(path: Path) -> dict[str, int]:
    meta = takewhile(lambda line: line.startswith("##"), (line for _, line in lines(path)))
    contigs = (re.match(r"##contig=<ID=([^,>]+),(?:.*,)?length=(\d{1,12})\b", line) for line in meta)
    return {contig[1]: int(contig[2]) for contig in contigs if contig}
