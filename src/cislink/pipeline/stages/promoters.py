from pathlib import Path
from typing import Annotated

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.base.progress import warn
from cislink.elements.regions import tidy_regions
from cislink.genome.chromosomes import match_names
from cislink.genome.fasta import fasta_lengths, indexed_lengths
from cislink.genome.intervals import chromosomes_of
from cislink.interop.stare_matrices import known_to_stare
from cislink.pipeline.element_sets import PROMOTER_WINDOWS, NewElementSet, restricted
from cislink.pipeline.samples import PROMOTERS
from cislink.pipeline.settings import Settings
from cislink.pipeline.stage import Blocklist, ChromSizes, Expression, Fasta, FastaIndex, GeneFolder


def run(
    out: Path,
    genes: GeneFolder,
    fasta: Fasta,
    settings: Settings,
    fasta_index: FastaIndex = None,
    expression: Expression = (),
    blocklist: Blocklist = None,
    chrom_sizes: ChromSizes = None,
    need_gene_row: Annotated[bool, "Leave out genes without a gene row, if the annotation has such rows."] = False,
    no_clipping: Annotated[bool, "Leave out a window that runs past its chromosome's end."] = False,
) -> None:
    """Take a window at each gene's promoter as its one element, for gene-TF matrices without any activity."""
    new = NewElementSet(genes, PROMOTER_WINDOWS)
    lengths = indexed_lengths(fasta_index) if fasta_index else fasta_lengths(fasta)
    ends = {chrom: lengths[name] for chrom, name in match_names(chromosomes_of(new.genes), lengths).items()}
    windows = promoter_windows(new.genes.filter(known_to_stare() if need_gene_row else "listed"), settings.tf_window)
    windows = windows.filter(pl.col("chrom").is_in(list(ends)))
    end = pl.col("chrom").replace_strict(ends, return_dtype=pl.Int64)
    if not no_clipping:
        windows = windows.with_columns(
            end=pl.when(pl.col("start") < end).then(pl.col("end").clip(None, end)).otherwise("end")
        )
    whole = windows.filter(pl.col("end") <= end)
    if whole.is_empty():
        raise InputError("no promoter window lies within this sequence. Check the assembly and the window.", fasta)
    if len(whole) < len(windows):
        warn(f"{len(windows) - len(whole):,} promoter windows run past their chromosome's end, and are left out.")
    new.add_expression([PROMOTERS], expression)
    table = tidy_regions(whole, [PROMOTERS], np.ones((1, len(whole)), np.float32))
    new.save(out, restricted(table, chrom_sizes, blocklist))


def promoter_windows(genes: pl.DataFrame, width: int) -> pl.DataFrame:
    return genes.select("chrom", start=(pl.col("tss") - 1 - width // 2).clip(0), end=pl.col("tss") + width // 2)
