"""Write a simulated 10x fragment file and a table of its cells' groups.

python benchmarks/fragment_workload.py FOLDER --fragments 50000000 --cells 100000 --groups 20
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from cislink.files.tsv import TsvWriter, write_tsv

CHROMOSOMES, LENGTH = 24, 125_000_000
BACKGROUND_PER_CELL, BACKGROUND_SHARE = 4, 0.05


def write_workload(folder: Path, fragments: int, cells: int, groups: int, seed: int = 1) -> tuple[Path, Path]:
    """Returns the paths of the sorted fragments and of the labels. As in real files, most barcodes are not cells."""
    random = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    fragment_path, label_path = folder / "fragments.tsv.gz", folder / "cells.tsv"
    barcodes = _barcodes(random, cells * (1 + BACKGROUND_PER_CELL))
    names = [f"type{cell % groups + 1}" for cell in range(cells)]
    write_tsv(label_path, pl.DataFrame({"barcode": barcodes[:cells], "group": names}))
    with TsvWriter(fragment_path, ["# id=simulated"]) as writer:
        for chromosome, count in enumerate(np.diff(np.arange(CHROMOSOMES + 1) * fragments // CHROMOSOMES), 1):
            starts = np.sort(random.integers(0, LENGTH - 1000, count))
            ends = starts + random.integers(30, 600, count)
            is_background = random.random(count) < BACKGROUND_SHARE
            owners = random.integers(is_background * cells, np.where(is_background, len(barcodes), cells))
            writer.write([f"chr{chromosome}", starts, ends, (barcodes, owners), random.geometric(0.6, count)])
    return fragment_path, label_path


def _barcodes(random: np.random.Generator, count: int) -> pl.Series:
    numbers = random.choice(4**16, count, replace=False)
    bases = np.frombuffer(b"ACGT", np.uint8)[numbers[:, None] >> np.arange(0, 32, 2) & 3]
    return pl.Series(bases.view("S16").ravel()).cast(pl.String) + "-1"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fragments", type=int, default=50_000_000)
    parser.add_argument("--cells", type=int, default=100_000)
    parser.add_argument("--groups", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    print(*write_workload(**vars(parser.parse_args())), sep="\n")
