"""The one table reader, on a kind of table that this file declares."""

import gzip
from dataclasses import replace

import polars as pl
import pytest
import xlsxwriter

from cislink.base.errors import InputError
from cislink.files.bgzf import BgzfWriter
from cislink.files.kinds import Column, Positional, TableKind, Titled, find_layout, is_filled
from cislink.files.layout import is_number
from cislink.files.tables import read_table

SITES = TableKind(
    "sites (chromosome, start, end)",
    {
        "chrom": Column(("chrom", "chr", "seqnames"), is_filled),
        "start": Column(("start",), is_number),
        "end": Column(("end",), is_number),
        "value": Column(("value",), is_number, required=False),
    },
    [
        Titled("Sitetool's table", ("site_id", "from", "to"), {"start": "from", "end": "to"}),
        Titled("a list of baits", ("bait_chr", "bait_name"), refusal="Give the sites."),
        Positional("BED", (is_filled, is_number, is_number), {"chrom": 0, "start": 1, "end": 2}),
    ],
)
ROWS = [("1", 10, 20), ("1", 300, 400), ("1", 500, 600), ("X", 7, 9)]


def lines(pattern):
    return "".join(pattern.format(*row, n=number, n0=number - 1) + "\n" for number, row in enumerate(ROWS, 1))


def read(path, kind=SITES):
    layout = find_layout(path, kind)
    table, roles = read_table(layout), layout.roles
    return list(zip(table.text(roles["chrom"]), table.integers(roles["start"]), table.integers(roles["end"])))


SAME = {
    "bare": lines("{0}\t{1}\t{2}"),
    "header": "chrom\tstart\tend\n" + lines("{0}\t{1}\t{2}"),
    "commented header": "# made by hand\n#Chr\tStart\tEnd\n" + lines("{0}\t{1}\t{2}"),
    "a comment that names the columns": "# columns are chrom start end\n" + lines("{0}\t{1}\t{2}"),
    "unknown titles": "a,b,c\n" + lines("{0},{1},{2}"),
    "title": "Sites of 2024\n\nchrom;start;end\n" + lines("{0};{1};{2}"),
    "reordered": "end,note,CHR,start\n" + lines("{2},a b,{0},{1}"),
    "ID first": "peak\tchr\tstart\tend\n" + lines("p{n}\t{0}\t{1}\t{2}"),
    "R's write.csv": '"","seqnames","start","end"\n' + lines('"{n}","{0}",{1},{2}'),
    "R's write.table": '"chrom" "start" "end"\n' + lines('"{n}" "{0}" {1} {2}'),
    "R's row names": "chrom\tstart\tend\n" + lines("p{n}\tchr\t{1}\t{2}").replace("chr\t7", "X\t7").replace("chr", "1"),
    "R's titles": '"","V1","V2","V3"\n' + lines('"{n}","{0}",{1},{2}'),
    "R's titles, one short": "V1\tV2\tV3\n" + lines("{n}\t{0}\t{1}\t{2}"),
    "pandas' titles": ",0,1,2\n" + lines("{n0},{0},{1},{2}"),
    "pandas' titles alone": "0,1,2\n" + lines("{0},{1},{2}"),
    "joined files": "".join(f"chrom,start,end\n{row}\n" for row in lines("{0},{1},{2}").split()),
    "joined files of R": "".join(f'"","chr","start","end"\n{row}\n' for row in lines('"1","{0}",{1},{2}').split()),
    "joined files with comments": "".join(f"#chr;start;end\n{row}\n" for row in lines("{0};{1};{2}").split()),
    "code fence": "```\n" + lines("{0} {1} {2}") + "```\n",
    "row numbers alone": lines("{n0}\t{0}\t{1}\t{2}"),
    "a tool's own titles": "site_id\tto\tfrom\tchr\n" + lines("s{n}\t{2}\t{1}\t{0}"),
    "untitled remarks": "chrom,start,end,\n" + lines("{0},{1},{2},").replace("20,", "20,check"),
    "Windows-1252": ("chrom,start,end,note\r\n" + lines("{0},{1},{2},5 µl")).encode("cp1252"),
    "UTF-16": ("chrom\tstart\tend\r\n" + lines("{0}\t{1}\t{2}")).encode("utf-16"),
    "gzip": gzip.compress(lines("{0} {1} {2}").encode()),
}


@pytest.mark.parametrize("form", SAME)
def test_a_table_reads_the_same_however_it_is_saved(write, form):
    assert read(write("sites", SAME[form])) == ROWS


def test_workbooks_and_parquet_are_tables_too(tmp_path):
    table = pl.DataFrame(ROWS, ["chrom", "start", "end"], orient="row")
    table.write_excel(tmp_path / "a.xlsx", position="A3")
    table.select("end", "chrom", "start", tags=pl.concat_list("end")).write_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.xlsx") == read(tmp_path / "a.parquet") == ROWS


def test_the_first_sheet_with_a_table_is_read_and_the_next_is_named(tmp_path, capsys):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("empty")
        sheet = book.add_worksheet("sites")
        sheet.write_row(0, 0, ["chrom", "start", "end"])
        sheet.write_row(1, 0, [1, 200_000_000])
        sheet.write_formula(1, 2, "=B2+5", value=200_000_005)
        book.add_worksheet("more").write(0, 0, "x")
    assert read(tmp_path / "a.xlsx") == [("1", 200_000_000, 200_000_005)]
    assert capsys.readouterr().err.count("only the sheet 'sites' of a.xlsx is read, not 'more'") == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_names_keep_their_letters_in_every_encoding(write, encoding):
    assert read(write("a.csv", "chrom,start,end\nµé,1,2\n".encode(encoding))) == [("µé", 1, 2)]


def test_chromosomes_that_count_up_are_no_row_numbers(write):
    assert read(write("a", "1\t10\t20\t99\n2\t30\t40\t99\n3\t50\t60\t99\n")) == [
        ("1", 10, 20),
        ("2", 30, 40),
        ("3", 50, 60),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("chrom,start,end,value\n1,1,2,5\n1,3,4,1,500\n", "line 3: this row has more fields than the 4"),
        ("chrom,start,end,value\n1,3,4,1,500\n1,5,6,2,500\n", "line 2: this row has more fields"),
        (lines("{0},{1},{2},5") + "X,20,30,1,500\n", "line 5: this row has more fields"),
        ("chrom\tstart\tstop_at\tend_x\n" + lines("{0}\t{1}\tx\t{2}"), "line 1: the header needs the column 'end'"),
        ("start\tchrom\tlast\n" + lines("{1}\t1\t{2}"), "line 1: the header needs the column 'end'"),
        ("bait_chr\tbait_name\n1\ta\n", "line 1: this is a list of baits. Give the sites"),
        ("##gff-version 3\n" + lines("{0}\t.\tgene\t{1}\t{2}\t.\t+\t.\tID=a") * 30, "line 2: this is a GTF or GFF"),
        ("<!DOCTYPE html>\n<body>\n", "line 1: this is a web page"),
        (lines("a\tb\tc") * 30, "line 1: expected sites .* but found 'a\tb\tc'"),
        ("1\t1O\t20\n" + lines("{0}\t{1}\t{2}"), "line 1: expected sites"),
        (lines("{0},{1},{2}") + "chrom,start,end\n", "line 5: .* If this row is a header, move it to the top"),
        ("10,20,X\n7,9,Y\nstart,end,chrom\n5,6,z\n", "line 1: this row lies above the header"),
        ("chr,start,end,a,b\n1,2,3,4,5\nchr,start,end,b,a\n2,2,3,4,5\n", "line 3: .* the same column order"),
        ("#chr,start,end,a,b\n1,2,3,4,5\n#chr,start,end,b,a\n2,2,3,4,5\n", "line 3: this header differs"),
        ("chrom,start,end,end\n1,2,3,4\n", "two columns are named 'end'"),
        (b"\0\1\2" * 9, "not a text file"),
        (b"PK\3\4" + b"x" * 99, "archive or a damaged workbook"),
        (b"PAR1" + b"x" * 99, "damaged.*Parquet"),
    ],
)
def test_a_table_that_fits_nothing_is_refused_where_it_starts(write, content, message):
    with pytest.raises(InputError, match=message):
        read(write("sites", content))


def test_a_kind_may_allow_longer_rows(write):
    assert read(write("a", lines("{0}\t{1}\t{2}").replace("9\n", "9\tnote\n")), replace(SITES, ragged=True)) == ROWS


def test_a_bgzip_file_without_its_end_block_is_refused(tmp_path):
    writer = BgzfWriter(path := tmp_path / "a.gz")
    writer.write(lines("{0}\t{1}\t{2}").encode())
    writer.close()
    assert read(path) == ROWS
    path.write_bytes(path.read_bytes()[:-28])
    with pytest.raises(InputError, match="cut short"):
        read(path)
