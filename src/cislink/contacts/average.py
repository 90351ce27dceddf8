"""The average of several cell types' maps, for a sample that has none of its own (Fulco et al. 2019)."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.base.progress import warn
from cislink.contacts.contact_map import ContactMap, Kind
from cislink.contacts.fit import chosen_chromosomes, chromosome_wise, fit_power_law
from cislink.contacts.folders import require_empty, write_folder
from cislink.contacts.powerlaw import PowerLaw
from cislink.contacts.reader import ContactSource
from cislink.genome.assemblies import Assembly
from cislink.genome.chromosomes import require_shared

COMMON_DECAY = PowerLaw(0.876, 5.41)
FEWEST_MAPS = 3
REACH = 5_000_000
ROWS_AT_ONCE = 1000


def average_maps(
    sources: Sequence[ContactSource], folder: Path, chromosomes: Sequence[str] | None = None, reach: int = REACH
) -> list[PowerLaw]:
    """Write the average, out to `reach` bp, as a folder that opens as an average. Returns each map's own fit."""
    _require_alike(sources)
    if not 0 < reach <= limits.WINDOW:
        raise InputError(f"the reach must be from 1 to {limits.WINDOW:,} bp, not {reach:,}.")
    require_empty(folder)
    with ExitStack() as stack:
        maps = [stack.enter_context(chromosome_wise(source)) for source in sources]
        for source, each in zip(sources[1:], maps[1:]):
            require_shared(each.chromosomes, source.location, maps[0].chromosomes, sources[0].location)
        names = chosen_chromosomes(maps, chromosomes)
        laws = [fit_power_law(each) for each in maps]
        write_folder(folder, ".bed", ((name, rows) for name in names for rows in _average(maps, laws, name, reach)))
    return laws


def _require_alike(sources: Sequence[ContactSource]) -> None:
    if len(sources) < 2:
        raise InputError("averaging needs at least two maps.")
    first, assembly = sources[0], Assembly()
    for source in sources:
        if source.format == "bedpe":
            raise InputError("BEDPE has no fixed bins, so it cannot be averaged. Leave it out.", source.location)
        if source.resolution != first.resolution:
            raise InputError(
                f"{first.location} is read at {first.resolution} bp but {source.location} at {source.resolution} bp. "
                "Ask for a resolution that all maps have."
            )
        assembly.add_lengths(source.location, source.lengths)


def _average(maps: Sequence[ContactSource], laws: Sequence[PowerLaw], name: str, reach: int) -> Iterator[pl.DataFrame]:
    total, covered = sparse.csr_array((1, 1), dtype=float), []
    for source, law in zip(maps, laws):
        matrix = source.read(name, reach)
        if matrix and matrix.kind is Kind.JUICER_COVERAGE:
            warn(f"{source.location}: {name} has only VC normalisation, and is left out of the average.")
        elif matrix:
            scaled = _rescaled(matrix, law, reach)
            for each in total, scaled:
                each.resize(max(total.shape, scaled.shape))
            total += scaled
            covered.append(matrix.pixels.row_sums > 0)
    fewest = min(FEWEST_MAPS, len(maps))
    if len(covered) < fewest:
        if covered:
            warn(f"{name} is left out: {len(covered)} of the maps have it, and an average needs {fewest}.")
        return
    total.sort_indices()
    covered = [np.pad(bins, (0, total.shape[0] - len(bins))) for bins in covered]
    for top in range(0, total.shape[0], ROWS_AT_ONCE):
        part = total[top : top + ROWS_AT_ONCE].tocoo()
        x, y = part.row.astype(np.int64) + top, part.col.astype(np.int64)
        # An absent pixel counts as 0, unless the map has nothing at all in one of its bins.
        informed = np.sum([bins[x] & bins[y] for bins in covered], axis=0)
        rows = {"x": x * maps[0].resolution, "y": y * maps[0].resolution, "value": np.float32(part.data / informed)}
        yield pl.DataFrame(rows).filter(informed >= fewest)


def _rescaled(matrix: ContactMap, law: PowerLaw, reach: int) -> sparse.csr_array:
    """The upper triangle as contact frequencies, with the map's own decay exchanged for the common one."""
    pixels = matrix.pixels
    offsets = pixels.columns - np.repeat(np.arange(pixels.bins, dtype=np.int32), np.diff(pixels.starts))
    distances = np.arange(reach // matrix.resolution + 1) * matrix.resolution
    kept = np.flatnonzero((offsets >= 0) & (offsets < len(distances)))
    values = pixels.values[kept] * (COMMON_DECAY(distances) / law(distances) / matrix.unit())[offsets[kept]]
    upper = values, pixels.columns[kept], np.searchsorted(kept, pixels.starts)
    return sparse.csr_array(upper, shape=(pixels.bins, pixels.bins))
