import gzip
from itertools import pairwise

import numpy as np
import polars as pl
import pysam
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cislink.base.errors import InputError
from cislink.genome.fasta import Sequences, fasta_lengths, read_sequences

GENOME = ">chr1 first a>b\nACGTac\ngtNRGG\nT\n>chr2\nTTTTCC\n"
reuses_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def read(path, *rows):
    schema = {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64}
    codes, offsets = read_sequences(path, pl.DataFrame(rows, schema=schema, orient="row"))
    return ["".join("ACGTN"[code] for code in codes[a:b]) for a, b in pairwise(offsets)]


@pytest.mark.parametrize(
    "content",
    [
        GENOME,
        GENOME.rstrip(),
        GENOME.replace("\n", "\r\n"),
        GENOME.replace("ac\ngt", "\nacgt"),
        GENOME.replace("\n", " \t\n\n"),
        "\ufeff\n" + GENOME,
        gzip.compress(GENOME[:20].encode()) + gzip.compress(GENOME[20:].encode()),
    ],
)
def test_any_layout_gives_the_same_bases_and_leaves_no_index(write, content):
    path = write("genome.fa", content)
    assert read(path, ("chr2", 3, 6), ("chr1", 4, 13), ("chr1", 0, 5), ("chr1", 2, 2)) == [
        "TCC",
        "ACGTNNGGT",
        "ACGTA",
        "",
    ]
    assert fasta_lengths(path) == {"chr1": 13, "chr2": 6}
    assert list(path.parent.iterdir()) == [path]


@reuses_files
@given(st.lists(st.text("ACGTN", min_size=1, max_size=40), min_size=1, max_size=4), st.integers(1, 50))
def test_line_lengths_do_not_matter(write, sequences, width):
    text = "".join(
        f">s{number} note\r\n" + "".join(bases[at : at + width] + "\r\n" for at in range(0, len(bases), width))
        for number, bases in enumerate(sequences)
    )
    path = write("genome.fa", text)
    rows = [(f"s{number}", len(bases) // 3, len(bases)) for number, bases in enumerate(sequences)]
    assert read(path, *rows) == [bases[len(bases) // 3 :] for bases in sequences]
    assert list(fasta_lengths(path).values()) == list(map(len, sequences))


@reuses_files
@given(st.lists(st.sampled_from([b">", b"\n", b"\r", b" ", b"1", b"AC", b"\xff", b"\0", b"\x1f\x8b"])))
def test_any_bytes_are_read_or_refused(write, pieces):
    try:
        assert len(read(write("genome.fa", b"".join(pieces)), ("1", 0, 2))[0]) in (0, 2)
    except InputError as error:
        assert "genome.fa" in str(error)


@pytest.mark.parametrize(
    "name", ["hg19.chr20.fa.gz", "hg19.chr22_20000001_21000000.fa", "hg38.chr22_32000000_32300000.fa.gz"]
)
def test_real_genomes_agree_with_htslib(shared, name):
    path = shared / "data/genome" / name
    (record,) = pysam.FastxFile(str(path))
    bases = record.sequence.upper()
    starts = np.random.default_rng(1).integers(0, len(bases) - 500, 200).tolist()
    assert read(path, *((record.name, at, at + 500) for at in starts)) == [bases[at : at + 500] for at in starts]
    assert fasta_lengths(path) == {record.name: len(bases)}


def test_aliases_match_and_missing_chromosomes_are_empty(write):
    assert read(write("g.fa", GENOME), ("2", 0, 2), ("chr9", 0, 5), ("Chr01", 1, 3)) == ["TT", "", "CG"]


@pytest.mark.parametrize("text", [">1\nAA\n>chr1\nCC\n", ">chr1\nCC\n>1\nAA\n"])
def test_the_exact_name_beats_an_alias(write, text):
    assert read(write("g.fa", text), ("chr1", 0, 2), ("1", 0, 2)) == ["CC", "AA"]


def test_no_intervals_give_no_sequences(write):
    assert read(write("g.fa", GENOME)) == []


def test_an_interval_past_the_end_is_refused(write):
    with pytest.raises(InputError, match="position 7 on chr2, which is only 6 bases"):
        read(write("g.fa", GENOME), ("chr2", 0, 7))


def test_a_shorter_mitochondrion_is_padded(write):
    assert read(write("g.fa", ">MT\nACG\n"), ("chrM", 1, 5), ("chrM", 4, 5)) == ["CGNN", "N"]


def test_an_index_beside_the_file_is_ignored(write):
    path = write("g.fa", GENOME)
    write("g.fa.fai", "chr1\t6\t39\t6\t7\n")
    assert fasta_lengths(path) == {"chr1": 13, "chr2": 6}
    assert read(path, ("chr1", 0, 4)) == ["ACGT"]


def test_a_bgzip_file_is_read_only_with_its_end_block(write, tmp_path):
    pysam.tabix_compress(str(write("g.fa", GENOME)), str(tmp_path / "g.fa.gz"))
    assert read(tmp_path / "g.fa.gz", ("chr2", 3, 6)) == ["TCC"]
    with pytest.raises(InputError, match="cut short"):
        fasta_lengths(write("cut.fa.gz", (tmp_path / "g.fa.gz").read_bytes()[:-28]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a FASTA file"),
        (">a\n", "no sequence"),
        (GENOME.replace("\n", "\r"), "line feeds"),
        (GENOME.replace("T\n>", "T>"), "sequence 2 needs a line of its own"),
        ("chr1\t0\t5\n", "not a FASTA file"),
        (">\nACGT\n", "sequence 1 needs a line"),
        (">a\nAC\n>a\nGT\n", "two sequences are named 'a'"),
        (gzip.compress(GENOME.encode())[:-12], "cut short"),
    ],
)
def test_bad_files_are_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        fasta_lengths(write("g.fa", content))


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        fasta_lengths(tmp_path / "none.fa")


def test_gc_share_counts_the_known_bases_of_its_own_sequences():
    codes = np.array([1, 1, 0, 2, 4, 3, 3, 2], np.uint8)
    assert Sequences(codes, np.array([2, 5, 7])).gc_share == 0.25
    assert Sequences(codes, np.array([4, 5])).gc_share == 0.5
