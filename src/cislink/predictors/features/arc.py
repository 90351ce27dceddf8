"""ARC-E2G: ABC's score, adjusted by how the element and the gene vary together (Sheth, Qiu et al. 2024)."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from cislink.base.progress import warn
from cislink.links.scores import Links
from cislink.predictors.features.abc_values import AbcValues
from cislink.predictors.multiome.stored import Multiome

_LEAST_VARIANCE = 1e-12


class Arc:
    """`all_pairs` gives the pairs on which the adjustment is fitted."""

    def __init__(self, multiome: Multiome, abc: AbcValues, all_pairs: Callable[[], Iterator[Links]]) -> None:
        self.multiome, self._abc, self._all_pairs = multiome, abc, all_pairs

    def kendall(self, pairs: Links) -> np.ndarray:
        """0 where there is none."""
        tau = self.multiome.of_pairs(pairs)
        return np.where(np.isnan(tau), 0, tau)

    def arc(self, pairs: Links) -> np.ndarray:
        return self._abc.abc_score(pairs) * np.exp(self.slope * self.kendall(pairs))

    @cached_property
    def slope(self) -> float:
        """Of the least-squares line of ln(ABC score) on the correlation."""
        sums = np.zeros(5)
        for pairs in self._all_pairs():
            tau, score = self.multiome.of_pairs(pairs), self._abc.abc_score(pairs)
            usable = (score > 0) & ~np.isnan(tau)
            x, y = tau[usable].astype(np.float64), np.log(score[usable]).astype(np.float64)
            sums += len(x), x.sum(), y.sum(), x @ x, x @ y
        _, mean_x, mean_y, mean_xx, mean_xy = sums / max(sums[0], 1)
        variance = mean_xx - mean_x**2
        if variance < _LEAST_VARIANCE:
            warn(
                "too few cells have both RNA and fragments in peaks, so their correlation has no effect on the scE2G "
                "scores."
            )
            return 0.0
        return float((mean_xy - mean_x * mean_y) / variance)
