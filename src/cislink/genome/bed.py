"""BED files, other tables of intervals, and chromosome sizes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.files.kinds import Column, Positional, TableKind, Titled, find_layout, is_filled, is_strand, is_word
from cislink.files.layout import Key, Layout, Row, folded, is_number
from cislink.files.tables import Table, stream_table, within_limit
from cislink.genome.peak_names import parse_peaks

BED_ROLES = {"chrom": 0, "start": 1, "end": 2}
PLACE = list(BED_ROLES)
_AFTER_ID = {"chrom": 1, "start": 2, "end": 3}
NO_INTERVALS = pl.DataFrame(schema={"chrom": pl.String, "start": pl.Int64, "end": pl.Int64})


def _is_coordinate(text: str) -> bool:
    """Spreadsheets may group the digits with blanks."""
    return is_number(text) or re.fullmatch(r"\d{1,3}(\s\d{3})+", text) is not None


def _is_name(text: str) -> bool:
    return is_filled(text) and not _is_coordinate(text)


def _is_chromosome(text: str) -> bool:
    return _is_name(text) or (text.isdecimal() and len(text) < 3)


def _is_place(text: str) -> bool:
    return re.fullmatch(r"\S+[-:_.]\d+[-:_.]\d+", text[:200]) is not None and not is_number(text)


def have_ids_first(rows: Sequence[Row]) -> bool:
    """Whether a small number in column 2 is a chromosome. As a start, it would have a new chromosome in every row."""
    if not all(row[2].isdecimal() for row in rows):
        return False
    ids, chromosomes = ({row[column] for row in rows} for column in (0, 1))
    if len(ids) < len(rows) or "0" in chromosomes or max(int(row[2]) for row in rows) < 1000:
        return False
    if all(re.fullmatch(r"\d{1,2}|[XY]|MT", name) for name in ids):
        return len(chromosomes) < len(rows) or len(rows) > 4
    return not any(name.lower().startswith("chr") and not _is_place(name) for name in ids)


def _ends_after_start(row: Row) -> bool:
    return row[2].isdecimal() and row[3].isdecimal() and int(row[2]) < int(row[3])


BED_AFTER_ID = Positional(
    "BED",
    (is_filled, _is_chromosome, is_number, is_number),
    _AFTER_ID,
    proof=_ends_after_start,
    together=have_ids_first,
)
BED_CELLS = (is_filled, _is_coordinate, _is_coordinate)
BED = TableKind(
    "a BED row (chromosome, start, end)",
    {
        "chrom": Column(("chrom", "chr", "chromosome", "seqnames", "seqname", "contig"), is_filled),
        "start": Column(("start", "chromStart", "Peak_Start"), is_number),
        "end": Column(("end", "chromEnd", "Peak_End", "stop"), is_number),
    },
    [
        Titled("SAF", ("GeneID", "Chr", "Start", "End", "Strand")),
        Titled("HOMER", ("PeakID", "chr", "start", "end", "strand", "Normalized Tag Count")),
        Titled("HOMER", ("Peak Score", "Focus Ratio/Region Size")),
        Titled("HOMER", ("Parent files", "Total subpeaks")),
        Titled("DiffBind", ("Chr", "Conc", "Fold")),
        Positional("SAF", (is_word, _is_chromosome, is_number, is_number, is_strand), _AFTER_ID),
        Positional("BED", (is_filled, _is_name, _is_coordinate, _is_coordinate), _AFTER_ID),
        BED_AFTER_ID,
        Positional("names such as chr1:100-600", (_is_place,), dict.fromkeys(BED_ROLES, 0)),
        Positional("BED", BED_CELLS, BED_ROLES),
    ],
)
_SIZES = TableKind(
    "a chromosome name and its length",
    {
        "chrom": Column((*BED.columns["chrom"].titles, "name"), is_filled),
        "length": Column(("length", "size", "seqlengths", "end", "chromEnd"), is_number),
    },
    [
        Positional("BED", (is_filled, "0".__eq__, is_number), {"chrom": 0, "length": 2}),
        Positional("chromosome sizes", (is_filled, is_number), {"chrom": 0, "length": 1}),
    ],
)


def place_columns(layout: Layout) -> tuple[int, int, int]:
    roles = layout.roles if BED_ROLES.keys() <= layout.roles.keys() else BED_ROLES
    return roles["chrom"], roles["start"], roles["end"]


def counts_from_one(layout: Layout) -> bool:
    """Whether starts are 1-based. A column of widths proves it; otherwise the tool that wrote the table decides."""
    chrom, start, end = place_columns(layout)
    width = layout.find("width", "length")
    if width is not None:
        surplus = {_surplus(row, start, end, width) for row in layout.rows} - {None}
        if surplus in ({0}, {1}):
            return surplus == {1}
    from_bioconductor = bool(layout.header) and folded(layout.header[chrom]) == "seqnames"
    return from_bioconductor or layout.format in ("SAF", "HOMER", "DiffBind")


def stream_intervals(
    layout: Layout, columns: Sequence[Key] = (), types: Mapping[int, type] = {}, one_based: bool | None = None
) -> Iterator[tuple[pl.DataFrame, Table]]:
    """Each piece's intervals in BED's coordinates, with the piece, which has the further `columns` too."""
    places = place_columns(layout)
    one_based = counts_from_one(layout) if one_based is None else one_based
    edges = dict.fromkeys(set(places[1:]) - {places[0]}, pl.Int64)
    pieces = stream_table(layout, (*places, *columns), {**edges, **types})
    for piece in within_limit(pieces, limits.ELEMENTS, "regions"):
        piece = piece.without_total(places[0])
        intervals = intervals_of(piece) if edges else _named_intervals(piece, places[0])
        yield intervals.with_columns((pl.col("start") - 1).clip(0)) if one_based else intervals, piece


def intervals_of(table: Table) -> pl.DataFrame:
    """The checked `chrom`, `start` and `end` of a table's rows."""
    chrom, start, end = place_columns(table.layout)
    starts, ends = (table.integers(edge, most=limits.COORDINATE) for edge in (start, end))
    table.refuse(ends < starts, end, "an end that is not before the start")
    return pl.DataFrame({"chrom": table.chromosomes(chrom), "start": starts, "end": ends})


def widths_of(intervals: pl.DataFrame) -> np.ndarray:
    return (intervals["end"] - intervals["start"]).to_numpy()


def read_bed(path: Path) -> pl.DataFrame:
    """The intervals of a BED file or another table of them, in file order."""
    return pl.concat([NO_INTERVALS, *(intervals for intervals, _ in stream_intervals(find_layout(path, BED)))])


def read_chromosome_sizes(path: Path) -> dict[str, int]:
    """Lengths by name, in file order, from two columns or a FASTA index."""
    layout, sizes = find_layout(path, _SIZES).with_rows("chromosome"), dict[str, int]()
    for piece in within_limit(stream_table(layout, layout.roles), limits.ELEMENTS, "chromosomes"):
        piece = piece.without_total("chrom")
        names, lengths = piece.chromosomes("chrom"), piece.integers("length", least=1, most=limits.COORDINATE)
        first_stated = [sizes.setdefault(name, size) for name, size in zip(names, lengths.tolist())]
        piece.refuse(lengths != first_stated, "chrom", "a name that has only one length")
    return sizes


def _named_intervals(table: Table, column: int) -> pl.DataFrame:
    intervals = parse_peaks(table.text(column))
    table.refuse(intervals["end"].is_null(), column, "a name such as chr1:100-600")
    return intervals.select(NO_INTERVALS.columns)


def _surplus(row: Row, start: int, end: int, width: int) -> int | None:
    """By how much a row's stated width exceeds its end minus its start."""
    cells = [row[column] for column in (start, end, width) if column < len(row) and row[column].isdecimal()]
    return int(cells[2]) - int(cells[1]) + int(cells[0]) if len(cells) == 3 else None
