"""How much of a trait's weight lies in enhancers by chance: each locus is shifted as a whole along its neighbourhood.

As in GoShifter (Trynka et al. 2015), a shift keeps the spacing of linked variants and the region's density of genes.
Causal variants and every cell type's enhancers both crowd around promoters, so only those shifts count that leave the
locus's most probable variant near a TSS if it was, and away from one if it was not.
Loci shift independently, so the cumulants of their sum are the sums of theirs, and no random numbers are needed.
"""

from typing import NamedTuple

import numpy as np

from cislink.base.jit import kernel

STEP, STEPS = 512, 488
REACH = STEP * STEPS
_FOUND = "loci", "loci_in_enhancers", "variants", "variants_in_enhancers", "weight", "observed"
# `alone` is -log of the chance that no one locus reaches the trait's observed sum. The last three are sums of
# products of each locus's expected sum and its whole weight.
_BY_CHANCE = (
    *("expected", "variance", "third_cumulant", "alone"),
    *("expected_squared", "expected_by_weight", "weight_squared"),
)


class Loci(NamedTuple):
    """Locus `i` has the variants `offsets[i]:offsets[i + 1]`, sorted by their `position` on the genome's axis.

    `near_starts` and `near_ends` are the merged intervals around the TSSs.
    """

    position: np.ndarray
    weight: np.ndarray
    offsets: np.ndarray
    trait: np.ndarray
    chromosome: np.ndarray
    near_starts: np.ndarray
    near_ends: np.ndarray


class Enhancers(NamedTuple):
    """Merged intervals on the genome's axis, and for each chromosome where the first begins and the last ends.

    A variant in an enhancer counts with its own weight times the enhancer's `level`.
    """

    starts: np.ndarray
    ends: np.ndarray
    level: np.ndarray
    low: np.ndarray
    high: np.ndarray


def trait_sums(loci: Loci, enhancers: Enhancers, traits: int) -> dict[str, np.ndarray]:
    """Each trait's sums, over its variants that lie between a chromosome's first and last enhancer."""
    found, by_chance = np.zeros((traits, len(_FOUND))), np.zeros((traits, len(_BY_CHANCE)))
    nearest = np.searchsorted(enhancers.ends, loci.position[loci.offsets[:-1]] - REACH, side="right")
    _add_found(loci, enhancers, nearest, found)
    _add_shifted(loci, enhancers, nearest, found[:, _FOUND.index("observed")].copy(), by_chance)
    return dict(zip((*_FOUND, *_BY_CHANCE), (*found.T, *by_chance.T)))


@kernel(inline="always")
def _covered(loci: Loci, enhancers: Enhancers, locus: int) -> tuple[int, int]:
    first, last, chromosome = loci.offsets[locus], loci.offsets[locus + 1], loci.chromosome[locus]
    while first < last and loci.position[first] < enhancers.low[chromosome]:
        first += 1
    while first < last and loci.position[last - 1] >= enhancers.high[chromosome]:
        last -= 1
    return first, last


@kernel(inline="always")
def _mark_near(loci: Loci, origin: int, near: np.ndarray) -> None:
    """Which shifts, counted from `origin`, lie near a TSS."""
    near[:] = False
    for zone in range(np.searchsorted(loci.near_ends, origin, side="right"), len(loci.near_ends)):
        entering = (max(loci.near_starts[zone] - origin, 0) + STEP - 1) // STEP
        if entering >= len(near):
            break
        near[entering : (loci.near_ends[zone] - 1 - origin) // STEP + 1] = True


@kernel()
def _add_found(loci: Loci, enhancers: Enhancers, nearest: np.ndarray, sums: np.ndarray) -> None:
    for locus, enhancer in enumerate(nearest):
        first, last = _covered(loci, enhancers, locus)
        hits = whole = observed = 0.0
        for at in range(first, last):
            while enhancers.ends[enhancer] <= loci.position[at]:
                enhancer += 1
            whole += loci.weight[at]
            if enhancers.starts[enhancer] <= loci.position[at]:
                hits += 1
                observed += loci.weight[at] * enhancers.level[enhancer]
        values = 1.0 * (last > first), 1.0 * (hits > 0), 1.0 * (last - first), hits, whole, observed
        for column, value in enumerate(values):
            sums[loci.trait[locus], column] += value


@kernel()
def _add_shifted(loci: Loci, enhancers: Enhancers, nearest: np.ndarray, observed: np.ndarray, sums: np.ndarray) -> None:
    starts, ends, level, low, high = enhancers
    inside, touched = np.zeros(2 * STEPS + 1), np.empty(2 * STEPS + 2, np.uint64)
    near = np.empty(2 * STEPS + 1, np.bool_)
    for locus, leftmost in enumerate(nearest):
        first, last = _covered(loci, enhancers, locus)
        if first == last:
            continue
        # A shift may not carry the locus past the enhancers' extent, where nothing was measured.
        back = min(STEPS, (loci.position[first] - low[loci.chromosome[locus]]) // STEP)
        forth = min(STEPS, (high[loci.chromosome[locus]] - 1 - loci.position[last - 1]) // STEP)
        whole, count = 0.0, np.uint64(0)
        for at in range(first, last):
            origin, reach, weight = loci.position[at] - back * STEP, (back + forth) * STEP, loci.weight[at]
            whole += weight
            while ends[leftmost] <= origin:
                leftmost += 1
            # Unsigned numbers spare numba its checks for negative ones, which would double the time.
            for enhancer in range(np.uint64(leftmost), np.uint64(len(starts))):
                if starts[enhancer] - origin > reach:
                    break
                entering = np.uint64(max(starts[enhancer] - origin, 0) + STEP - 1) // np.uint64(STEP)
                leaving = np.uint64(min(ends[enhancer] - 1 - origin, reach) + STEP) // np.uint64(STEP)
                for shift in range(entering, leaving):
                    touched[count] = shift
                    count += np.uint64(inside[shift] == 0)
                    inside[shift] += weight * level[enhancer]
        lead = first + loci.weight[first:last].argmax()
        _mark_near(loci, loci.position[lead] - back * STEP, near)
        total = squares = cubes = reaching = 0.0
        as_much = observed[loci.trait[locus]] * (1 - 1e-9)
        for shift in touched[:count]:
            value, inside[shift] = inside[shift], 0
            if near[shift] != near[back]:
                continue
            total += value
            squares += value * value
            cubes += value * value * value
            reaching += value >= as_much
        near_shifts = np.count_nonzero(near[: back + forth + 1])
        shifts = near_shifts if near[back] else back + forth + 1 - near_shifts
        mean, square, cube = total / shifts, squares / shifts, cubes / shifts
        variance, third = square - mean**2, cube - 3 * mean * square + 2 * mean**3
        values = mean, variance, third, -np.log1p(-reaching / shifts), mean**2, mean * whole, whole**2
        for column, value in enumerate(values):
            sums[loci.trait[locus], column] += value
