import json

import numpy as np
import polars as pl
import pytest
import typer
from sklearn.linear_model import LogisticRegression
from typer.testing import CliRunner

from cislink.analysis.crispr.evaluation import Rules
from cislink.analysis.learned import features, load_model
from cislink.analysis.learned.additive import Curve, fit_additive, logistic, penalised_fit
from cislink.base.errors import InputError
from cislink.cli.train import train as command
from cislink.commands import crispr, train
from cislink.commands.steps import PlannedRun
from cislink.links.scores import joined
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
    return joined(list(model.links(sample, threshold)))


def test_the_fit_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    design, weights = random.normal(size=(500, 4)), random.random(500)
    labels = random.random(500) < logistic(design @ [2, -1, 0, 0.5])
    coefficients, _ = penalised_fit(design, labels, weights, np.full(4, 2.0), np.full(4, 9.0))
    expected = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-10).fit(design, labels, weights).coef_[0]
    assert coefficients == pytest.approx(expected, abs=1e-5)


def test_a_bend_is_learned_and_a_constant_feature_is_dropped():
    random = np.random.default_rng(0)
    values = random.uniform(-2, 2, 20_000)
    chance = logistic(1 - 2 * np.abs(values))
    columns = {"bent": values, "constant": np.ones(20_000)}
    fit = fit_additive(columns, random.random(20_000) < chance, np.ones(20_000))
    assert list(fit.curves) == ["bent"]
    assert fit.probability(columns) == pytest.approx(chance, abs=0.04)


def test_a_curve_interpolates_and_is_flat_beyond_its_points():
    curve, at = Curve(values=[-1, 0, 3], log_odds=[2, -1, 0.5]), np.linspace(-3, 5, 50)
    assert curve(at) == pytest.approx(np.interp(at, curve.values, curve.log_odds), abs=1e-6)


def test_features_agree_with_plain_formulas(results):
    sample = results.sample("type1")
    found, pairs = features.Features(sample, "gabc"), sample.pairs("gabc")
    product = pl.col("activity") * pl.col("contact")
    (links,) = (batch for batches in found.candidates(np.arange(len(sample.genes))) for batch in batches)
    share = pairs.select(product / product.sum().over("gene")).to_series().to_numpy()
    assert found.of_pairs(links)["plain_score"] == pytest.approx(np.log(share + 1e-5), abs=1e-4)

    level = sample.elements.select(-(1 - (pl.col("activity").rank() - 0.5) / pl.len()).log()).to_series().to_numpy()
    chrom, start, end = (sample.elements[name].to_numpy() for name in ("chrom", "start", "end"))
    middle = ((start + end) // 2)[:, None]
    nearby = ((chrom == chrom[:, None]) & (start < middle + 5000) & (end > middle - 5000)) @ level - level
    assert found.of_elements()["nearby_activity"] == pytest.approx(np.log(nearby / nearby.mean() + 0.1), abs=1e-4)


def test_depth_does_not_change_the_score(results, simulated, model_file, tmp_path):
    deeper = saved(table(simulated / "regions.bed").with_columns(pl.col("type1") * 37), tmp_path / "deeper.bed")
    samples = (each.sample("type1") for each in (results, run_regions(simulated, tmp_path / "out", regions=deeper)))
    shallow, deep = (all_links(load_model(model_file), sample).score for sample in samples)
    assert deep == pytest.approx(shallow, rel=1e-3)


def test_the_peaks_of_one_site_share_its_score(results, simulated, model_file, tmp_path):
    regions = table(simulated / "regions.bed")
    twins = saved(pl.concat([regions, regions.with_columns(pl.col("start") + 1)]), tmp_path / "twins.bed")
    sample = run_regions(simulated, tmp_path / "out", regions=twins, merge_overlaps=False).sample("type1")
    assert features.Features(results.sample("type1"), "gabc").site_shares.max() == 1
    assert 0.4 < all_links(load_model(model_file), sample).score.max() <= 0.5


def test_links_are_sorted_and_the_same_in_small_batches(results, model_file, monkeypatch):
    model, sample = load_model(model_file), results.sample("type1")
    whole = all_links(model, sample)
    monkeypatch.setattr(features, "PAIRS_AT_ONCE", 500)
    links = all_links(model, sample, 0.1)
    assert (np.diff(links.element.astype(np.int64) << 32 | links.gene) > 0).all()
    np.testing.assert_equal(tuple(links), tuple(whole.where(whole.score >= 0.1)))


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


def test_a_model_that_knows_the_ubiquitous_genes_needs_them(simulated, labels, write, tmp_path):
    names = write("ubiquitous.txt", "".join(f"GENE{number}\n" for number in range(1, 60)))
    train.run(run_regions(simulated, tmp_path / "out", ubiquitous_genes=names), tmp_path / "trained", labels, **QUICK)
    with pytest.raises(InputError, match="--ubiquitous-genes"):
        run_regions(simulated, tmp_path / "without", learned_model=tmp_path / "trained/model.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "not a learned model"),
        ({"format_version": 2}, "format version 2"),
        ({"threshold": 2}, "damaged .threshold"),
        ({"intercept": float("nan")}, "damaged .intercept"),
        ({"features": {"colour": {"values": [0, 1], "log_odds": [0, 1]}}}, "no feature or setting colour"),
        ({"features": {"score": {"values": [1, 0], "log_odds": [0, 1]}}}, "features.score.*must rise"),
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
        (FIRST_CHROMOSOME, "leaving out chr1 leaves 0 regulated pairs"),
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
