"""Simulated replicates with planted changes."""

from typing import NamedTuple

import numpy as np

from cislink.analysis.contrast.model import LinearModel


class Scenario(NamedTuple):
    per_side: int
    batches: int = 1
    # The deepest replicate over the shallowest, and the median element's reads.
    depth_range: float = 1.5
    reads: float = 60
    dispersion: float = 0.04
    share_up: float = 0.5
    # Empty for counts; "cpm" for a normalised table; "peaks" for signal that is 0 below a threshold.
    kind: str = ""


SCENARIOS = {
    "2 v 2": Scenario(2),
    "3 v 3": Scenario(3),
    "2 v 2, a batch for each pair": Scenario(2, batches=2),
    "3 v 3, a batch for each pair": Scenario(3, batches=3),
    "3 v 3, depths differ tenfold": Scenario(3, depth_range=10),
    "3 v 3, all changes one way": Scenario(3, share_up=1),
    "4 v 4 donors, 3 reads an element": Scenario(4, depth_range=10, reads=3, dispersion=0.1),
    "8 v 8 donors, dispersion 0.2": Scenario(8, dispersion=0.2),
    "2 v 2, normalised table": Scenario(2, kind="cpm"),
    "3 v 3, normalised table, depths differ tenfold": Scenario(3, depth_range=10, kind="cpm"),
    "2 v 2, peak signal": Scenario(2, kind="peaks"),
    "3 v 3, peak signal": Scenario(3, kind="peaks"),
}


def simulated(scenario, elements, share_planted, seed):
    """Values (replicates x elements), their model, and which elements change twofold to eightfold."""
    rng, count = np.random.default_rng(seed), 2 * scenario.per_side
    condition = np.arange(count) < scenario.per_side
    batch = np.arange(count) % scenario.per_side % scenario.batches
    planted = rng.random(elements) < share_planted
    effect = planted * rng.uniform(1, 3, elements) * np.where(rng.random(elements) < scenario.share_up, 1, -1)
    of_batch = rng.normal(0, 0.5 * (scenario.batches > 1), (scenario.batches, elements))
    depths = rng.permutation(np.geomspace(1, scenario.depth_range, count)) / scenario.depth_range**0.5
    level = scenario.reads * rng.lognormal(0, 1, elements)
    means = depths[:, None] * level * 2 ** (condition[:, None] * effect + of_batch[batch])
    dispersions = scenario.dispersion * (1 + 10 / level).clip(max=3) * rng.lognormal(0, 0.7, elements)
    values = rng.poisson(rng.gamma(1 / dispersions, means * dispersions)).astype(float)
    if scenario.kind:
        values /= depths[:, None]
    if scenario.kind == "peaks":
        values[values < np.quantile(values, 0.3, axis=1, keepdims=True)] = 0
    matrix = np.c_[np.ones(count), batch[:, None] == np.arange(1, scenario.batches), condition]
    return values, LinearModel([], [], matrix), planted
