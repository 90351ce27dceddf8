import gzip

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.tfs.motif_files import read_motifs
from cislink.tfs.motifs import column_names

COUNTS = [[8, 0, 1, 1], [0, 10, 0, 0], [2, 3, 4, 1]]
ROWS = "8 0 1 1\n0 10 0 0\n2 3 4 1\n"
SHARES = "0.8 0 0.1 0.1\n0 1 0 0\n0.2 0.3 0.4 0.1\n"
FILES = {
    "transfac": "AC M1\nXX\nID TF\nXX\nPO\tA\tC\tG\tT\n01\t8\t0\t1\t1\n02\t0\t10\t0\t0\n03\t2\t3\t4\t1\nXX\n//\n",
    "native": "VV 1\n//\nAC M1\nID TF\nNA other\nP0 T G C A\n1 1 1 0 8 A\n2 0 0 10 0 C\n3 1 4 3 2 N\nXX\nBA 10\n//\n",
    "jaspar": ">M1 TF\nA [ 8 0 2 ]\nC [0 10 3]\nG [ 1 0 4 ]\nT [ 1 0 1 ]\n",
    "jaspar in another order": ">M1 TF\nt | 1 0 1\na | 8 0 2\nc | 0 10 3\ng | 1 0 4\n",
    "pfm": ">M1 TF\n8 0 2\n0 10 3\n1 0 4\n1 0 1\n",
    "hocomoco": ">M1 TF\n" + ROWS,
    "meme": "MEME version 4\nMOTIF M1 TF\nletter-probability matrix: alength= 4 w= 3 nsites= 10\n" + SHARES + "URL x\n",
}
FORMS = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
    "padded": lambda text: "My motifs\n\n# a note\n" + text.replace("\n", "\t\t\n\n  "),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_motifs(write, kind, form):
    second = FILES[kind].replace("M1", "M2").replace("VV 1\n", "")
    motifs = read_motifs(write("motifs.txt", FORMS[form](FILES[kind] + second)))
    assert [(m.id, m.name, m.column, len(m)) for m in motifs] == [("M1", "TF", "TF(M1)", 3), ("M2", "TF", "TF(M2)", 3)]
    np.testing.assert_allclose([motif.matrix for motif in motifs], [COUNTS, COUNTS])


@pytest.mark.parametrize(
    ("title", "name"),
    [("Oct4(POU,Homeobox)/mES-ChIP-Seq(GSE1)/Homer", "Oct4(POU,Homeobox)"), ("1-ACG,BestGuess:X/Y(0.9)", "1-ACG")],
)
def test_homer_motifs_take_the_given_site_count_and_a_short_name(write, title, name):
    (motif,) = read_motifs(write("m", f">ACG\t{title}\t6.1\t-20\t0\tT:1\n{SHARES}"), site_count=10)
    assert (motif.id, motif.column) == (title, name)
    np.testing.assert_allclose(motif.matrix, COUNTS)


@pytest.mark.parametrize("kind", ["meme", "jaspar"])
def test_the_files_own_counts_beat_the_given_site_count(write, kind):
    np.testing.assert_allclose(read_motifs(write("m", FILES[kind]), site_count=500)[0].matrix, COUNTS)


def test_memes_full_output_is_read_past_its_log_odds(write):
    text = (
        "*****\nMEME version 5.5\nMOTIF ACG MEME-1\twidth = 3 sites = 10\n-----\nlog-odds matrix: alength= 4 w= 3\n"
        f"-5 1 2 3\n-----\nletter-probability matrix: alength= 4 w= 3 nsites= 10 E= 1e-9\n{SHARES}-----\nTime 1 secs.\n"
    )
    (motif,) = read_motifs(write("meme.txt", text))
    assert motif.column == "ACG"
    np.testing.assert_allclose(motif.matrix, COUNTS)


def test_a_lone_matrix_needs_no_header(write):
    (motif,) = read_motifs(write("m.pcm", ROWS))
    assert (motif.column, motif.matrix.tolist()) == ("motif1", COUNTS)


@pytest.mark.parametrize("text", [f">a\n{ROWS}9 1 0 0\n", ">a\n8 0 2 9\n0 10 3 1\n1 0 4 0\n1 0 1 0\n"])
def test_a_square_matrix_is_turned_by_its_sums(write, text):
    assert read_motifs(write("m", text))[0].matrix.tolist() == [*COUNTS, [9, 1, 0, 0]]


def test_a_square_matrix_follows_the_files_other_motifs(write):
    text = f">a\n0 5 0 0\n0 0 5 0\n0 0 0 5\n5 0 0 0\n>b\n{ROWS}"
    assert read_motifs(write("m", text))[0].matrix[0].tolist() == [0, 5, 0, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no motif was found"),
        ("chr1\t5\t9\n", "no motif was found"),
        (">chr1\nACGT\n", "line 2: motif chr1 has 'ACGT' where a number belongs"),
        (">a\n1 2 nan 4\n", "line 2: .*'nan'"),
        ("Pos A C G\n1 0.7 0.1 0.1\n", "line 2: .*3 numbers in a row"),
        (">a\n1 2 1e99 4\n", "past the limit"),
        (FILES["meme"].replace("0 1 0 0", "0 1 0 1"), "position 2 sums to 2"),
        (FILES["meme"].replace("w= 3", "w= 4"), "states w= 4 but has 3 rows"),
        (FILES["meme"].replace("letter-probability", "log-odds"), "Log-odds"),
        (FILES["meme"].replace("MOTIF M1 TF", ""), "no name"),
        (">a\n1.2 -0.5 0.1 -2\n", "log-odds"),
        (">a\n0 0 0 0\n", "neither counts nor probabilities"),
        (">a\n>b\n" + ROWS, "line 1: motif a has no matrix"),
        (">a\n1 2 3 4\n1 2 3\n", "different lengths"),
        (">a\n1 2 3\n1 2 3\n", "2 rows of 3 numbers"),
        (">a\n5 0 0 0\n0 0 5 0\n0 0 0 5\n0 5 0 0\n", "may be positions or bases"),
        (FILES["jaspar"].replace("G [", "C ["), "each of A, C, G and T once"),
        (FILES["transfac"].removesuffix("XX\n//\n"), "cut short"),
        (FILES["transfac"].replace("\t10\t0", "\t10"), "line 7: .*3 numbers"),
        (FILES["transfac"].replace("PO", "XX"), "outside a matrix"),
        (">a\n" + "1 2 3 4\n" * (limits.MOTIF_LENGTH + 1), "limit of 200 positions"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_files_are_refused_with_the_cause(write, text, message):
    with pytest.raises(InputError, match=message):
        read_motifs(write("m", text))


def test_too_many_motifs_are_refused(write):
    with pytest.raises(InputError, match="more than 20,000 motifs"):
        read_motifs(write("m", ">a\n1 2 3 4\n" * (limits.MOTIFS + 1)))


@settings(max_examples=600, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from([*FILES.values(), ">M1\tTF\tlnR0: 1\n" + ROWS]),
    st.lists(st.tuples(st.integers(0, 120), st.integers(0, 9), st.text("> \n[]/-.019eACP²", max_size=3)), max_size=3),
)
def test_damaged_files_are_read_or_refused(write, text, edits):
    for at, cut, insert in edits:
        text = text[:at] + insert + text[at + cut :]
    try:
        motifs = read_motifs(write("damaged", text))
    except InputError as error:
        assert "damaged" in str(error)
    else:
        assert all(m.column and m.matrix.shape == (len(m), 4) and np.isfinite(m.matrix).all() for m in motifs)


@given(st.lists(st.tuples(*[st.sampled_from(["a", "b", "a_2", "a(b)", "a(b)_2", "gene_id"])] * 2), min_size=1))
def test_columns_are_unique_and_never_gene_id(pairs):
    assert len({"gene_id", *column_names(*zip(*pairs))}) == len(pairs) + 1


@pytest.mark.parametrize(
    ("name", "count", "first", "length"),
    [
        ("JASPAR2024.meme.gz", 2346, "Arnt", 6),
        ("Jaspar_Hocomoco_Kellis_human.meme.gz", 818, "RUNX1", 11),
        ("M00005.transfac", 1, "V$AP4_01", 18),
        ("MA0001.2.transfac", 1, "AGL3", 18),
        ("example.homer", 14, "1-NNNNNNMTATATAHNNNNNN", 20),
        ("example_motifs.jaspar", 86, "Ar", 17),
        ("human818.transfac", 818, "RUNX1", 11),
    ],
)
def test_real_collections_are_read_whole(shared, name, count, first, length):
    motifs = read_motifs(shared / "data/motifs" / name, site_count=100)
    assert (len(motifs), motifs[0].name, len(motifs[0])) == (count, first, length)


def test_hocomocos_weights_are_refused(shared):
    with pytest.raises(InputError, match="log-odds"):
        read_motifs(shared / "data/motifs/hocomoco.pwm")


def test_columns_are_named_as_stare_names_them(shared):
    matrix = min((shared / "expected/stare/k562-chr20/gabc/Gene_TF_matrices").glob("*Affinities*"))
    with gzip.open(matrix, "rt") as stream:
        expected = stream.readline().split()[1:-3]
    assert [motif.column for motif in read_motifs(shared / "data/motifs/human61.transfac")] == expected


def numbered(rows, first=1, last=""):
    return "".join(f"{at}\t{row}{last}\n" for at, row in enumerate(rows.splitlines(), first))


CISBP = "Pos\tA\tC\tG\tT\n"
WITHOUT_SITES = {
    "placeholder": FILES["meme"].replace("nsites= 10", "nsites= 1"),
    "no nsites": FILES["meme"].replace("nsites= 10", ""),
    "cisbp": "TF\tT1\nTF Name\tX\nMotif\tM0\n"
    + CISBP
    + "\n\nTF\tT2\nTF Name\tTF\nMotif\tM1\n"
    + CISBP
    + numbered(SHARES),
    "kellis": ">TF source\n" + "".join(f"{letter} {row}\n" for letter, row in zip("ACN", SHARES.splitlines())),
    "stamp": "DE\tTF\tfamily\n" + numbered(SHARES, 0, "\tN") + "XX\n",
}


@pytest.mark.parametrize(("given", "sites"), [(None, 100), (30, 30)])
@pytest.mark.parametrize("kind", WITHOUT_SITES)
def test_probabilities_without_a_site_count_take_the_given_one_or_100(write, kind, given, sites):
    (motif,) = read_motifs(write("m", WITHOUT_SITES[kind]), given)
    assert motif.column == "TF"
    np.testing.assert_allclose(motif.matrix, np.array(COUNTS) * sites / 10)


def test_a_kellis_motif_that_spells_acgt_is_not_taken_for_jaspar(write):
    rows = "A 0.7 0.3 0 0\nC 0 1 0 0\nG 0.2 0 0.8 0\nT 0 0 0 1\n"
    assert read_motifs(write("m", ">a\n" + rows))[0].matrix[0].tolist() == [70, 30, 0, 0]


def test_cisbps_download_is_read_with_the_names_of_its_table(tmp_path):
    (tmp_path / "pwms_all_motifs").mkdir()
    for name, rows in {"M1_2.00": numbered(SHARES), "M2_2.00": "", "M3_2.00": numbered(SHARES)}.items():
        (tmp_path / f"pwms_all_motifs/{name}.txt").write_text(CISBP + rows)
    (tmp_path / "README.txt").write_text("About this download")
    table = "TF_ID\tMotif_ID\tTF_Name\tTF_Status\nT1\tM1_2.00\tAAA\tI\nT2\tM1_2.00\tCTCF\tD\n"
    (tmp_path / "TF_Information.txt").write_text(table)
    motifs = read_motifs(tmp_path)
    assert [(motif.id, motif.column) for motif in motifs] == [("M1_2.00", "CTCF"), ("M3_2.00", "M3_2.00")]
    np.testing.assert_allclose(motifs[0].matrix, np.array(COUNTS) * 10)


def test_a_folder_with_a_file_of_another_kind_is_refused(tmp_path):
    (tmp_path / "a.pcm").write_text(ROWS)
    assert [motif.column for motif in read_motifs(tmp_path)] == ["a"]
    (tmp_path / "notes.txt").write_text("hello")
    with pytest.raises(InputError, match=r"notes\.txt: no motif"):
        read_motifs(tmp_path)
