"""From what users type to comparisons, replicates and models."""

import pytest

from cislink.analysis.contrast.comparisons import comparisons_of
from cislink.analysis.contrast.design import with_design_table
from cislink.analysis.contrast.model import linear_model, replicates_of
from cislink.base.errors import InputError
from cislink.cells.labels import read_cell_labels
from cislink.pipeline.request import make_request
from cislink.pipeline.samples import find_samples
from cislink.pipeline.settings import settings_from


def design(**columns):
    rows = zip(*(values.split() for values in columns.values()))
    return {f"s{at}": [dict(zip(columns, row))] for at, row in enumerate(rows)}


def model_of(samples, covariates=None, contrast="K:C"):
    (comparison,) = comparisons_of(samples, [contrast], [])
    files = {name: len(entries) for name, entries in samples.items()}
    return linear_model(comparison, replicates_of(comparison, samples, "atac", files), covariates)


@pytest.mark.parametrize(
    ("columns", "covariates", "used", "shape"),
    [
        ({"Batch": "1 2 3 1 2 3"}, None, ["batch"], (6, 4)),
        ({"batch": "1 2 3 1 2 3"}, "none", [], (6, 2)),
        ({"donor": "a b c d e f"}, None, [], (6, 2)),
        ({"donor": "a a b c d d"}, None, [], (4, 2)),
        ({"patient": "a b c a b c", "batch": "1 1 2 1 1 2"}, None, ["patient"], (6, 4)),
        ({"rin": "7.5 8 9 6 7 9.5"}, "RIN", ["RIN"], (6, 3)),
        ({"rin": "7.5 8 9 6 7 9.5", "replicate": "1 2 3 1 2 3"}, None, [], (6, 2)),
        ({"sex": "f m f m f m", "age": "20 31 42 25 38 50"}, None, ["sex", "age"], (6, 4)),
        ({"sex": "f f f m m m"}, None, [], (6, 2)),
    ],
)
def test_covariates(columns, covariates, used, shape):
    model = model_of(design(condition="K K K C C C", **columns), covariates)
    assert (model.covariates, model.matrix.shape) == (used, shape)


@pytest.mark.parametrize("batches", ["1 1 1 2 2 2", "1 1 2 3 3 4"])
def test_a_confounded_batch_is_refused(batches):
    with pytest.raises(InputError, match=r"confounded with 'batch'.*--covariates none"):
        model_of(design(condition="K K K C C C", batch=batches))


def test_the_files_of_a_conditions_only_sample_are_its_replicates():
    files = [{"assay": "atac", "replicate": name} for name in "112"]
    model = model_of({"K": files, "C": [{"assay": "atac"}] * 2})
    assert [own.files for own in model.replicates] == [[("K", 0), ("K", 1)], [("K", 2)], [("C", 0)], [("C", 1)]]
    lanes = {name: entries * 2 for name, entries in design(condition="K K C C", assay="atac " * 4).items()}
    assert [len(own.files) for own in model_of(lanes).replicates] == [2] * 4


def test_levels_may_hold_colons_and_commas():
    samples = design(condition="LPS:6h,high LPS:0h x")
    found = comparisons_of(samples, ["LPS:6h,high:LPS:0h", "x:LPS:0h, s0:s2"], [])
    assert [own.sides for own in found] == [(["s0"], ["s1"]), (["s2"], ["s1"]), (["s0"], ["s2"])]


@pytest.mark.parametrize(
    ("contrast", "message"),
    [
        ("KO:control", "'control' is not in the column 'condition'.*Did you mean 'CONTROL'"),
        ("KO_vs_CONTROL", "as in KO:CONTROL"),
        ("KO:KO", "with itself"),
    ],
)
def test_a_bad_contrast_is_refused(contrast, message):
    with pytest.raises(InputError, match=message):
        comparisons_of(design(condition="KO CONTROL"), [contrast], [])


@pytest.mark.parametrize(
    "columns", [{"condition": "K K k C C C"}, {"condition": "K K K C C C", "batch": "a b B a b b"}]
)
def test_a_level_in_two_spellings_is_refused(columns):
    with pytest.raises(InputError, match="spell them the same"):
        model_of(design(**columns))


def test_each_cell_type_with_both_conditions_is_a_comparison():
    notes = []
    found = comparisons_of(design(condition="K C K C K", cell_type="B B T T NK"), ["K:C"], notes)
    assert [(own.cell_type, own.samples) for own in found] == [("B", ["s0", "s1"]), ("T", ["s2", "s3"])]
    assert "NK" in notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "sample,condition\na,K\nb,C\n",
        "My design\r\n\r\nCondition;SampleID\r\nK;a\r\nC;b\r\n",
        '"","condition"\n"a","K"\n"b","C"\n',
        "condition\ttype\na\tK\tpaired\nb\tC\tpaired\n",
        "file\tcondition\nbams/a.bam\tK\nbams/b.bam\tC\nc.bam\tC\n",
    ],
)
def test_a_design_table_as_people_save_it(write, text):
    samples = with_design_table({"a": [{"condition": "old"}], "b": []}, write("design.txt", text))
    assert comparisons_of(samples, ["K:C"], [])[0].sides == (["a"], ["b"])


def test_a_design_may_list_the_donors_of_cell_groups(write):
    groups = design(cell_type="B B T T", donor="x y x y")
    samples = with_design_table(groups, write("design.csv", "donor,condition\nx,K\ny,C\n"))
    assert [own.sides for own in comparisons_of(samples, ["K:C"], [])] == [(["s0"], ["s1"]), (["s2"], ["s3"])]


def test_a_misspelt_sample_in_a_design_is_refused(write):
    with pytest.raises(InputError, match=r"line 3: the run has no sample 'wt-1'.*'WT_1'"):
        with_design_table({"KO_1": [], "WT_1": []}, write("design.csv", "sample,condition\nKO_1,K\nwt-1,C\n"))


def test_rows_of_one_sample_in_two_conditions_are_notes_until_there_is_a_contrast(write):
    sheet = write("s.csv", "sample,assay,file,condition,design\na,atac,1.bam,K,x\na,atac,2.bam,C,y\n")

    def samples(**settings):
        return find_samples(make_request(settings_from({"input": sheet, "genome": "hg38"} | settings), sheet), {})

    assert [len(sample.rows["atac"]) for sample in samples()] == [2]
    with pytest.raises(InputError, match="rows of the sample a differ in 'condition'"):
        samples(contrast="K:C")


def test_cells_are_split_by_donor_and_condition_only_on_request(write):
    table = write("c.csv", "barcode,leiden,orig.ident,stim\nc1,0,x,K\nc2,0,x,C\nc3,0,y,C\nc4,1,y,NA\n")
    assert read_cell_labels(table).groups == ["0", "1"]
    split = read_cell_labels(table, ",replicates")
    assert split.groups == ["0__x__C", "0__x__K", "0__y__C"]
    assert split.traits["0__x__K"].items() >= {"cell_type": "0", "donor": "x", "condition": "K"}.items()
