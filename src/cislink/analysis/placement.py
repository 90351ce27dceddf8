"""Where variants, eQTLs and tested elements lie, and whether that is on a run's assembly."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from copy import deepcopy
from pathlib import Path

import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.files.layout import Layout, cell, folded
from cislink.files.tables import Table
from cislink.genome.assemblies import LENGTHS, Assembly
from cislink.genome.chromosomes import alias
from cislink.genome.gene_names import match_genes
from cislink.genome.genes import gene_reach
from cislink.genome.intervals import chromosomes_of, extents

BUILDS = {"hg19": "hg19", "b37": "hg19", "grch37": "hg19", "hg38": "hg38", "b38": "hg38", "grch38": "hg38"}
CHROM_TITLES = ("CHROM", "chr", "chromosome", "chr_id", "chr_name", "seqnames")
POSITION_TITLES = (
    *("POS", "position", "BP", "base_pair_location", "chr_pos", "chr_position", "GENPOS", "ps"),
    *(f"{title}_{build}" for build in BUILDS for title in ("pos", "position", "bp")),
)
# chr1:100 alone, or with alleles and any of three marks: chr1:100:A:G, chr1_100_A_G_b38, 1-100-A-G.
_ID = (
    r"^(?:(?P<chrom>[^\s:]+?)[-_:](?P<position>[1-9]\d{0,8})[-_:](?P<allele>[ACGTN]+)[-_:/>]\S+"
    r"|(?P<bare_chrom>(?:chr)?(?:\d{1,2}|[XY]|MT?)|chr[^\s:]+?)[_:](?P<bare_position>[1-9]\d{0,8})(?:[_:]\D\S*)?)$"
)
_PLINK_CODES = {"23": "x", "24": "y", "25": "x", "26": "m", "xy": "x", "par1": "x", "par2": "x"}
_UPSTREAM = 20_000
_FEWEST_GENES, _MISPLACED_SHARE = 5, 0.15


def is_placed_id(text: str) -> bool:
    return re.match(_ID, text) is not None


def places_in_ids(ids: pl.Series) -> pl.DataFrame:
    """The `chrom`, `position` and reference `allele` in IDs such as chr1:100:A:G; null for other IDs."""
    parts = ids.str.extract_groups(_ID).struct.unnest()
    return parts.select(
        pl.coalesce("chrom", "bare_chrom"), pl.coalesce("position", "bare_position").cast(pl.Int64), "allele"
    )


def places_in_columns(table: Table) -> pl.DataFrame:
    positions = table.integers("position", 1, limits.COORDINATE)
    return pl.DataFrame({"chrom": table.chromosomes("chrom"), "position": positions})


def stated_lengths(layout: Layout) -> dict[str, int]:
    """Of the assembly in the positions' title, or in IDs such as chr1_100_A_G_b38 unless they were lifted over."""
    column = layout.roles.get("position")
    for build, name in BUILDS.items():
        if column is not None and folded(layout.title(column)).endswith(build):
            return LENGTHS[name]
    stated: Counter[str] = Counter()
    for row in layout.rows:
        position = "" if column is None else cell(row, column)
        for text in row:
            found = re.fullmatch(r"\S+?_(\d+)_\S+_(b3[78])", text)
            if found and position in ("", text, found[1]):
                stated[BUILDS[found[2]]] += 1
    return next((LENGTHS[name] for name, count in stated.items() if 2 * count > len(layout.rows)), {})


def assembly_in_name(path: Path) -> str | None:
    """The assembly in a file's name, unless the name has two or says that the file was lifted."""
    words = re.findall(r"(?<![a-z\d])(?:hg|b|grch)\d\d(?!\d)|(?<=to)hg\d\d", path.name.casefold())
    names = {BUILDS[word] for word in words if word in BUILDS}
    return names.pop() if len(names) == 1 and "lift" not in path.name.casefold() else None


def without_plink_codes(table: pl.DataFrame, genome: Collection[str]) -> pl.DataFrame:
    """PLINK writes X as 23, Y as 24 and so on. In a genome with more than 22 autosomes, numbers are what they say."""
    named = {alias(chrom): chrom for chrom in genome}
    if any(name.isdecimal() and int(name) > 22 for name in named):
        return table
    meant = {chrom: _PLINK_CODES.get(alias(chrom)) for chrom in chromosomes_of(table) if alias(chrom) not in named}
    spelling = named | {alias(chrom): chrom for chrom in chromosomes_of(table)}
    renamed = {chrom: spelling[name] for chrom, name in meant.items() if name in named}
    return table.with_columns(pl.col("chrom").replace(renamed))


def run_assembly(genes: pl.DataFrame, assembly: Assembly | None) -> Assembly:
    """A copy of what a run knows of its assembly, to add a file to. Failing all else, that is how far genes reach."""
    known = Assembly() if assembly is None else deepcopy(assembly)
    if not known.reach and not known.trusted:
        known.add_reach("the annotation", gene_reach(genes))
    if not known.trusted and (name := known.likely_name()):
        known.add_lengths(f"the assembly that the genes span, {name}", LENGTHS[name])
    return known


def require_on_assembly(path: Path, places: pl.DataFrame, assembly: Assembly, stated: Mapping[str, int] = {}) -> None:
    """Add to `assembly` the lengths that the file states, and how far its places reach."""
    if not assembly.trusted:
        assembly.add_lengths(path, stated)
    assembly.add_reach(path, extents(places))


def require_variants_fit(path: Path, variants: pl.DataFrame, assembly: Assembly, stated: Mapping[str, int]) -> None:
    """If a file of variants states no lengths, the assembly in its name counts."""
    if not assembly.trusted and not stated and (name := assembly_in_name(path)):
        assembly.add_lengths(f"{path}, whose name says {name}", LENGTHS[name])
    require_on_assembly(path, variants, assembly, stated)


def require_in_genes(path: Path, variants: pl.DataFrame, genes: pl.DataFrame) -> None:
    """A variant cannot lie far upstream of the gene that the file says it is in. Not every annotation has 3' ends."""
    if "strand" not in genes.columns:
        return
    named = variants.select("chrom", "start", "host_gene").drop_nulls().unique()
    pairs = match_genes(named["host_gene"], genes)
    pairs = pairs.hstack(named[pairs["name"]]).hstack(genes.select("strand", "tss")[pairs["gene"]]).drop_nulls()
    upstream = (pl.col("tss") - pl.col("start")) * pl.when(pl.col("strand") == "-").then(-1).otherwise(1)
    misplaced = pairs.group_by("host_gene").agg(far=upstream.min() > _UPSTREAM)["far"]
    if misplaced.sum() >= max(_FEWEST_GENES, _MISPLACED_SHARE * len(misplaced)):
        raise InputError(
            f"the file names {len(misplaced):,} genes that its variants lie in, but for {misplaced.sum():,} of them "
            f"the variants are over {_UPSTREAM // 1000} kb upstream. These look like different assemblies.",
            path,
        )
