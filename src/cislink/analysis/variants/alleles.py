"""Each variant's two alleles, checked against the genome, with the bases on either side."""

from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from cislink.analysis.variants.findings import Findings
from cislink.analysis.variants.inputs import VARIANT
from cislink.base.errors import InputError, examples
from cislink.files.frames import first_of_each
from cislink.genome.assemblies import Assembly
from cislink.genome.chromosomes import match_names
from cislink.genome.fasta import index_fasta, indexed_lengths, indexed_sequences
from cislink.genome.intervals import chromosomes_of

AS_GIVEN, SWAPPED = "as given", "swapped"
# On another assembly, half of all SNVs still fit one way or the other by chance.
MOST_MISFITS, FEW_MISFITS = 0.35, 5
_LETTERS = np.frombuffer(b"ACGTN", np.uint8)


def checked_alleles(variants: pl.DataFrame, fasta: Path, flank: int) -> Findings:
    """The distinct variants of which one allele is the genome's. Stops if too many fit neither way.

    The table has the `VARIANT` columns, `ref` (the genome's), `alt`, `alleles`, and the flanks `left` and `right`.
    """
    texts = pl.col("chrom", "variant", "ref", "alt").cast(pl.String)
    variants = variants.select(*VARIANT, "ref", "alt").with_columns(texts).unique(maintain_order=True)
    spelt = variants.filter(pl.col("ref", "alt").str.contains("^[ACGT]+$"), pl.col("ref") != pl.col("alt"))
    if spelt.is_empty():
        raise InputError("motif effects need each variant's two alleles. Add the columns REF and ALT to the variants.")
    placed = _with_genome(spelt, fasta, flank)
    ref_fits, alt_fits = (pl.col("genome").str.slice(flank).str.starts_with(pl.col(name)) for name in ("ref", "alt"))
    misfits = placed.filter(~ref_fits, ~alt_fits)
    if len(misfits) == len(placed) or (len(misfits) >= FEW_MISFITS and len(misfits) > MOST_MISFITS * len(placed)):
        raise InputError(
            f"for {len(misfits):,} of {len(placed):,} variants, neither allele matches this genome "
            f"({examples(misfits['variant'])}). They are probably on another assembly: lift them with --chain. "
            "Otherwise check that positions count from 1 and that alleles are on the forward strand.",
            fasta,
        )
    table = placed.filter(ref_fits | alt_fits).with_columns(
        ref=pl.when(ref_fits).then("ref").otherwise("alt"),
        alt=pl.when(ref_fits).then("alt").otherwise("ref"),
        alleles=pl.when(ref_fits).then(pl.lit(AS_GIVEN)).otherwise(pl.lit(SWAPPED)),
    )
    counts = {
        "variants": len(variants),
        "without_alleles": len(variants) - len(spelt),
        "without_sequence": len(spelt) - len(placed),
        "misfits": len(misfits),
        "swapped": int((table["alleles"] == SWAPPED).sum()),
    }
    table = first_of_each(table, *VARIANT, "ref", "alt").with_columns(
        left=pl.col("genome").str.head(flank),
        right=pl.col("genome").str.slice(pl.col("ref").str.len_bytes() + flank, flank),
    )
    return Findings(table.drop("genome"), _notes(counts, misfits, fasta), counts)


def _with_genome(variants: pl.DataFrame, fasta: Path, flank: int) -> pl.DataFrame:
    """Those on the file's chromosomes, with the `genome` from `flank` bases before them. N stands in past an end."""
    with TemporaryDirectory() as scratch:
        index_fasta(fasta, Path(scratch))
        lengths = indexed_lengths(Path(scratch))
        sizes = {name: lengths[spelt] for name, spelt in match_names(chromosomes_of(variants), lengths).items()}
        if not sizes:
            raise InputError(
                f"there is no sequence of the variants' chromosomes ({examples(chromosomes_of(variants))}), only of "
                f"{examples(list(lengths))}. Give the whole genome.",
                fasta,
            )
        variants = variants.filter(pl.col("chrom").is_in(list(sizes)))
        size, longer = pl.col("chrom").replace_strict(sizes), pl.max_horizontal(pl.col("ref", "alt").str.len_bytes())
        windows = variants.select(
            "chrom", start=(pl.col("start") - flank).clip(0, size), end=(pl.col("start") + longer + flank).clip(0, size)
        )
        codes, offsets = indexed_sequences(fasta, Path(scratch), windows, Assembly())
    text, padding = _LETTERS[codes].tobytes().decode(), pl.lit("N" * flank)
    bases = pl.Series([text[start:end] for start, end in pairwise(offsets.tolist())])
    return variants.with_columns(genome=pl.concat_str(padding.str.slice(pl.col("start")), bases, padding))


def _notes(counts: dict[str, int], misfits: pl.DataFrame, fasta: Path) -> list[str]:
    findings = {
        "swapped": "had their alleles swapped, so that ref is the genome's allele in the motif effects",
        "misfits": f"have no motif effects: neither allele matches the genome ({examples(misfits['variant'])}). "
        "More than a few percent suggests another assembly or strand",
        "without_alleles": "have no motif effects: their two alleles are not given as bases",
        "without_sequence": f"have no motif effects: {fasta.name} lacks their chromosomes",
    }
    return [
        f"{counts[kind]:,} of {counts['variants']:,} variants {text}."
        for kind, text in findings.items()
        if counts[kind]
    ]
