import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from cislink.base.errors import InputError
from cislink.elements.peaks import call_peaks, default_genome_size, read_peaks
from tests.support.alignments import ACCESSIBILITY, decoded, golden_reads, write_alignments

OPTIONS = "-p 0.1 --shift -75 --extsize 150 --nomodel --keep-dup all --call-summits --verbose 0 -n macs"


def assert_same_peaks(peaks, path):
    theirs = pl.read_csv(path, separator="\t", has_header=False, new_columns=peaks.columns)
    columns = ["chrom", "start", "end", "summit"]
    assert set(peaks[columns].rows()) == set(theirs[columns].rows())
    for score in ("p_value", "signal"):
        np.testing.assert_allclose(peaks.sort(columns)[score], theirs.sort(columns)[score], rtol=1e-5)


def run_macs(path, kind, genome_size, folder):
    command = [Path(sys.executable).with_name("macs3"), "callpeak", "-t", path, "-f", kind, "-g", str(genome_size)]
    subprocess.run([*command, *OPTIONS.split(), "--outdir", folder], check=True, capture_output=True)
    return folder / "macs_peaks.narrowPeak"


@pytest.mark.parametrize("case", ACCESSIBILITY)
def test_calls_by_chromosome_give_the_golden_genome_wide_peaks(shared, tmp_path, case):
    reads = [golden_reads(shared, tmp_path, name) for name in ACCESSIBILITY[case]]
    chromosomes = {name for replicate in reads for name in replicate.extents}
    peaks = pl.concat(call_peaks(reads, [name], 2.7e9) for name in chromosomes)
    assert_same_peaks(peaks, shared / "expected/abc" / case / "Peaks/peaks.raw.narrowPeak.gz")


@pytest.mark.parametrize(
    ("name", "kind", "size"),
    [("CTCF.SE.chr22.hg19.bed.gz", "BED", 5e6), ("GM12878.ATAC.PE.chr1.hg19.bam", "BAM", 2e6)],
)
def test_real_reads_give_the_peaks_of_macs(shared, tmp_path, name, kind, size):
    path = shared / "data/reads" / name
    reads = decoded(path, tmp_path / "reads", "h3k27ac", all_records=True)
    assert_same_peaks(call_peaks([reads], list(reads.extents), size), run_macs(path, kind, size, tmp_path))


@pytest.mark.parametrize("size", [1e5, 1e8])
def test_piles_at_a_chromosome_start_and_empty_stretches_are_as_in_macs(write, tmp_path, size):
    chance = np.random.default_rng(1)
    starts = {
        f"c{number}": np.r_[chance.integers(0, 60_000, 150), chance.normal(12 * number, 90, 80).clip(0), [40_000] * 9]
        for number in range(25)
    }
    rows = (f"{c}\t{s:.0f}\t{s + 36:.0f}\tN\t0\t{chance.choice(['+', '-'])}\n" for c in starts for s in starts[c] // 1)
    path = write("r.bed", "".join(rows))
    peaks = call_peaks([decoded(path, tmp_path / "reads")], list(starts), size)
    assert_same_peaks(peaks, run_macs(path, "BED", size, tmp_path))


def test_empty_stretches_join_no_peaks_of_a_shallow_library(write, tmp_path):
    piles = (10_000, 400_000, 900_000)
    path = write("r.bed", "".join(f"c\t{at + n}\t{at + n + 36}\tN\t1000\t+\n" for at in piles for n in range(5)))
    reads = [decoded(path, tmp_path / "reads")]
    assert call_peaks(reads, ["c"], 1e6).select(pl.col("end") - pl.col("start")).max().item() > 300_000
    peaks = call_peaks(reads, ["c"], 1e6, require_signal=True)
    assert peaks.select("start", "end").rows() == [(at - 75, at + 4 + 75) for at in piles]


def test_genome_size_is_that_of_the_chromosomes_with_reads(tmp_path, write):
    lengths = {"chr1": 248_956_422, "chr22": 50_818_468}
    bam = decoded(write_alignments(tmp_path / "r.bam", [("chr22", 5, "9M", 0)], lengths), tmp_path / "bam")
    text = decoded(write("r.bed", "22\t5\t2000000\n"), tmp_path / "text")
    assert (
        default_genome_size([bam]) == default_genome_size([text, bam]) == default_genome_size([text], lengths) == 4.4e7
    )
    assert default_genome_size([text]) == 1.8e6


def test_chromosomes_without_usable_reads_have_no_peaks(tmp_path):
    reads = decoded(write_alignments(tmp_path / "r.bam", [("chr1", 5, "9M", 129)]), tmp_path / "reads")
    assert call_peaks([reads], ["chr1", "chr2", "chr3"], 1e6).shape == (0, 10)


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("H3K27ac.chr21.hg38.narrowPeak", ("chr21", 42974618, 42975047, 198)),
        ("K562.CTCF_ChIP.hg19.narrowPeak.gz", ("chr1", 16118, 16362, 122)),
        ("K562.DNase.hg19.narrowPeak.gz", ("chr1", 115600, 115750, None)),
        ("K562.H3K27ac.hg19.broadPeak.gz", ("chr1", 138424, 138651, None)),
    ],
)
def test_real_peak_files(shared, name, first):
    assert read_peaks(shared / "data/elements" / name).select("chrom", "start", "end", "summit").row(0) == first


@pytest.mark.parametrize(
    ("content", "message"), [("# none\n", "no peak"), ("chr1\t5\t50\t.\t0\t.\t1\t1\t1\t4000\n", "line 1: column 10")]
)
def test_bad_peak_files_are_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        read_peaks(write("peaks", content))
