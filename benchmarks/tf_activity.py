"""The TF part of a comparison, on random affinities: python benchmarks/tf_activity.py MOTIFS [ELEMENTS] [SAMPLES]"""

import resource
import sys
import tempfile
import time
from pathlib import Path

from cislink.base.threads import limit_library_threads


def main(motif_file: str, elements: int = 287_000, samples: int = 20) -> None:
    import numpy as np
    import polars as pl

    from cislink.analysis.tfs.regression import activity_effects
    from cislink.analysis.tfs.robust import RobustAffinities
    from cislink.files.store import save_arrays
    from cislink.results.affinity_store import BLOCK_ROWS, ElementAffinities, save_blocks, save_motifs
    from cislink.tfs.motif_files import read_motifs

    random, motifs = np.random.default_rng(0), read_motifs(Path(motif_file))
    starts = 5000 * np.arange(elements)
    table = pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + random.integers(300, 900, elements)})
    logs = random.standard_normal((samples, elements), np.float32)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_motifs(folder, motifs)
        save_arrays(folder, {"gc": random.uniform(0.3, 0.7, elements)})
        for first in range(0, elements, BLOCK_ROWS):
            shape = min(BLOCK_ROWS, elements - first), len(motifs)
            save_blocks(folder, first, np.exp(2 * random.standard_normal(shape, np.float32) - 5))
        for run in ("First", "Second"):
            start = time.process_time()
            affinities = RobustAffinities([(table, ElementAffinities(folder))], table)
            activity_effects(affinities, logs, logs.mean(axis=0))
            print(f"{run} run: {len(set(affinities.families))} families, {time.process_time() - start:.2f} CPU s")
    print(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    limit_library_threads(1)
    main(sys.argv[1], *map(int, sys.argv[2:]))
