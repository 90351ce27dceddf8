import numpy as np
import pytest

from cislink.analysis.tfs.robust import RobustAffinities, robust_affinities
from cislink.report.top_tfs import ranked_motifs, top_motifs, z_of_elements
from cislink.tfs.assignment import Assignment
from tests.support.affinities import element_set
from tests.support.simulated_runs import simulated_run


def test_a_genes_z_is_the_weighted_sum_of_its_elements_centred_ranks(tmp_path):
    random = np.random.default_rng(0)
    own = element_set(tmp_path, random.lognormal(0, 5, (1500, 7)))
    affinities, weights = RobustAffinities([own], own[0]), random.lognormal(size=(500, 3))
    regions = Assignment(np.repeat(2 * np.arange(500), 3), np.arange(1500), weights.ravel())
    genes, z = z_of_elements(affinities, regions)
    scores = affinities.of(np.arange(1500))
    sums = np.einsum("ge,gem->gm", weights, (scores - scores.mean(axis=0)).reshape(500, 3, 7))
    assert genes.tolist() == list(range(0, 1000, 2))
    assert z == pytest.approx(sums / np.linalg.norm(weights, axis=1)[:, None] * np.log(2), abs=1e-4)
    assert z.std() == pytest.approx(1, abs=0.05)
    assert z_of_elements(affinities, regions.where(regions.gene < 0))[1].shape == (0, 7)


def test_each_gene_gets_its_best_motifs_in_order(simulated):
    results = simulated_run(simulated)
    ranked, elements = (
        ranked_motifs(results, "type1", robust_affinities(results, ["type1"])),
        results.sample("type1").elements,
    )
    affinities = RobustAffinities([(elements, results.affinities("type1"))], elements)
    _, z = z_of_elements(affinities, results.gene_regions("type1"))
    assert ranked.best.tolist() == np.argsort(-z, kind="stable")[:, :5].tolist()
    assert set(ranked.gene_ids) <= set(results.gene_tf("type1")["gene_id"])


def test_from_sums_alone_a_motifs_scale_and_a_genes_activity_do_not_count():
    random = np.random.default_rng(0)
    sums = random.lognormal(size=(1200, 30))
    sums[700, 4] = 500
    best, _ = top_motifs((sums * 10.0 ** random.uniform(-8, 2, 30) * random.uniform(1, 1000, (1200, 1))).T)
    assert best[700, 0] == 4
    assert (best[:, 0] == top_motifs(sums.T)[0][:, 0]).mean() > 0.9


@pytest.mark.parametrize("sums", [np.zeros((3, 2)), np.ones((1, 7)), np.zeros((0, 4))])
def test_nothing_stands_out_where_there_is_nothing_to_compare(sums):
    assert (top_motifs(sums.T)[1] <= 0).all()
