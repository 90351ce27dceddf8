"""Motif effects of random SNVs: python benchmarks/allele_effects.py FASTA MOTIFS [VARIANTS]"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from cislink.analysis.variants.motif_effects import motif_effects
from cislink.files.tsv import write_tsv
from cislink.genome.fasta import OTHER, fasta_lengths, read_sequences
from cislink.tfs.motif_files import read_motifs


def random_snvs(fasta: Path, count: int) -> pl.DataFrame:
    random, (chrom, length) = np.random.default_rng(0), next(iter(fasta_lengths(fasta).items()))
    starts = random.choice(length, 2 * count, replace=False)
    places = pl.DataFrame({"chrom": chrom, "start": starts, "end": starts + 1, "variant": starts.astype(str)})
    ref, bases = read_sequences(fasta, places).codes, np.array(list("ACGTN"))
    alt = (ref + random.integers(1, 4, len(ref))) % 4
    return places.with_columns(ref=bases[ref], alt=bases[alt]).filter(ref != OTHER).head(count)


def main(fasta: Path, motif_file: Path, count: int = 10_000) -> None:
    variants = random_snvs(fasta, count)
    for run in ("First", "Second"):
        start, motifs = time.process_time(), read_motifs(motif_file)
        table = motif_effects(variants, fasta, motifs).table
        with tempfile.TemporaryDirectory() as scratch:
            write_tsv(Path(scratch) / "motifs.tsv.gz", table)
        seconds = time.process_time() - start
        print(f"{run} run: {len(variants):,} variants, {len(motifs)} motifs, {len(table):,} rows, {seconds:.2f} CPU s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:]))
