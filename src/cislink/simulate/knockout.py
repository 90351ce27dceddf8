"""A simulated experiment with replicates: the first cell type with and without its own TF, in three batches."""

from pathlib import Path

import numpy as np
import polars as pl

from cislink.files.tsv import write_tsv
from cislink.simulate.world import World

_BATCHES, _READS_PER_ACTIVITY, _DISPERSION, _KNOCKED_DOWN = 3, 12, 0.02, 0.25


def write_knockout(counts: Path, design: Path, world: World, rng: np.random.Generator) -> None:
    """In KO, the enhancers that are specific to the first cell type lose three quarters of their reads."""
    table, rows = world.elements.select("chrom", "start", "end"), []
    is_target = world.elements["specific_to"].to_numpy() == 0
    for batch in range(1, _BATCHES + 1):
        level = _READS_PER_ACTIVITY * world.activity[0] * rng.lognormal(0, 0.15, len(table))
        for condition, factor in (("CONTROL", 1), ("KO", _KNOCKED_DOWN)):
            means = level * np.where(is_target, factor, 1) * rng.uniform(0.6, 1.6)
            reads = rng.poisson(rng.gamma(1 / _DISPERSION, means * _DISPERSION))
            table = table.with_columns(pl.Series(f"{condition}_{batch}", reads))
            rows.append({"sample": f"{condition}_{batch}", "condition": condition, "batch": batch})
    write_tsv(counts, table)
    pl.DataFrame(rows).write_csv(design)
