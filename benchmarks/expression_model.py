"""Time the expression model beside scikit-learn's nested ElasticNetCV, on the same folds and grid, on one core.

    python benchmarks/expression_model.py [--genes 20000] [--features 821] [--mixings 0.1,0.5,1]

Both sides standardise within each of 10 outer folds, tune on 6 inner folds over 100 penalties for each mixing
value, and end with a fit on all genes. ElasticNetCV keeps its defaults otherwise. Its own grid cannot hold a mixing
value of 0, and its time grows with each further value, so the default here has three.
Only cislink holds left-out features to their range in training, which matters little on this workload.
"""

import time
import warnings
from typing import Annotated

import typer

from cislink.base.threads import limit_library_threads

limit_library_threads(1)

import numpy as np  # noqa: E402
from sklearn.exceptions import ConvergenceWarning  # noqa: E402
from sklearn.linear_model import ElasticNetCV  # noqa: E402
from sklearn.model_selection import PredefinedSplit  # noqa: E402
from sklearn.preprocessing import StandardScaler, scale  # noqa: E402

from cislink.analysis.expression.elastic_net import OUTER_FOLDS, Folds, draw_folds, nested_fit  # noqa: E402


def workload(genes: int, features: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Like log affinities: all rise with a gene's regions, and motifs come in families. 40 of them act."""
    families = rng.normal(size=(genes, features // 8 + 1))[:, rng.integers(0, features // 8 + 1, features)]
    own = rng.normal(size=(genes, features))
    affinities = np.log2(1 + np.exp(0.3 * rng.normal(size=(genes, 1)) + 0.6 * families + 0.6 * own))
    signal = scale(affinities[:, :40] @ rng.normal(size=min(40, features)))
    return affinities, 0.6 * signal + 0.8 * rng.normal(size=genes)


def with_scikit_learn(features: np.ndarray, target: np.ndarray, folds: Folds, mixings: list[float]) -> np.ndarray:
    predicted = np.empty(len(target))
    for outer in range(OUTER_FOLDS + 1):  # The last round leaves out nothing.
        train = folds.outer != outer
        scaler = StandardScaler().fit(features[train])
        model = ElasticNetCV(l1_ratio=mixings, cv=PredefinedSplit(folds.inner[train]))
        model.fit(scaler.transform(features[train]), scale(target[train]))
        if not train.all():
            standard = model.predict(scaler.transform(features[~train]))
            predicted[~train] = standard * target[train].std() + target[train].mean()
    return predicted


def main(
    genes: int = 20_000,
    features: int = 821,
    mixings: Annotated[str, typer.Option(help="The grid of mixing values, above 0.")] = "0.1,0.5,1",
) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    rng, grid = np.random.default_rng(1), [float(value) for value in mixings.split(",")]
    nested_fit(*workload(60, 3, rng), draw_folds(60, rng), grid)  # Compile before the clock starts.
    problem = *workload(genes, features, rng), draw_folds(genes, rng), grid
    _, target, folds, _ = problem
    sides = {"cislink": lambda: nested_fit(*problem)[0], "ElasticNetCV": lambda: with_scikit_learn(*problem)}
    seconds, correlations = [], []
    for name, predict in sides.items():
        start = time.process_time()
        predicted = predict()
        seconds.append(time.process_time() - start)
        held_out = [folds.outer == outer for outer in range(OUTER_FOLDS)]
        correlations.append(np.mean([np.corrcoef(predicted[rows], target[rows])[0, 1] for rows in held_out]))
        print(f"{name:<13} {seconds[-1]:8.2f} CPU s   r = {correlations[-1]:.5f}", flush=True)
    print(f"{seconds[1] / seconds[0]:.1f} times faster; r differs by {abs(correlations[1] - correlations[0]):.5f}")


if __name__ == "__main__":
    typer.run(main)
