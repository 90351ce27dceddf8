"""STARE's gene-TF files: text for each cell type, or one binary file for all."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl

from cislink.files.bgzf import BgzfWriter
from cislink.files.tsv import TsvWriter, write_tsv

FEATURES = ("NumPeaks", "AvgPeakDistance", "AvgPeakSize")
_DECIMALS = 10
_PROBES = (0.25, -0.75, 128.5, -8.5)


def known_to_stare() -> pl.Expr:
    """The genes to report. Where an annotation has gene rows, STARE's matrices know no other genes."""
    return pl.col("listed") & (pl.col("has_gene_row") | ~pl.col("has_gene_row").any())


def write_matrix(
    path: Path, gene_ids: pl.Series, motifs: Sequence[str], matrix: np.ndarray, features: np.ndarray
) -> None:
    with TsvWriter(path, ["geneID", *motifs, *FEATURES], decimals=_DECIMALS) as writer:
        writer.write([gene_ids.to_frame(), matrix, features])


def write_promoters(path: Path, windows: pl.DataFrame) -> None:
    write_tsv(path, windows.with_columns(pl.col("chrom").str.strip_prefix("chr")), header=False)


def write_discarded(path: Path, gene_ids: pl.Series) -> None:
    path.write_text("".join(f"{gene}\tNo open region in gene window\n" for gene in gene_ids), encoding="utf-8")


def write_binary(
    prefix: Path, gene_ids: pl.Series, motifs: Sequence[str], columns: Sequence[str], blocks: Iterable[np.ndarray]
) -> None:
    """`blocks` are runs of genes, each as genes x cell types x (motifs and features)."""

    def named(ending: str) -> Path:
        return prefix.with_name(f"{prefix.name}_{ending}")

    with closing(BgzfWriter(named("Reshape_Binary.bin.gz"))) as writer:
        for block in blocks:
            writer.write(block.astype("<f4").tobytes())
    names = [*motifs, *FEATURES]
    meta = [[str(len(gene_ids) * len(columns) * len(names))], names, columns, gene_ids]
    named("Reshape_Meta.txt").write_text("\n".join("\t".join(line) for line in meta), encoding="utf-8")
    named("Endianness_check.txt").write_text("".join(f"{value}\n" for value in ("LITTLE_ENDIAN", *_PROBES)))
    named("Endianness_check.bin").write_bytes(np.array(_PROBES, "<f4").tobytes())
