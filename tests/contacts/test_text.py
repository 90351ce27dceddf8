"""Dumps, averages and BEDPE, and the two treatments, against dense arithmetic."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cislink.base.errors import InputError
from cislink.contacts.contact_map import ContactMap, Kind
from cislink.contacts.folders import chromosome_in
from cislink.contacts.normalise import COMPUTED
from cislink.contacts.pixels import gather
from cislink.contacts.source import open_contacts
from cislink.contacts.treatment import for_abc, for_gabc
from tests.support.contact_maps import (
    BIN,
    bedpe_text,
    dump_text,
    frequencies,
    looked_up,
    packed,
    simulate_counts,
    with_diagonal_filled,
)

BINS = 260
COUNTS, BIAS = simulate_counts(BINS, depth=60)
COUNTS[0, -1] = COUNTS[-1, 0] = 0
DUMP = dump_text(COUNTS)
OFFSETS = abs(np.subtract.outer(np.arange(BINS), np.arange(BINS)))
VECTOR = "".join(f"{factor}\n" for factor in BIAS)
WHOLE = BINS * BIN


def contacts(path, treat=for_abc, chrom="chr1"):
    return looked_up(treat(open_contacts(path).read(chrom, WHOLE)), BINS)


@pytest.mark.parametrize(("name", "text"), [("chr1.txt", DUMP), ("a.bedpe", bedpe_text(COUNTS))], ids=["dump", "bedpe"])
def test_gabc_adds_the_fitted_pseudocount(write, name, text):
    steps = np.arange(1, 200)
    means = [np.trace(COUNTS, step) / (BINS - 1 - step) for step in steps]
    slope, intercept = np.polyfit(np.log(steps * BIN), np.log(means), 1)
    expected = with_diagonal_filled(COUNTS) + np.exp(intercept) * np.maximum(OFFSETS * BIN, 1e6) ** slope
    np.testing.assert_allclose(contacts(write(name, text), for_gabc), expected, rtol=1e-6)


def test_gabc_without_pseudocount_adds_nothing_at_any_distance(write):
    found = contacts(write("chr1.txt", DUMP), lambda matrix: for_gabc(matrix, pseudocount=False))
    np.testing.assert_array_equal(found, with_diagonal_filled(COUNTS))


@pytest.mark.parametrize("both", [False, True])
def test_row_sums_include_pixels_beyond_the_reach(write, both):
    matrix = open_contacts(write("chr1.txt", dump_text(COUNTS, both=both))).read("1", 1_000_000)
    np.testing.assert_allclose(looked_up(for_abc(matrix), BINS), frequencies(COUNTS) * (OFFSETS <= 201), rtol=1e-6)


def test_an_absent_diagonal_is_filled_from_5_kb_around(write):
    counts = COUNTS * (OFFSETS > 0)
    source = open_contacts(write("chr1.txt", dump_text(counts, 2000)))
    assert source.resolution == 2000
    np.testing.assert_allclose(looked_up(for_abc(source.read("1", 0)), BINS, 2000), frequencies(counts, 3), rtol=1e-6)


@given(st.lists(st.tuples(st.integers(0, 60_000), st.integers(0, 8), st.integers(0, 8))), st.randoms())
def test_lookup_takes_any_slices_in_any_order(slices, random):
    counts, places = COUNTS[:9, :9], np.array([random.randrange(60_000) for _ in range(8)])
    matrix = ContactMap(gather([(*np.nonzero(counts), counts[counts > 0])], 9), BIN, Kind.FINAL)
    dense = np.pad(counts, (0, 9))
    expected = [dense[anchor // BIN, place // BIN] for anchor, first, last in slices for place in places[first:last]]
    assert for_abc(matrix).lookup(*np.array(slices, int).reshape(-1, 3).T, places).tolist() == expected
    assert not for_abc(matrix).poorly_covered(places).any()


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\t", " ").replace("\n", "\r\n"),
        lambda text: "My map\n\nx,y,value\n" + text.replace("\t", ",") + "\n\n",
        lambda text: "".join("{1}\t{0}\t{2}\n".format(*line.split()) for line in text.splitlines()[::-1]),
        lambda text: text.replace("\n100000\t", "\n1e+05\t") + "0\t2000000\tNaN\n5000\t2000000\t-1\n",
        packed,
    ],
)
def test_a_dump_as_people_save_it(write, change):
    np.testing.assert_allclose(contacts(write("K562_Chr1_5kb.txt", change(DUMP)).parent), frequencies(COUNTS), 1e-6)


def test_the_later_of_two_values_in_a_dump_counts_with_a_warning(write, capsys):
    found = contacts(write("chr1.txt", DUMP + "5000\t0\t7\n"), lambda matrix: for_gabc(matrix, False))
    assert found[0, 1] == found[1, 0] == 7
    assert "chr1:0 and chr1:5,000 is given twice" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "chrom"),
    [
        ("chr1_contacts.txt.gz", "chr1"),
        ("chromatin.chr10KR.gz", "chr10"),
        ("chr2RAWobserved.gz", "chr2"),
        ("chr2L.txt", "chr2L"),
        ("chrXIV_5kb.txt", "chrXIV"),
        ("K562_chrX_chrX.txt", "chrX"),
        ("chr1_KI270706v1_random.txt", "chr1_KI270706v1_random"),
        ("chr1_chr2.txt", None),
        ("chrom.sizes", None),
    ],
)
def test_chromosomes_in_file_names(name, chrom):
    assert chromosome_in(name) == chrom


@pytest.mark.parametrize("stem", ["chr1/chr1.", "chr1_5kb."])
def test_raw_counts_are_divided_by_the_vector_beside_them(write, tmp_path, stem):
    write(f"{stem}RAWobserved.gz", packed(DUMP))
    write(f"{stem}SCALEnorm.gz", packed("NaN\n" * BINS))
    write(f"{stem}KRnorm", VECTOR)
    assert open_contacts(tmp_path).read("1", 0).normalisation == "KR"
    np.testing.assert_allclose(contacts(tmp_path), frequencies(COUNTS / np.outer(BIAS, BIAS)), rtol=1e-5)


def test_raw_counts_in_abcs_layout_are_balanced(write, tmp_path):
    write("chr1/chr1.RAWobserved.gz", packed(DUMP))
    matrix = open_contacts(tmp_path).read("1", 0)
    assert matrix.normalisation == COMPUTED
    np.testing.assert_allclose(matrix.pixels.row_sums, matrix.unit(), rtol=1e-3)


@pytest.mark.parametrize("failed", ["", "0\t5000\tNaN\n"])
def test_each_chromosome_takes_its_best_normalisation(write, tmp_path, failed):
    for name in "chr1/chr1.VC", "chr1/chr1.INTERSCALE", "chr2/chr2.VC":
        write(f"{name}observed.gz", packed(DUMP))
    write("chr2/chr2.KRobserved.gz", packed(failed))
    write("chr3/chr3.KRobserved.gz", packed(failed))
    source = open_contacts(tmp_path)
    assert [source.read(chrom, 0).normalisation for chrom in "12"] == ["INTERSCALE", "VC"]
    assert source.read("3", 0) is None


@pytest.mark.parametrize("kind", ["average", "bedpe"])
def test_one_file_of_many_chromosomes_reads_the_same_when_split(write, tmp_path, kind):
    maps = {"chr1": COUNTS / 7, "../odd name": COUNTS[::-1, ::-1] / 3}
    if kind == "average":
        text = "#chr\tx1\tx2\thic_contact\n" + "".join(dump_text(m, prefix=f"{name}\t") for name, m in maps.items())
    else:
        text = "".join(bedpe_text(m, name, both=True) for name, m in maps.items()) + "chr1\t0\t9\tchr2\t0\t9\t.\t1\n"
    source = open_contacts(path := write("ENCFF.bed.gz", packed(text)))
    assert (source.format, source.needs_splitting, source.chromosomes) == (kind, True, None)
    assert source.read("chr2", 0) is None
    source.split(tmp_path / "split")
    parts = open_contacts(tmp_path / "split")
    assert (parts.format, parts.needs_splitting, parts.resolution, {*parts.chromosomes}) == (kind, False, BIN, {*maps})
    for name, expected in maps.items():
        found = contacts(tmp_path / "split", chrom=name)
        np.testing.assert_allclose(found, expected, rtol=1e-6)
        np.testing.assert_array_equal(found, contacts(path, chrom=name))


def test_bedpe_anchors_have_any_size(write):
    rows = "1\t110\t900\tchr1\t7000\t30000\tloop\t0.5\n1\t500\t2000\t1\t40000\t40001\tloop\t0.25\n"
    band = for_abc(open_contacts(write("loops.bedpe", rows)).read("chr1", 0))
    places = np.array([109, 110, 899, 900, 6999, 7000, 29_999, 30_000, 40_000, 40_001])
    assert band.lookup([600, 8000], [0, 0], [10, 10], places).reshape(2, 10).tolist() == [
        [0, 0, 0, 0, 0, 0.5, 0.5, 0, 0.25, 0],
        [0, 0.5, 0.5, 0, 0, 0, 0, 0, 0, 0],
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("contacts.txt", DUMP, "which chromosome"),
        ("chr1.txt", "", "found no contacts"),
        ("chr1.bed", "chr1\t0\t5000\tpeak\t1\t+\n", "found no contacts"),
        ("chr1.txt", DUMP[:700].rpartition("\n")[0] + "\n0\t5000\tmany\n", "holds 'many'"),
        ("chr1.txt", "0\t5000\t1\n-5000\t0\t1\n", "line 2"),
        ("chr1.txt", "0\t17\t1\n3\t4000\t1\n", "equal bins"),
        ("chr1.txt", "0\t5000\t10000\t1\n", "four columns must be"),
        ("chr1.txt.gz", packed(DUMP)[:-500], "cut short"),
        ("a.bedpe", "1\t0\t500\t1\t900\t999\t.\t1\n1\t950\t990\t1\t400\t600\t.\t2\n", "given twice"),
        ("a.bedpe", "1\t0\t500\t1\t900\t999\t.\t.\n", "no contact values"),
        ("a.bedpe", "1\t500\t500\t1\t900\t999\t.\t1\n", "after its start"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_text_is_refused(write, name, text, message):
    with pytest.raises(InputError, match=message):
        open_contacts(write(name, text)).read("chr1", 0)


def test_unclear_folders_are_refused(write, tmp_path):
    with pytest.raises(InputError, match="Check the path"):
        open_contacts(tmp_path / "absent")
    with pytest.raises(InputError, match="no file here is named for a chromosome"):
        open_contacts(tmp_path)
    write("a_chr1.txt", DUMP), write("b_Chr01.txt", DUMP)
    with pytest.raises(InputError, match="several files are named for chr1"):
        open_contacts(tmp_path)


@pytest.mark.parametrize("resolution", [1000, 10_000])
def test_a_dump_has_one_resolution(write, resolution):
    with pytest.raises(InputError, match="It has: 5000"):
        open_contacts(write("chr1.txt", DUMP), resolution)


def test_an_unusual_line_late_in_a_dump_loses_nothing(write):
    path = write("chr1.txt", DUMP.replace("\n900000\t", "\n9e5\t"))
    np.testing.assert_allclose(contacts(path), frequencies(COUNTS), rtol=1e-6)
    with pytest.raises(InputError, match=f"line {len(DUMP.splitlines()) + 1}: column 3 holds 'x'"):
        contacts(write("chr1.txt", DUMP + "0\t0\tx\n"))


CELLS = st.sampled_from(["0", "5000", "10000", "1e4", "0.5", "1,5", "-1", "NaN", "chr1", "", '"', "#", "1e99", "1.2.3"])


@settings(max_examples=150)
@given(st.sampled_from([3, 4, 8]).flatmap(lambda n: st.lists(st.lists(CELLS, min_size=n - 1, max_size=n), max_size=5)))
def test_any_text_is_read_or_refused(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "fuzzed_chr1.txt"
    path.write_text("".join("\t".join(row) + "\n" for row in rows))
    with contextlib.suppress(InputError):
        matrix = open_contacts(path).read("chr1", 0)
        assert matrix is None or np.isfinite(looked_up(for_gabc(matrix), 3)).all()
