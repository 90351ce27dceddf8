"""Whether elements lie on another assembly than the genes, judged from their positions alone.

Between two assemblies, long stretches of a chromosome move as a whole. Elements from the wrong one therefore still
trace the promoters of neighbouring genes, but at a distance. Few elements on promoters prove nothing by themselves:
distal elements, or the peaks of one factor, have as few.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from cislink.genome.intervals import chromosomes_of, renamed_like

BIN = 250
FURTHEST = 5_000_000 // BIN
NEAR = 10_000 // BIN
AROUND = 100_000 // BIN
GENES_A_STRETCH, FEWEST_GENES, MOST_STRETCHES = 100, 30, 16
# The log of a likelihood ratio that chance does not reach in any of the shifts that are tried.
LEAST_EVIDENCE = 16


class Stretch(NamedTuple):
    """Neighbouring genes: how many have an element on their promoter, as they are and after the best shift."""

    chrom: str
    start: int
    genes: int
    in_place: int
    displaced: int
    shift: int


def displacement(elements: pl.DataFrame, genes: pl.DataFrame) -> Stretch | None:
    """The clearest displaced stretch of genes, if more stretches are displaced than are in place."""
    elements = renamed_like(elements.select("chrom", "start", "end"), chromosomes_of(genes))
    displaced, in_place = [], 0
    for chrom, promoters in _stretches(elements, genes):
        hits = _hits_by_shift(elements.filter(chrom=chrom), promoters)
        best, unmoved = int(hits.argmax()), int(hits[FURTHEST])
        chance = float(hits[max(best - AROUND, 0) : best + AROUND].mean())
        if _evidence(int(hits[best]), chance, len(promoters)) < LEAST_EVIDENCE:
            continue
        if unmoved - chance > (hits[best] - chance) / 2:
            in_place += 1
        elif abs(best - FURTHEST) > NEAR // 2 and _stands_alone(hits, best, chance):
            start, shift = int(promoters[0]) * BIN, (best - FURTHEST) * BIN
            displaced.append(Stretch(chrom, start, len(promoters), unmoved, int(hits[best]), shift))
    if len(displaced) > in_place:
        return max(displaced, key=lambda stretch: stretch.displaced - stretch.in_place)
    return None


def _stretches(elements: pl.DataFrame, genes: pl.DataFrame) -> list[tuple[str, np.ndarray]]:
    """The bins of the TSSs of runs of genes, spread evenly over what the elements span."""
    spans = elements.group_by("chrom").agg(first=pl.col("start").min(), last=pl.col("end").max())
    promoters = (
        genes.filter("in_abc")
        .select("chrom", "tss")
        .join(spans, on="chrom", maintain_order="left")
        .filter(pl.col("tss").is_between("first", "last"))
        .group_by("chrom", maintain_order=True)
        .agg((pl.col("tss") // BIN).unique().sort())
        .filter(pl.col("tss").list.len() >= FEWEST_GENES)
    )
    stretches = [
        (chrom, run)
        for chrom, bins in zip(promoters["chrom"], promoters["tss"])
        for run in np.array_split(bins.to_numpy(), max(round(len(bins) / GENES_A_STRETCH), 1))
    ]
    return stretches[:: len(stretches) // MOST_STRETCHES + 1]


def _hits_by_shift(elements: pl.DataFrame, promoters: np.ndarray) -> np.ndarray:
    """For each shift from -FURTHEST to FURTHEST bins, how many promoters are in or next to an element."""
    origin, size = promoters[0] - FURTHEST, promoters[-1] - promoters[0] + 2 * FURTHEST + 1
    first = (elements["start"].to_numpy() // BIN - 1 - origin).clip(0, size)
    past = (elements["end"].to_numpy() // BIN + 2 - origin).clip(0, size)
    covered = np.cumsum(np.bincount(first, minlength=size + 1) - np.bincount(past, minlength=size + 1)) > 0
    windows = sliding_window_view(covered.view(np.uint8), 2 * FURTHEST + 1)
    return windows[promoters - promoters[0]].sum(axis=0, dtype=np.uint8).astype(np.int64)


def _evidence(hits: int, chance: float, genes: int) -> float:
    """The binomial log likelihood ratio of this many hits against what the shifts nearby give."""
    chance = max(chance, 1)
    if hits <= chance:
        return 0
    misses = genes - hits
    return float(hits * np.log(hits / chance) + misses * np.log(max(misses, 1) / (genes - chance)))


def _stands_alone(hits: np.ndarray, best: int, chance: float) -> bool:
    """Evenly spaced genes or elements, such as tiles, fit at many shifts."""
    rivals = np.flatnonzero(hits >= hits[best] - 0.1 * (hits[best] - chance))
    return bool(np.abs(rivals - best).max() <= NEAR)
