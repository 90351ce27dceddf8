"""The statistics of contrasts, against their libraries, plain formulas and planted changes."""

import numpy as np
import pytest
from pydeseq2.default_inference import DefaultInference
from scipy import stats

from cislink.analysis.contrast.deseq import fitted
from cislink.analysis.contrast.inference import VectorisedInference
from cislink.analysis.contrast.measurements import change_in, size_factors
from cislink.analysis.contrast.moderated import moderated_test
from cislink.analysis.contrast.tables import simes
from cislink.analysis.statistics import false_discovery_rates
from tests.support.replicates import SCENARIOS, Scenario, simulated


@pytest.mark.parametrize("scenario", [Scenario(4, dispersion=0.1), Scenario(5, batches=2, dispersion=0.1)])
def test_the_vectorised_backend_agrees_with_pydeseq2s_own(scenario):
    counts, model, _ = simulated(scenario._replace(reads=200), 60, 0.2, 0)
    ours, theirs = (
        fitted(counts, size_factors(counts), model.matrix, backend)
        for backend in (VectorisedInference(), DefaultInference(n_cpus=1))
    )
    # Its optimiser does not leave a starting value of 0.
    moved = theirs.var["_MoM_dispersions"] > 1e-3
    assert moved.mean() > 0.9
    own = [data.var["genewise_dispersions"][moved] for data in (ours, theirs)]
    np.testing.assert_allclose(*own, rtol=0.01)
    assert np.median(np.abs(np.log(ours.var["dispersions"] / theirs.var["dispersions"]))) < 0.02
    np.testing.assert_allclose(ours.varm["LFC"], theirs.varm["LFC"], atol=0.01)
    np.testing.assert_allclose(ours.obsm["_hat_diagonals"], theirs.obsm["_hat_diagonals"], atol=0.01)


def test_an_element_that_closes_altogether_is_found():
    counts, model, _ = simulated(Scenario(2), 2000, 0, 0)
    counts[:, 0] = 0, 0, 70, 80
    change = change_in(counts, True, model)
    assert false_discovery_rates(change.p_value)[0] < 0.05
    assert -10 < change.effect[0] < -6


@pytest.mark.parametrize(
    "name",
    [
        "2 v 2",
        "3 v 3, a batch for each pair",
        "3 v 3, depths differ tenfold",
        "3 v 3, all changes one way",
        "3 v 3, normalised table, depths differ tenfold",
        "3 v 3, peak signal",
    ],
)
def test_the_fdr_holds_and_planted_changes_are_found(name):
    values, model, planted = simulated(SCENARIOS[name], 4000, 0.15, 1)
    found = false_discovery_rates(change_in(values, not SCENARIOS[name].kind, model).p_value) < 0.05
    assert (found & ~planted).sum() <= stats.binom.ppf(0.99, found.sum(), 0.05)
    assert found[planted].mean() > 0.55


@pytest.mark.parametrize("reads", [1, 100])
def test_size_factors_follow_depth_when_counts_are_sparse_or_a_fifth_of_them_rise(reads):
    rng, depths, in_condition = np.random.default_rng(0), np.array([1, 4, 0.25, 1]), np.arange(4) < 2
    rises = np.outer(in_condition, np.arange(5000) < 1000 * (reads > 1))
    counts = rng.poisson(depths[:, None] * reads * rng.lognormal(0, 0.5, 5000) * np.where(rises, 3, 1))
    np.testing.assert_allclose(size_factors(counts, in_condition), depths, rtol=0.03)


def test_where_variances_differ_widely_the_moderated_test_is_students():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40, 300)) * rng.lognormal(0, 1, 300)
    found = moderated_test(values, np.c_[np.ones(40), np.arange(40) < 20], np.zeros(300))
    assert np.median(np.abs(found - stats.ttest_ind(values[:20], values[20:]).pvalue)) < 0.005


def test_simes_gives_each_groups_smallest_adjusted_p_value():
    rng = np.random.default_rng(0)
    p_values, groups = rng.random(60) ** 3, rng.permutation(np.arange(60) % 7)
    expected = [stats.false_discovery_control(p_values[groups == group]).min() for group in range(7)]
    np.testing.assert_allclose(simes(p_values, groups, np.ones(60)), expected)
    weighted = simes(np.array([0.01, 0.5, np.nan, np.nan]), np.array([0, 0, 0, 1]), np.array([0.1, 0.4, 0.5, 1]))
    np.testing.assert_allclose(weighted, [0.05, np.nan])
