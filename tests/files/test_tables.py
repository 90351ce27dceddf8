import gzip

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cislink.base.errors import InputError
from cislink.files.kinds import find_layout
from cislink.files.names import safe_names
from cislink.files.tables import read_table
from cislink.genome import bed
from cislink.genome.bed import read_bed, read_chromosome_sizes

BED = "chr1\t10\t20\nchr2\t100000\t100400\n"
SAME_BED = {
    "crlf": BED.replace("\n", "\r\n"),
    "cr": BED.replace("\n", "\r"),
    "bom": "\ufeff" + BED,
    "spaces": "  chr1   10 20\nchr2 100000\t100400 \n",
    "commas": BED.replace("\t", ","),
    "semicolons": BED.replace("\t", ";"),
    "quoted": '"chrom","start","end"\n"chr1","10","20"\n"chr2","100000","100400"\n',
    "trailing fields": BED.replace("\n", "\t\t\n"),
    "blank lines": "\n" + BED.replace("\n", "\n\n\t\t\n"),
    "comments": 'track name="a b" 1 2\nbrowser position chr1:1-2\n# 1 2 3\n' + BED + "#chr9\t1\t2\n",
    "title": "Peaks of 2024\n\nchr\tstart\tend\n" + BED,
    "no last newline": BED[:-1],
    "written by R": BED.replace("100000", "1e+05"),
    "thousands marks": BED.replace("100000", "100,000").replace("100400", "100\u00a0400"),
    "padded": BED.replace("\t", " \t "),
    "gzip": gzip.compress(BED.encode()),
}


@pytest.mark.parametrize("form", SAME_BED)
def test_a_bed_file_reads_the_same_however_it_is_saved(write, form):
    assert read_bed(write("a.bed", SAME_BED[form])).rows() == [("chr1", 10, 20), ("chr2", 100000, 100400)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (BED + "\n#note\nchr1\t5\tx\n", r"line 5: column 3 holds 'x', but needs a whole number"),
        ("chr1\t1O\t20\n" + BED, r"line 1: expected a BED row"),
        ("chr1 1O 20\n" + BED.replace("\t", " "), r"line 1: expected a BED row"),
        (BED + "chr1\t5\n", r"line 3: column 3 is empty"),
        (BED + "chr1\t-5\t6\n", r"line 3: column 2 holds '-5'"),
        (BED + "chr1\t9\t6\n", r"line 3: .* not before the start"),
        (BED + "chr1\t1.5\t6\n", r"line 3: .* whole number"),
        ("chrX\tNA\tNA\n" + BED, r"line 1: expected a BED row"),
        (BED + "chr1\t5.000\t6.000\n", r"line 3: .* without a decimal point"),
        ('"chr1",1,2\n"chr1,3,4\nchr1",5,6\n', r"line 2: a quotation mark"),
        (">chr1\nACGT\n", r"this is a FASTA or motif file. Expected a BED row"),
        (gzip.compress(BED.encode() * 999)[:-20], r"damaged or cut short"),
    ],
)
def test_a_bad_bed_file_is_refused_with_its_line(write, content, message):
    with pytest.raises(InputError, match=message):
        read_bed(write("a.bed", content))


def test_line_numbers_hold_across_blocks(write):
    with pytest.raises(InputError, match="line 1000002: column 2"):
        read_bed(write("a.bed", "#h\n" + BED * 500_000 + "chr1\tx\t5\n"))


def test_decimal_commas_are_read_unless_they_could_mark_thousands(write):
    assert read_table(find_layout(write("a.bed", "1;1;2;1,5\n1;3;4;2,250\n"), bed.BED)).numbers(3).tolist() == [
        1.5,
        2.25,
    ]
    with pytest.raises(InputError, match=r"line 2: .*thousands"):
        read_table(find_layout(write("a.bed", "1\t1\t2\t15\n1\t3\t4\t2,250\n"), bed.BED)).numbers(3)


def test_chromosome_sizes_come_from_two_columns_or_an_index(write):
    sizes = {"chr2": 50, "chr1": 70}
    assert read_chromosome_sizes(write("a.sizes", "chr2 50\nchr1 70")) == sizes
    assert read_chromosome_sizes(write("a.fai", "chr2\t50\t6\t60\t61\nchr1\t70\t70\t60\t61\n")) == sizes


@given(st.text('ch1 \t\n\r,;"#.-e\0', max_size=60))
def test_any_text_gives_intervals_or_a_message(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fuzz.bed"
    path.write_text("c\t1\t11\n" * (len(text) % 2) + text)
    try:
        assert read_bed(path).schema == {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64}
    except InputError as error:
        assert "fuzz.bed" in str(error)


def test_names_become_distinct_harmless_folders():
    safe = safe_names(["CD4+ T/NK", "CD4_T_NK", "../up", "b", "B", "-rf", "細胞"])
    assert safe[1] == "CD4_T_NK"
    assert len({name.lower() for name in safe}) == 7
    assert all(name[0] not in ".-" and "/" not in name and name.isascii() for name in safe)
