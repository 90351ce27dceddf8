"""Mismatch energies of motifs, as TRAP defines them (Roider et al. 2007)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cislink.tfs.motifs import Motif

LAMBDA = 0.7
R0_SLOPE = 0.584
R0_INTERCEPT = -5.66
LEAST_SHARE = 0.001


class Energies(NamedTuple):
    """A site binds with odds `exp(ln_r0 - its energies)`; `matrix` has one A, C, G, T row a position."""

    matrix: np.ndarray
    ln_r0: float


def energies(motifs: Sequence[Motif], gc: float) -> list[Energies]:
    """Energies against a background with this GC share. Motifs that were given as energies stay as they are."""
    gc = _usable(gc)
    return [
        _from_counts(motif.matrix, gc) if motif.ln_r0 is None else Energies(motif.matrix, motif.ln_r0)
        for motif in motifs
    ]


def background_gc(chosen: float | None, of_regions: float) -> float:
    """The user's --gc-content, or else the regions' own share."""
    return of_regions if chosen is None else chosen


def psem_text(motifs: Sequence[Motif], gc: float) -> str:
    """The energies as STARE's PSEM file."""
    rows = [
        f"#/Lambda={LAMBDA}\t/Regression_slope={R0_SLOPE}\t/Regression_intercept={R0_INTERCEPT}"
        f"\t/GC_content={_usable(gc):g}"
    ]
    for motif, (matrix, ln_r0) in zip(motifs, energies(motifs, gc)):
        rows.append(f">{motif.id}\t{motif.column}\tlnR0: {ln_r0:g}")
        rows += ["\t".join(f"{energy:g}" for energy in position) for position in matrix.tolist()]
    return "\n".join(rows) + "\n"


def _usable(gc: float) -> float:
    """A share of 0 or 1 would make energies infinite."""
    return min(max(gc, LEAST_SHARE), 1 - LEAST_SHARE)


def _from_counts(counts: np.ndarray, gc: float) -> Energies:
    counts = counts + 1
    weak, strong = np.maximum(counts[:, :1], counts[:, 3:]), np.maximum(counts[:, 1:2], counts[:, 2:3])
    odds = gc / (1 - gc)
    bias = np.where(weak > strong, [1, odds, odds, 1], np.where(weak < strong, [1 / odds, 1, 1, 1 / odds], 1))
    return Energies(np.log(np.maximum(weak, strong) / counts * bias) / LAMBDA, R0_SLOPE * len(counts) + R0_INTERCEPT)
