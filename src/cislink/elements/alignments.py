"""The records of BAM, CRAM and SAM files, as arrays."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pysam

from cislink.base.errors import InputError

BATCH_RECORDS = 1 << 16
CONTIG, START, SPAN, SIZE, FLAG = range(5)
_BAM_FIELDS = ["rname", "pos", "cigar", "flag"]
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
        fields = (
            (
                read.reference_id,
                read.reference_start,
                read.reference_length or 0,
                read.infer_query_length() or 0,
                read.flag,
            )
            for read in file
        )
        while batch := list(islice(fields, BATCH_RECORDS)):
            yield np.array(batch, np.int64).T


def bam_records(path: Path) -> Iterator[np.ndarray]:
    """The batches of `htslib_records`, in under half the time."""
    import oxbow
    import pyarrow as pa

    try:
        source = oxbow.from_bam(path.absolute(), fields=_BAM_FIELDS, coords="01", batch_size=BATCH_RECORDS)
        _ = source.chrom_names
    except OSError:
        # oxbow refuses untidy headers that samtools takes, such as those with a repeated @PG.
        yield from htslib_records(path, 1)
        return
    try:
        for batch in map(pa.record_batch, source.batches()):
            # Contigs come numbered as in the header.
            contigs, starts = batch["rname"].indices.fill_null(-1), batch["pos"].fill_null(-1)
            cigars = batch["cigar"].fill_null("").dictionary_encode()
            bases = np.array([_span_and_size(cigar) for cigar in cigars.dictionary.to_pylist()], np.int64)
            yield np.vstack([contigs, starts, bases.T.take(cigars.indices, axis=1), batch["flag"]])
    except Exception as error:  # oxbow raises no narrower class.
        raise _damaged(path, error) from None


@lru_cache(1 << 16)
def _span_and_size(cigar: str) -> tuple[int, int]:
    """The bases that an alignment takes on the genome, and in the read."""
    span, size = (sum(map(int, re.findall(rf"(\d+)[{operations}]", cigar))) for operations in ("MDN=X", "MIS=X"))
    return span, size


def _damaged(path: Path, reason: object) -> InputError:
    return InputError(f"the file is damaged or cut short ({reason}). Copy or download it again.", path)


@contextmanager
def _opened(path: Path, threads: int = 1) -> Iterator[pysam.AlignmentFile]:
    verbosity = pysam.set_verbosity(0)
    try:
        # An absolute path cannot be taken for an address.
        with pysam.AlignmentFile(
            str(path.absolute()), check_sq=False, threads=threads, format_options=_CRAM_FIELDS
        ) as file:
            yield file
    except InputError:
        raise
    except (OSError, ValueError, NotImplementedError) as error:
        raise _damaged(path, error) from None
    finally:
        pysam.set_verbosity(verbosity)
