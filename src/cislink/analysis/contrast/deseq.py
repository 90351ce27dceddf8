"""The test on counts: DESeq2 (Love et al. 2014), as PyDESeq2 (Muzellec et al. 2023) computes it."""

import warnings

import numpy as np
import pandas as pd
from pydeseq2.dds import DeseqDataSet
from pydeseq2.inference import Inference
from pydeseq2.utils import nb_nll
from scipy.special import fdtrc

from cislink.analysis.contrast.inference import VectorisedInference
from cislink.analysis.contrast.moderated import df_of_log_variance

_ELEMENTS_FOR_TREND = 10_000
# PyDESeq2's 0.5 keeps fold changes finite, but stops short of the likelihood's maximum where counts are sparse.
_LEAST_MEAN = 0.001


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


def fitted(counts: np.ndarray, sizes: np.ndarray, matrix: np.ndarray, inference: Inference) -> DeseqDataSet:
    """`counts` is replicates x elements. The last column of the design `matrix` is the condition."""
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
    return data


def count_test(counts: np.ndarray, sizes: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Log2 fold changes, and the p-values of a likelihood-ratio test. Wald's misses elements that close altogether.

    DESeq2 takes its dispersions as exact, which with few replicates gives several times the stated FDR. So the
    statistic is referred to an F distribution. The dispersion has the residual and the prior degrees of freedom, and
    the Poisson part of the variance is known (Satterthwaite 1946).
    """
    data = fitted(counts, sizes, matrix, VectorisedInference())
    means, own, usual = (data.var[name].to_numpy() for name in ("_normed_means", "dispersions", "fitted_dispersions"))
    full, reduced = (
        nb_nll(counts, data.inference.irls(counts, sizes, design, own, _LEAST_MEAN, data.beta_tol)[1], own)
        for design in (matrix, matrix[:, :-1])
    )
    df = matrix.shape[0] - matrix.shape[1] + df_of_log_variance(float(data.uns["prior_disp_var"]))
    over_poisson = means * np.maximum(own, usual)
    p_values = fdtrc(1, df * (1 + 1 / over_poisson) ** 2, np.maximum(2 * (reduced - full), 0))
    return data.varm["LFC"].to_numpy()[:, -1] / np.log(2), p_values
