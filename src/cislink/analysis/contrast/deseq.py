"""The test on counts: DESeq2 (Love et al. 2014), as PyDESeq2 (Muzellec et al. 2023) computes it."""

import warnings

import numpy as np
import pandas as pd
from pydeseq2.dds import DeseqDataSet
from pydeseq2.ds import DeseqStats
from pydeseq2.inference import Inference
from scipy.special import stdtr

from cislink.analysis.contrast.inference import VectorisedInference
from cislink.analysis.contrast.moderated import df_of_log_variance

_ELEMENTS_FOR_TREND = 10_000


class _DataSet(DeseqDataSet):
    def fit_size_factors(self, *_: object, **__: object) -> None:
        """They are given, since PyDESeq2's own fail on the sparse counts of small cell groups."""
        self.layers["normed_counts"] = self.X / self.obs["size_factors"].to_numpy()[:, None]
        self.var["_normed_means"] = self.layers["normed_counts"].mean(axis=0)

    def fit_dispersion_trend(self, vst: bool = False) -> None:
        """The trend has two parameters, and PyDESeq2 loops over every element that it is fitted on."""
        every: pd.Index = self.non_zero_genes  # type: ignore[has-type]
        self.non_zero_genes = every[:: max(1, len(every) // _ELEMENTS_FOR_TREND)]
        super().fit_dispersion_trend(vst)
        self.non_zero_genes = every


def fitted(counts: np.ndarray, sizes: np.ndarray, matrix: np.ndarray, inference: Inference) -> DeseqStats:
    """`counts` is replicates x elements. The last column of the design `matrix` is tested."""
    names = [str(at) for at in range(len(counts))]
    with warnings.catch_warnings(action="ignore"):
        data = _DataSet(
            counts=pd.DataFrame(counts, names, pd.RangeIndex(counts.shape[1]).astype(str)),
            metadata=pd.DataFrame({"size_factors": sizes}, names),
            design=pd.DataFrame(matrix, names).rename(columns=str),
            refit_cooks=False,
            inference=inference,
            quiet=True,
        )
        data.fit_size_factors()
        data.fit_genewise_dispersions()
        data.fit_dispersion_trend()
        data.fit_dispersion_prior()
        data.fit_MAP_dispersions()
        data.fit_LFC()
        statistics = DeseqStats(data, np.eye(matrix.shape[1])[-1], inference=inference, quiet=True)
        statistics.run_wald_test()
    return statistics


def count_test(counts: np.ndarray, sizes: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Log2 fold changes and p-values.

    DESeq2 takes its dispersions as exact, which with few replicates gives several times the stated FDR. So the Wald
    statistic is referred to a t distribution. The dispersion has the residual and the prior degrees of freedom, and
    the Poisson part of the variance is known (Satterthwaite 1946).
    """
    found = fitted(counts, sizes, matrix, VectorisedInference())
    df = matrix.shape[0] - matrix.shape[1] + df_of_log_variance(float(found.dds.uns["prior_disp_var"]))
    features = found.dds.var
    excess = (
        features["_normed_means"] * np.maximum(features["dispersions"], features["fitted_dispersions"])
    ).to_numpy()
    df *= (1 + 1 / excess) ** 2
    return found.LFC.to_numpy()[:, -1] / np.log(2), 2 * stdtr(df, -np.abs(found.statistics.to_numpy()))
