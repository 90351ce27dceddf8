"""How much of a trait's weight lies in enhancers by chance: each locus is shifted as a whole along its neighbourhood.

As in GoShifter (Trynka et al. 2015), a shift keeps the spacing of linked variants and the region's density of genes.
Loci shift independently, so the cumulants of their sum are the sums of theirs, and no random numbers are needed.
"""

from typing import NamedTuple

import numpy as np

from cislink.base.jit import kernel

STEP, STEPS = 512, 488
REACH = STEP * STEPS
# `alone` is -log of the chance that no one locus reaches the trait's observed sum. The last three are sums of
# products of each locus's expected sum and its whole weight.
SUMS = (
    *("loci", "loci_in_enhancers", "expected", "variance", "third_cumulant", "alone"),
    *("expected_squared", "expected_by_weight", "weight_squared"),
)


class Loci(NamedTuple):
    """Locus `i` has the variants `offsets[i]:offsets[i + 1]`, sorted by their `position` on the genome's axis."""

    position: np.ndarray
    offsets: np.ndarray
    trait: np.ndarray
    chromosome: np.ndarray


class Enhancers(NamedTuple):
    """Merged intervals on the genome's axis, and for each chromosome where the first begins and the last ends.

    A variant in an enhancer counts with its own weight times the enhancer's `level`.
    """

    starts: np.ndarray
    ends: np.ndarray
    level: np.ndarray
    low: np.ndarray
    high: np.ndarray


def null_sums(loci: Loci, weight: np.ndarray, enhancers: Enhancers, observed: np.ndarray) -> dict[str, np.ndarray]:
    """Each trait's `SUMS` over its loci. Variants without weight are passed over."""
    sums = np.zeros((len(observed), len(SUMS)))
    nearest = np.searchsorted(enhancers.ends, loci.position - REACH, side="right")
    _add_loci(*loci, weight, nearest, *enhancers, observed, sums)
    return dict(zip(SUMS, sums.T))


@kernel()
def _add_loci(
    position: np.ndarray,
    offsets: np.ndarray,
    trait: np.ndarray,
    chromosome: np.ndarray,
    weight: np.ndarray,
    nearest: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    level: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    observed: np.ndarray,
    sums: np.ndarray,
) -> None:
    inside, touched = np.zeros(2 * STEPS + 1), np.empty(2 * STEPS + 2, np.int64)
    for locus in range(len(trait)):
        # A shift may not carry the locus past the enhancers' extent, where nothing was measured.
        first, last, whole, count = -STEPS, STEPS, 0.0, 0
        for at in range(offsets[locus], offsets[locus + 1]):
            if weight[at] > 0:
                whole += weight[at]
                first = max(first, -((position[at] - low[chromosome[locus]]) // STEP))
                last = min(last, (high[chromosome[locus]] - 1 - position[at]) // STEP)
        if whole == 0:
            continue
        for at in range(offsets[locus], offsets[locus + 1]):
            place, enhancer = position[at], nearest[at]
            while weight[at] > 0 and enhancer < len(starts) and starts[enhancer] <= place + REACH:
                entering, leaving = -((place - starts[enhancer]) // STEP), (ends[enhancer] - 1 - place) // STEP
                for shift in range(max(entering, first) + STEPS, min(leaving, last) + STEPS + 1):
                    touched[count] = shift
                    count += inside[shift] == 0
                    inside[shift] += weight[at] * level[enhancer]
                enhancer += 1
        is_hit, share = inside[STEPS] > 0, 1 / (last - first + 1)
        mean = square = cube = reaching = 0.0
        for shift in touched[:count]:
            value, inside[shift] = inside[shift], 0
            mean += share * value
            square += share * value**2
            cube += share * value**3
            reaching += share * (value >= observed[trait[locus]] * (1 - 1e-9))
        variance, third = square - mean**2, cube - 3 * mean * square + 2 * mean**3
        alone = -np.log1p(-min(reaching, 1.0))
        values = 1.0, 1.0 * is_hit, mean, variance, third, alone, mean**2, mean * whole, whole**2
        for column, value in enumerate(values):
            sums[trait[locus], column] += value
