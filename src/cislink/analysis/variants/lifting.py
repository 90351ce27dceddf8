"""Variants from one assembly to another, by a UCSC chain file."""

import re
from pathlib import Path

import polars as pl

from cislink.analysis.placement import without_plink_codes
from cislink.base.errors import InputError
from cislink.files.text import blocks
from cislink.genome.chromosomes import require_shared
from cislink.genome.intervals import chromosomes_of

_HEADER = re.compile(r"^chain\s+\S+\s+(\S+)\s+(\d+)\s+[-+]\s+\d+\s+\d+\s+(\S+)\s+(\d+)", re.MULTILINE)
# A long variant may grow or shrink by this share.
_STRETCH = 0.1
_LIFTED = {"new_chrom": pl.String, "new_start": pl.Int64, "new_end": pl.Int64, "flipped": pl.Boolean}

Lifted = tuple[str, int, int, bool] | tuple[None, None, None, None]


class Chain:
    """`source` and `target` are the lengths of the two assemblies' chromosomes."""

    def __init__(self, path: Path) -> None:
        from liftover import ChainFile

        headers = [found for block in blocks(path) for found in _HEADER.findall(block)]
        if not headers:
            raise InputError("this is not a chain file. Give one such as UCSC's hg38ToHg19.over.chain.gz.", path)
        self.path = path
        self.source = {chrom: int(length) for chrom, length, _, _ in headers}
        self.target = {chrom: int(length) for _, _, chrom, length in headers}
        try:
            self._chains = ChainFile(path, one_based=False)
        except (ValueError, RuntimeError, OSError) as error:
            raise InputError(f"the chain file is damaged ({error}). Copy or download it again.", path) from None

    def lift(self, variants: pl.DataFrame, origin: Path) -> pl.DataFrame:
        """The same rows on the target assembly. `chrom` is null where a variant has no single place there."""
        variants = without_plink_codes(variants, self.source)
        spelling = require_shared(chromosomes_of(variants), origin, self.source, self.path)
        # On the other strand, the reference allele starts at what was its last base.
        last = pl.max_horizontal("end", pl.col("start") + pl.col("ref").str.len_bytes())
        variants = variants.with_columns(pl.col("chrom").replace_strict(spelling, default=None), last=last)
        places = variants.select("chrom", "start", "last").drop_nulls().unique()
        lifted = pl.DataFrame([self._lifted(*place) for place in places.iter_rows()], _LIFTED, orient="row")
        variants = variants.join(places.hstack(lifted), on=places.columns, how="left", maintain_order="left")
        return variants.with_columns(
            ref=_on_new_strand("ref"),
            alt=_on_new_strand("alt"),
            chrom="new_chrom",
            start="new_start",
            end=pl.col("new_end") - (pl.col("last") - pl.col("end")),
        ).drop("last", *_LIFTED)

    def _lifted(self, chrom: str, start: int, end: int) -> Lifted:
        firsts = self._chains.query(chrom, start)
        lasts = firsts if end == start + 1 else self._chains.query(chrom, end - 1)
        if len(firsts) == len(lasts) == 1:
            (target, first, strand), (other_target, last, other_strand) = firsts[0], lasts[0]
            left, right = (first, last + 1) if strand == "+" else (last, first + 1)
            is_whole = abs((right - left) - (end - start)) <= _STRETCH * (end - start)
            if (target, strand) == (other_target, other_strand) and is_whole:
                return target, left, right, strand == "-"
        return None, None, None, None


def _on_new_strand(column: str) -> pl.Expr:
    complement = pl.col(column).str.replace_many(list("ACGT"), list("TGCA"))
    reverse = complement.str.reverse().str.split(",").list.reverse().list.join(",")
    return pl.when("flipped").then(reverse).otherwise(column)
