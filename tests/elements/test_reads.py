import contextlib
import gzip
import random

import numpy as np
import pybigtools
import pysam
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cislink.base.errors import InputError
from cislink.elements import alignments
from cislink.elements.read_files import check_read_file
from cislink.elements.signals import count_replicates, open_signal
from cislink.elements.stored_reads import Reads, store_fragments
from tests.support.alignments import decoded, golden_reads, intervals, write_alignments

RECORDS = [("chr2", 700, "30M", 16), ("chr1", 100, "5S20M3D10M", 0), ("chr1", 90, "10M100N10M2I", 16)]
REAL_BAMS = [
    "GM12878.ATAC.PE.chr1.hg19.bam",
    "K562.H3K4me3.PE.chr1_22.5-25Mb.hg19.bam",
    "K562.DNase.SE.chr6_2kb.hg19.bam",
    "ChIP.SE.chr22.hg19.bam",
]


def stored(folder):
    return (folder / "positions.npy").read_bytes(), (folder / "index.json").read_bytes()


def windows_near(chrom, positions, number=40):
    chance = random.Random(0)
    starts = [max(chance.choice(positions) - chance.randrange(300), 0) for _ in range(number)]
    return intervals(*((chrom, start, start + chance.randrange(1, 2000)) for start in starts))


@pytest.mark.parametrize("name", REAL_BAMS)
def test_real_bams_count_as_pysam_does(shared, tmp_path, name):
    path = shared / "data/reads" / name
    reads, every = decoded(path, tmp_path / "a"), decoded(path, tmp_path / "b", all_records=True, threads=2)
    with pysam.AlignmentFile(path) as bam:
        chrom = next(iter(reads.extents))
        windows = windows_near(chrom, [read.reference_start for read in bam.fetch(chrom)])
        flags = [[read.flag for read in bam.fetch(*row)] for row in windows.rows()]
        assert every.total == bam.mapped
        assert reads.lengths == dict(zip(bam.references, bam.lengths))
    assert every.count(windows).tolist() == list(map(len, flags))
    assert reads.count(windows).tolist() == [sum(not flag & 0xF04 for flag in found) for found in flags]
    assert reads.total == int(pysam.view("-c", "-F", "0xF04", str(path)))


@pytest.mark.parametrize("name", ["CTCF.SE.chr22.hg19.bed.gz", "CTCF.PE.chr22.hg19.bedpe.gz"])
def test_real_text_files_count_as_a_naive_loop_does(shared, tmp_path, name):
    path = shared / "data/reads" / name
    spans = np.loadtxt(path, int, usecols=(1, 2))
    if ".PE." in name:
        middles = spans.sum(axis=1) // 2
        spans = np.r_[np.c_[spans[:, 0], middles], np.c_[middles + 1, spans[:, 1]]]
    reads, windows = decoded(path, tmp_path), windows_near("22", spans[:, 0].tolist())
    assert reads.total == len(spans)
    assert reads.extents == {"chr22": spans.max()}
    assert list(reads.count(windows)) == [np.sum((spans[:, 0] < e) & (spans[:, 1] > s)) for _, s, e in windows.rows()]


@pytest.mark.parametrize("name", ["K562.H3K27ac.chr9_4-6Mb.hg19.bigwig", "IHECRE00000013.H3K27ac.chr21.hg38.bigwig"])
def test_real_bigwigs_sum_their_bases(shared, name):
    path, chrom = shared / "data/reads" / name, "chr9" if "chr9" in name else "chr21"
    track, signal = pybigtools.open(str(path)), open_signal(path)
    steps = np.array(list(track.records(chrom)))
    windows = windows_near(chrom, steps[:, 0].astype(int).tolist(), 15)
    covered = [(np.minimum(steps[:, 1], e) - np.maximum(steps[:, 0], s)).clip(0) for _, s, e in windows.rows()]
    assert check_read_file(path).kind == "bigwig"
    assert signal.total == pytest.approx((steps[:, 1] - steps[:, 0]) @ steps[:, 2], rel=1e-6)
    assert signal.count(windows) == pytest.approx(np.array(covered) @ steps[:, 2])


def test_golden_library_totals(shared, tmp_path):
    totals = {"dnase_rep1.bam": 80_470, "dnase_rep2.bam": 54_986, "h3k27ac.bam": 46_552, "atac.tagAlign.gz": 167_376}
    assert {name: golden_reads(shared, tmp_path, name).total for name in totals} == totals
    assert open_signal(shared / "expected/abc/inputs/h3k27ac.bigWig").total == 388_620


def test_bigwig_counts_nothing_off_its_chromosomes(tmp_path):
    pybigtools.open(str(tmp_path / "t.bw"), "w").write({"chr1": 100, "chr2": 50}, [("chr1", 90, 100, 2.0)])
    signal = open_signal(tmp_path / "t.bw")
    assert signal.count(intervals(("9", 0, 5), ("1", 95, 200), ("2", 0, 9), ("1", 300, 400))).tolist() == [0, 10, 0, 0]
    assert signal.count(intervals(("9", 0, 5))).tolist() == [0]


def test_a_damaged_bigwig_is_refused(shared, write):
    data = (shared / "expected/abc/inputs/h3k27ac.bigWig").read_bytes()
    with pytest.raises(InputError, match="cut short"):
        check_read_file(write("short.bw", data[:-99]))
    with pytest.raises(InputError, match="damaged"):
        open_signal(write("bad.bw", data[:5000] + b"\xff" * 200 + data[5200:])).count(intervals(("22", 0, 10**8)))


def test_a_bigwig_of_log_ratios_is_refused(tmp_path):
    pybigtools.open(str(tmp_path / "t.bw"), "w").write({"chr1": 100}, [("chr1", 0, 9, -1.0), ("chr1", 9, 50, 2.0)])
    with pytest.raises(InputError, match="never negative"):
        check_read_file(tmp_path / "t.bw")


cigars = st.lists(st.tuples(st.integers(1, 300), st.sampled_from("MIDN=X")), max_size=4).map(
    lambda operations: "2H3S4M" + "".join(f"{size}{code}" for size, code in operations)
)
records = st.tuples(st.sampled_from(["chr1", "chr2"]), st.integers(0, 9000), cigars, st.integers(0, 4095))


@given(st.lists(records, min_size=1, max_size=20), st.integers(1, 30))
def test_the_record_walker_agrees_with_pysam(tmp_path_factory, rows, batch):
    path = write_alignments(tmp_path_factory.mktemp("walk") / "r.bam", rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alignments, "BATCH_BYTES", 10 * batch)
        ours = np.hstack(list(alignments.bam_records(path, 1)))
    ours[alignments.SPAN, ours[alignments.FLAG] & 4 != 0] = 0
    assert np.array_equal(ours, np.hstack(list(alignments.htslib_records(path, 1))))


@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), min_size=1, max_size=5))
def test_damaged_records_give_a_message_or_reads(tmp_path_factory, changes):
    folder = tmp_path_factory.mktemp("damage")
    data = bytearray(gzip.decompress(write_alignments(folder / "r.bam", RECORDS).read_bytes()))
    for place, value in changes:
        data[place % len(data)] = value
    with pysam.BGZFile(str(folder / "r.bam"), "wb") as file:
        file.write(bytes(data))
    with contextlib.suppress(InputError):
        assert 0 < decoded(folder / "r.bam", folder / "out").total <= len(RECORDS)


def test_format_order_and_file_name_change_nothing(tmp_path, write):
    fasta = write("genome.fa", f">chr1\n{'A' * 100_000}\n>chr2\n{'C' * 50_000}\n")
    files = {
        "bam": write_alignments(tmp_path / "a", RECORDS),
        "sam": write_alignments(tmp_path / "b", RECORDS[::-1], mode="w"),
        "cram": write_alignments(tmp_path / "c", sorted(RECORDS), mode="wc", reference_filename=str(fasta)),
    }
    fasta.unlink()
    fasta.with_suffix(".fa.fai").unlink()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REF_PATH", str(tmp_path / "nowhere"))
        for kind, path in files.items():
            assert check_read_file(path).kind == kind
            reads = decoded(path, tmp_path / kind)
            assert stored(tmp_path / kind) == stored(tmp_path / "bam")
    assert reads.count(intervals(("1", 95, 100), ("1", 132, 133), ("1", 133, 134), ("3", 0, 9))).tolist() == [
        1,
        2,
        1,
        0,
    ]
    assert {path.name for path in tmp_path.iterdir()} == {"a", "b", "c", *files}


@pytest.mark.parametrize("line", ["@PG\tID:bwa\n@PG\tID:bwa\n", "@HD\tVN:x\n"])
def test_untidy_headers_are_read(tmp_path, line):
    path = write_alignments(tmp_path / "r.bam", RECORDS, text=line)
    assert decoded(path, tmp_path / "out").total == len(RECORDS)


def test_flagged_records_count_only_on_request(tmp_path):
    path = write_alignments(tmp_path / "r.bam", [("chr1", 10, "20M", flag) for flag in (0, 4, 256, 512, 1024, 2048)])
    windows = intervals(("chr1", 10, 11), ("chr1", 11, 12))
    reads, every = decoded(path, tmp_path / "a"), decoded(path, tmp_path / "b", all_records=True)
    assert (reads.total, reads.cut_total, *reads.count(windows)) == (1, 1, 1, 1)
    assert (every.total, every.cut_total, *every.count(windows)) == (5, 2, 6, 5)


@pytest.mark.parametrize(
    ("assay", "all_records", "cuts"), [("atac", False, [104, 325]), ("atac", True, [100]), ("dnase", False, [100])]
)
def test_paired_atac_gives_both_shifted_cut_sites(tmp_path, assay, all_records, cuts):
    path = write_alignments(tmp_path / "r.bam", [("chr1", 100, "30M", 99), ("chr1", 300, "30M", 147)])
    assert decoded(path, tmp_path / "out", assay, all_records=all_records).cuts(["1"])["1"].tolist() == cuts


@pytest.mark.parametrize(
    ("header", "forward", "reverse"), [("", "26M", "25M"), ("@PG\tID:a\tCL:alignmentSieve --ATACshift\n", "25M", "25M")]
)
def test_shifted_reads_are_not_shifted_again(tmp_path, header, forward, reverse):
    pairs = [("chr1", 104, forward, 99), ("chr1", 300, reverse, 147)]
    path = write_alignments(tmp_path / "r.bam", pairs, text=header)
    assert decoded(path, tmp_path / "out", "atac").cuts(["1"])["1"].tolist() == [104, 325]


def test_a_file_is_shifted_though_only_half_of_its_reads_are_cut(tmp_path):
    reads = [("chr1", 104, "26M", 99), ("chr1", 200, "30M", 163), ("chr1", 300, "25M", 147), ("chr1", 400, "30M", 83)]
    path = write_alignments(tmp_path / "r.bam", reads)
    assert decoded(path, tmp_path / "out", "atac").cuts(["1"])["1"].tolist() == [104, 200, 325, 430]


@pytest.mark.parametrize("mode", ["wb", "wc"])
def test_truncated_alignments_are_refused(tmp_path, mode):
    path = write_alignments(tmp_path / "r", sorted(RECORDS), mode=mode, format_options=[b"no_ref=1"] * (mode == "wc"))
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="cut short"):
        check_read_file(path)


def test_a_damaged_block_leaves_nothing_behind(tmp_path):
    path = write_alignments(tmp_path / "r.bam", RECORDS * 3000)
    data = bytearray(path.read_bytes())
    data[-200] ^= 0xFF
    path.write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        decoded(path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("chr1\t0\t10\t2.5\n", "expected BAM"),
        ("chr1\t0\t10\tchr1\t50\t60\n", "expected BAM"),
        ("@read\nACGT\n+\nIIII\n", "expected BAM"),
        ("chr1\t0\t10\tN\t0\t+\nchr1\t5\t15\tN\t0\t?\n", "line 2: column 6"),
        ("@SQ\tSN:chr1\tLN:99\n", "no usable"),
        ("@HD\tVN:1.6\n", "no chromosome"),
        (gzip.compress(b"chr1\t0\t10\n" * 9999)[:-9], "cut short"),
    ],
)
def test_other_content_is_refused(write, tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        decoded(write("reads", content), tmp_path / "out")


def test_text_reads_of_any_species_in_any_order(write, tmp_path):
    names = ["MT", "X", "2L", "scaffold_7", "chrUn_1", "Pt", "X"]
    reads = decoded(write("r.bed", "".join(f"{name} 5 25 N 0 -\r\n" for name in names)), tmp_path / "out")
    assert reads.total == 4
    assert reads.count(intervals(("chrX", 0, 9), ("chrM", 0, 9), ("2L", 25, 30))).tolist() == [2, 1, 0]


def test_only_the_named_chromosomes_are_doubled(write, tmp_path):
    reads = decoded(write("r.bed", "X\t5\t25\tN\t0\t-\nIX\t5\t25\tN\t0\t-\n"), tmp_path / "out")
    windows = intervals(("X", 0, 9), ("IX", 0, 9))
    assert count_replicates(windows, [reads]).tolist() == [[1, 1]]
    assert count_replicates(windows, [reads], ["chrX"]).tolist() == [[2, 1]]


def test_fragments_become_two_reads_in_any_order(tmp_path, write):
    chunks = [("chr2", [7], [90]), ("chr1", [500], [601]), ("chr1", [], []), ("chr1", [100], [200])]
    store_fragments(((chrom, np.array(s, int), np.array(e, int)) for chrom, s, e in chunks), tmp_path / "a")
    halves = ["1 100 150 +", "1 151 200 -", "1 500 550 +", "1 551 601 -", "2 7 48 +", "2 49 90 -"]
    decoded(write("r", "".join(f"chr{half[:-1]}N 0 {half[-1]}\n" for half in halves)), tmp_path / "b")
    assert stored(tmp_path / "a") == stored(tmp_path / "b")


def test_a_group_without_fragments_counts_zero(tmp_path):
    store_fragments([], tmp_path)
    assert Reads(tmp_path).count(intervals(("chr1", 0, 9))).tolist() == [0]
