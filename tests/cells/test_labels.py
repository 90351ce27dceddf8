import gzip

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.cells.labels import read_cell_labels

A, B, C = "AAACGAACATTG-1", "CCACGAACATTG-1", "GGACGAACATTG-1"


def as_dict(labels):
    return {barcode: labels.groups[number] for barcode, number in zip(labels.barcodes, labels.numbers)}


FORMS = {
    "no header": "{a}\tCD4+ T/NK\n{b}\tB\n{c}\tNA\n",
    "unlabelled first": "{c},\n{a},CD4+ T/NK\n{b},B\n",
    "Loupe": "Barcode,Graph-based\r\n{a},CD4+ T/NK\r\n{b},B\r\n{c},\r\n",
    "Scanpy": ",n_genes,leiden\n{a},5,CD4+ T/NK\n{b},6,B\n{c},7,\n",
    "write.csv": '"","orig.ident","seurat_clusters"\n"{a}","x","CD4+ T/NK"\n"{b}","x","B"\n"{c}","x",NA\n',
    "write.table": '"Sample" "Clusters"\n"{a}" "x" "CD4+ T/NK"\n"{b}" "x" "B"\n"{c}" "x" NA\n',
    "named vector": "x\n{a}\tCD4+ T/NK\n{b}\tB\n",
    "row numbers": "barcode\tmine\n1\t{a}\tCD4+ T/NK\n2\t{b}\tB\n3\t{c}\t<NA>\n",
    "group first": "type,cell\nCD4+ T/NK,{a}\nB,{b}\n",
    "two barcodes": "atac_barcode,cell,group\nTTTTGGGGCCCC-1,{a},CD4+ T/NK\nTTTTGGGGAAAA-1,{b},B\n",
    "spreadsheet": "\ufeffMy cells;;\n;;\nCell;Cell Type;\n{a};CD4+\xa0T/NK;\n;;\n{b}; B ;\n{b};B;",
    "commented header": "# made today\n#barcode\tgroup\n{a}\tCD4+ T/NK\n{b}\tB\n",
}


@pytest.mark.parametrize("names", [(A, B, C), ("PBSmall#T.1", "PBSmall#B.1", "PBSmall#M.1")])
@pytest.mark.parametrize("form", FORMS)
def test_tables_as_tools_write_them(write, form, names):
    if form == "two barcodes":
        names = (A, B, C)
    if form == "group first" and names[0] != A:
        names = ("T.1", "B.1", "M.1")
    a, b, c = names
    labels = read_cell_labels(write("cells.txt", FORMS[form].format(a=a, b=b, c=c)))
    assert as_dict(labels) == {a: "CD4+ T/NK", b: "B"}


@pytest.mark.parametrize("name", ["None", "null", "nan", "Na", "."])
def test_only_empty_and_na_mean_no_group(write, name):
    assert as_dict(read_cell_labels(write("c.csv", f"{A},{name}\n{B},NA\n{C},\n"))) == {A: name}


def test_groups_are_in_natural_order_whatever_the_order_of_rows(write):
    assert read_cell_labels(write("c.gz", gzip.compress(f"{A},10\n{B},2\n{C},02b\n".encode()))).groups == [
        "2",
        "02b",
        "10",
    ]


@pytest.mark.parametrize("column", ["cell_type", "Cell Type", "3"])
def test_a_column_is_chosen_by_name_or_number(write, column):
    path = write("c.csv", f",leiden,cell_type\n{A},0,T\n{B},1,B\n")
    assert as_dict(read_cell_labels(path, column)) == {A: "T", B: "B"}


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        (f",leiden,cell_type\n{A},0,T\n", None, "--group-column: leiden, cell_type"),
        (f",sample,depth\n{A},x,5\n", None, "--group-column: sample"),
        (f",leiden,cell_type\n{A},0,T\n", "liden", "Did you mean 'leiden'"),
        (f"{A},T\n{B},T\n{A},B\n", None, f"line 3: the barcode {A} is listed in several groups"),
        (f'{A},T\n{B},"B\ncell"\n', None, "line 2.*quotation mark"),
        (f"barcode,umap\n{A},1.2345\n", None, "--group-column: umap"),
        (f"{A},NA\n", None, "no cell has a group"),
        (f"{A}\n{B}\n", None, "a barcode and a group"),
        ("", None, "a barcode and a group"),
        (f"{A},T\n,B\n", None, "line 2"),
        (f"barcode group\n{A} T cell\n{B} T helper\n", None, "line 2: this row has more fields"),
        (f"barcode,group,group\n{A},T,B\n", None, "same name"),
    ],
)
def test_refusals(write, text, column, message):
    with pytest.raises(InputError, match=message):
        read_cell_labels(write("c.csv", text), column)


def test_too_many_groups_are_refused(write, monkeypatch):
    monkeypatch.setattr(limits, "SAMPLES", 1)
    with pytest.raises(InputError, match="more than 1 groups"):
        read_cell_labels(write("c.csv", f"{A},T\n{B},B\n"))


def test_real_metadata(shared):
    path = shared / "data/singlecell/K562_multiome/meta_data.csv.gz"
    table = pd.read_csv(path, usecols=["cell_name", "cluster"])
    assert as_dict(read_cell_labels(path)) == dict(zip(table["cell_name"], table["cluster"]))


@given(st.lists(st.sampled_from([A, B, "x", "1", "barcode", "NA", *',;\t "#\n\n']), max_size=25).map("".join))
def test_any_text_gives_labels_or_a_message(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("labels") / "c.txt"
    path.write_text(text)
    try:
        labels = read_cell_labels(path)
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert labels.barcodes.is_unique().all() and all(labels.groups)
