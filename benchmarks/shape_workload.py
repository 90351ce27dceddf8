"""Regions, genes, a genome, contacts and motifs in shapes that nothing was tuned to.

python -m benchmarks.shape_workload FOLDER SHAPE
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from cislink.files.tsv import write_tsv


class Shape(NamedTuple):
    """Counts are per chromosome. Without a `bin` there is no Hi-C, and without `motifs` no genome."""

    chromosomes: int = 3
    length: int = 100_000_000
    genes: int = 1900
    elements: int = 10_000
    width: int = 500
    samples: int = 2
    bin: int = 0
    motifs: int = 0


SHAPES = {
    "tiny": Shape(2, 3_000_000, 100, 300, motifs=20),
    "usual": Shape(motifs=200),
    "ten-times": Shape(30, motifs=200),
    "contigs": Shape(10_000, 30_000, 2, 5, motifs=200),
    "plant": Shape(5, 24_000_000, 6500, 8000, motifs=200),
    "hic-1kb": Shape(1, 100_000_000, bin=1000),
    "wide-peaks": Shape(width=8000, motifs=200),
    "motifs-2000": Shape(motifs=2000),
    "elements-3m": Shape(30, genes=700, elements=100_000),
}


def write_shape(folder: Path, shape: Shape) -> None:
    rng = np.random.default_rng(7)
    folder.mkdir(parents=True)
    names = pl.Series("#chrom", [f"chr{number + 1}" for number in range(shape.chromosomes)])

    def places(count: int, width: int) -> pl.DataFrame:
        starts = np.sort(rng.integers(1, shape.length - width, (shape.chromosomes, count))).ravel()
        return (
            names[np.repeat(np.arange(shape.chromosomes), count)]
            .to_frame()
            .with_columns(start=starts, end=starts + width)
        )

    genes = places(shape.genes, 4000).with_row_index()
    promoters = genes.gather_every(2).select(
        "#chrom", start=pl.col("start") + 750, end=pl.col("start") + 750 + shape.width
    )
    regions = pl.concat([places(shape.elements - shape.genes // 2, shape.width), promoters]).sort("#chrom", "start")
    regions = regions.with_columns(pl.col("end").clip(0, shape.length))
    write_tsv(
        folder / "regions.bed",
        regions.with_columns(pl.Series(f"s{n}", rng.lognormal(0, 1.4, len(regions))) for n in range(shape.samples)),
    )
    transcripts = genes[np.repeat(np.arange(len(genes)), rng.geometric(0.35, len(genes)))]
    shifted = pl.col("start") + rng.integers(0, 2000, len(transcripts))
    columns = {
        "source": pl.lit("sim"),
        "kind": pl.lit("transcript"),
        "start": shifted,
        "end": "end",
        "score": pl.lit("."),
    }
    columns |= {"strand": pl.lit("+"), "frame": pl.lit("."), "attributes": pl.format('gene_id "G{}";', "index")}
    write_tsv(folder / "genes.gtf", transcripts.select("#chrom", **columns), header=False)
    _write_evidence(folder, regions, genes, shape, rng)
    if shape.bin:
        _write_contacts(folder / "contacts", names, shape, rng)
    if shape.motifs:
        _write_sequence_and_motifs(folder, names, shape, rng)


def _write_evidence(
    folder: Path, regions: pl.DataFrame, genes: pl.DataFrame, shape: Shape, rng: np.random.Generator
) -> None:
    """Expression; and a screen, eQTLs and variants on each gene's next element."""
    genes = genes.with_columns(gene_id=pl.format("G{}", "index"))
    levels = (pl.Series(f"s{n}", rng.lognormal(2, 1.5, len(genes))) for n in range(shape.samples))
    write_tsv(folder / "expression.tsv", genes.select("gene_id", *levels))
    pairs = genes.select("#chrom", "gene_id", tss="start").join_asof(
        regions, left_on="tss", right_on="start", by="#chrom", strategy="forward", check_sortedness=False
    )
    pairs = pairs.drop_nulls().rename({"#chrom": "chrom"})
    # Training needs regulated genes to have an open promoter.
    is_regulated = (pl.col("start") - pl.col("tss") < 1000) & pl.Series(rng.random(len(pairs)) < 0.6)
    write_tsv(folder / "crispr.tsv", pairs.with_columns(Regulated=is_regulated))
    write_tsv(folder / "eqtls.tsv", pairs.select("gene_id", variant_id=pl.format("{}_{}_A_G", "chrom", "end")))
    write_tsv(folder / "variants.bed", pairs.select("chrom", "start", end=pl.col("start") + 1), header=False)


def _write_contacts(folder: Path, names: pl.Series, shape: Shape, rng: np.random.Generator) -> None:
    folder.mkdir()
    bins = shape.length // shape.bin
    for name in names:
        rows, offsets = rng.integers(0, bins, 300 * bins), (5e6 / shape.bin) ** rng.random(300 * bins)
        keys, counts = np.unique(rows * bins + np.minimum(rows + offsets.astype(int), bins - 1), return_counts=True)
        pixels = pl.DataFrame({"x": keys // bins * shape.bin, "y": keys % bins * shape.bin, "count": counts})
        write_tsv(folder / f"{name}_contacts.txt.gz", pixels, header=False)


def _write_sequence_and_motifs(folder: Path, names: pl.Series, shape: Shape, rng: np.random.Generator) -> None:
    with (folder / "genome.fa").open("wb") as fasta:
        for name in names:
            lines = np.frombuffer(b"ACGT", np.uint8)[rng.integers(0, 4, (shape.length // 100, 101), np.uint8)]
            lines[:, -1] = ord("\n")
            fasta.write(f">{name}\n".encode() + lines.tobytes())
    records = []
    for number in range(shape.motifs):
        counts = (100 * rng.dirichlet([0.3] * 4, rng.integers(6, 25))).astype(int).T
        records += [
            f">M{number} TF{number}",
            *(f"{base} [ {' '.join(map(str, row))} ]" for base, row in zip("ACGT", counts)),
        ]
    (folder / "motifs.jaspar").write_text("\n".join(records) + "\n")


def settings_of(folder: Path) -> dict[str, object]:
    files = {
        "regions": "regions.bed",
        "annotation": "genes.gtf",
        "contacts": "contacts",
        "fasta": "genome.fa",
        "motifs": "motifs.jaspar",
    }
    return {name: folder / file for name, file in files.items() if (folder / file).exists()}


if __name__ == "__main__":
    write_shape(Path(sys.argv[1]), SHAPES[sys.argv[2]])
