"""Robust affinities, less what an element's GC share, width and other traits predict."""

from collections.abc import Iterator

import numpy as np

from cislink.analysis.tfs.robust import REFERENCE_ELEMENTS, RobustAffinities, spread

ROWS_AT_ONCE = 1024
_KNOTS = (0, 0.05, 0.25, 0.5, 0.75, 0.95, 1)


class Adjustment:
    """A least-squares fit, over these `rows`, to a linear spline in GC share, in log width and in each of `traits`."""

    def __init__(self, affinities: RobustAffinities, rows: np.ndarray, *traits: np.ndarray) -> None:
        self._affinities, self._rows = affinities, rows
        covariates = (affinities.gc[rows], np.log(affinities.widths[rows]), *(trait[rows] for trait in traits))
        splines = np.column_stack([column for covariate in covariates for column in _spline(covariate)])
        sizes, directions = np.linalg.eigh(splines.T @ splines)
        independent = sizes > 1e-9 * sizes[-1]
        # Rows x terms, orthonormal.
        self.basis = (splines @ (directions[:, independent] / np.sqrt(sizes[independent]))).astype(np.float32)
        # Fitting the motifs to a sample of the rows saves a pass over all. Terms that it hardly covers are left out.
        some = spread(len(rows), REFERENCE_ELEMENTS)
        self._fit = np.linalg.pinv(self.basis[some], rtol=0.1) @ affinities.of(rows[some])

    def pieces(self) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Runs of the rows, with their robust affinities before and after the adjustment."""
        for first in range(0, len(self._rows), ROWS_AT_ONCE):
            piece = slice(first, first + ROWS_AT_ONCE)
            scores = self._affinities.of(self._rows[piece])
            fitted = self.basis[piece] @ self._fit
            yield piece, scores, np.subtract(scores, fitted, out=fitted)


def _spline(values: np.ndarray) -> list[np.ndarray]:
    knots = np.unique(np.quantile(values, _KNOTS))
    return [np.interp(values, knots, heights) for heights in np.eye(len(knots))]
