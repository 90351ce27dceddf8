import numpy as np
import pytest

from cislink.links.scores import joined
from cislink.links.summary import CLOSED_PROMOTER, NOT_REPORTED
from cislink.predictors.learned.scorer import ACCESSIBILITY, H3K27AC, Learned, shipped_model
from cislink.predictors.link_model import Offer
from cislink.predictors.opening import open_model
from cislink.report.explain import explain_gene
from cislink.report.methods import methods_paragraph
from tests.support.runs import run, table
from tests.support.screens import run_regions

GENES = "".join(
    f'chr1\tx\tgene\t{tss}\t{tss + 900}\t.\t+\t.\tgene_id "ENSG{tss}"; gene_name "{name}";\n'
    for name, tss in (("OPEN", 100_001), ("SHUT", 130_001), ("QUIET", 160_001))
)
PROMOTERS = "chr1\t99900\t100100\t9\nchr1\t159900\t160100\t8\n"
ENHANCERS = "chr1\t105000\t105200\t7\nchr1\t135000\t135200\t6\nchr1\t165000\t165200\t5\n"


@pytest.fixture(scope="module")
def results(simulated, tmp_path_factory):
    return run_regions(simulated, tmp_path_factory.mktemp("shipped") / "results", models="auto")


@pytest.fixture
def three_genes(write, tmp_path):
    def scored(regions, **settings):
        files = {"regions": write("r.bed", "#chr\tstart\tend\ts\n" + regions), "annotation": write("g.gtf", GENES)}
        return run(tmp_path / "out", models="learned", **files, **settings)

    return scored


@pytest.mark.parametrize("threshold", [0, 1e-6, 0.0005, 0.05, 0.9, 1])
@pytest.mark.parametrize("variant", [ACCESSIBILITY, H3K27AC])
def test_skipping_weak_pairs_loses_no_link(results, variant, threshold):
    model = Learned(results.sample("type1"), shipped_model(variant))
    model.threshold = threshold
    pairs, linked = model.sorted_pairs(np.arange(len(model.sample.genes)))
    links = joined(list(model.links()))
    assert linked.any() or threshold == 1
    for found, expected in zip(links, pairs.where(linked)):
        np.testing.assert_allclose(np.asarray(found, float), np.asarray(expected, float), rtol=1e-5, atol=1e-12)


def test_genes_that_are_closed_or_silent_get_no_link_and_are_told_why(three_genes, write):
    results = three_genes(PROMOTERS + ENHANCERS, expression=write("e.tsv", "gene\ts\nOPEN\t50\nSHUT\t50\nQUIET\t0\n"))
    assert results.gene_table("s")["learned_status"].to_list() == ["linked", CLOSED_PROMOTER, NOT_REPORTED]
    assert set(results.scan_links(model="learned").collect()["gene_name"]) == {"OPEN"}
    assert set(explain_gene(results, "SHUT", model="learned")["reason"]) == {CLOSED_PROMOTER}


def test_a_list_of_enhancers_alone_closes_no_promoter(three_genes):
    results = three_genes(ENHANCERS)
    assert set(results.gene_table("s")["learned_status"]) == {"linked"}
    assert "leave out the promoters" in results.record("s")["models"]["learned"]["not_calibrated_for"]


@pytest.mark.parametrize(
    ("assays", "variant"), [([], ACCESSIBILITY), (["atac"], ACCESSIBILITY), (["dnase", "h3k27ac"], H3K27AC)]
)
def test_the_variant_follows_from_the_assays(results, assays, variant):
    assert Learned.choose("learned", results.sample("type1"), Offer(assays, "distance")).variant == variant


def test_another_species_is_not_calibrated(results):
    assert "other than human" in results.record("type1")["models"]["learned"]["not_calibrated_for"]


def test_adaptation_changes_no_learned_link(results, simulated, tmp_path):
    other = run_regions(simulated, tmp_path / "out", models="auto", adapted=False, abc_window=100_000)
    own, others = (table(each.sample_folder("type1") / "learned.links.tsv.gz")["score"] for each in (results, other))
    assert others.to_numpy() == pytest.approx(own.to_numpy(), rel=1e-4)


def test_another_window_is_scored_and_noted(three_genes):
    record = three_genes(PROMOTERS + ENHANCERS, gabc_window=50_000).record("s")["models"]["learned"]
    assert record["links"] > 0
    assert record["not_calibrated_for"] == "this --gabc-window"


def test_results_keep_the_model_and_state_its_accuracy(results):
    assert open_model(results, results.sample("type1"), "learned").model == shipped_model(ACCESSIBILITY)
    assert "precision 50% and recall 70% in K562" in methods_paragraph(results.run)
