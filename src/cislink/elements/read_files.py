"""Read files of every kind: telling what they are, and decoding them once."""

import gzip
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from cislink.base.errors import InputError
from cislink.elements.store import Piece, fragment_halves, store_reads
from cislink.files.layout import Layout, is_number, positional_layout
from cislink.files.tables import stream_table
from cislink.genome.bed import COORDINATE_TYPES, intervals_of

Kind = Literal["bam", "cram", "sam", "tagalign", "fragments", "bigwig"]
PAIRED, PROPER_PAIR, UNMAPPED, MATE_UNMAPPED, REVERSE, SECOND_MATE, DUPLICATE = 1, 2, 4, 8, 16, 128, 1024
NOT_AN_ALIGNMENT = UNMAPPED | 256 | 512 | 2048  # or secondary, QC-failed, supplementary
TN5_SHIFT = 4, -5
_EXPECTED = "BAM, CRAM, SAM, bigWig, tagAlign (BED with a strand in column 6) or fragments (chromosome, start, end)"
_BIGWIG = bytes.fromhex("26fc8f88"), bytes.fromhex("888ffc26")
_BGZF = re.compile(rb"\x1f\x8b\x08\x04.{8}BC", re.DOTALL)
_SAM = re.compile(rb"@(HD|SQ|RG|PG|CO)\t|[^\t\n]+\t\d+\t[^\t\n]+\t\d+\t\d+\t(\*|(\d+[MIDNSHP=X])+)\t")
_BGZF_END = bytes.fromhex("42430200 1b000300 00000000 00000000")
_CRAM_END = bytes.fromhex("454f46")


@dataclass(frozen=True)
class ReadFile:
    kind: Kind
    lengths: dict[str, int]  # empty for tagAlign and fragments


def check_read_file(path: Path) -> ReadFile:
    """What a file holds, from its first and last bytes. A file that lacks its format's end mark is refused."""
    kind = _kind_by_signature(path)
    if kind is None:
        return ReadFile(_text_kind(_text_layout(path)), {})
    if kind == "bigwig":
        from cislink.elements.bigwig import BigWig

        return ReadFile(kind, BigWig(path).lengths)
    from cislink.elements.alignments import header_lengths

    return ReadFile(kind, header_lengths(path))


def decode_reads(path: Path, folder: Path, assay: str, all_records: bool = False, threads: int = 1) -> None:
    """Decode a file, in any order and without an index, into a folder that `Reads` opens.

    With `all_records`, alignments are used as ABC does: every record counts, and peaks come from first mates,
    duplicates included.
    """
    file = check_read_file(path)
    if file.kind == "bigwig":
        raise InputError("a bigWig holds no reads to call peaks from. Give the sample's peaks with it.", path)
    if file.kind in ("tagalign", "fragments"):
        store_reads(_some(_text_pieces(_text_layout(path), file.kind), path), folder)
        return
    from cislink.elements.alignments import bam_records, htslib_records

    batches = bam_records(path) if file.kind == "bam" else htslib_records(path, threads)
    names, tn5 = list(file.lengths), assay == "atac" and not all_records
    pieces = (piece for batch in batches for piece in _alignment_pieces(batch, names, all_records, tn5))
    store_reads(_some(pieces, path), folder, file.lengths)


def _some(pieces: Iterator[Piece], path: Path) -> Iterator[Piece]:
    usable = False
    for piece in pieces:
        usable = usable or len(piece.starts) > piece.unmapped
        yield piece
    if not usable:
        raise InputError("the file holds no usable aligned read. Check that it is the right file.", path)


def _alignment_pieces(batch: np.ndarray, names: list[str], all_records: bool, tn5: bool) -> Iterator[Piece]:
    contigs, starts, _, _, flags = batch
    left_out = 0 if all_records else NOT_AN_ALIGNMENT | DUPLICATE
    rows = np.flatnonzero((contigs >= 0) & (starts >= 0) & (flags & left_out == 0))
    rows = rows[np.argsort(contigs[rows], kind="stable")]
    for group in np.split(rows, np.flatnonzero(np.diff(contigs[rows])) + 1) if len(rows) else ():
        starts, spans, sizes, flags = (field[group] for field in batch[1:])
        unmapped = flags & UNMAPPED != 0
        ends = starts + np.where(unmapped, 1, np.maximum(spans, 1))
        cuts = _cut_sites(starts, ends, flags, tn5)
        yield Piece(names[contigs[group[0]]], starts, ends, sizes, cuts, int(unmapped.sum()))


def _cut_sites(starts: np.ndarray, ends: np.ndarray, flags: np.ndarray, tn5: bool) -> np.ndarray:
    """The 5' ends for peak calling. MACS takes the first mate of a proper pair; Tn5 cut at both."""
    paired, usable = flags & PAIRED != 0, flags & NOT_AN_ALIGNMENT == 0
    if tn5:
        starts, ends = starts + TN5_SHIFT[0] * paired, np.maximum(ends + TN5_SHIFT[1] * paired, 0)
    else:
        usable &= ~paired | (flags & (PROPER_PAIR | MATE_UNMAPPED | SECOND_MATE) == PROPER_PAIR)
    return np.where(flags & REVERSE, ends, starts)[usable]


def _text_layout(path: Path) -> Layout:
    return positional_layout(path, (1, 2), _EXPECTED)


def _text_kind(layout: Layout) -> Kind:
    extra = layout.first_row[3:]
    if not layout.width:
        raise InputError("the file is empty.", layout.path)
    if extra[2:3] in (("+",), ("-",)):
        return "tagalign"
    # Fragment files may add a barcode, a count and an empty strand. A number in column 4 means a bedGraph.
    if not extra or (not is_number(extra[0]) and extra[2:] in ((), (".",))):
        return "fragments"
    found = " ".join(layout.first_row)[:200]
    raise InputError(f"expected {_EXPECTED}, but found '{found}'.", layout.path, layout.first_line)


def _text_pieces(layout: Layout, kind: Kind) -> Iterator[Piece]:
    for table in stream_table(layout, (1, 2, 5) if kind == "tagalign" else (1, 2), COORDINATE_TYPES):
        reads = intervals_of(table)
        if kind == "tagalign":
            strands = table.text(5, required=False)
            table.refuse(~strands.is_in(["+", "-"]), 5, "a strand (+ or -)")
            reads = reads.with_columns(cut=pl.when(strands == "-").then("end").otherwise("start"))
        for (chrom,), group in reads.partition_by("chrom", as_dict=True).items():
            starts, ends = group["start"].to_numpy(), group["end"].to_numpy()
            if kind == "tagalign":
                yield Piece(chrom, starts, ends, ends - starts, group["cut"].to_numpy())
            else:
                yield fragment_halves(chrom, starts, ends)


def _kind_by_signature(path: Path) -> Kind | None:
    head, tail = _first_and_last_bytes(path)
    if head.startswith(_BIGWIG):
        _require_end_mark(tail.endswith(_BIGWIG), path)
        return "bigwig"
    if head.startswith(b"CRAM"):
        _require_end_mark(_CRAM_END in tail, path)
        return "cram"
    if _BGZF.match(head):
        _require_end_mark(tail.endswith(_BGZF_END), path)
    if head.startswith(b"\x1f\x8b"):
        try:
            with gzip.open(path) as stream:
                head = stream.read(len(head))
        except (EOFError, OSError, zlib.error):
            _require_end_mark(False, path)
        if head.startswith(b"BAM\1"):
            return "bam"
    return "sam" if _SAM.match(head) else None


def _first_and_last_bytes(path: Path) -> tuple[bytes, bytes]:
    try:
        with path.open("rb") as file:
            head = file.read(1024)
            file.seek(max(path.stat().st_size - 38, 0))
            return head, file.read()
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}). Check the path.", path) from None


def _require_end_mark(present: bool, path: Path) -> None:
    if not present:
        raise InputError("the file is damaged or cut short (its end mark is missing). Copy or download it again.", path)
