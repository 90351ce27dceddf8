"""Reads and fragments as text: tagAlign, BED, BEDPE and fragment files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.base.progress import warn
from cislink.elements.stored_reads import Piece, fragment_halves
from cislink.files.kinds import Column, Positional, TableKind, Titled, anything, find_layout, is_filled, is_strand
from cislink.files.layout import Layout, Row, is_number
from cislink.files.tables import Table, stream_table
from cislink.genome.bed import BED, BED_ROLES, PLACE, intervals_of

TextKind = Literal["tagalign", "bedpe", "fragments"]
TN5_SHIFT = 4, -5
BASES = r"[ACGTN]{8,}"
_MATE_PLACE = "mate chrom", "mate start", "mate end"
_LONGEST_USUAL_READ, _LONGEST_READ = 160, 260
_CHROMAP_COLUMNS = 7
# A Tn5 shift turns over a read of under five bases. More such lines than this have another cause.
_MOST_INVERTED_SHARE, _FEW_INVERTED = 0.01, 10
_NOT_READS = "Give reads or fragments here, or else peaks with their signal, as narrowPeak or broadPeak."


def _is_not_number(text: str) -> bool:
    return not is_number(text)


def _is_signed(text: str) -> bool:
    return text in ("+", "-")


def _is_unsigned(text: str) -> bool:
    return text in ("", ".", "*")


def _is_not_bed12(row: Row) -> bool:
    return row[6] != row[1]


def _is_named_peak(row: Row) -> bool:
    return re.search(r"(?i)peak_?\d+[a-z]?$", row[3]) is not None


_BED = is_filled, is_number, is_number
_BED_ROLES = BED_ROLES | {"name": 3}
_READS = TableKind(
    "BAM, CRAM, SAM, bigWig, tagAlign (BED with a strand in column 6), BEDPE or fragments (chromosome, start, end)",
    {
        **BED.columns,
        "name": Column(("barcode", "cell_barcode", "CB", "cell", "cell_id", "RG", "name"), required=False),
        "score": Column(("score",), required=False),
        "strand": Column(("strand",), required=False),
    },
    (
        Titled("a peak file", ("signalValue",), refusal=_NOT_READS),
        Positional(
            "BEDPE",
            (*_BED, *_BED, anything, anything, is_strand, is_strand),
            dict(zip((*PLACE, *_MATE_PLACE), range(6))) | {"strand": 8, "mate strand": 9},
        ),
        Positional(
            "a narrowPeak or broadPeak file",
            (*_BED, anything, anything, is_strand, is_number, is_number, is_number),
            proof=_is_not_bed12,
            refusal=_NOT_READS,
        ),
        Positional("a peak file", (*_BED, is_filled), proof=_is_named_peak, refusal=_NOT_READS),
        Positional("BED6", (*_BED, anything, anything, _is_signed), _BED_ROLES | {"score": 4, "strand": 5}),
        # A number in column 4 means a bedGraph.
        Positional("fragments", (*_BED, _is_not_number, anything, _is_unsigned), _BED_ROLES, widest=6),
    ),
    ragged=True,
)


def reads_layout(path: Path) -> Layout:
    layout = find_layout(path, _READS).with_rows("reads and no fragments")
    if not layout.format and layout.roles.keys() == set(PLACE) and layout.width > max(layout.roles.values()) + 1:
        # A further column with an unknown title holds barcodes, unless these are regions with their signal.
        after = layout.roles["end"] + 1
        if any(map(is_number, layout.opening(after))):
            raise InputError(f"expected {_READS.expected}, but {layout.describe(after)} holds numbers.", path)
        return replace(layout, roles={**layout.roles, "name": after})
    return layout


def has_header_but_no_cells(layout: Layout) -> bool:
    """A table of regions may have a column `name` too, but that holds no barcodes and does not repeat."""
    names = [name for name in layout.opening("name") if name != "."]
    if not layout.header or (names and layout.find("name") is None):
        return False
    return len(set(names)) == len(names) and not any(re.search(BASES, name) for name in names)


def text_kind(layout: Layout, said_to_be_fragments: bool = False) -> TextKind:
    """Cell Ranger and chromap give fragments a strand too, so a file with strands is judged by its first rows."""
    if "mate chrom" in layout.roles:
        return "bedpe"
    if not any(map(_is_signed, layout.opening("strand"))):
        return "fragments"
    names = layout.opening("name")
    if set(layout.opening("score")) == {"1000"} or any(name.endswith(("/1", "/2")) for name in names):
        return "tagalign"
    places = zip(layout.opening("start"), layout.opening("end"))
    spans = [(int(start), int(end)) for start, end in places if start.isdecimal() and end.isdecimal()]
    lengths = [end - start for start, end in spans]
    if max(lengths, default=0) <= 1:  # Cut sites
        return "tagalign"
    if any(re.search(BASES, name) and name.count(":") < 4 for name in names):  # A read's own name may hold a UMI.
        return "fragments"
    if _have_one_length(lengths, layout.width) or _are_halves(spans):
        return "tagalign"
    too_long_for_reads = 10 * sum(length > _LONGEST_USUAL_READ for length in lengths) > len(lengths)
    return "fragments" if said_to_be_fragments or too_long_for_reads else "tagalign"


def _have_one_length(lengths: list[int], columns: int) -> bool:
    """Trimming leaves many reads at the sequencer's length, while hardly two fragments are alike."""
    ((commonest, count),) = Counter(lengths).most_common(1)
    longest = _LONGEST_USUAL_READ if columns == _CHROMAP_COLUMNS else _LONGEST_READ
    return commonest <= longest and count > max(1, len(lengths) / 4)


def _are_halves(spans: list[tuple[int, int]]) -> bool:
    """Whether the rows are fragments cut in two, as ABC's manual has users make them."""
    starts = {start for start, _ in spans}
    return any(4 * sum(end + gap in starts for _, end in spans) > len(spans) for gap in (0, 1))


def stream_roles(layout: Layout, roles: Sequence[str]) -> Iterator[Table]:
    whole_numbers = {role: pl.Int64 for role in roles if role.endswith(("start", "end"))}
    return (table.without_total(0) for table in stream_table(layout, roles, whole_numbers))


def text_pieces(layout: Layout, kind: TextKind) -> Iterator[Piece]:
    tables = map(intervals_of, stream_roles(layout, PLACE)) if kind == "fragments" else _reads(layout, kind)
    for table in tables:
        for (chrom,), group in table.partition_by("chrom", as_dict=True).items():
            starts, ends = group["start"].to_numpy(), group["end"].to_numpy()
            if kind == "fragments":
                yield fragment_halves(chrom, starts, ends)
            else:
                yield Piece(chrom, starts, ends, ends - starts, group["cut"].to_numpy())


def _reads(layout: Layout, kind: TextKind) -> Iterator[pl.DataFrame]:
    """Each read with its `cut`, the 5' end. Those that start past their end are skipped and counted."""
    mates = [(*PLACE, "strand")]
    if kind == "bedpe":
        mates.append((*_MATE_PLACE, "mate strand"))
    total = inverted = first_inverted = 0
    for table in stream_roles(layout, [role for mate in mates for role in mate]):
        for chrom, start, end, strand in mates:
            aligned = table.where(table.text(chrom) != ".") if kind == "bedpe" else table
            reads = _stranded(aligned, chrom, start, end, strand)
            turned = reads["start"] > reads["end"]
            if turned.any() and not inverted:
                first_inverted = aligned.line(turned.arg_true()[0])
            total, inverted = total + len(reads), inverted + int(turned.sum())
            yield reads.filter(~turned)
    if inverted > max(_FEW_INVERTED, _MOST_INVERTED_SHARE * total):
        problem = f"{inverted:,} of {total:,} reads start past their end, as here. Put the smaller number first."
        raise InputError(problem, layout.path, first_inverted)
    if inverted:
        warn(
            f"{layout.path.name}: skipped {inverted:,} of {total:,} reads that start past their end, "
            f"the first on line {first_inverted}."
        )


def _stranded(table: Table, chrom: str, start: str, end: str, strand: str) -> pl.DataFrame:
    strands = table.text(strand, required=False)
    table.refuse(~strands.is_in(["+", "-"]), strand, "a strand (+ or -)")
    starts = table.integers(start, most=limits.COORDINATE)
    ends = table.integers(end, TN5_SHIFT[1], limits.COORDINATE)
    reads = pl.DataFrame({"chrom": table.chromosomes(chrom), "start": starts, "end": ends})
    return reads.with_columns(cut=pl.when(strands == "-").then("end").otherwise("start"))
