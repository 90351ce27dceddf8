"""cislink's Kendall correlation beside fast_kendall_sc, the library that scE2G uses, both on one core.

python -m benchmarks.beside_kendall PEER-ENVIRONMENT/bin/python --folder /scratch/benchmarks
"""

import os
import time
from pathlib import Path

import numpy as np
import typer

from benchmarks.measure import ROOT, measure, row
from cislink.files.store import save_arrays
from cislink.genome.intervals import chromosomes_of, expand_slices, origins
from cislink.predictors.multiome.kendall import Rows, expression_keys, kendall
from cislink.predictors.published_tables import published_tss

GENES, REACH = 14_000, 5_000_000
_PEER = """
import time, numpy as np
from scipy.sparse import csc_matrix
from fast_kendall_sc import batch_kendall_tau
names = "levels rna_cells rna_offsets open_cells open_offsets genes peaks cells".split()
levels, rna_cells, rna_offsets, open_cells, open_offsets, genes, peaks, cells = (np.load(f"{n}.npy") for n in names)
rna = csc_matrix((levels, rna_cells, rna_offsets), (int(cells), len(rna_offsets) - 1))
atac = csc_matrix((np.ones(len(open_cells), np.uint8), open_cells, open_offsets), (int(cells), len(open_offsets) - 1))
start = time.process_time()
tau = batch_kendall_tau(rna, atac, genes, peaks)
print(time.process_time() - start)
np.save("tau.npy", tau)
"""


def random_rows(random: np.random.Generator, rows: int, cells: int, median_share: float) -> Rows:
    sizes = np.ceil(cells * np.minimum(random.lognormal(np.log(median_share), 1, rows), 0.95)).astype(int)
    members = [np.sort(random.choice(cells, size, replace=False, shuffle=False)).astype(np.int32) for size in sizes]
    return Rows(np.r_[0, sizes.cumsum()], np.concatenate(members))


def main(python: Path, folder: Path = ROOT / "build/benchmarks", cells: int = 20_000, peaks: int = 138_000) -> None:
    random, table, folder = np.random.default_rng(1), published_tss("sce2g"), folder.resolve() / "kendall"
    tss = np.sort(random.choice(origins(table["chrom"], chromosomes_of(table)) + table["tss"].to_numpy(), GENES, False))
    places = np.sort(random.choice(tss, peaks) + random.normal(0, 2e6, peaks))
    first, last = np.searchsorted(places, tss - REACH), np.searchsorted(places, tss + REACH)
    # About 2,300 of these genes and 4,500 peaks a cell, as in a good 10x Multiome library.
    rna, atac = random_rows(random, GENES, cells, 0.1), random_rows(random, peaks, cells, 0.02)
    levels = random.geometric(0.6, len(rna.values)) / random.integers(2000, 20_000, cells)[rna.values]
    arrays = {"levels": levels, "rna_cells": rna.values, "rna_offsets": rna.offsets, "cells": cells}
    arrays |= {"open_cells": atac.values, "open_offsets": atac.offsets}
    save_arrays(folder, arrays | dict(zip(("genes", "peaks"), expand_slices(first, last))))
    theirs = float(measure([python.absolute(), "-c", _PEER], folder, os.environ | {"RAYON_NUM_THREADS": "1"}).log)

    for genes in (1, GENES):  # The first run loads the kernels.
        start = time.process_time()
        expression = Rows(rna.offsets, expression_keys(levels, rna.values, cells))
        tau = kendall(expression, atac, cells, np.arange(genes), first[:genes], last[:genes]).values
        ours = time.process_time() - start
    np.testing.assert_allclose(tau, np.load(folder / "tau.npy"), atol=1e-7)
    row("Job", "fast_kendall_sc", "cislink", "Times faster")
    job = f"{len(tau) / 1e6:.1f} M pairs, {cells:,} cells"
    row(job, f"{theirs:.1f} CPU s", f"{ours:.1f} CPU s", f"{theirs / ours:.1f}")


if __name__ == "__main__":
    typer.run(main)
