"""Read files of every kind: telling what they are, and decoding them once."""

import gzip
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from cislink.base.errors import InputError
from cislink.elements.stored_reads import Piece, store_reads
from cislink.elements.text_reads import TN5_SHIFT, reads_layout, text_kind, text_pieces
from cislink.files.text import reading, require_end_mark, require_whole

Kind = Literal["bam", "cram", "sam", "tagalign", "bedpe", "fragments", "bigwig"]
PAIRED, PROPER_PAIR, UNMAPPED, MATE_UNMAPPED, REVERSE, SECOND_MATE, DUPLICATE = 1, 2, 4, 8, 16, 128, 1024
NOT_AN_ALIGNMENT = UNMAPPED | 256 | 512 | 2048  # or secondary, QC-failed, supplementary
_BIGWIG = bytes.fromhex("26fc8f88"), bytes.fromhex("888ffc26")
_SAM = re.compile(rb"@(HD|SQ|RG|PG|CO)\t|[^\t\n]+\t\d+\t[^\t\n]+\t\d+\t\d+\t(\*|(\d+[MIDNSHP=X])+)\t")
_CRAM_END = bytes.fromhex("454f46")


class ReadFile(NamedTuple):
    kind: Kind
    lengths: dict[str, int]  # empty for text files


def check_read_file(path: Path) -> ReadFile:
    """What a file holds, from its first and last bytes. A file that lacks its format's end mark is refused."""
    kind = _kind_by_signature(path)
    if kind is None:
        return ReadFile(text_kind(reads_layout(path)), {})
    if kind == "bigwig":
        from cislink.elements.bigwig import BigWig

        return ReadFile(kind, BigWig(path).lengths)
    from cislink.elements.alignments import header_lengths

    return ReadFile(kind, header_lengths(path))


def decode_reads(path: Path, folder: Path, assay: str, all_records: bool = False, threads: int = 1) -> None:
    """Decode a file, in any order and without an index, into a folder that `Reads` opens.

    The `assay` "fragments" is ATAC, and decides for a text file that could hold reads or fragments.
    With `all_records`, alignments are used as ABC does: every record counts, and peaks come from first mates,
    duplicates included.
    """
    file = check_read_file(path)
    if not file.lengths:
        layout = reads_layout(path)
        store_reads(_requiring_a_read(text_pieces(layout, text_kind(layout, assay == "fragments")), path), folder)
        return
    from cislink.elements.alignments import bam_records, htslib_records, shifted_by_a_program

    batches = bam_records(path, threads) if file.kind == "bam" else htslib_records(path, threads)
    first = next(batches, np.empty((5, 0), np.int64))
    tn5 = assay in ("atac", "fragments") and not all_records
    shift = (0, 0) if not tn5 or shifted_by_a_program(path) or _look_shifted(first) else TN5_SHIFT
    names = list(file.lengths)
    pieces = (
        piece for batch in chain([first], batches) for piece in _alignment_pieces(batch, names, all_records, tn5, shift)
    )
    store_reads(_requiring_a_read(pieces, path), folder, file.lengths)


def _requiring_a_read(pieces: Iterator[Piece], path: Path) -> Iterator[Piece]:
    usable = False
    for piece in pieces:
        usable |= len(piece.starts) > piece.unmapped
        yield piece
    if not usable:
        raise InputError("the file holds no usable aligned read. Check that it is the right file.", path)


def _look_shifted(batch: np.ndarray) -> bool:
    """deepTools and ATACseqQC shift by cutting 4 bases off forward reads and 5 off reverse ones, and note it nowhere.

    So the sizes on the two strands, which are otherwise alike, differ by one. ATACseqQC may leave half uncut.
    """
    *_, sizes, flags = batch
    forward, reverse = (
        np.bincount(sizes[flags & (NOT_AN_ALIGNMENT | REVERSE) == strand].clip(0, 1000), minlength=1001)
        for strand in (0, REVERSE)
    )
    surplus = forward - reverse
    one_apart = np.minimum(surplus[1:], -surplus[:-1]).clip(0).sum()
    return bool(one_apart > 0.08 * (forward.sum() + reverse.sum()))


def _alignment_pieces(
    batch: np.ndarray, names: list[str], all_records: bool, tn5: bool, shift: tuple[int, int]
) -> Iterator[Piece]:
    contigs, starts, _, _, flags = batch
    left_out = 0 if all_records else NOT_AN_ALIGNMENT | DUPLICATE
    rows = np.flatnonzero((contigs >= 0) & (starts >= 0) & (flags & left_out == 0))
    rows = rows[np.argsort(contigs[rows], kind="stable")]
    if not len(rows):
        return
    for group in np.split(rows, np.flatnonzero(np.diff(contigs[rows])) + 1):
        starts, spans, sizes, flags = (field[group] for field in batch[1:])
        unmapped = flags & UNMAPPED != 0
        ends = starts + np.where(unmapped, 1, np.maximum(spans, 1))
        cuts = _cut_sites(starts, ends, flags, tn5, shift)
        yield Piece(names[contigs[group[0]]], starts, ends, sizes, cuts, int(unmapped.sum()))


def _cut_sites(
    starts: np.ndarray, ends: np.ndarray, flags: np.ndarray, tn5: bool, shift: tuple[int, int]
) -> np.ndarray:
    """The 5' ends for peak calling. MACS takes the first mate of a proper pair; Tn5 cut at both."""
    paired, usable = flags & PAIRED != 0, flags & NOT_AN_ALIGNMENT == 0
    if tn5:
        starts, ends = starts + shift[0] * paired, np.maximum(ends + shift[1] * paired, 0)
    else:
        usable &= ~paired | (flags & (PROPER_PAIR | MATE_UNMAPPED | SECOND_MATE) == PROPER_PAIR)
    return np.where(flags & REVERSE, ends, starts)[usable]


def _kind_by_signature(path: Path) -> Kind | None:
    with reading(path), path.open("rb") as file:
        head = file.read(1024)
        file.seek(max(path.stat().st_size - 38, 0))
        tail = file.read()
        if head.startswith(_BIGWIG):
            require_end_mark(tail.endswith(_BIGWIG))
            return "bigwig"
        if head.startswith(b"CRAM"):
            require_end_mark(_CRAM_END in tail)
            return "cram"
        if head.startswith(b"\x1f\x8b"):
            require_whole(path)
            with gzip.open(path) as stream:
                head = stream.read(len(head))
            if head.startswith(b"BAM\1"):
                return "bam"
    return "sam" if _SAM.match(head) else None
