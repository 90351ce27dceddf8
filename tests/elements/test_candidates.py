import re

import numpy as np
import polars as pl
import pytest

from cislink.base.errors import InputError
from cislink.elements.candidates import REACH, candidate_elements, count_peaks, warn_if_wide
from cislink.elements.classes import promoters
from cislink.elements.peaks import read_peaks
from cislink.genome.annotation import read_genes
from cislink.genome.bed import read_bed, read_chromosome_sizes
from tests.support.alignments import ACCESSIBILITY, CASE_A, SEX_CHROMOSOMES, golden_reads, intervals


def peaks_of(*rows):
    return intervals(*(row[:3] for row in rows)).with_columns(
        summit=pl.Series([row[3] for row in rows], dtype=pl.Int64)
    )


def with_references(shared, peaks, counts, include, top_peaks):
    inputs = shared / "expected/abc/inputs"
    blocklist, lengths = read_bed(inputs / "blocklist.bed"), read_chromosome_sizes(inputs / "chrom.sizes.tsv")
    return candidate_elements(peaks, counts, read_bed(include), blocklist, lengths, top_peaks)


@pytest.mark.parametrize("case", ACCESSIBILITY)
def test_golden_counts_and_candidates(shared, tmp_path, case):
    folder = shared / "expected/abc" / case / "Peaks"
    reads = [golden_reads(shared, tmp_path, name) for name in ACCESSIBILITY[case]]
    counts = folder / f"{'averageAccessibility' if case == CASE_A else 'atac.tagAlign.gz'}.Counts.bed.gz"
    assert np.array_equal(count_peaks(read_bed(counts), reads, SEX_CHROMOSOMES), np.loadtxt(counts, usecols=3))
    peaks = read_peaks(folder / "peaks.raw.narrowPeak.gz").sample(fraction=1, shuffle=True, seed=0)
    include = shared / "expected/abc/inputs/tss500.bed"
    elements = with_references(shared, peaks, count_peaks(peaks, reads, SEX_CHROMOSOMES), include, 1500)
    assert sorted(elements.rows()) == sorted(read_bed(folder / "candidateRegions.bed.gz").rows())


@pytest.mark.parametrize(("case", "warned"), [("dnase_h3k27ac", True), ("atac", False)])
def test_real_candidates(shared, capsys, case, warned):
    real = shared / "expected/abc/real_k562_chr22"
    folder = real / case / "Peaks"
    counts = np.loadtxt(next(folder.glob("*.Counts.bed.gz")), usecols=3)
    peaks = read_peaks(folder / "peaks.sorted.narrowPeak.gz")
    elements = with_references(shared, peaks, counts, real / "tss500.bed.gz", 150_000)
    assert elements.equals(read_bed(folder / "candidateRegions.bed.gz"))
    assert not capsys.readouterr().err
    warn_if_wide(peaks, "K562")
    assert bool(re.search("K562: .* wider than 100,000 bases, such as chr22:", capsys.readouterr().err)) == warned


def test_lists_and_lengths_are_optional():
    peaks = peaks_of(("1", 1000, 1400, 100), ("1", 1000, 1400, 300), ("2", 0, 300, 20))
    assert candidate_elements(peaks, np.ones(3)).rows() == [("1", 850, 1550), ("2", 1, 270)]


def test_peaks_without_summits_are_extended_whole():
    peaks = peaks_of(("1", 1000, 1400, None), ("2", 0, 50, None), ("3", 900, 990, None))
    elements = candidate_elements(peaks, np.ones(3), lengths={"chr1": 9000, "chr2": 9000, "chr3": 1000})
    assert elements.rows() == [("1", 750, 1650), ("2", 0, 400), ("3", 575, 1000)]


@pytest.mark.parametrize("prefix", ["", "chr"])
def test_ties_go_by_descending_text(prefix):
    peaks = peaks_of(*((prefix + c, s, s + 9, 0) for c, s in [("10", 900), ("9", 10_000), ("9", 900), ("X", 900)]))
    assert candidate_elements(peaks, np.ones(4), top_peaks=2).rows() == [(prefix + c, 650, 1150) for c in "9X"]


def test_promoters_are_added_in_spite_of_the_blocklist(write):
    genes = read_genes(write("g.bed", "chr1\t5000\t9000\tA\t0\t-\nchr1\t100\t900\tB\t0\t+\nchr7\t0\t9\tC\t0\t+\n"))
    peaks, blocklist = peaks_of(("1", 3000, 3100, 0), ("1", 8800, 8900, 0)), intervals(("chr1", 9000, 9001))
    elements = candidate_elements(peaks, np.ones(2), promoters(genes, REACH), blocklist, {"chr1": 9100})
    assert elements.rows() == [("1", 0, 350), ("1", 2750, 3250), ("1", 8750, 9100)]


def test_no_peaks_are_refused():
    with pytest.raises(InputError, match="no peak"):
        candidate_elements(peaks_of(), np.ones(0), lengths={"chr1": 99})


@pytest.mark.parametrize("kind", ["include", "blocklist"])
def test_promoters_alone_are_refused(kind):
    with pytest.raises(InputError, match="no candidate enhancer"):
        candidate_elements(peaks_of(("1", 500, 600, 5)), np.ones(1), **{kind: intervals(("1", 400, 900))})
