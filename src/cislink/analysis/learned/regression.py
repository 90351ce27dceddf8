"""Logistic regression, and the score that is made of it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cislink.predictors.features.by_name import logistic
from cislink.predictors.features.relative import LEAST_SHARE
from cislink.predictors.learned.curve import Curve

_PENALTY, _INTERCEPT_PENALTY = 4.0, 1e-3
# A feature's line is flat beyond these quantiles of the training rows.
_SEEN = (0.005, 0.995)
# Screens test expressed genes, where a weaker promoter means more reliance on enhancers. Below half the mean
# activity most genes are silent, and must not pass for the extreme of that.
_WEAKEST_PROMOTER = np.log(0.5)
# The score's odds are the share times the regression's odds to this power. Alone, the regression spends its links on
# a few genes; the share gives every gene its best elements.
ODDS_POWER = 2


class Fit(NamedTuple):
    intercept: float
    curves: dict[str, Curve]

    def scores(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        return logistic(self.intercept + np.sum([curve(features[name]) for name, curve in self.curves.items()], axis=0))


def fit_score(features: Mapping[str, np.ndarray], labels: np.ndarray, weights: np.ndarray) -> Fit:
    """A line for each feature that varies. `score` is the logarithm of the share."""
    ends = {name: _ends(name, values) for name, values in features.items()}
    ends = {name: points for name, points in ends.items() if points[1] > points[0]}
    values = np.column_stack([features[name].clip(*points) for name, points in ends.items()])
    means, spreads = values.mean(axis=0), np.maximum(values.std(axis=0), 1e-6)
    design = np.column_stack([np.ones(len(labels)), (values - means) / spreads])
    coefficients = ODDS_POWER * penalised_fit(
        design, labels, weights, np.r_[_INTERCEPT_PENALTY, [_PENALTY] * len(ends)]
    )
    curves = {}
    for (name, points), slope, mean in zip(ends.items(), coefficients[1:] / spreads, means):
        log_odds = slope * (points - mean) + points * (name == "score")
        curves[name] = Curve(values=points.tolist(), log_odds=log_odds.round(4).tolist())
    return Fit(round(float(coefficients[0]), 4), curves)


def penalised_fit(design: np.ndarray, labels: np.ndarray, weights: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """Ridge logistic regression by Newton's method."""

    def loss(coefficients: np.ndarray) -> float:
        log_odds = design @ coefficients
        return weights @ (np.logaddexp(0, log_odds) - labels * log_odds) + penalty @ coefficients**2 / 2

    coefficients = np.zeros(len(penalty))
    least = loss(coefficients)
    while True:
        chance = logistic(design @ coefficients)
        gradient = (weights * (chance - labels)) @ design + penalty * coefficients
        scaled = design * np.sqrt(weights * chance * (1 - chance))[:, None]
        step = np.linalg.solve(scaled.T @ scaled + np.diag(penalty), gradient)
        if gradient @ step < 1e-6:
            return coefficients - step
        while (reached := loss(coefficients - step)) > least:
            step /= 2
        coefficients, least = coefficients - step, reached


def _ends(name: str, values: np.ndarray) -> np.ndarray:
    low, high = np.quantile(values, _SEEN)
    if name == "score":
        low, high = np.log(LEAST_SHARE), 0
    if name == "distance":
        high = max(high, low + 1)
    if name == "promoter_activity":
        low = max(low, _WEAKEST_PROMOTER)
    return np.array([low, high]).round(3)
