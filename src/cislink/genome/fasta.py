"""Chromosome lengths and the bases of intervals, from a FASTA file that pysam indexes in a scratch folder."""

import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import polars as pl
from xopen import xopen

from cislink.base.errors import InputError
from cislink.files.text import reading, require_whole
from cislink.genome.assemblies import Assembly
from cislink.genome.chromosomes import match_names
from cislink.genome.intervals import chromosomes_of, extents

BLOCK_BYTES = 1 << 20
OTHER = 4
_CODES = bytes("ACGT".index(letter.upper()) if letter in "ACGTacgt" else OTHER for letter in map(chr, range(256)))
_HEADER = re.compile(rb"(?m)^>([!-~]+)([ \t][^\r\n]*)?\r*\n")
_INDEX, _COPY = "genome.fai", "genome.fa"


class Sequences(NamedTuple):
    """Sequence `i` is `codes[offsets[i] : offsets[i + 1]]`, with A, C, G, T and any other letter as 0 to 4."""

    codes: np.ndarray
    offsets: np.ndarray

    @property
    def gc_share(self) -> float:
        """The share of C and G among A, C, G and T; one half if there are none."""
        codes = self.codes[self.offsets[0] : self.offsets[-1]]
        strong = known = 0
        for start in range(0, len(codes), BLOCK_BYTES):
            block = codes[start : start + BLOCK_BYTES]
            strong += int(np.count_nonzero((block == 1) | (block == 2)))
            known += int(np.count_nonzero(block != OTHER))
        return strong / known if known else 0.5


def index_fasta(path: Path, folder: Path) -> None:
    """Write an index into `folder`, with a plain copy if the file is compressed or its lines are uneven.

    An index beside the user's file is neither written nor opened: it may be stale, and an engine may not stage it.
    """
    plain = path if require_whole(path).startswith(b">") else _unpacked(path, folder / _COPY)
    _check_names(plain, path)
    try:
        index = _index_of(plain)
    except OSError:
        _even_copy(plain, path, folder / _COPY)
        index = _index_of(folder / _COPY)
    (folder / _INDEX).write_bytes(index)


def _index_of(plain: Path) -> bytes:
    """Opening a link makes htslib index it. `pysam.faidx` would hold Python's lock, and stall every other stage."""
    import pysam

    pysam.set_verbosity(0)
    with TemporaryDirectory() as scratch:
        Path(scratch, _COPY).symlink_to(plain.absolute())
        pysam.FastaFile(f"{scratch}/{_COPY}").close()
        return Path(scratch, f"{_COPY}.fai").read_bytes()


def indexed_lengths(folder: Path) -> dict[str, int]:
    """The length of each sequence, from the folder that `index_fasta` filled."""
    rows = (line.split("\t") for line in (folder / _INDEX).read_text(encoding="utf-8").splitlines())
    return {name: int(length) for name, length, *_ in rows}


def indexed_sequences(path: Path, folder: Path, intervals: pl.DataFrame, assembly: Assembly) -> Sequences:
    """The bases of each interval, in row order. An interval on a chromosome that the file lacks has none."""
    import pysam

    lengths = indexed_lengths(folder)
    assembly.add_lengths(path, lengths)
    assembly.add_reach("A region", extents(intervals))
    names = match_names(chromosomes_of(intervals), lengths)
    plain = folder / _COPY if (folder / _COPY).exists() else path
    codes, offsets = bytearray(), [0]
    with pysam.FastaFile(str(plain.absolute()), filepath_index=str(folder / _INDEX)) as genome:
        for chrom, start, end in intervals.select("chrom", "start", "end").iter_rows():
            if chrom in names:
                # Only a mitochondrion, whose length varies within an assembly, can end too soon.
                codes += genome.fetch(names[chrom], start, end).encode().ljust(end - start).translate(_CODES)
            offsets.append(len(codes))
    return Sequences(np.frombuffer(codes, np.uint8), np.array(offsets))


def fasta_lengths(path: Path) -> dict[str, int]:
    with TemporaryDirectory() as scratch:
        index_fasta(path, Path(scratch))
        return indexed_lengths(Path(scratch))


def read_sequences(path: Path, intervals: pl.DataFrame) -> Sequences:
    """`indexed_sequences`, for a file that is read only once."""
    with TemporaryDirectory() as scratch:
        index_fasta(path, Path(scratch))
        return indexed_sequences(path, Path(scratch), intervals, Assembly())


def _unpacked(path: Path, copy: Path) -> Path:
    with copy.open("w", encoding="utf-8") as plain:
        for block in _text(path):
            plain.write(block)
    return copy


def _text(path: Path) -> Iterator[str]:
    """Apart from the writing, so that a full disk is not taken for a damaged file."""
    with reading(path), xopen(path, "rt", encoding="utf-8-sig", errors="replace", threads=0) as stream:
        while block := stream.read(BLOCK_BYTES):
            yield block


def _even_copy(plain: Path, path: Path, copy: Path) -> None:
    """Each sequence on one line, since an index needs lines of one length."""
    import pysam

    even = copy.with_suffix(".even")
    try:
        with pysam.FastxFile(str(plain.absolute())) as records, even.open("w", encoding="ascii") as file:
            for record in records:
                if record.sequence and (bases := "".join(record.sequence.split())):
                    print(f">{record.name}", bases, sep="\n", file=file)
    except ValueError:
        raise InputError("this file holds something other than names and bases. Give a FASTA file.", path) from None
    if not even.stat().st_size:
        raise InputError("there is no sequence in this file. Give the genome as FASTA.", path)
    even.replace(copy)


def _check_names(plain: Path, path: Path) -> None:
    """htslib would pass over a second sequence of one name, and read a misplaced '>' line as bases."""
    seen: set[bytes] = set()
    with plain.open("rb") as file:
        if not file.read(BLOCK_BYTES).lstrip().startswith(b">"):
            raise InputError("this is not a FASTA file: it must start with a line such as '>chr1'.", path)
        file.seek(0)
        while block := file.read(BLOCK_BYTES):
            block += file.readline(BLOCK_BYTES)
            at = block.find(b">")
            while at >= 0:
                header = _HEADER.match(block, at)
                if not header:
                    raise InputError(
                        f"sequence {len(seen) + 1} needs a line of its own such as '>chr1', and then its bases. "
                        "Check that line, and that lines end in line feeds.",
                        path,
                    )
                if header[1] in seen:
                    raise InputError(f"two sequences are named '{header[1].decode()}'. Remove or rename one.", path)
                seen.add(header[1])
                at = block.find(b">", header.end())
