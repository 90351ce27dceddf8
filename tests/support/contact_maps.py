"""Small simulated contact maps, and dense arrays to compare them by."""

import gzip

import numpy as np

from cislink.contacts.fit import chromosome_wise
from cislink.contacts.source import open_contacts
from tests.support import hictk

BIN = 5000


def simulate_counts(bins=120, seed=0, depth=400, gamma=1.0):
    """Symmetric counts that fall with distance, and the bias of each bin."""
    rng = np.random.default_rng(seed)
    bias = rng.lognormal(0, 0.3, bins)
    offset = abs(np.subtract.outer(np.arange(bins), np.arange(bins)))
    upper = np.triu(rng.poisson(depth / np.maximum(offset, 0.5) ** gamma * np.outer(bias, bias)))
    return upper + np.triu(upper, 1).T, bias


def dump_text(matrix, resolution=BIN, prefix="", both=False):
    cells = zip(*np.nonzero(matrix if both else np.triu(matrix)))
    return "".join(f"{prefix}{i * resolution}\t{j * resolution}\t{matrix[i, j]:.9g}\n" for i, j in cells)


def bedpe_text(matrix, chrom="chr1", both=False):
    cells = zip(*np.nonzero(matrix if both else np.triu(matrix)))
    anchor = [f"{chrom}\t{i * BIN}\t{(i + 1) * BIN}" for i in range(len(matrix))]
    return "".join(f"{anchor[i]}\t{anchor[j]}\t.\t{matrix[i, j]:.9g}\n" for i, j in cells)


def read_chromosome(path, chrom, reach=0):
    with chromosome_wise(open_contacts(path)) as source:
        return source.read(chrom, reach)


def packed(text):
    return gzip.compress(text.encode(), 1, mtime=0)


def _pixel_table(matrices):
    import pandas as pd

    tables, first = [], 0
    for matrix in matrices.values():
        i, j = np.nonzero(np.triu(matrix))
        tables.append(pd.DataFrame({"bin1_id": i + first, "bin2_id": j + first, "count": matrix[i, j]}))
        first += len(matrix)
    return pd.concat(tables, ignore_index=True)


def write_cool(path, matrices, **columns):
    import cooler
    import pandas as pd

    bins = cooler.binnify(pd.Series({name: len(matrix) * BIN for name, matrix in matrices.items()}), BIN)
    cooler.create_cooler(str(path), bins.assign(**columns), _pixel_table(matrices))
    return path


def write_hic(path, matrices):
    hictk.write(path, {name: len(matrix) * BIN for name, matrix in matrices.items()}, BIN, _pixel_table(matrices))
    return path


def looked_up(band, bins, resolution=BIN):
    """Every contact among the first bins, with anchors as rows."""
    places = np.arange(bins) * resolution + resolution // 2
    return band.lookup(places, np.zeros(bins, int), np.full(bins, bins), places).reshape(bins, bins)


def with_diagonal_filled(matrix, span=1):
    filled = matrix.astype(float)
    for i in range(len(matrix)):
        filled[i, i] = max(matrix[i, j] for j in range(max(i - span, 0), min(i + span + 1, len(matrix))) if j != i)
    return filled


def frequencies(matrix, span=1):
    """ABC's contact from a balanced matrix."""
    sums = matrix.sum(axis=1)
    return with_diagonal_filled(matrix, span) / sums[sums > 0].mean()
