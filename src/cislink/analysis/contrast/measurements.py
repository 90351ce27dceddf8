"""One assay's values in each replicate: putting them on one scale, and testing each feature for a change."""

from typing import NamedTuple

import numpy as np

from cislink.analysis.contrast.model import LinearModel
from cislink.analysis.contrast.moderated import least_squares, moderated_test
from cislink.analysis.strength.activity_scale import curve_onto, mean_of_active, pseudocount_of

# A feature with fewer reads in all replicates together cannot reach significance.
LEAST_READS = 10
# Both tests learn the usual variance from all features.
LEAST_FEATURES = 20
_PSEUDO_READS = 4
_READS_FOR_RATIOS, _FEATURES_FOR_RATIOS = 10, 100


class Change(NamedTuple):
    """`logs` is replicates x features, normalised and in log2. `p_value` is NaN where there was no test."""

    model: LinearModel
    are_counts: bool
    logs: np.ndarray
    mean: np.ndarray
    effect: np.ndarray
    p_value: np.ndarray
    has_zero: np.ndarray

    @property
    def is_tested(self) -> bool:
        return not np.isnan(self.p_value).all()


def change_in(values: np.ndarray, are_counts: bool, model: LinearModel) -> Change:
    """`values` is replicates x features."""
    return (_change_in_counts if are_counts else _change_in_signal)(values.astype(np.float64), model)


def normalised_logs(values: np.ndarray, are_counts: bool) -> np.ndarray:
    """Without regard to any condition."""
    if are_counts:
        return np.log2(values / size_factors(values)[:, None] + _PSEUDO_READS)
    return _signal_logs(_normalised_signal(values))


def _change_in_counts(counts: np.ndarray, model: LinearModel) -> Change:
    sizes = size_factors(counts, model.in_condition)
    normalised = counts / sizes[:, None]
    logs = np.log2(normalised + _PSEUDO_READS)
    effect, p_value = least_squares(logs, model.matrix)[0], np.full(counts.shape[1], np.nan)
    enough = counts.sum(axis=0) >= LEAST_READS
    if model.residual_df and enough.sum() >= LEAST_FEATURES:
        from cislink.analysis.contrast.deseq import count_test

        effect[enough], p_value[enough] = count_test(counts[:, enough], sizes, model.matrix)
    return Change(model, True, logs, normalised.mean(axis=0), effect, p_value, (counts == 0).any(axis=0))


def size_factors(counts: np.ndarray, in_condition: np.ndarray | None = None) -> np.ndarray:
    """The median of ratios, over features that are well covered even in the shallowest replicate. Without such, totals.

    Changes that mostly go one way shift a median. So the conditions are then aligned at their most common ratio.
    """
    sizes = counts.sum(axis=1)
    expected = counts.sum(axis=0) * (sizes.min() / sizes.sum())
    covered = (expected >= _READS_FOR_RATIOS) & (counts > 0).all(axis=0)
    if covered.sum() >= _FEATURES_FOR_RATIOS:
        logs = np.log(counts[:, covered] + 0.5)
        ratios = logs - logs.mean(axis=0)
        centres = np.median(ratios, axis=1)
        if in_condition is not None:
            ratios -= centres[:, None]
            centres += in_condition * _mode(ratios[in_condition].mean(axis=0) - ratios[~in_condition].mean(axis=0))
        sizes = np.exp(centres)
    return sizes / np.exp(np.log(sizes).mean())


def _mode(values: np.ndarray) -> float:
    """The middle of the bulk: the median of the values that lie near it."""
    centre = np.median(values)
    for _ in range(10):
        distances = np.abs(values - centre)
        centre = np.median(values[distances <= 2.5 * np.median(distances)])
    return float(centre)


def _change_in_signal(signal: np.ndarray, model: LinearModel) -> Change:
    normalised = _normalised_signal(signal)
    logs, p_value = _signal_logs(normalised), np.full(signal.shape[1], np.nan)
    seen, has_zero = signal.any(axis=0), (signal == 0).any(axis=0)
    if model.residual_df and seen.sum() >= LEAST_FEATURES:
        own = logs[:, seen]
        p_value[seen] = moderated_test(own, model.matrix, own.mean(axis=0), has_zero[seen])
    return Change(model, False, logs, normalised.mean(axis=0), least_squares(logs, model.matrix)[0], p_value, has_zero)


def _normalised_signal(signal: np.ndarray) -> np.ndarray:
    """On the scale of the replicate that has signal in most elements."""
    scaled = np.array([row / mean_of_active(row) for row in signal])
    reference = max(scaled, key=lambda row: (np.count_nonzero(row), row.max()))
    weak = pseudocount_of(reference, None)
    return np.array([curve_onto(reference, row, (weak, pseudocount_of(row, None)))(row) for row in scaled])


def _signal_logs(normalised: np.ndarray) -> np.ndarray:
    return np.log2(normalised + max(pseudocount_of(row, None) for row in normalised))
