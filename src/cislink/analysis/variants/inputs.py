"""All the files of variants as one table, on the assembly of the links."""

from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import polars as pl

from cislink.analysis.placement import require_in_genes, require_variants_fit, run_assembly, without_plink_codes
from cislink.analysis.variants import finemap, open_targets, variant_files
from cislink.analysis.variants.columns import NUMBERED_SET, described, own_columns
from cislink.analysis.variants.lifting import Chain
from cislink.base import limits
from cislink.base.errors import InputError
from cislink.files.folders import data_files, plain_name
from cislink.genome.assemblies import LENGTHS, Assembly
from cislink.genome.chromosomes import require_shared
from cislink.genome.intervals import chromosomes_of, renamed_like, sort_order, with_one_spelling

VARIANT = ("chrom", "start", "end", "variant")
SET = ("trait", "credible_set")
DESCRIPTION = (*SET, "pip", "ref", "alt", "coding")
# Marks the user's columns, whose titles may be the same as ours.
OWN = "input_"
_WIDEST_LOCUS, _WIDEST_GAP = 10_000_000, 3_000_000


class VariantFile(NamedTuple):
    """`rows` are already lifted, if there is a chain. `lengths` are those that the file, or else the chain, states."""

    path: Path
    rows: pl.DataFrame
    lengths: dict[str, int]
    unlifted: pl.DataFrame
    chain: Chain | None
    names_trait: bool


@dataclass(frozen=True)
class Variants:
    """`rows` has VARIANT, DESCRIPTION, `in_set` and the user's columns, and is sorted by place."""

    rows: pl.DataFrame
    unlifted: pl.DataFrame
    # Whether the traits come from a column or from several files, and not just from one file's name.
    has_traits: bool
    notes: list[str]

    @property
    def table(self) -> pl.DataFrame:
        """Each trait's and set's distinct variants, without those that their file puts into no credible set."""
        rows = self.rows.select(*VARIANT, *DESCRIPTION).filter(self.rows["in_set"])
        return _distinct(rows, [*VARIANT, *SET, "ref", "alt"])


def load_variants(
    paths: Sequence[Path], genes: pl.DataFrame, assembly: Assembly | None = None, chain: Path | None = None
) -> Variants:
    check = assembly is None or not assembly.trusted
    return place_variants(read_variant_files(paths, Chain(chain) if chain else None, check), genes, assembly)


def read_variant_files(paths: Sequence[Path], chain: Chain | None = None, check: bool = True) -> list[VariantFile]:
    """Files, or folders of them. With `check`, they must be on the assembly that the chain starts from."""
    groups, files, count = _grouped(paths), [], 0
    names = [plain_name(finemap.locus_of(group[0])) for group, _ in groups]
    uses = Counter(names)
    for (group, folder), name in zip(groups, names):
        path, (rows, lengths) = group[0], _read(group)
        count += len(rows)
        limits.require(count, variant_files.MOST_VARIANTS, "variants in all files together", path)
        if folder and _is_one_locus(rows):
            name = folder.resolve().name
        elif uses[name] > 1:
            name = f"{path.parent.name}/{name}"
        names_trait = rows["trait"].is_not_null().any()
        rows = _with_distinct_sets(rows.with_columns(pl.col("trait").fill_null(name)), len(groups) > 1)
        file = VariantFile(path, rows, lengths, rows.clear(), chain, names_trait)
        files.append(_lifted(file, chain, check) if chain else file)
    return files


def place_variants(files: Sequence[VariantFile], genes: pl.DataFrame, assembly: Assembly | None = None) -> Variants:
    """The variants with the annotation's chromosome names. Stops where the two are seen not to fit."""
    known, chromosomes = run_assembly(genes, assembly), chromosomes_of(genes)
    placed = []
    for file in files:
        rows = without_plink_codes(with_one_spelling(file.rows), [*known.lengths, *chromosomes])
        placed.append(renamed_like(rows, chromosomes))
        _require_assembly(file._replace(rows=placed[-1]), genes, deepcopy(known))
    rows = pl.concat(placed, how="diagonal").drop("host_gene")
    rows = _sorted(_distinct(rows, rows.columns))
    require_shared(chromosomes_of(rows), files[0].path, chromosomes, "the annotation")
    unlifted, notes = pl.concat((file.unlifted for file in files), how="diagonal").drop("host_gene"), []
    if lost := len(unlifted):
        total = lost + sum(map(len, placed))
        notes.append(
            f"{lost:,} of {total:,} variants were lost in the liftover: they map to no position, or to several."
        )
    if outside := len(rows) - rows["in_set"].sum():
        notes.append(
            f"{outside:,} of the {len(rows):,} rows are in no credible set. "
            "Their links are listed, but they are not used for ranking, enrichment or motifs."
        )
    return Variants(rows, unlifted, has_traits=len(files) > 1 or files[0].names_trait, notes=notes)


def _distinct(rows: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Only rows that share a position are compared, since comparing text takes much memory."""
    keep = ~rows["start"].is_duplicated().to_numpy()
    keep[~keep] = rows.filter(~keep).select(pl.struct(columns).is_first_distinct()).to_series().to_numpy()
    return rows if keep.all() else rows.filter(keep)


def _sorted(rows: pl.DataFrame) -> pl.DataFrame:
    """By place, and then by name, trait and set."""
    keys = rows.select(*VARIANT, *SET).with_row_index()
    is_tied = keys["start"].is_duplicated()
    keys = pl.concat([keys.filter(~is_tied), keys.filter(is_tied).sort("variant", *SET, maintain_order=True)])
    return rows[keys["index"].gather(sort_order(keys))]


def _grouped(paths: Sequence[Path]) -> list[tuple[list[Path], Path | None]]:
    """The files that are read together, with the folder that was given for them. Only FINEMAP has several."""
    groups: dict[Path, tuple[list[Path], Path | None]] = {}
    for path in paths:
        files = data_files(path)
        # FINEMAP's inputs, logs and configurations lie beside its results.
        if path.is_dir() and any(map(finemap.is_output, files)):
            files = list(filter(finemap.is_output, files))
        for file in files:
            key = finemap.locus_of(file.absolute())
            groups.setdefault(key, ([], path if path.is_dir() else None))[0].append(file)
    return list(groups.values())


def _read(group: list[Path]) -> tuple[pl.DataFrame, dict[str, int]]:
    if (rows := open_targets.read_open_targets(group[0])) is not None:
        lengths = LENGTHS[open_targets.ASSEMBLY]
    else:
        is_finemap = finemap.is_output(group[0]) or finemap.is_cred(group[0])
        rows = finemap.read_locus(group) if is_finemap else variant_files.read_variant_rows(group[0])
        lengths = variant_files.assembly_lengths(rows.layout)
    return described(rows).with_columns(column.alias(OWN + column.name) for column in own_columns(rows)), lengths


def _is_one_locus(rows: pl.DataFrame) -> bool:
    span = rows.select(pl.col("end").max() - pl.col("start").min()).item()
    return rows["pip"].is_not_null().any() and rows["chrom"].n_unique() == 1 and span <= _WIDEST_LOCUS


def _with_distinct_sets(rows: pl.DataFrame, among_files: bool) -> pl.DataFrame:
    """Fine-mapping numbers the sets of each locus from 1. Sets of one number that lie apart get their place too."""
    name = pl.col("credible_set")
    is_numbered = name.str.contains(NUMBERED_SET).fill_null(False)
    if not rows.select(is_numbered.any()).item():
        return rows
    apart = (pl.col("chrom") != pl.col("chrom").shift()) | (pl.col("start").diff() > _WIDEST_GAP)
    rows = rows.sort("chrom", "start").with_columns(locus=apart.fill_null(True).cum_sum().over(SET))
    place = pl.format("{}:{}-{}", "chrom", pl.col("start").min().over(*SET, "locus") + 1, name)
    is_shared = pl.col("locus").max().over(SET) > 1
    renamed = pl.when(is_numbered & (is_shared | among_files)).then(place).otherwise(name)
    return rows.with_columns(credible_set=renamed).drop("locus")


def _lifted(file: VariantFile, chain: Chain, check: bool) -> VariantFile:
    source = Assembly(trusted=not check)
    source.add_lengths(f"the assembly that {chain.path.name} lifts from", chain.source)
    require_variants_fit(file.path, file.rows, source, file.lengths)
    rows = chain.lift(file.rows, file.path)
    lost = rows["chrom"].is_null()
    if lost.all():
        raise InputError(f"{chain.path.name} lifts none of these {len(rows):,} variants. Check the chain.", file.path)
    return file._replace(rows=rows.filter(~lost), lengths=chain.target, unlifted=file.rows.filter(lost))


def _require_assembly(file: VariantFile, genes: pl.DataFrame, assembly: Assembly) -> None:
    try:
        require_variants_fit(file.chain.path if file.chain else file.path, file.rows, assembly, file.lengths)
        if not assembly.trusted:
            require_in_genes(file.path, file.rows, genes)
    except InputError as error:
        remedy = "The chain must lead from the variants' assembly to that of the links."
        if not file.chain:
            remedy = "To lift variants from another assembly, give a chain file: --chain, or --variant-chain in a run."
        raise InputError(f"{error} {remedy}") from None
