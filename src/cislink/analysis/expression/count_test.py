"""Whether a sample has more of a gene's RNA counts than its depth accounts for."""

from typing import NamedTuple

import numpy as np

from cislink.analysis.statistics import false_discovery_rates

MOST_FDR = 0.05


class Counts(NamedTuple):
    """Each gene's count in one sample, and its variance between the sample's cells over its mean."""

    total: np.ndarray
    dispersion: np.ndarray


class CountTest:
    """A one-sided quasi-binomial test of one sample against all others. Holds two values a gene."""

    def __init__(self, genes: int) -> None:
        self._total, self._variance = np.zeros((2, genes))

    def add(self, counts: Counts) -> None:
        self._total += counts.total
        self._variance += counts.total * counts.dispersion

    def against_the_rest(self, counts: Counts, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """P-values and FDR. Genes with counts that are no candidates get 1, and count as tests."""
        from scipy.special import betainc

        ours, total = counts.total[candidates], self._total[candidates]
        # Counts are divided by the dispersion, so that many reads from one cell count as about one.
        dispersion = np.maximum(self._variance[candidates] / total, counts.dispersion[candidates])
        p_value, fdr, tested = np.ones(len(candidates)), np.ones(len(candidates)), self._total > 0
        share = counts.total.sum() / self._total.sum()
        p_value[candidates] = betainc(ours / dispersion, (total - ours) / dispersion + 1, share)
        fdr[tested] = false_discovery_rates(np.nan_to_num(p_value[tested], nan=1))
        return p_value, fdr
