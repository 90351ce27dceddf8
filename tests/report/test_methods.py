import copy

import numpy as np
import pytest

from cislink.report.methods import methods_paragraph
from cislink.report.top_tfs import top_motifs
from tests.support.simulated_runs import bare_run, simulated_run


def test_top_tfs_owe_nothing_to_a_motifs_scale_and_little_to_a_genes_activity():
    random = np.random.default_rng(0)
    affinities = random.uniform(1, 2, (1200, 30))
    affinities[700, 4] = 6
    best, scores = top_motifs(affinities.T)
    assert best[700, 0] == 4
    rescaled = affinities * 10.0 ** random.uniform(-8, 2, 30) * random.uniform(1, 100, (1200, 1))
    assert top_motifs(rescaled.T)[1] == pytest.approx(scores, abs=0.05)
    shares = affinities / affinities.mean(axis=0)
    shares /= shares.sum(axis=1, keepdims=True)
    assert scores == pytest.approx(-np.sort((shares.mean(axis=0) - shares) / shares.std(axis=0))[:, :5], abs=1e-3)


@pytest.mark.parametrize("affinities", [np.zeros((3, 2)), np.ones((1, 7)), np.array([[1.0], [0.0], [5.0]])])
def test_nothing_stands_out_where_there_is_nothing_to_compare(affinities):
    assert top_motifs(affinities.T)[1].max() == 0


def test_the_methods_cite_only_what_was_run(simulated):
    text, references = methods_paragraph(bare_run(simulated).run)
    assert [reference.split()[0] for reference in references] == ["Fulco", "Hecker", "Nasser"]
    assert "0.016 (the nearest value, not calibrated for such data; precision 51% and recall 45%" in text
    assert "Hi-C" not in text
    assert "over its promoter and its linked elements (gABC)" in methods_paragraph(simulated_run(simulated).run)[0]


def test_the_methods_give_each_samples_threshold_where_they_differ(simulated):
    record = copy.deepcopy(bare_run(simulated).run)
    record["samples"]["type2"]["models"]["abc"] = {"threshold": 0.5, "threshold_origin": "user"}
    assert "for type1, type3 and 0.5 (our choice) for type2" in methods_paragraph(record)[0]
