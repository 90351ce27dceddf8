"""The principal components of the replicates."""

from collections.abc import Sequence

import numpy as np

from cislink.analysis.contrast.assays import Assay
from cislink.analysis.contrast.measurements import normalised_logs
from cislink.analysis.contrast.model import Replicate

_MOST_VALUES, _FEWEST_READ, MOST_VARIABLE = 20_000_000, 20_000, 2000


def principal_components(assay: Assay, replicates: Sequence[Replicate]) -> tuple[np.ndarray, np.ndarray]:
    """Replicates x 2, from the most variable elements; and the share of their variance that each component has."""
    step = max(1, len(assay.of(replicates[0])) // max(_FEWEST_READ, _MOST_VALUES // len(replicates)))
    values = np.array([assay.of(replicate)[::step].copy() for replicate in replicates])
    logs = normalised_logs(values, assay.are_counts)
    variable = logs[:, np.argsort(-logs.var(axis=0), kind="stable")[:MOST_VARIABLE]]
    variable -= variable.mean(axis=0)
    variances, vectors = np.linalg.eigh(variable @ variable.T)
    shares, first = variances[:-3:-1].clip(0), vectors[:, :-3:-1]
    scores = first * np.where(first[0] < 0, -1, 1) * np.sqrt(shares)
    return scores.round(4) + 0.0, (shares / variances.sum()).round(4)
