"""Small read files for tests, and the reads of ABC's golden cases."""

import polars as pl
import pysam

from cislink.elements.read_files import decode_reads
from cislink.elements.stored_reads import Reads

CASE_A, CASE_B = "a_dnase_h3k27ac_powerlaw", "b_atac_hic"
ACCESSIBILITY = {CASE_A: ["dnase_rep1.bam", "dnase_rep2.bam"], CASE_B: ["atac.tagAlign.gz"]}
SEX_CHROMOSOMES = "chrX", "chrY"


def write_alignments(path, records, lengths=None, mode="wb", **options):
    """Records are (chromosome, start, CIGAR, flag)."""
    lengths = lengths or {"chr1": 100_000, "chr2": 50_000}
    names, sizes = list(lengths), list(lengths.values())
    with pysam.AlignmentFile(str(path), mode, reference_names=names, reference_lengths=sizes, **options) as file:
        for number, (chrom, start, cigar, flag) in enumerate(records):
            read = pysam.AlignedSegment(file.header)
            read.query_name, read.flag, read.cigarstring = f"r{number}", flag, cigar
            read.reference_name, read.reference_start = chrom, start
            read.query_sequence = "A" * (read.infer_query_length() or 5)
            file.write(read)
    return path


def decoded(path, folder, assay="dnase", **options):
    decode_reads(path, folder, assay, **options)
    return Reads(folder)


def golden_reads(shared, folder, name):
    return decoded(shared / "expected/abc/inputs" / name, folder / name, all_records=True)


def intervals(*rows):
    return pl.DataFrame(rows, {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64}, orient="row")
