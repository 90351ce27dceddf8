"""Dumps, averages and BEDPE, and the two treatments, against dense arithmetic."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cislink.base.errors import InputError
from cislink.contacts.companions import companion_names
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
    read_chromosome,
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
    return looked_up(treat(read_chromosome(path, chrom, WHOLE)), BINS)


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
    with pytest.raises(InputError, match="given twice"):
        open_contacts(write("chr1.txt", DUMP + "5000\t0\t7\n")).read("chr1", 1, strict=True)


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
        ("chr1D_contacts.txt", "chr1D"),
        ("chrA1.txt", "chrA1"),
        ("chr9_10L.txt", "chr9_10L"),
        ("Chromosome_4_5kb.txt", "Chromosome_4"),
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
    assert (source.format, source.needs_splitting, list(source.chromosomes)) == (kind, True, [])
    assert read_chromosome(path, "chr2") is None
    source.split(tmp_path / "split")
    parts = open_contacts(tmp_path / "split")
    assert (parts.format, parts.needs_splitting, parts.resolution, {*parts.chromosomes}) == (kind, False, BIN, {*maps})
    for name, expected in maps.items():
        np.testing.assert_allclose(contacts(tmp_path / "split", chrom=name), expected, rtol=1e-6)


def rows_of(template, counts=COUNTS[:30, :30]):
    cells = zip(*np.nonzero(np.triu(counts)))
    fields = ({"a": i * BIN, "b": (i + 1) * BIN, "c": j * BIN, "d": (j + 1) * BIN, "n": counts[i, j]} for i, j in cells)
    return "".join(template.replace(" ", "\t").format(**each) + "\n" for each in fields)


@pytest.mark.parametrize(
    ("header", "template"),
    [
        ("chr1 x1 x2 chr2 y1 y2 name score", "chr1 {a} {b} chr1 {c} {d} . {n}"),
        ("chr1 s1 e1 chr2 s2 e2 cc Coverage1 isPeak1", "1 {a} {b} 1 {c} {d} {n} 1252 1"),
        ("#chr1 x1 x2 chr2 y1 y2 name score color observed", "1 {a} {b} 1 {c} {d} . . 0,255,255 {n}"),
        ("chrom1 start1 end1 chrom2 start2 end2 count balanced", "chr1 {a} {b} chr1 {c} {d} 7 {n}"),
        ("count chrom2 start2 end2 chrom1 start1 end1", "{n} chr1 {c} {d} chr1 {a} {b}"),
        ("", "chr1 {a} {b} chr1 {c} {d} {n}"),
        ("value y x", "{n} {c} {a}"),
    ],
)
def test_the_contact_is_found_by_its_title(write, header, template):
    path = write("chr1.tsv", header.replace(" ", "\t") + "\n" + rows_of(template))
    found = looked_up(for_gabc(read_chromosome(path, "chr1"), False), 30)
    np.testing.assert_array_equal(found, with_diagonal_filled(COUNTS[:30, :30]))


def test_a_balanced_dump_of_a_cooler_may_begin_with_masked_bins(write):
    path = write("a.tsv", rows_of("chr1 {a} {b} chr1 {c} {d} 7 ") + rows_of("chr1 {a} {b} chr1 {c} {d} 7 {n}"))
    found = looked_up(for_abc(read_chromosome(path, "1")), 30)
    np.testing.assert_allclose(found, frequencies(COUNTS[:30, :30]), rtol=1e-6)


@pytest.mark.parametrize(("name", "normalisation"), [("a_5000.matrix", COMPUTED), ("a_5000_iced.matrix", "ICE")])
def test_hicpro_is_read_with_its_bins(write, tmp_path, name, normalisation):
    counts = COUNTS[:30, :30]
    pixels = "".join(f"{i + 3}\t{j + 3}\t{counts[i, j]}\n" for i, j in zip(*np.nonzero(np.triu(counts))))
    path = write(name, "1\t9\t50\n" + pixels)
    with pytest.raises(InputError, match=r"beside it as a_5000_abs\.bed"):
        open_contacts(path)
    bins = [("chr1", 0, 5000), ("chr1", 5000, 7777), *(("chr2", i * BIN, i * BIN + BIN) for i in range(30))]
    write("a_5000_abs.bed", "".join("{}\t{}\t{}\t{}\n".format(*row, at) for at, row in enumerate(bins, 1)))
    assert "a_5000_abs.bed" in companion_names(str(path))
    open_contacts(path).split(tmp_path / "split")
    assert open_contacts(path).lengths == open_contacts(tmp_path / "split").lengths == {"chr1": 7777}
    found = read_chromosome(path, "2")
    assert found.normalisation == normalisation
    factors = np.ones(30) if found.factors is None else found.factors
    np.testing.assert_allclose(looked_up(for_abc(found), 30), frequencies(counts / np.outer(factors, factors)), 1e-5)


@pytest.mark.parametrize(
    "name", ["chr1.RAWobserved.gz", "chr1.K562.RAWobserved.gz", "chr1.KRobserved.gz", "chr1.bed.gz"]
)
@pytest.mark.parametrize("vector", [None, "KRnorm", "VCnorm.gz"])
def test_a_file_staged_with_its_companions_is_the_same_map(write, tmp_path, name, vector):
    path = write(f"chr1/{name}", packed(dump_text(COUNTS[:30, :30])))
    if vector:
        write(
            f"chr1/{name.removesuffix('RAWobserved.gz').removesuffix('KRobserved.gz')}{vector}",
            VECTOR.encode() if "KR" in vector else packed(VECTOR),
        )
    for each in name, *companion_names(str(path)):
        if path.with_name(each).exists():
            write(f"staged/{each}", path.with_name(each).read_bytes())
    here, staged = (open_contacts(place).read("1", 0) for place in (path, tmp_path / "staged" / name))
    assert (here.kind, here.normalisation) == (staged.kind, staged.normalisation)
    np.testing.assert_equal((here.pixels.values, here.factors), (staged.pixels.values, staged.factors))


def test_a_folder_names_what_each_chromosome_needs(write, tmp_path):
    for name in "chr1.RAWobserved", "chr2_contacts.txt", "chr3/chr3.KRobserved":
        write(name, DUMP)
    write("chr1.KRnorm", VECTOR)
    expected = {"1": ["chr1.KRnorm", "chr1.RAWobserved"], "2": ["chr2_contacts.txt"], "3": ["chr3"]}
    assert open_contacts(tmp_path).parts() == expected


def test_bedpe_anchors_have_any_size(write):
    rows = "1\t110\t900\tchr1\t7000\t30000\tloop\t0.5\n1\t500\t2000\t1\t40000\t40001\tloop\t0.25\n"
    band = for_abc(read_chromosome(write("loops.bedpe", rows), "chr1"))
    places = np.array([109, 110, 899, 900, 6999, 7000, 29_999, 30_000, 40_000, 40_001])
    assert band.lookup([600, 8000], [0, 0], [10, 10], places).reshape(2, 10).tolist() == [
        [0, 0, 0, 0, 0, 0.5, 0.5, 0, 0.25, 0],
        [0, 0.5, 0.5, 0, 0, 0, 0, 0, 0, 0],
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("contacts.txt", DUMP, "which chromosome"),
        ("chr1.txt", "", "no contacts"),
        ("chr1.bed", "chr1\t0\t5000\tpeak\t1\t+\n", "line 1: expected contacts"),
        ("chr1.txt", DUMP[:700].rpartition("\n")[0] + "\n0\t5000\tmany\n", "holds 'many'"),
        ("chr1.txt", "0\t5000\t1\n-5000\t0\t1\n", "line 2"),
        ("chr1.txt", "0\t17\t1\n3\t4000\t1\n", "equal bins"),
        ("chr1.txt", "0\t5000\t10000\t1\n" * 3, "line 1: expected contacts"),
        ("chr1.txt.gz", packed(DUMP)[:-500], "cut short"),
        ("a.bedpe", "1\t0\t500\t1\t900\t999\t.\t1\n1\t950\t990\t1\t400\t600\t.\t2\n", "given twice"),
        ("a.bedpe", "1\t0\t500\t1\t900\t999\t.\t.\n", "no contact values"),
        ("a.ibed", "bait_chr\tbait_start\totherEnd_chr\nchr1\t0\tchr1\n", "line 1: this is CHiCAGO"),
        ("a.bedpe", "chr1\t0\t500\tchr1\t900\t999\n", "without a contact"),
        ("a.bedpe", "1\t0\t500\t1\t900\t999\t12\t1252\t1\t0.5\n", "without a contact"),
        (
            "a.bedpe",
            "chrom1 x1 x2 chrom2 y1 y2 name FDR\nchr1 0 500 chr1 900 999 a 0.01\n",
            "'FDR'. does not hold contacts",
        ),
        ("a.pairs", "r1\tchr1\t10\tchr1\t900\t+\t-\n", "read pairs"),
        ("a.bedpe", "1\t500\t500\t1\t900\t999\t.\t1\n", "after its start"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_text_is_refused(write, name, text, message):
    with pytest.raises(InputError, match=message) as refusal:
        read_chromosome(path := write(name, text), "chr1")
    assert str(refusal.value).startswith(str(path))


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
        matrix = read_chromosome(path, "chr1")
        assert matrix is None or np.isfinite(looked_up(for_gabc(matrix), 3)).all()


def test_an_empty_map_is_not_blamed_on_its_name(write):
    with pytest.raises(InputError, match="no contacts"):
        open_contacts(write("map.bedpe", ""))
