import numpy as np
import polars as pl
import pytest
from scipy.stats import pearsonr, spearmanr
from sklearn.metrics import mean_squared_error

from cislink.analysis.expression.invoke import ExpressionOptions, fold_accuracy, predict_expression
from cislink.base.errors import InputError
from cislink.tfs.motifs import tf_names
from tests.support.runs import run, table
from tests.support.simulated_runs import bare_run, simulated_run


def first_sample(simulated, expression=None, **options):
    return predict_expression([simulated_run(simulated)], expression, ExpressionOptions(**options), ["type1"])


@pytest.fixture
def tpm(simulated):
    return table(simulated / "expression.tsv")


def test_accuracy_agrees_with_scipy_and_scikit_learn():
    guess, true = np.random.default_rng(0).poisson(3, (2, 200)).astype(float)
    outer = np.arange(200) % 10
    pair = guess[outer == 4], true[outer == 4]
    expected = 5, pearsonr(*pair)[0], spearmanr(*pair)[0], mean_squared_error(*pair) / true.var()
    assert fold_accuracy(guess, true, outer).row(4) == pytest.approx(expected)


def test_the_planted_tfs_rank_first(simulated):
    found = predict_expression([simulated_run(simulated)])
    assert found.accuracy["pearson"].min() > 0.7
    for (sample,), ranked in found.coefficients.filter("is_tf").group_by("sample"):
        assert set(ranked["feature"][:2]) == {"ACTIVATOR", f"TF_{sample}"}
        assert ranked["coefficient"][:2].min() > 0


def test_matrices_are_named_by_their_runs_and_share_genes(simulated):
    others = {"tf_mode": "window"}, {"regions": None, "expression": None}
    runs = [simulated_run(simulated), *(simulated_run(simulated, **settings) for settings in others)]
    accuracy = predict_expression([*runs, runs[0]], samples=["type2"]).accuracy
    assert accuracy["matrix"].to_list() == ["gabc (1)", "window", "promoter", "gabc (4)"]
    assert accuracy["genes"].n_unique() == 1
    assert accuracy["pearson"][0] == accuracy["pearson"][3]


def test_a_table_in_any_row_order_gives_what_the_run_stored(simulated, tpm, write):
    given = first_sample(simulated, write("tpm.csv", tpm.reverse().write_csv()))
    assert given.folds["pearson"].to_list() == pytest.approx(first_sample(simulated).folds["pearson"], abs=1e-4)


def test_silent_tfs_are_dropped_and_unknown_ones_kept(simulated, tpm, write):
    path = write("tpm.csv", tpm.write_csv() + "Activator,0.1,9,9\nBYSTANDER1,3,3,3\n")
    found = first_sample(simulated, path, expressed_tfs=True)
    assert "ACTIVATOR" not in found.coefficients["feature"]
    assert {"BYSTANDER1", "BYSTANDER2"} <= set(found.coefficients["feature"])
    assert "10 of the 12 motifs" in found.notes[0]


@pytest.mark.parametrize(
    ("motif", "names"),
    [
        ("JUN(MA0488.1)", ["JUN"]),
        ("MAX::MYC", ["MAX", "MYC"]),
        ("NKX3-1", ["NKX3-1"]),
        ("AHR_HUMAN.H11MO.0.B", ["AHR"]),
    ],
)
def test_motifs_name_their_genes(motif, names):
    assert tf_names(motif) == names


def test_specific_genes_only_and_samples_with_too_few_are_skipped(simulated, tpm, write):
    raised = tpm.with_columns(type1=pl.col("type1") * pl.when(pl.int_range(pl.len()) < 150).then(1e3).otherwise(1))
    titled = raised.rename({name: f"{name}_TPM" for name in raised.columns[1:]})
    path, options = write("tpm.csv", titled.write_csv()), ExpressionOptions(specific_genes=True)
    found = predict_expression([simulated_run(simulated)], path, options)
    specific = raised.filter(pl.col("type1") >= 4 * pl.max_horizontal("type2", "type3"))
    assert found.accuracy.select("sample", "genes").rows() == [("type1", len(specific))]
    assert "'type2' cannot be modelled" in found.notes[0]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda tpm: tpm.head(40), {}, "40 of the 294 genes .* At least 60"),
        (lambda tpm: tpm.with_columns(gene_id="x" + pl.col("gene_id")), {}, "none of the 294 names"),
        (lambda tpm: tpm.with_columns(type1=1), {}, "the same expression"),
        (lambda tpm: tpm, {"expressed_tfs": True}, "0 of the 12 motifs"),
        (lambda tpm: tpm[:, :2], {"specific_genes": True}, "does not differ between samples"),
    ],
)
def test_unusable_expression_is_refused(simulated, tpm, write, change, options, message):
    with pytest.raises(InputError, match=message):
        first_sample(simulated, write("tpm.csv", change(tpm).write_csv()), **options)


def test_results_without_matrices_are_refused(simulated):
    with pytest.raises(InputError, match="no gene-TF matrix"):
        predict_expression([bare_run(simulated)])


def test_results_without_expression_are_refused(simulated):
    with pytest.raises(InputError, match="Give --expression"):
        predict_expression([simulated_run(simulated, regions=None, expression=None)])


def test_k562_is_predicted_unless_shuffled(shared, tmp_path):
    files = {"regions": "k562-chr20/regions.bed", "annotation": "k562-chr20/genes.gtf"}
    files |= {"fasta": "genome/hg19.chr20.fa.gz", "motifs": "motifs/human61.transfac"}
    results = run(tmp_path, models="gabc", **{name: str(shared / "data" / file) for name, file in files.items()})
    tpm = shared / "data/expression/K562.ENCFF934YBO.TPM.txt.gz"
    real, shuffled = (
        predict_expression([results], tpm, ExpressionOptions(shuffle=shuffle), ["dnase"]).accuracy["pearson"][0]
        for shuffle in (False, True)
    )
    assert real > 0.5
    assert abs(shuffled) < 0.12
