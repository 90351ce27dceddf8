"""How contact falls with distance in a map."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from cislink.base import limits
from cislink.base.errors import InputError, examples
from cislink.contacts.contact_map import ContactMap
from cislink.contacts.powerlaw import SHORTEST_DISTANCE, PowerLaw
from cislink.contacts.reader import ContactSource
from cislink.contacts.source import open_contacts
from cislink.genome.chromosomes import alias, in_order, match_names

LONGEST_DISTANCE = 1_000_000
DECAY_POINTS = 40
_TINY = 1e-6


def fit_power_law(
    source: ContactSource,
    chromosomes: Sequence[str] | None = None,
    shortest: int = SHORTEST_DISTANCE,
    longest: int = LONGEST_DISTANCE,
) -> PowerLaw:
    """ABC's fit, over the chromosomes pooled: by default all but Y and the mitochondrion."""
    if not 0 < shortest < longest <= limits.WINDOW:
        raise InputError(f"--shortest must be below --longest, and both must be from 1 to {limits.WINDOW:,} bp.")
    sums, counts = np.zeros((2, max(longest // source.resolution + 1, 2)))
    with chromosome_wise(source) as readable:
        for name in chosen_chromosomes([readable], chromosomes, without=("y", "m")):
            if matrix := readable.read(name, longest):
                these_sums, these_counts = matrix.by_offset(max(longest, source.resolution))
                sums += these_sums / matrix.unit()
                counts += these_counts
    distances = np.arange(len(sums)) * source.resolution
    fitted = (shortest <= distances) & (distances <= longest) & (sums > 0)
    if fitted.sum() < 2 or not counts[1]:
        raise InputError(
            f"a fit needs contacts between neighbouring bins, and at two distances from {shortest:,} to {longest:,} "
            f"bp; this map, in bins of {source.resolution:,} bp, lacks them. Use a finer map or a wider range.",
            source.location,
        )
    slope, scale = np.polyfit(np.log(distances[fitted] + _TINY), np.log(sums[fitted] / counts[1] + _TINY), 1)
    return PowerLaw(float(-slope), float(scale))


def decay(matrix: ContactMap) -> tuple[np.ndarray, np.ndarray]:
    """Up to 40 distances that are even on a log scale, and the mean contact frequency there. Absent pixels are 0."""
    sums, _ = matrix.by_offset(LONGEST_DISTANCE)
    edges = matrix.boundaries()
    covered = np.diff(edges)[matrix.pixels.row_sums > 0].sum() / matrix.resolution
    offsets = np.arange(1, min(len(sums), matrix.covered_span() + 1))
    places = covered * (1 - offsets / (matrix.covered_span() + 1))
    groups = (np.log(offsets) / np.log(len(sums) + 1) * DECAY_POINTS).astype(int)
    totals, room, size = (np.bincount(groups, weights) for weights in (sums[offsets], places, None))
    seen = totals > 0
    distances = np.bincount(groups, offsets)[seen] / size[seen] * matrix.resolution
    return distances, totals[seen] / room[seen] / matrix.unit()


@contextmanager
def chromosome_wise(source: ContactSource) -> Iterator[ContactSource]:
    """The map in a form that lists its chromosomes and reads each without the others."""
    if not source.needs_splitting:
        yield source
        return
    with TemporaryDirectory(prefix="cislink-") as folder:
        source.split(Path(folder))
        parts = open_contacts(folder, source.resolution)
        parts.location = source.location  # for messages
        yield parts


def chosen_chromosomes(
    sources: Sequence[ContactSource], wanted: Sequence[str] | None, without: Sequence[str] = ()
) -> list[str]:
    """The wanted chromosomes, each once, or else all that any of the maps has."""
    present = in_order(name for source in sources for name in source.chromosomes)
    if wanted and (absent := [name for name in wanted if not match_names([name], present)]):
        raise InputError(f"there are no contacts on {examples(absent)}. Choose among {examples(present, 30)}.")
    names = wanted if wanted else [name for name in present if alias(name) not in without]
    return in_order({alias(name): name for name in names}.values())
