"""BED files and chromosome sizes."""

from pathlib import Path

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.files.layout import Layout, positional_layout
from cislink.files.tables import Table, read_table

COORDINATE_TYPES = {1: pl.Int64, 2: pl.Int64}


def bed_layout(path: Path) -> Layout:
    return positional_layout(path, (1, 2), "a BED row (chromosome, start, end)")


def intervals_of(table: Table, columns: tuple[int, int, int] = (0, 1, 2)) -> pl.DataFrame:
    """The checked `chrom`, `start` and `end` of a table's rows."""
    starts = table.integers(columns[1], most=limits.COORDINATE)
    ends = table.integers(columns[2], most=limits.COORDINATE)
    table.refuse(ends < starts, columns[2], "an end that is not before the start")
    return pl.DataFrame({"chrom": table.text(columns[0]), "start": starts, "end": ends})


def widths_of(intervals: pl.DataFrame) -> np.ndarray:
    return (intervals["end"] - intervals["start"]).to_numpy()


def strands_of(table: Table, column: int) -> pl.Series:
    strands = table.text(column, required=False)
    table.refuse(~strands.is_in(["+", "-", ".", "?"]), column, "a strand (+ or -)")
    return strands


def read_bed(path: Path) -> pl.DataFrame:
    """The intervals of a BED file, in file order."""
    return intervals_of(read_table(bed_layout(path), (0, 1, 2)))


def read_chromosome_sizes(path: Path) -> dict[str, int]:
    """Lengths by name, in file order, from two columns or a FASTA index."""
    table = read_table(positional_layout(path, (1,), "a chromosome name and its length"), (0, 1))
    names, lengths = table.text(0), table.integers(1, least=1, most=limits.COORDINATE)
    sizes = dict(zip(names, lengths.tolist()))
    if not sizes:
        raise InputError("the file lists no chromosome.", path)
    table.refuse(names.replace_strict(sizes).to_numpy() != lengths, 0, "a name that has only one length")
    return sizes
