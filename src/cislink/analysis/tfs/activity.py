"""TF activity: how far each motif goes with the elements that a sample or a condition activates."""

import numpy as np
import polars as pl

from cislink.analysis.expression.sample_expression import LEAST_TPM, SampleExpression
from cislink.analysis.statistics import false_discovery_rates
from cislink.analysis.strength.common_activity import CommonActivity
from cislink.analysis.tfs.regression import ActivityEffects, activity_effects
from cislink.analysis.tfs.robust import RobustAffinities, robust_affinities
from cislink.results.folder import FinishedRun
from cislink.tfs.motifs import tf_names

METHOD = (
    "TF activity was estimated by regressing each element's log2 change in activity on the rank of its TRAP affinity "
    "(Savage scores), adjusted by splines for GC content, width and mean activity. P-values used errors clustered "
    "over neighbouring elements (Liang and Zeger 1986), tested for a partial correlation above 0.01, and were "
    "corrected over the motifs by the Benjamini-Hochberg method. Motifs were grouped into families by average "
    "linkage on the correlation of their matrices."
)
# From the median element to the one at the 99th percentile, in units of robust affinity.
_TO_TOP_PERCENT = np.log2(50)
_MOST_MEMBERS = 10


def sample_effects(affinities: RobustAffinities, common: CommonActivity) -> ActivityEffects:
    """Samples x motifs: each sample against the mean of the others. `affinities` are those of the common elements."""
    logs, pseudocounts = np.empty((len(common.samples), len(common.elements)), np.float32), []
    for row, sample in zip(logs, common.samples):
        row[:], pseudocount = common.level(sample)
        pseudocounts.append(pseudocount)
    active = logs.any(axis=0)
    # One pseudocount for all, so that an element which is closed in every sample changes in none.
    logs /= np.float32(np.mean(pseudocounts) if any(pseudocounts) else 1)
    np.log2(np.add(logs, 1, out=logs), out=logs)
    # Adjusting for the mean takes it away from each sample's values, and that mean includes the sample itself.
    found = activity_effects(affinities, logs, np.where(active, logs.mean(axis=0), np.nan))
    to_others = len(logs) / max(len(logs) - 1, 1)
    return found._replace(effect=found.effect * to_others, error=found.error * to_others)


def compared_tfs(results: FinishedRun, common: CommonActivity, expression: SampleExpression) -> pl.DataFrame:
    """tfs.tsv of a comparison, which docs/tfs.md describes."""
    affinities = robust_affinities(results, common.samples, common.elements)
    found, tables = sample_effects(affinities, common), []
    for row, sample in enumerate(common.samples):
        columns = {
            "sample": sample,
            "tf": affinities.names,
            "mean_affinity": found.mean_affinity[row],
            "log2_fold_change": found.effect[row] * _TO_TOP_PERCENT,
            "t": found.t[row],
            "rank": pl.Series(found.effect[row]).rank("ordinal", descending=True),
            "effect": found.effect[row],
            "p_value": found.p_value[row],
            "fdr": false_discovery_rates(found.p_value[row]),
            "family": affinities.families,
        }
        tables.append(with_expression(pl.DataFrame(columns), expression, sample).sort("rank"))
    return pl.concat(tables)


def with_expression(tests: pl.DataFrame, expression: SampleExpression, sample: str) -> pl.DataFrame:
    """Add each motif's `tpm`, and the `expressed_members` of its family, highest first. Both are empty if unknown."""
    members = tests.select("family", name=pl.Series([tf_names(tf) for tf in tests["tf"]])).explode("name")
    tpm = expression.of_motifs(sample, [*tests["tf"], *members["name"]])
    expressed = members.with_columns(tpm=tpm[len(tests) :]).filter(pl.col("tpm") >= LEAST_TPM)
    first_spelling = pl.col("name").filter(pl.col("name").str.to_uppercase().is_first_distinct())
    named = (
        expressed.sort(-pl.col("tpm"), "name")
        .group_by("family")
        .agg(expressed_members=first_spelling.head(_MOST_MEMBERS).str.join(","))
    )
    return tests.with_columns(tpm=tpm[: len(tests)]).join(named, "family", "left", maintain_order="left")
