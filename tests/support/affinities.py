"""Stored affinities of made-up elements."""

import numpy as np
import polars as pl

from cislink.files.store import save_arrays
from cislink.results.affinity_store import ElementAffinities, save_blocks, save_motifs
from cislink.tfs.motifs import Motif


def element_set(folder, values, gc=None, starts=None, widths=500):
    """The elements and their store, as `RobustAffinities` takes them."""
    starts = 2000 * np.arange(len(values)) if starts is None else starts
    names = [f"TF{number}" for number in range(values.shape[1])]
    save_motifs(folder, [Motif(name, name, name, np.eye(4)) for name in names])
    save_blocks(folder, 0, values.astype(np.float32))
    save_arrays(folder, {"gc": np.full(len(values), 0.5) if gc is None else gc})
    return pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + widths}), ElementAffinities(folder)
