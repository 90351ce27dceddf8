"""The records of BAM, CRAM and SAM files, as arrays."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pysam
from isal import igzip_threaded

from cislink.base.errors import InputError
from cislink.base.jit import kernel
from cislink.files.text import reading

BATCH_BYTES = 1 << 23
BATCH_RECORDS = 1 << 16
LONGEST_RECORD = 1 << 28
CONTIG, START, SPAN, SIZE, FLAG = range(5)
_FIXED_BYTES = 36
_SHIFTING = re.compile(r"(?m)^@PG\t.*(--ATACshift|alignmentSieve.* --shift |\t(ID|PN):ATACseqQC)")
# Flag, contig, position and CIGAR. Without the bases, htslib never looks for a CRAM's reference.
_CRAM_FIELDS: list[Any] = [b"required_fields=0x2E"]


def header_lengths(path: Path) -> dict[str, int]:
    with _opened(path) as file:
        if not file.nreferences:
            raise InputError("the header lists no chromosome. Give aligned reads, with their header.", path)
        return dict(zip(file.references, file.lengths))


def shifted_by_a_program(path: Path) -> bool:
    """Whether the header's @PG lines say that the reads were moved to Tn5's cut sites."""
    with _opened(path) as file:
        return _SHIFTING.search(str(file.header)) is not None


def htslib_records(path: Path, threads: int) -> Iterator[np.ndarray]:
    """Batches with one column a record, and the rows CONTIG, START, SPAN (on the genome), SIZE and FLAG."""
    with _opened(path, threads) as file:
        while batch := list(map(_fields, islice(file, BATCH_RECORDS))):
            yield np.array(batch, np.int64).T


def _fields(read: pysam.AlignedSegment) -> tuple[int | None, ...]:
    span, size = read.reference_length, read.infer_query_length()
    return read.reference_id, read.reference_start, 0 if span is None else span, 0 if size is None else size, read.flag


def bam_records(path: Path, threads: int) -> Iterator[np.ndarray]:
    """The batches of `htslib_records`, several times faster (SAM specification, section 4.2)."""
    with reading(path), igzip_threaded.open(path, "rb", threads=min(threads - 1, 1)) as stream:
        contigs = _skip_header(stream)
        data, held = np.empty(BATCH_BYTES, np.uint8), 0
        while size := stream.readinto(data[held:]):
            records, used = _walk(data[: held + size], contigs)
            if used < 0:
                raise OSError("a record is malformed")
            rest, held = data[used : held + size], held + size - used
            data = np.empty(held + BATCH_BYTES, np.uint8)
            data[:held] = rest
            yield records
        if held:
            raise EOFError("the last record is incomplete")


@contextmanager
def _opened(path: Path, threads: int = 1) -> Iterator[pysam.AlignmentFile]:
    verbosity = pysam.set_verbosity(0)
    try:
        name = str(path.absolute())  # which cannot be taken for an address
        with (
            reading(path, ValueError, NotImplementedError),
            pysam.AlignmentFile(name, check_sq=False, threads=threads, format_options=_CRAM_FIELDS) as file,
        ):
            yield file
    finally:
        pysam.set_verbosity(verbosity)


def _skip_header(stream: IO[bytes]) -> int:
    """Move past the header, which htslib has checked, and return the number of contigs."""

    def number() -> int:
        return int.from_bytes(stream.read(4), "little")

    stream.read(4)
    stream.read(number())
    contigs = number()
    for _ in range(contigs):
        stream.read(number() + 4)
    return contigs


@kernel(inline="always")
def _int32(data: np.ndarray, at: int) -> int:
    return np.int32(data[at] | data[at + 1] << 8 | data[at + 2] << 16 | data[at + 3] << 24)  # type: ignore[return-value]


@kernel()
def _walk(data: np.ndarray, contigs: int) -> tuple[np.ndarray, int]:
    """The whole records in `data`, and the bytes that they take, or -1 if one is malformed."""
    records = np.empty((5, len(data) // _FIXED_BYTES), np.int64)
    at = count = 0
    while at + _FIXED_BYTES <= len(data):
        after = at + 4 + _int32(data, at)
        contig, flag_and_operations = _int32(data, at + 4), _int32(data, at + 16)
        cigar = at + _FIXED_BYTES + np.int64(data[at + 12])
        cigar_end = cigar + 4 * (flag_and_operations & 0xFFFF)
        if not cigar_end <= after <= at + LONGEST_RECORD or not -1 <= contig < contigs:
            return records[:, :0], -1
        if after > len(data):
            break
        span = size = 0
        for place in range(cigar, cigar_end, 4):
            operation = _int32(data, place)
            length, code = operation >> 4 & 0xFFFFFFF, operation & 15
            span += length * (0b110001101 >> code & 1)  # M, D, N, = and X
            size += length * (0b110010011 >> code & 1)  # M, I, S, = and X
        records[CONTIG, count], records[START, count] = contig, _int32(data, at + 8)
        records[SPAN, count], records[SIZE, count] = span, size
        records[FLAG, count] = flag_and_operations >> 16 & 0xFFFF
        at, count = after, count + 1
    return records[:, :count], at
