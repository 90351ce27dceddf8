import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from cislink.analysis import statistics
from cislink.analysis.crispr import curves


@st.composite
def cases(draw):
    """Both classes, and scores with many ties."""
    labels = np.array([True, False, *draw(st.lists(st.booleans(), max_size=60))])
    return labels, np.array(draw(st.lists(st.integers(0, 12), min_size=len(labels), max_size=len(labels))), float)


def by_sklearn(labels, scores):
    precision, recall, _ = metrics.precision_recall_curve(labels, scores)
    area = np.trapezoid(precision[1:-1][::-1], recall[1:-1][::-1])
    average = metrics.average_precision_score(labels, scores)
    return area, average, precision[recall >= 0.7][-1], metrics.roc_auc_score(labels, scores)


@given(cases())
def test_measures_agree_with_scikit_learn(case):
    assert curves.measures(*case) == pytest.approx(by_sklearn(*case))


@given(cases())
def test_the_curve_agrees_with_scikit_learn(case):
    precision, recall, thresholds = metrics.precision_recall_curve(*case)
    expected = np.column_stack([thresholds, precision[:-1], recall[:-1]])[::-1]
    assert curves.precision_recall(*case).to_numpy() == pytest.approx(expected)
    assert curves.threshold_at_target(*case) == thresholds[recall[:-1] >= 0.7].max()


def test_the_area_gives_no_credit_for_positives_that_score_nothing():
    # The points are (1/3, 1), (1/3, 1/2), (2/3, 2/3) and, with everything called, (1, 3/5).
    area, average, precision, auroc = curves.measures(np.array([1, 0, 1, 1, 0], bool), np.array([3.0, 2, 1, 0, 0]))
    assert (area, average, precision, auroc) == pytest.approx((7 / 36, (1 + 2 / 3 + 3 / 5) / 3, 3 / 5, 3.5 / 6))


def test_the_bootstrap_measures_each_predictor_on_the_same_resampled_rows():
    random = np.random.default_rng(1)
    labels = random.random(200) < 0.3
    predictors = [(labels + random.normal(0, noise, 200)).round(1) for noise in (0.5, 1)]
    draws = np.random.default_rng(7).integers(200, size=(20, 200))
    expected = [[by_sklearn(labels[rows], scores[rows]) for rows in draws] for scores in predictors]
    assert curves.bootstrap(labels, predictors, 20, seed=7) == pytest.approx(np.array(expected))


def test_a_resample_with_one_class_is_left_out_of_the_interval():
    resampled = curves.bootstrap(np.array([True, False]), [np.array([1.0, 0])], 50, seed=0)[0, :, 1]
    assert np.isnan(resampled).any()
    assert statistics.interval(resampled) == (1, 1)


def test_delong_agrees_with_the_formula_over_all_pairs_of_cases():
    random = np.random.default_rng(2)
    labels = random.random(150) < 0.3
    both = np.array([(labels + random.normal(0, noise, 150)).round(1) for noise in (0.6, 1.2)])
    wins = (np.sign(both[:, labels, None] - both[:, None, ~labels]) + 1) / 2
    covariance = np.cov(wins.mean(axis=2)) / labels.sum() + np.cov(wins.mean(axis=1)) / (~labels).sum()
    contrast = np.array([1, -1])
    z = contrast @ wins.mean(axis=(1, 2)) / np.sqrt(contrast @ covariance @ contrast)
    assert statistics.delong_p_value(labels, *both) == pytest.approx(2 * stats.norm.sf(abs(z)))
    assert statistics.delong_p_value(labels, both[0], 2 * both[0]) == 1


def test_spearman_agrees_with_scipy_and_skips_unknown_values():
    first, second = np.random.default_rng(3).integers(10, size=(2, 80)).astype(float)
    second[::7] = np.nan
    assert statistics.spearman(first, second) == pytest.approx(stats.spearmanr(first, second, nan_policy="omit")[0])
    assert np.isnan(statistics.spearman(first, np.full(80, np.nan)))


@pytest.mark.parametrize(("below", "expected"), [(0, 0.02), (4, 0.1), (50, 1)])
def test_the_bootstrap_p_value_counts_the_rarer_side(below, expected):
    assert statistics.bootstrap_p_value(np.r_[-np.ones(below), np.ones(99 - below)]) == pytest.approx(expected)
