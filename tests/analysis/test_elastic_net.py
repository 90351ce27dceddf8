import numpy as np
import pytest
from sklearn.linear_model import ElasticNetCV, Ridge
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import StandardScaler, scale

from cislink.analysis.expression.elastic_net import draw_folds, nested_fit


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(300, 25)) + rng.normal(size=(300, 1))
    return features, 5 + features[:, :4] @ [1, -1, 0.5, 0.3] + rng.normal(size=300), draw_folds(300, rng)


def tuned(features, target, inner):
    return ElasticNetCV(l1_ratio=[0.2, 1], cv=PredefinedSplit(inner), tol=1e-8).fit(scale(features), scale(target))


def test_the_fit_on_all_genes_is_scikit_learns(problem):
    features, target, folds = problem
    fit, expected = nested_fit(*problem, [0.2, 1.0])[1], tuned(features, target, folds.inner)
    assert (fit.mixing, fit.penalty) == pytest.approx((expected.l1_ratio_, expected.alpha_))
    assert fit.coefficients == pytest.approx(expected.coef_, abs=1e-4)


@pytest.mark.parametrize("fold", [0, 7])
def test_left_out_predictions_are_scikit_learns(problem, fold):
    features, target, folds = problem
    train = folds.outer != fold
    seen = features[~train].clip(features[train].min(axis=0), features[train].max(axis=0))
    model = tuned(features[train], target[train], folds.inner[train])
    expected = model.predict(StandardScaler().fit(features[train]).transform(seen))
    predicted = nested_fit(*problem, [0.2, 1.0])[0][~train]
    assert predicted == pytest.approx(expected * target[train].std() + target[train].mean(), abs=1e-3)


def test_a_mixing_of_zero_is_ridge_regression(problem):
    features, target, _ = problem
    fit = nested_fit(*problem, [0.0])[1]
    expected = Ridge(alpha=fit.penalty * len(target)).fit(scale(features), scale(target))
    assert fit.coefficients == pytest.approx(expected.coef_, abs=1e-8)


def test_a_folds_own_values_do_not_reach_its_predictions(problem):
    features, target, folds = problem
    changed = np.where(folds.outer == 3, -10 * target, target)
    before, after = (nested_fit(features, values, folds)[0][folds.outer == 3] for values in (target, changed))
    assert after == pytest.approx(before, abs=1e-6)


def test_the_scale_of_a_feature_does_not_matter(problem):
    features, target, folds = problem
    tiny = features * np.geomspace(1e-25, 1e3, 25)
    assert nested_fit(tiny, target, folds)[0] == pytest.approx(nested_fit(*problem)[0], abs=1e-6)


def test_a_feature_of_one_gene_and_a_constant_one_do_no_harm(problem):
    features, target, folds = problem
    predicted, fit = nested_fit(np.c_[features, 1e6 * (np.arange(300) == 5), np.full(300, 0.1)], target, folds)
    assert fit.coefficients[-1] == 0
    assert np.corrcoef(predicted, nested_fit(*problem)[0])[0, 1] > 0.99
