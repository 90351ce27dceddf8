"""The trained models in a run: which are scored, what the results keep of them, and their files."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cislink
from cislink.base.errors import InputError
from cislink.interop.link_files import read_assignment, read_scores
from cislink.pipeline.model_choice import DEFAULT_MODELS
from cislink.pipeline.plan import make_plan
from cislink.pipeline.request import make_request
from cislink.pipeline.samples import find_samples
from cislink.pipeline.settings import settings_from
from cislink.pipeline.wiring import Wiring
from cislink.predictors.opening import open_model
from tests.support.runs import run, table

PAIR = ["chrom", "start", "end", "gene_id"]
TRAINED = ["learned", "re2g", "sce2g"]


@pytest.mark.parametrize(
    ("given", "models"),
    [
        ({}, DEFAULT_MODELS),
        ({"models": "both"}, ("abc", "gabc")),
        ({"models": "gabc", "learned_model": "model.json"}, ("gabc", "learned")),
        ({"models": "RE2G"}, ("abc", "re2g")),
        ({"models": "gabc", "e2g_model": "scatac_powerlaw_v3"}, ("abc", "gabc", "sce2g")),
        ({"models": "auto,re2g"}, (*DEFAULT_MODELS, "re2g")),
    ],
)
def test_a_model_brings_those_that_it_builds_on(given, models):
    assert settings_from({"regions": "r.bed", "annotation": "g.gtf"} | given).named_models == models


@pytest.mark.parametrize(
    ("assay", "on_hg38", "models", "planned"),
    [
        ("fragments", True, "auto", True),
        ("fragments", False, "auto", False),
        ("atac", True, "auto", False),
        ("fragments", True, "both", False),
    ],
)
def test_sce2g_is_a_default_for_fragments_on_hg38(write, assay, on_hg38, models, planned):
    sheet = write("sheet.csv", f"sample,assay,file\ncells,{assay},cells.tsv.gz\n")
    request = make_request(settings_from({"input": sheet, "annotation": "g.gtf", "models": models}), sheet)
    assert ("sce2g" in make_plan(request, find_samples(request, {}), 1, on_hg38).models) == planned


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"models": "re2g"}, "--e2g-model atac_powerlaw"),
        ({"e2g_model": "dhs_megamap"}, "needs a Hi-C map"),
        ({"e2g_model": "multiome_powerlaw_v3"}, "needs each cell's fragments and RNA"),
        ({"e2g_model": "dhs_megamop"}, "dhs_megamap"),
        ({"learned_threshold": 0.2}, "without learned among --models"),
        ({"export": "igvf"}, "needs re2g or sce2g"),
        ({"models": "sce2g", "threshold": 0.2}, "--sce2g-threshold"),
    ],
)
def test_what_a_model_lacks_is_named(simulated, tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path / "out", regions=simulated / "regions.bed", annotation=simulated / "genes.gtf", **given)


@pytest.fixture(scope="module")
def inputs(simulated):
    return {"regions": simulated / "regions.bed", "annotation": simulated / "genes.gtf"}


@pytest.fixture(scope="module")
def results(simulated, inputs, tmp_path_factory):
    settings = {"models": TRAINED, "contacts": simulated / "contacts", "export": "e2g,igvf", "all_pairs": True}
    return run(tmp_path_factory.mktemp("models") / "out", **inputs, **settings, activity_columns="4-5")


def links_of(results, model):
    return results.scan_links(["type1"], model).collect().select(*PAIR, "score").cast({"chrom": pl.String})


@pytest.mark.parametrize("model", TRAINED)
def test_all_pairs_hold_the_links(results, model):
    links, reopened = links_of(results, model), open_model(results, results.sample("type1"), model).table()
    assert len(links) > 50
    for pairs in (reopened, table(results.sample_folder("type1") / f"{model}.all_pairs.tsv.gz")):
        assert len(pairs) > 10 * len(links)
        assert_frame_equal(pairs.filter("linked").select(links.columns), links, check_dtypes=False, rel_tol=1e-4)


@pytest.mark.parametrize("model", TRAINED)
def test_the_python_function_gives_the_runs_links(results, simulated, inputs, model):
    links = pl.from_pandas(cislink.score(*inputs.values(), model, contacts=simulated / "contacts"))
    expected = links_of(results, model)
    assert_frame_equal(links.filter(pl.col("sample") == "type1").select(expected.columns), expected, check_dtypes=False)


def test_promoter_activity_comes_from_the_regions(results):
    sample, genes = results.sample("type1"), results.gene_table("type1")
    near = (pl.col("start") < pl.col("abc_tss") + 500) & (pl.col("end") > pl.col("abc_tss") - 500)
    pairs = sample.genes.select("chrom", "gene_id", "abc_tss").join(sample.elements, on="chrom")
    totals = pairs.group_by("gene_id").agg(pl.col("activity").filter(near).sum())
    genes = genes.drop_nulls("promoter_activity").join(totals, on="gene_id")
    expected = genes.select(pl.col("activity").rank() / pl.len() * (pl.col("activity") > 0)).to_series()
    assert genes["promoter_activity"].to_list() == pytest.approx(expected.to_list(), abs=1e-4)
    assert (genes["re2g_status"] == "the promoter is closed").equals(expected < 0.3)


@pytest.mark.parametrize("pattern", ["re2g.igvf.tsv.gz", "dhs_*/*threshold*.tsv.gz", "scATAC*/*threshold*.tsv.gz"])
def test_exported_files_are_read_back(results, pattern):
    (path,), sample = results.sample_folder("type1").glob(pattern), results.sample("type1")
    links = links_of(results, "sce2g" if "scATAC" in pattern else "re2g")
    scores = read_scores(path, sample.genes, sample.elements)
    scores = scores.with_columns(gene_id=sample.genes["gene_id"].gather(scores["gene"])).select(links.columns)
    assert_frame_equal(scores, links, check_dtypes=False, check_row_order=False, rel_tol=1e-4)
    assignment, share = read_assignment(path, "type1", sample.cohort.landscape, sample.activity)
    assert (len(assignment.gene), share) == (len(links), 1)


def test_links_that_meet_the_regions_only_by_chance_are_refused(results, tmp_path):
    sample, links = results.sample("type1"), links_of(results, "re2g")
    moved = links.with_columns(pl.col("start", "end") + pl.when(pl.int_range(pl.len()) > 10).then(33_333).otherwise(0))
    moved.write_csv(tmp_path / "moved.tsv", separator="\t")
    with pytest.raises(InputError, match="same assembly"):
        read_assignment(tmp_path / "moved.tsv", "type1", sample.cohort.landscape, sample.activity)


def test_a_table_of_tpm_gives_the_scatac_variant_and_a_lost_correlation_fails_the_merge(
    simulated, tmp_path, monkeypatch
):
    files = {"input": "samples.single_cell.csv", "annotation": "genes.gtf", "expression": "expression.tsv"}
    settings = {name: simulated / file for name, file in files.items()} | {"models": "sce2g", "workdir": tmp_path / "w"}
    assert run(tmp_path / "out", **settings).record("type1")["models"]["sce2g"]["variant"] == "scATAC_powerlaw_v3"
    start_links = Wiring.start_links

    def without_correlations(wiring):
        wiring.plan.correlations.pop()
        return start_links(wiring)

    monkeypatch.setattr(Wiring, "start_links", without_correlations)
    with pytest.raises(InputError, match="nothing from the stage correlation came for type3"):
        run(tmp_path / "again", **settings)
