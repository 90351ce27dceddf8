import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cislink.base.errors import InputError
from cislink.pipeline.locations import identities, locate_all
from cislink.pipeline.request import make_request
from cislink.pipeline.settings import settings_from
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
        ("sample;assay;file;contact_resolution\na;atac;a.bam;5.000\n", "line 2: column 4 .* without a.* point"),
        (SHEET.partition("\n")[0], "holds no sample"),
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


def request_for(path, **settings):
    return make_request(settings_from({"input": path, "annotation": "g.gtf"} | settings), path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_sheet_from_excel_keeps_its_names(write, encoding):
    assert rows_of(write("s.csv", SHEET.replace("heart 1", "5 µl").encode(encoding)))[0][0] == "5 µl"


def test_abcs_older_table_keeps_its_map_and_may_have_our_columns(write):
    text = "biosample\tATAC\tHiC_dir\tHiC_type\tHiC_gamma\tpeaks\nk\ta.bam\thic\tjuicebox\t\tp.bed\n"
    assert rows_of(write("t.tsv", text))[0][2] == {"file": "data/a.bam", "contacts": "data/hic", "peaks": "data/p.bed"}


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("HiC_gamma", "0.87", "line 2: the column 'HiC_gamma' holds '0.87', but --hic-gamma"),
        ("Threshold", "0.5", "line 2: .* --threshold"),
        ("treshold", "0.5", "line 2: .* --threshold"),
        ("nStrongestPeaks", "9", "line 2: .* --top-peaks"),
        ("HiC_norm", "KR", "line 1: the column 'HiC_norm' looks like a setting"),
        ("HiC_type", "avg", "line 2: .* needs the map"),
        ("HiC_resolution", "5000", "the sheet's column 'contact_resolution' has no effect"),
        ("default_accessibility_feature", "DHS", "line 2: .* no such file"),
    ],
)
def test_a_column_that_looks_like_a_setting_is_not_passed_over(write, column, value, message):
    with pytest.raises(InputError, match=message):
        request_for(write("s.csv", f"biosample,ATAC,{column}\nk,a.bam,{value}\n"))


def test_a_column_may_repeat_a_setting_or_be_a_note(write):
    sheet = write("s.csv", "sample,assay,file,genome,threshold,strain,region\nk,atac,a.bam,MM10,0.50,B6,cortex\n")
    request = request_for(sheet, genome="mm10", threshold=0.5)
    assert list(request.missing_messages()) == [str(sheet), "g.gtf", str(sheet.with_name("a.bam"))]


@pytest.mark.parametrize(
    ("assay", "setting"), [("atac", "cells"), ("atac", "group_column"), ("matrix", "peaks"), ("atac", "atacseq_dir")]
)
def test_a_setting_that_no_row_can_use_is_refused(write, assay, setting):
    with pytest.raises(InputError, match="has no effect, since"):
        request_for(write("s.csv", f"sample,assay,file\nk,{assay},a\n"), **{setting: "x"})


def test_staged_copies_of_one_file_are_known_by_their_locations(write, tmp_path):
    first = write("a", "x")
    copy = shutil.copyfile(first, tmp_path / "b")
    assert identities("data/a", first) & identities("data/./x/..//a", copy)
    assert not identities("data/a", first) & identities("data/b", copy)


RUNS = [("T0", 1, 1), ("T0", 1, 2), ("T0", 2, 1), ("wt_R2", 1, 1)]


@pytest.mark.parametrize(
    ("design", "header", "row", "bam"),
    [
        ("s.csv", "sample,fastq_1,fastq_2,replicate", "{0},a.fq.gz,,{1}", "star/merged_library/{0}_REP{1}"),
        ("s.csv", "group,replicate,fastq_1,fastq_2", "{0},{1},a.fq.gz,", "bwa/mergedLibrary/{0}_R{1}"),
        (
            "out/pipeline_info/samplesheet.valid.csv",
            "sample,fastq_1,fastq_2,replicate,single_end,control",
            "{0}_REP{1}_T{2},a.fq.gz,,{1},1,",
            "bwa/merged_library/{0}_REP{1}",
        ),
        (
            "out/pipeline_info/d.csv",
            "sample_id,fastq_1,fastq_2",
            "{0}_R{1}_T{2},a.fq.gz,",
            "bwa/mergedLibrary/{0}_R{1}",
        ),
    ],
)
def test_a_design_of_nf_core_atacseq_gives_each_replicates_bam(tmp_path, design, header, row, bam):
    sheet = tmp_path / design
    bams = [tmp_path / "out" / f"{bam.format(*run)}.mLb.clN.sorted.bam" for run in RUNS if run[2] == 1]
    for path in (sheet, *bams):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    sheet.write_text("\n".join([header, *(row.format(*run) for run in RUNS)]))
    request = request_for(sheet, annotation=sheet, atacseq_dir=tmp_path / "out" if design == "s.csv" else None)
    paths = locate_all(request, tmp_path)
    assert [(row.sample, paths[row.files["file"]]) for row in request.rows] == list(zip(["T0", "T0", "wt_R2"], bams))


def test_a_design_of_chip_seq_is_not_taken_for_atac(write):
    with pytest.raises(InputError, match="lists FASTQ files"):
        rows_of(write("s.csv", "sample,fastq_1,fastq_2,replicate,antibody\na,a.fq.gz,,1,CTCF\n"))
