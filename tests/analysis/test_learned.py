import json

import numpy as np
import polars as pl
import pytest
import typer
from sklearn.linear_model import LogisticRegression
from typer.testing import CliRunner

from cislink.analysis.crispr.evaluation import Rules
from cislink.analysis.learned.regression import fit_score, penalised_fit
from cislink.base.errors import InputError
from cislink.cli.train import train as command
from cislink.commands import crispr, train
from cislink.commands.steps import PlannedRun
from cislink.links.scores import joined
from cislink.predictors.features.by_name import Features, in_link_order, logistic
from cislink.predictors.learned.curve import Curve
from cislink.predictors.learned.model_file import load_model
from cislink.predictors.learned.scorer import Learned
from cislink.predictors.opening import BaseModel
from tests.support.runs import contents, table
from tests.support.screens import run_regions, saved

QUICK = {"rules": Rules(bootstrap=10)}
FIRST_CHROMOSOME = pl.col("chrom") == "chr1"


@pytest.fixture(scope="module")
def results(simulated, tmp_path_factory):
    return run_regions(simulated, tmp_path_factory.mktemp("screened") / "results")


@pytest.fixture(scope="module")
def labels(simulated):
    return simulated / "crispr.tsv"


@pytest.fixture(scope="module")
def model_file(results, labels, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    train.run(results, folder, labels)
    return folder / "model.json"


def all_links(model, sample, threshold=0.0):
    return joined(list(Learned(sample, model.model_copy(update={"threshold": threshold})).links()))


def test_the_fit_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    design, weights = random.normal(size=(500, 4)), random.random(500)
    labels = random.random(500) < logistic(design @ [2, -1, 0, 0.5])
    coefficients = penalised_fit(design, labels, weights, np.full(4, 2.0))
    expected = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-10).fit(design, labels, weights).coef_[0]
    assert coefficients == pytest.approx(expected, abs=1e-5)


def test_the_scores_odds_are_the_share_times_the_squared_odds_of_regulation():
    random = np.random.default_rng(0)
    columns = {"score": random.uniform(-6, 0, 50_000), "constant": np.ones(50_000)}
    log_odds = 2 + columns["score"]
    fit = fit_score(columns, random.random(50_000) < logistic(log_odds), np.ones(50_000))
    assert list(fit.curves) == ["score"]
    assert fit.scores(columns) == pytest.approx(logistic(columns["score"] + 2 * log_odds), abs=0.02)


def test_a_curve_interpolates_and_is_flat_beyond_its_points():
    curve, at = Curve(values=[-1, 0, 3], log_odds=[2, -1, 0.5]), np.linspace(-3, 5, 50)
    assert curve(at) == pytest.approx(np.interp(at, curve.values, curve.log_odds), abs=1e-6)


def test_features_agree_with_plain_formulas(results):
    sample = results.sample("type1")
    found, pairs = Features(sample, sample.store("gabc")), BaseModel(sample, "gabc").table()
    product = pl.col("activity") * pl.col("contact")
    links = in_link_order(found.all_candidates(np.ones(len(sample.genes), bool)))
    share = pairs.select(product / product.sum().over("gene")).to_series().to_numpy()
    assert found.of_pairs("plain_score", links) == pytest.approx(np.log(share + 1e-5), abs=1e-4)

    level = sample.elements.select(-(1 - (pl.col("activity").rank() - 0.5) / pl.len()).log()).to_series().to_numpy()
    chrom, start, end = (sample.elements[name].to_numpy() for name in ("chrom", "start", "end"))
    middle = ((start + end) // 2)[:, None]
    nearby = ((chrom == chrom[:, None]) & (start < middle + 5000) & (end > middle - 5000)) @ level - level
    assert found["surrounding_activity"] == pytest.approx(np.log(nearby / nearby.mean() + 0.1), abs=1e-4)


def test_depth_does_not_change_the_score(results, simulated, model_file, tmp_path):
    deeper = saved(table(simulated / "regions.bed").with_columns(pl.col("type1") * 37), tmp_path / "deeper.bed")
    samples = (each.sample("type1") for each in (results, run_regions(simulated, tmp_path / "out", regions=deeper)))
    shallow, deep = (all_links(load_model(model_file), sample).score for sample in samples)
    assert deep == pytest.approx(shallow, rel=1e-3)


def test_a_chromosomes_own_labels_do_not_reach_its_scores(results, labels, tmp_path):
    flipped = saved(table(labels).with_columns(Regulated=pl.col("Regulated") ^ FIRST_CHROMOSOME), tmp_path / "f.tsv")
    true, false = (train.compute(results, path, sample="type1", **QUICK).benchmark.pairs for path in (labels, flipped))
    assert true.filter(FIRST_CHROMOSOME)["learned"].equals(false.filter(FIRST_CHROMOSOME)["learned"])
    assert not true["learned"].equals(false["learned"])


def test_a_model_applied_in_a_run_gives_its_left_out_scores(results, simulated, labels, model_file, tmp_path):
    rest = saved(table(labels).filter(~FIRST_CHROMOSOME), tmp_path / "rest.tsv")
    first = saved(table(labels).filter(FIRST_CHROMOSOME), tmp_path / "first.tsv")
    train.run(results, tmp_path / "trained", rest, **QUICK)
    applied = run_regions(simulated, tmp_path / "applied", learned_model=tmp_path / "trained/model.json")
    unseen, seen = (crispr.compute(applied, path, samples=["type1"], **QUICK) for path in (first, labels))
    expected = table(model_file.with_name("pairs.tsv.gz")).filter(FIRST_CHROMOSOME)["learned"].to_numpy()
    assert unseen.pairs["learned"].to_numpy() == pytest.approx(expected, rel=1e-3)
    assert [each.summary.filter(predictor="learned")["held_out"].item() for each in (unseen, seen)] == [True, False]


def test_training_picks_the_screened_sample_and_finds_the_planted_links(model_file):
    training = load_model(model_file).training
    assert training.sample == "type1"
    assert training.average_precision > 0.75


def test_shuffled_labels_teach_nothing(results, labels, tmp_path):
    shuffled = table(labels).with_columns(pl.col("Regulated").shuffle(seed=1))
    trained = train.compute(results, saved(shuffled, tmp_path / "shuffled.tsv"), **QUICK)
    assert trained.model.training.average_precision < 1.3 * shuffled["Regulated"].mean()


def test_a_gene_list_only_filters_the_links(results, simulated, model_file, write, tmp_path):
    listed = run_regions(simulated, tmp_path / "out", learned_model=model_file, gene_list=write("genes.txt", "GENE2\n"))
    model, sample = load_model(model_file), results.sample("type1")
    links = all_links(model, sample, model.threshold)
    expected = links.score[links.gene == sample.genes["gene_name"].index_of("GENE2")]
    assert len(expected)
    assert listed.scan_links(["type1"], "learned").collect()["score"].to_numpy() == pytest.approx(expected)


def test_abc_is_the_base_of_a_run_without_gabc(simulated, labels, tmp_path):
    only_abc = run_regions(simulated, tmp_path / "out", models="abc", contacts=simulated / "contacts")
    model = train.compute(only_abc, labels, **QUICK).model
    assert (model.base, model.base_settings) == ("abc", {"reach": 5_000_000})
    assert model.training.average_precision > 0.75


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"models": "abc"}, "builds on gabc"),
        ({"all_tss": False}, "trained with --all-tss True, but this run has False"),
    ],
)
def test_a_run_that_would_compute_other_features_is_refused(simulated, model_file, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        run_regions(simulated, tmp_path / "out", learned_model=model_file, **settings)


def test_a_sample_without_the_models_h3k27ac_is_refused(results, model_file):
    model = load_model(model_file).model_copy(update={"assays": ["dnase", "h3k27ac"]})
    for assays in (["atac", "h3k27ac"], []):
        model.require_inputs(results.run["models"], assays)
    with pytest.raises(InputError, match="includes H3K27ac"):
        model.require_inputs(results.run["models"], ["dnase"])


def test_a_model_of_format_1_that_knows_the_ubiquitous_genes_needs_them(results, model_file):
    features = {"ubiquitous": Curve(values=[0, 1], log_odds=[0, -1])}
    model = load_model(model_file).model_copy(update={"format_version": 1, "features": features})
    with pytest.raises(InputError, match="--ubiquitous-genes"):
        model.require_inputs(results.run["models"], [], has_ubiquitous_genes=False)


def test_a_model_says_when_its_contacts_were_of_another_kind(simulated, model_file, tmp_path):
    mapped = {"contacts": simulated / "contacts", "shrink_contacts": False}
    record = run_regions(simulated, tmp_path / "out", learned_model=model_file, **mapped).record("type1")
    assert record["models"]["learned"]["not_calibrated_for"] == "contacts from a map"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "not a learned model"),
        ({"format_version": 3}, "format version 3"),
        ({"features": {}}, "score and distance need two points"),
        ({"threshold": 2}, "damaged .threshold"),
        ({"intercept": float("nan")}, "damaged .intercept"),
        ({"features": {"colour": {"values": [0, 1], "log_odds": [0, 1]}}}, "no feature or setting colour"),
        ({"features": {"score": {"values": [1, 0], "log_odds": [0, 1]}}}, "features.score.*must increase"),
    ],
)
def test_a_damaged_model_is_refused(model_file, write, change, message):
    with pytest.raises(InputError, match=message):
        load_model(write("model.json", json.dumps(json.loads(model_file.read_text()) | change)))


@pytest.mark.parametrize("content", ["", "{\n  'base'", "[" * 100_000, "[]", b"\x80\x04pickle"], ids=range(5))
def test_another_kind_of_file_is_no_model(write, content):
    with pytest.raises(InputError, match=r"model\.json"):
        load_model(write("model.json", content))


@pytest.mark.parametrize(
    ("keep", "message"),
    [
        (FIRST_CHROMOSOME, "holding out chr1 leaves 0 regulated pairs"),
        (pl.col("Regulated").cum_sum() <= 20, "20 of the .* training needs at least 30"),
    ],
)
def test_too_small_a_screen_is_refused_early(results, labels, tmp_path, keep, message):
    with pytest.raises(InputError, match=message):
        train.check(
            PlannedRun(results.sample("type1").genes), saved(table(labels).filter(keep), tmp_path / "small.tsv")
        )


def test_the_command_writes_the_same_bytes_each_time(results, labels, model_file, tmp_path):
    app = typer.Typer()
    app.command()(command)
    arguments = ["--results", results.folder, "--labels", labels, "--outdir", tmp_path / "again"]
    assert "--learned-model" in CliRunner().invoke(app, list(map(str, arguments))).output
    assert contents(tmp_path / "again") == contents(model_file.parent)
