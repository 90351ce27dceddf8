import gzip
import re

import polars as pl
import pytest
import typer
from polars.testing import assert_frame_equal
from sklearn.metrics import average_precision_score
from typer.testing import CliRunner

from cislink.analysis.crispr.evaluation import Rules
from cislink.analysis.crispr.screen_files import read_screen
from cislink.base.errors import InputError
from cislink.cli.crispr import crispr as command
from cislink.commands import crispr
from cislink.commands.steps import PlannedRun
from cislink.pipeline.parameter_file import read_parameter_file
from cislink.predictors.opening import BaseModel
from tests.support.runs import contents, table
from tests.support.screens import run_regions, saved

QUICK = {"samples": ["type1"], "rules": Rules(bootstrap=10)}


@pytest.fixture(scope="module")
def results(simulated, tmp_path_factory):
    return run_regions(simulated, tmp_path_factory.mktemp("screened") / "results")


@pytest.fixture(scope="module")
def genes(results):
    return results.sample("type1").genes


@pytest.fixture(scope="module")
def labels(simulated):
    return simulated / "crispr.tsv"


@pytest.fixture(scope="module")
def all_pairs(results):
    return BaseModel(results.sample("type1"), "gabc").table().select("chrom", "start", "end", "gene_name", "score")


def row_of(found, predictor):
    return found.summary.row(by_predicate=pl.col("predictor") == predictor, named=True)


@pytest.mark.parametrize("aggregate", ["sum", "max"])
def test_a_pair_gets_the_scores_of_all_elements_under_it(results, labels, all_pairs, tmp_path, aggregate):
    wide = table(labels).with_columns(pl.col("chromEnd") + 8000)
    found = crispr.compute(results, saved(wide, tmp_path / "wide.tsv"), samples=["type1"], rules=Rules(aggregate, 10))
    joined = found.pairs.with_row_index().join(all_pairs, on=("chrom", "gene_name"))
    under = joined.filter(pl.col("start_right") < pl.col("end"), pl.col("end_right") > pl.col("start"))
    assert len(under) > len(wide)
    expected = under.group_by("index").agg(getattr(pl.col("score"), aggregate)()).sort("index")["score"].to_numpy()
    assert found.pairs["gabc"].to_numpy() == pytest.approx(expected, rel=1e-5)
    average = average_precision_score(found.pairs["regulated"], expected)
    assert row_of(found, "gabc")["average_precision"] == pytest.approx(average, abs=1e-4)


def test_the_runs_threshold_changes_no_measure(results, simulated, labels, tmp_path):
    strict = run_regions(simulated, tmp_path / "strict", threshold=0.5)
    summaries = (crispr.compute(each, labels, **QUICK).summary.drop("^run_.*$") for each in (results, strict))
    assert_frame_equal(*summaries)


def test_a_run_with_the_thresholds_found_recalls_70_percent(results, simulated, labels, tmp_path):
    crispr.run(results, tmp_path / "out", labels, **QUICK)
    rerun = run_regions(simulated, tmp_path / "rerun", **read_parameter_file(tmp_path / "out/thresholds.type1.yaml"))
    regulated = table(labels).filter("Regulated").rename({"chromStart": "start", "measuredGeneSymbol": "gene_name"})
    for model in ("abc", "gabc"):
        links = rerun.scan_links(["type1"], model).collect().cast({"gene_name": pl.String, "start": pl.Int64})
        assert 0.7 <= len(regulated.join(links, on=("start", "gene_name"))) / len(regulated) < 0.71


def test_no_threshold_is_offered_where_70_percent_is_out_of_reach(simulated, labels, tmp_path):
    narrow = run_regions(simulated, tmp_path / "narrow", abc_window=5000)
    crispr.run(narrow, tmp_path / "out", labels, **QUICK)
    assert list(read_parameter_file(tmp_path / "out/thresholds.type1.yaml")) == ["gabc_threshold"]


def test_paired_tests_tell_a_model_from_distance(results, labels):
    found = crispr.compute(results, labels, samples=["type1"])
    row = found.comparisons.filter(predictor="abc", versus="distance", measure="auprc").row(0, named=True)
    assert row["difference"] == pytest.approx(row_of(found, "abc")["auprc"] - row_of(found, "distance")["auprc"])
    assert 0 < row["low"] < row["difference"] < row["high"]
    assert row["p_value"] == 2 / 1001


def test_every_row_of_the_screen_is_accounted_for(results, labels, tmp_path):
    at = pl.int_range(pl.len())
    edited = table(labels).with_columns(
        ValidConnection=pl.when(at < 1).then(pl.lit("low power")).otherwise(pl.lit("TRUE")),
        Regulated=pl.when(~at.is_between(1, 2)).then("Regulated"),
        measuredGeneSymbol=pl.when(at.is_between(3, 5)).then(pl.lit("NOVEL")).otherwise("measuredGeneSymbol"),
        chrom=pl.when(at.is_between(6, 9)).then(pl.lit("chr9")).otherwise("chrom"),
        chromEnd=pl.when(at.is_between(10, 14)).then(1).otherwise("chromEnd"),
        chromStart=pl.when(at.is_between(10, 14)).then(0).otherwise("chromStart"),
    )
    found = crispr.compute(results, saved(edited, tmp_path / "edited.tsv"), **QUICK)
    assert found.matching["rows"].to_list() == [len(edited) - 15, 5, 0, 1, 2, 4, 3, 0]
    assert row_of(found, "gabc")["unscored"] == 5


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\t", ";").replace(".", ",").replace("\n", "\r\n"),
        lambda text: "My screen\n\n" + text.lower(),
        lambda text: re.sub(r"(?m)^chr(\d)", r"\1", text).replace("TRUE", "1").replace("FALSE", "0"),
        lambda text: "".join(text.splitlines(True)[:1] + text.splitlines(True)[:0:-1]),
        lambda text: gzip.compress(text.encode()),
    ],
    ids=["spreadsheet", "title and case", "other names", "row order", "gzip"],
)
def test_a_screen_saved_in_another_way_is_the_same(labels, genes, write, change):
    other = write("other.txt", change(labels.read_text()))
    assert_frame_equal(read_screen(other, genes).pairs, read_screen(labels, genes).pairs)


def test_an_id_decides_over_a_symbol(labels, genes, tmp_path):
    ids = dict(genes.select("gene_name", "gene_id").rows())
    renamed = table(labels).with_columns(
        measuredGeneEnsemblId=pl.col("measuredGeneSymbol").replace(ids), measuredGeneSymbol=pl.lit("GENE1")
    )
    assert_frame_equal(read_screen(saved(renamed, tmp_path / "ids.tsv"), genes).pairs, read_screen(labels, genes).pairs)


def test_a_symbol_of_several_genes_means_the_nearest(labels, genes):
    twin = genes.tail(1).with_columns(gene_name=pl.lit("GENE1"), gene_id=pl.lit("twin"))
    assert "twin" not in read_screen(labels, pl.concat([twin, genes])).pairs["gene_id"]


def test_one_cell_type_of_several_must_be_chosen(labels, genes, tmp_path):
    rows = table(labels)
    path = saved(pl.concat(rows.with_columns(CellType=pl.lit(name)) for name in "AB"), tmp_path / "two.tsv")
    assert len(read_screen(path, genes, "B").pairs) == len(rows)
    with pytest.raises(InputError, match=r"several cell types \(A, B\)"):
        read_screen(path, genes)
    with pytest.raises(InputError, match="no CellType 'C'"):
        read_screen(path, genes, "C")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"startTSS": pl.col("startTSS") + 10**7}, r"only 0 of \d+ genes \(0%\).*different assemblies"),
        ({"measuredGeneSymbol": "x" + pl.col("measuredGeneSymbol")}, r"only 0 of [\d,]+ tested pairs \(0%\).*xGENE1"),
        ({"Regulated": pl.int_range(pl.len()) < 3}, r"3 of the [\d,]+ usable pairs are regulated"),
        ({"Regulated": pl.lit("maybe")}, "line 2.*TRUE or FALSE"),
        ({"ValidConnection": False}, "none of the .* rows is a valid connection"),
        ({"chrom": pl.lit("scaffold")}, "no chromosome in common"),
    ],
)
def test_the_early_check_refuses_a_screen_that_does_not_fit(labels, genes, tmp_path, columns, message):
    with pytest.raises(InputError, match=message):
        crispr.check(PlannedRun(genes), saved(table(labels).with_columns(**columns), tmp_path / "bad.tsv"))


def test_another_assembly_shows_in_the_elements_when_no_tss_is_given(results, labels, tmp_path):
    moved = table(labels).drop("startTSS").with_columns(pl.col("chromStart", "chromEnd") + 1111)
    with pytest.raises(InputError, match=r"only \d+ of \d+ regulating elements.*different assemblies"):
        crispr.run(results, tmp_path / "out", saved(moved, tmp_path / "moved.tsv"))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "header", [("chr", "start", "end", "TargetGene", "ABC.Score"), ("#chr", "start", "end", "Ensembl ID", "ABC-Score")]
)
def test_an_outside_table_scores_like_the_model_that_it_copies(results, labels, all_pairs, tmp_path, header):
    path = saved(all_pairs.rename(dict(zip(all_pairs.columns, header))), tmp_path / "scores.tsv")
    found = crispr.compute(results, labels, scores={"copy": path}, **QUICK)
    assert found.pairs["copy"].to_numpy() == pytest.approx(found.pairs["gabc"].to_numpy(), rel=1e-5)
    assert row_of(found, "copy")["note"] == ""


def test_coaccessibility_with_the_promoter_is_a_score(results, labels, tmp_path):
    pairs = table(labels).select(
        Peak1=pl.format("{}_{}_{}", "chrom", "chromStart", "chromEnd"),
        Peak2=pl.format("{}_{}_{}", "chrom", "startTSS", "endTSS"),
        coaccess=pl.col("Regulated") - 0.5,
    )
    found = crispr.compute(results, labels, scores={"cicero": saved(pairs, tmp_path / "cicero.tsv")}, **QUICK)
    assert found.pairs["cicero"].to_list() == (found.pairs["regulated"] / 2).to_list()


def test_a_thresholded_table_is_refused_or_marked(results, labels, all_pairs, tmp_path, capsys):
    scores = {"cut": saved(all_pairs.filter(pl.col("score") > 0.02), tmp_path / "cut.tsv")}
    with pytest.raises(InputError, match=r"looks thresholded.*--allow-thresholded"):
        crispr.compute(results, labels, scores=scores, **QUICK)
    found = crispr.compute(results, labels, scores=scores, allow_thresholded=True, **QUICK)
    assert "thresholded" in row_of(found, "cut")["note"]
    assert "cut looks thresholded" in capsys.readouterr().err


def test_a_table_with_a_narrow_window_is_not_taken_for_thresholded(results, labels, tmp_path):
    near = BaseModel(results.sample("type1"), "abc").table().filter(pl.col("distance") < 50_000)
    found = crispr.compute(results, labels, scores={"near": saved(near, tmp_path / "near.tsv")}, **QUICK)
    assert row_of(found, "near")["unscored"] > 1000


@pytest.mark.parametrize(
    ("name", "columns", "message"),
    [
        ("other", {"gene_name": pl.lit("NOVEL")}, "scores none of the"),
        ("other", {"sample": pl.int_range(pl.len()) % 2}, "mixes several samples"),
        ("other", {"score": -1}, "a number of 0 or more"),
        ("distance", {}, "is already in use"),
    ],
)
def test_an_unusable_outside_table_is_refused(results, labels, all_pairs, tmp_path, name, columns, message):
    with pytest.raises(InputError, match=message):
        crispr.compute(results, labels, scores={name: saved(all_pairs.with_columns(**columns), tmp_path / "s.tsv")})


@pytest.mark.parametrize("options", [{"aggregate": "median"}, {"bootstrap": 0}, {"bootstrap": 10**9}, {"seed": -1}])
def test_impossible_options_are_refused(options):
    with pytest.raises(InputError, match=f"--{next(iter(options))}"):
        Rules(**options)


def test_the_command_writes_the_same_bytes_each_time(results, labels, all_pairs, tmp_path):
    app = typer.Typer()
    app.command()(command)
    arguments = ["--results", results.folder, "--labels", labels, "--sample", "type1"]
    arguments += ["--scores", f"my $tool={saved(all_pairs, tmp_path / 'scores.tsv')}"]
    for outdir in "ab":
        printed = CliRunner().invoke(app, list(map(str, [*arguments, "-o", tmp_path / outdir]))).output
    assert "my $tool" in printed
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert {"precision_recall.type1.svg", "precision_recall.type1.png"} < set(contents(tmp_path / "a"))
    assert table(tmp_path / "a/summary.tsv")["predictor"].to_list() == ["distance", "abc", "gabc", "my $tool"]
