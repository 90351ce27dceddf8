"""Which motifs go with a change in the elements' activity: one regression for each motif and each change."""

from typing import NamedTuple

import numpy as np

from cislink.analysis.tfs.adjustment import ROWS_AT_ONCE, Adjustment
from cislink.analysis.tfs.robust import RobustAffinities

FEWEST_ELEMENTS = 50
# Among 100,000 elements, the slightest bias in base composition is significant. So a p-value tests whether the
# partial correlation is larger than this (McCarthy and Smyth 2009).
NEGLIGIBLE_CORRELATION = 0.01
_MOST_NEIGHBOURS, _FEWEST_CLUSTERS = 64, 50
_ROUNDING = 1e-8


class ActivityEffects(NamedTuple):
    """Each is changes x motifs."""

    # The change for each unit of robust affinity, and its standard error.
    effect: np.ndarray
    error: np.ndarray
    t: np.ndarray
    p_value: np.ndarray
    # The mean robust affinity, weighted by the values. It has a meaning where they are log activities.
    mean_affinity: np.ndarray


def activity_effects(affinities: RobustAffinities, changes: np.ndarray, mean_activity: np.ndarray) -> ActivityEffects:
    """Regress each row of `changes` (log2, one column an element) on each motif, in one pass over the affinities.

    The fit is adjusted for GC share, width and `mean_activity` (on a log scale). Elements with a NaN are left out.
    Errors are cluster-robust (Liang and Zeger 1986) over runs of neighbouring elements, which rise and fall together.
    """
    rows = np.flatnonzero(np.isfinite(affinities.gc + mean_activity + changes.sum(axis=0)))
    sums = _Sums(len(changes), len(affinities.names))
    if len(rows) < FEWEST_ELEMENTS:
        return sums.effects()
    adjustment = Adjustment(affinities, rows, mean_activity)
    runs = (slice(first, first + ROWS_AT_ONCE) for first in range(0, len(rows), ROWS_AT_ONCE))
    fit = sum(changes[:, rows[run]].astype(float) @ adjustment.basis[run] for run in runs)
    neighbours = min(_MOST_NEIGHBOURS, len(rows) // _FEWEST_CLUSTERS)
    for piece, scores, adjusted in adjustment.pieces():
        values = changes[:, rows[piece]]
        sums.add_means(values.astype(np.float32, copy=False), scores)
        residuals = (values - fit @ adjustment.basis[piece].T).astype(np.float32)
        for first in range(0, len(scores), neighbours):
            sums.add_cluster(residuals[:, first : first + neighbours], adjusted[first : first + neighbours])
    return sums.effects(adjustment.basis.shape[1])


class _Sums:
    """With x an adjusted affinity and y an adjusted change, `xy` and `xx` are a cluster's sums of products."""

    def __init__(self, changes: int, motifs: int) -> None:
        self.elements = self.clusters = 0
        self.xy, self.xy_xy, self.xy_xx, self.weighted = np.zeros((4, changes, motifs))
        self.xx, self.xx_xx = np.zeros((2, motifs))
        self.yy, self.weights = np.zeros((2, changes, 1))

    def add_means(self, weights: np.ndarray, scores: np.ndarray) -> None:
        self.weighted += weights @ scores
        self.weights += weights.sum(axis=1, keepdims=True)

    def add_cluster(self, y: np.ndarray, x: np.ndarray) -> None:
        xy, xx = (y @ x).astype(float), np.einsum("ij,ij->j", x, x).astype(float)
        self.elements += len(x)
        self.clusters += 1
        self.xy += xy
        self.xy_xy += xy * xy
        self.xy_xx += xy * xx
        self.xx += xx
        self.xx_xx += xx * xx
        self.yy += np.square(y).sum(axis=1, keepdims=True)

    def effects(self, terms: int = 0) -> ActivityEffects:
        """Where the affinity or the change does not vary, the effect is 0 and the p-value 1."""
        from scipy.special import stdtr

        varies = np.minimum(self.xx, self.yy) > _ROUNDING * self.elements
        xx, freedom = np.where(varies, self.xx, np.inf), max(self.clusters - 1, 1)
        effect = self.xy / xx
        scatter = (self.xy_xy - 2 * effect * self.xy_xx + effect**2 * self.xx_xx).clip(_ROUNDING)
        small_sample = self.clusters / freedom * (self.elements - 1) / (self.elements - terms - 1)
        error = np.where(varies, np.sqrt(scatter * small_sample) / xx, np.inf)
        t, negligible = effect / error, NEGLIGIBLE_CORRELATION * np.sqrt(self.yy / xx) / error
        p_value = stdtr(freedom, negligible - np.abs(t)) + stdtr(freedom, -negligible - np.abs(t))
        return ActivityEffects(effect, error, t, p_value.clip(max=1), self.weighted / self.weights.clip(_ROUNDING))
