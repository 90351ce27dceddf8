"""Choosing a variant, and the rules that turn its scores into links."""

import gzip

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.stats import rankdata

from cislink.base.errors import InputError
from cislink.genome.annotation import read_genes
from cislink.links.models import Abc
from cislink.predictors.e2g import E2g
from cislink.predictors.e2g_variants import Inputs, choose_variant, variants
from cislink.predictors.published_tables import SCE2G_GENES, published_tss, score_quantiles
from tests.support.abc_cases import PAIR, table
from tests.support.e2g_cases import link_set, random_sample, sample_of, scored_pairs

SCATAC = variants()["scATAC_powerlaw_v3"]


@pytest.mark.parametrize(
    ("family", "inputs", "name", "chosen"),
    [
        ("re2g", Inputs(["dnase"], "map"), None, "dhs_intact_hic"),
        ("re2g", Inputs(["atac", "h3k27ac"], "average"), None, "atac_h3k27ac_megamap"),
        ("re2g", Inputs(["atac"], "distance"), None, "atac_powerlaw"),
        ("re2g", Inputs(["dnase"], "map"), "DHS_megamap", "dhs_megamap"),
        ("sce2g", Inputs(["atac"], "map"), "dhs_megamap", "scATAC_powerlaw_v3"),
        ("sce2g", Inputs(["atac"], "distance", True), None, "multiome_powerlaw_v3"),
    ],
)
def test_the_variant_follows_from_the_inputs_or_its_name(family, inputs, name, chosen):
    assert choose_variant(family, inputs, name).name == chosen


@pytest.mark.parametrize(
    ("family", "inputs", "name", "message"),
    [
        ("re2g", Inputs(["dnase"], "distance"), None, "only for ATAC"),
        ("re2g", Inputs(["h3k27ac"], "map"), None, "only H3K27ac"),
        ("re2g", Inputs(["dnase"], "distance"), "dhs_megamap", "needs a Hi-C map"),
        ("re2g", Inputs(["dnase"], "map"), "dhs_h3k27ac_megamap", "needs H3K27ac"),
        ("re2g", Inputs(["dnase"], "map"), "dhs_megamp", "Did you mean 'dhs_megamap'"),
        ("sce2g", Inputs(["atac"], "distance"), "multiome_powerlaw_v3", "RNA counts"),
    ],
)
def test_a_variant_without_its_inputs_is_refused(family, inputs, name, message):
    with pytest.raises(InputError, match=message):
        choose_variant(family, inputs, name)


def test_departures_from_the_training_data_are_named(tmp_path):
    assert SCATAC.departures(Inputs(["atac"], "map")) == []
    assert len(variants()["atac_powerlaw"].departures(Inputs(["dnase", "h3k27ac"], "distance"))) == 3
    reasons = " ".join(E2g(random_sample(tmp_path, models={"abc": Abc(reach=10**6)}), SCATAC).departures())
    assert all(words in reasons for words in ("genes other than", "table or matrix", "--abc-window"))


def test_the_shipped_figures_are_the_published_ones(shared):
    folder = shared / "data/e2g"
    coefficients, quantiles = table(folder / "coefficients.tsv"), table(folder / "score_quantiles.tsv")
    for row in table(folder / "models.tsv").iter_rows(named=True):
        variant = variants()[row["model"]]
        assert variant.threshold == row["threshold"]
        weights = coefficients.filter(model=variant.name)["coefficient"].to_list()
        assert [variant.intercept, *variant.weights.values()] == weights
        windows = table(folder / f"{row['tss_table']}.bed", header=False)
        assert sorted(published_tss(variant.tss_table).rows()) == sorted(zip(windows[:, 0], windows[:, 2] - 250))
    assert all(np.array_equal(score_quantiles(column.name), column) for column in quantiles)
    assert gzip.decompress(SCE2G_GENES.read_bytes()) == (folder / "genes.sce2g.bed").read_bytes()
    assert len(read_genes(SCE2G_GENES)) == 20_531


def test_scores_follow_the_formula_and_the_reference_quantiles(tmp_path):
    found = scored_pairs(E2g(random_sample(tmp_path), SCATAC), SCATAC.weights)
    terms = (weight * np.log(found[name].to_numpy() + 0.01) for name, weight in SCATAC.weights.items())
    assert_allclose(found["raw"], 1 / (1 + np.exp(-SCATAC.intercept - sum(terms))), rtol=1e-5)
    quantiles = (rankdata(found["raw"]) - 1) / (len(found) - 1)
    assert_allclose(found["score"], np.interp(quantiles * 9999, range(10_000), score_quantiles(SCATAC.name)), atol=1e-6)


@pytest.mark.parametrize("name", ["scATAC_powerlaw_v3", "dhs_intact_hic"])
@pytest.mark.parametrize("threshold", [0, 0.2, 1])
def test_links_are_the_pairs_that_reach_the_threshold(tmp_path, name, threshold):
    sample = random_sample(tmp_path)
    e2g = E2g(sample, variants()[name])
    e2g.threshold = threshold
    pairs = pl.concat(pl.DataFrame(own._asdict()) for own, _ in e2g.pairs(np.arange(40)))
    links = pl.concat(pl.DataFrame(own._asdict()) for own in e2g.links())
    assert links.equals(pairs.filter(pl.col("score") >= threshold).sort("element", "gene"))
    assert (sample.elements["class"].gather(pairs["element"]) == "promoter").equals(pairs["self_promoter"])
    assert sample.genes["promoter_activity"].gather(pairs["gene"]).min() >= 0.3


def test_a_gene_list_changes_no_score(tmp_path):
    whole = E2g(random_sample(tmp_path / "all"), SCATAC)
    listed = E2g(random_sample(tmp_path / "some", listed=pl.col("gene_name") < "G2"), SCATAC)
    assert link_set(listed) == {link for link in link_set(whole) if link[-1] < "G2"} != set()


def test_self_promoters_can_be_dropped(tmp_path):
    e2g = E2g(random_sample(tmp_path, models={"abc": Abc(self_promoters=False)}), SCATAC)
    e2g.threshold = 0
    assert not any(links.self_promoter.any() for links in e2g.links())


def test_an_element_without_signal_is_no_link(tmp_path):
    sample = random_sample(tmp_path / "active")
    elements = sample.elements.with_columns(activity=pl.col("activity") * (pl.col("class") != "promoter"))
    genes = sample.genes.drop("promoter_activity")
    found = scored_pairs(E2g(sample_of(tmp_path / "closed", elements, genes, promoter_activity=[1] * 40), SCATAC))
    closed = elements.filter(activity=0).select("start", "end", chr="chrom")
    found = found.join(closed, on=PAIR[:3])
    assert (found["score"] > SCATAC.threshold).any()
    assert not found["link"].any()


def test_a_sample_without_open_promoters_has_no_links(tmp_path):
    sample = random_sample(tmp_path / "active")
    genes = sample.genes.drop("promoter_activity")
    assert (
        link_set(E2g(sample_of(tmp_path / "closed", sample.elements, genes, promoter_activity=[0] * 40), SCATAC))
        == set()
    )
