import pytest
from hypothesis import given
from hypothesis import strategies as st

from cislink.base.errors import InputError
from cislink.pipeline.sheet import read_sheet

SHEET = "sample,assay,file,contacts\nheart 1,dnase,a.bam,/maps/h.hic\n007,h3k27ac,b.bam,\n"
ROWS = [
    ("heart 1", "dnase", {"file": "data/a.bam", "contacts": "/maps/h.hic"}),
    ("007", "h3k27ac", {"file": "data/b.bam"}),
]
SAME_SHEET = {
    "plain": SHEET,
    "semicolons": SHEET.replace(",", ";"),
    "tabs and CRLF": SHEET.replace(",", "\t").replace("\n", "\r\n"),
    "letter case": SHEET.replace("sample,assay,file", "Sample,ASSAY,File")
    .replace("dnase", "DNase-seq")
    .replace("h3k27ac", "H3K27ac"),
    "title and empty rows": "\ufeffOur samples,,,\n,,,\n" + SHEET.replace("\n", "\n,,,\n"),
    "padded": SHEET.replace(",", ", "),
    "quoted": '"sample","assay","file","contacts"\n'
    '"heart 1","dnase","a.bam","/maps/h.hic"\n"007","h3k27ac","b.bam",NA\n',
    "notes": SHEET.replace("contacts\n", "contacts,notes\n").replace("b.bam,", 'b.bam,,"redo, ""soon"""'),
}


def rows_of(path):
    return [(row.sample, row.assay, row.files) for row in read_sheet(path, "data/sheet.csv").rows]


@pytest.mark.parametrize("form", SAME_SHEET)
def test_a_sheet_reads_the_same_however_it_is_saved(write, form):
    assert rows_of(write("s.csv", SAME_SHEET[form])) == ROWS


def test_abcs_table_gives_a_row_for_each_replicate(write):
    header = "biosample\tDHS\tATAC\tH3K27ac\tdefault_accessibility_feature\t"
    header += "HiC_file\tHiC_type\tHiC_resolution\talt_TSS\talt_genes\n"
    sheet = read_sheet(
        write("t.tsv", header + "k\ta.bam,b.bam\t\tc.bam\tDHS\thttps://host/x.hic\thic\t5000\t\tg.bed\n"), "t.tsv"
    )
    assert [(row.assay, row.files["file"]) for row in sheet.rows] == [
        ("dnase", "a.bam"),
        ("dnase", "b.bam"),
        ("h3k27ac", "c.bam"),
    ]
    first = sheet.rows[0]
    assert (first.files["contacts"], first.files["annotation"], first.contact_resolution) == (
        "https://host/x.hic",
        "g.bed",
        5000,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SHEET.replace("dnase", "rna"), "line 2: the assay is 'rna'"),
        (SHEET.replace("b.bam", ""), "line 3: the column 'file' is empty"),
        (SHEET.replace("007", ""), r"line 3: column 1 \('sample'\) is empty"),
        (SHEET.replace("contacts", "contcts"), "line 1: there is no column 'contcts'.*'contacts'"),
        (SHEET.replace("contacts", "hic"), "line 1: .*'hic'.*'contacts'"),
        (SHEET.replace("a.bam", "a,b.bam"), "line 2: this row has more fields"),
        (SHEET.replace("contacts", "cells"), "line 2: the column 'cells' goes only with"),
        (SHEET.replace("assay", "kind"), "line 1: the header needs the column 'assay'"),
        (SHEET.replace("007", "Heart 1"), "line 3: is 'Heart 1' the sample 'heart 1'"),
        ("sample;assay;file;contact_resolution\na;atac;a.bam;5.000\n", "line 2: column 4 .* without a point"),
        (SHEET.partition("\n")[0], "lists no file"),
    ],
)
def test_a_bad_sheet_is_refused_with_its_line(write, text, message):
    with pytest.raises(InputError, match=message):
        rows_of(write("s.csv", text))


@given(st.lists(st.sampled_from(["a", "atac", "x.bam", ",", ",", "\n", '"', " ", "#", "\t"])))
def test_any_text_gives_rows_or_a_message(tmp_path_factory, words):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_text("sample,assay,file\n" + "".join(words))
    try:
        assert all(sample and assay == "atac" and files for sample, assay, files in rows_of(path))
    except InputError as error:
        assert "fuzz.csv" in str(error)
