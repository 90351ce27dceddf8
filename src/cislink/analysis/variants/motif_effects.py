"""How much each variant changes each motif's TRAP affinity."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from cislink.analysis.expression.sample_expression import LEAST_TPM, SampleExpression
from cislink.analysis.variants.alleles import checked_alleles
from cislink.analysis.variants.findings import Findings
from cislink.analysis.variants.inputs import VARIANT
from cislink.files.frames import first_of_each
from cislink.genome.fasta import OTHER, Sequences
from cislink.genome.intervals import expand_slices
from cislink.results.folder import FinishedRun
from cislink.tfs import trap
from cislink.tfs.energies import Energies, energies
from cislink.tfs.families import motif_families
from cislink.tfs.motifs import Motif

HUMAN_GC = 0.41
LEAST_EFFECT = 1.0
# Added to both affinities, as a share of the motif's best site, so that changes between non-sites count for little.
PSEUDO_AFFINITY = 0.01
FAMILIES_PER_LINK = 3
_VARIANTS_AT_ONCE = 4096
_CODES = np.full(256, OTHER, np.uint8)
_CODES[list(b"ACGT")] = range(4)


def motif_effects(
    variants: pl.DataFrame,
    fasta: Path,
    motifs: Sequence[Motif],
    gc: float | None = None,
    threads: int = 1,
    least_effect: float = LEAST_EFFECT,
) -> Findings:
    """Each variant's most changed motif, and all whose effect reaches `least_effect`. Strongest variant first."""
    gc = HUMAN_GC if gc is None else gc
    alleles, matrices = checked_alleles(variants, fasta, max(map(len, motifs))), energies(motifs, gc)
    pieces = alleles.table.with_row_index("row").iter_slices(_VARIANTS_AT_ONCE)
    changes = pl.concat(_changes(piece, matrices, least_effect, threads) for piece in pieces)
    size = pl.col("effect").abs()
    changes = changes.sort(-size.max().over("row"), "row", -size, "motif")
    names = pl.DataFrame({"tf": [motif.column for motif in motifs], "family": motif_families(motifs)})
    table = alleles.table.drop("left", "right")[changes["row"]].with_columns(
        *changes.select(rank=pl.int_range(1, pl.len() + 1).over("row")),
        *names[changes["motif"]],
        *changes.drop("row", "motif"),
    )
    method = (
        f"For both alleles of {len(alleles.table):,} variants, TRAP affinities (Roider et al. 2007) of {len(motifs):,} "
        f"motifs were summed over the sites that overlap the variant, with a background GC content of {gc:.3g}. "
        f"The effect is the log2 ratio of the two, after adding {PSEUDO_AFFINITY:.0%} of the affinity of the motif's "
        "best site to each."
    )
    facts = {**alleles.facts, "motifs": len(motifs), "gc_content": gc, "least_effect": least_effect}
    return Findings(table, alleles.notes, facts, method)


def mechanisms(links: pl.DataFrame, effects: Findings, results: FinishedRun | None) -> pl.DataFrame:
    """Variant, sample, element, TF and gene: each link with a motif from each of its variant's most changed families.

    Where the run knows a sample's expression, a TF that it does not express gives way to one that it does.
    """
    links = links.cast(dict.fromkeys(("variant", "chrom", "sample"), pl.String)).drop("ref", "alt", strict=False)
    changed = effects.table.filter(pl.col("effect").abs() >= effects.facts["least_effect"])
    changed = changed.select(*VARIANT, "ref", "alt", "tf", "family", "effect")
    linked = links.select(*VARIANT, "sample").unique(maintain_order=True)
    found = linked.join(changed, on=VARIANT, maintain_order="left_right")
    found = found.with_columns(tf_tpm=_tf_expression(found, results))
    found = found.sort((pl.col("tf_tpm") < LEAST_TPM).fill_null(False), maintain_order=True)
    allele = *VARIANT, "alt", "sample"
    found = first_of_each(found, *allele, "family")
    found = found.filter(pl.int_range(pl.len()).over(allele) < FAMILIES_PER_LINK)
    table = links.join(found, on=[*VARIANT, "sample"], maintain_order="left_right")
    table = table.with_columns(element=pl.format("{}:{}-{}", "chrom", "element_start", "element_end"))
    first = "variant", "sample", "element", "tf", "gene_name", "family", "effect", "tf_tpm", "score"
    return table.select(*first, pl.exclude(first)).sort(-pl.col("effect").abs() * pl.col("score"), maintain_order=True)


def _tf_expression(found: pl.DataFrame, results: FinishedRun | None) -> pl.Series:
    """The TPM of each row's `tf` in its `sample`, where it is known."""
    tpm = np.full(len(found), np.nan)
    if results is not None:
        expression, tfs = SampleExpression(results), found["tf"].unique().to_list()
        rows = found.select("sample", pl.col("tf").cast(pl.Enum(tfs)).to_physical()).with_row_index()
        for (sample,), own in rows.group_by("sample"):
            tpm[own["index"]] = expression.of_motifs(str(sample), tfs).gather(own["tf"]).to_numpy()
    return pl.Series(tpm, nan_to_null=True)


def _changes(variants: pl.DataFrame, matrices: Sequence[Energies], least_effect: float, threads: int) -> pl.DataFrame:
    ref, alt = (_affinities(variants, allele, matrices, threads) for allele in ("ref", "alt"))
    best_site = np.array([1 / (1 + np.exp(matrix.min(axis=1).sum() - ln_r0)) for matrix, ln_r0 in matrices], np.float32)
    effect = np.log2((alt + PSEUDO_AFFINITY * best_site) / (ref + PSEUDO_AFFINITY * best_site))
    size = np.abs(effect)
    kept = rows, columns = np.nonzero(size >= np.minimum(size.max(axis=1, keepdims=True), least_effect))
    return pl.DataFrame(
        {
            "row": variants["row"].gather(rows),
            "motif": columns,
            "effect": effect[kept],
            "difference": alt[kept] - ref[kept],
            "ref_affinity": ref[kept],
            "alt_affinity": alt[kept],
        }
    )


def _affinities(variants: pl.DataFrame, allele: str, matrices: Sequence[Energies], threads: int) -> np.ndarray:
    """Variants x motifs, summed over the sites that overlap the allele. So each length of motif has its own flanks."""
    bases = variants.select(pl.concat_str("left", allele, "right")).to_series()
    codes = _CODES[np.frombuffer(bases.str.join().item().encode(), np.uint8)]
    bounds = np.r_[0, bases.str.len_bytes().to_numpy().cumsum(dtype=np.int64)]
    flank, lengths = len(variants["left"][0]), np.array([len(matrix) for matrix, _ in matrices])
    values = np.empty((len(variants), len(matrices)), np.float32)
    for length in np.unique(lengths):
        columns, spare = np.flatnonzero(lengths == length), flank - (length - 1)
        first, last = bounds[:-1] + spare, bounds[1:] - spare
        windows = Sequences(codes[expand_slices(first, last)[1]], np.r_[0, (last - first).cumsum()])
        values[:, columns] = trap.affinities(windows, [matrices[column] for column in columns.tolist()], threads)
    return values
