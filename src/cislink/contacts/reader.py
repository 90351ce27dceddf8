"""What the readers of all formats have in common."""

import math
from collections.abc import Collection, Sequence
from pathlib import Path

from cislink.base.errors import InputError, examples
from cislink.base.progress import warn
from cislink.contacts.band import PSEUDOCOUNT_FLAT_WITHIN
from cislink.contacts.companions import companion_names
from cislink.contacts.contact_map import ContactMap
from cislink.contacts.folders import LENGTHS, files_by_chromosome
from cislink.genome.chromosomes import alias, match_names

USUAL_RESOLUTION = 5000
FINEST_RESOLUTION = 100


class ContactSource:
    """A contact map that has been recognised but not yet read. It holds no open file."""

    format: str
    resolution: int
    chromosomes: Sequence[str] = ()  # none where only reading the whole file would tell
    is_average = False
    needs_splitting = False
    caution: str | None = None  # something that the user should be told once

    def __init__(self, location: str | Path) -> None:
        self.location = location
        self.lengths: dict[str, int] = {}

    def read(self, chrom: str, reach: int, strict: bool = False) -> ContactMap | None:
        """A chromosome, under any alias, out to `reach` bp (at least 1 Mb). None if it has no usable contacts.

        Unless `strict`, the later of a pair's two values in a dump counts, as in STARE.
        """
        if self.needs_splitting:
            raise ValueError(f"{self.location} must be split before it is read")
        name = match_names([chrom], self.chromosomes).get(chrom)
        if name is None:
            return None
        matrix = self._read(name, max(reach, PSEUDOCOUNT_FLAT_WITHIN) // self.resolution + 1)
        if matrix and matrix.pixels.conflict:
            one, other = matrix.boundaries()[list(matrix.pixels.conflict)]
            problem = f"the contact between {name}:{one:,} and {name}:{other:,} is given twice, with different values."
            if strict or self.format != "dump":
                raise InputError(f"{problem} Keep one value per pair of bins.", self.location)
            warn(f"{self.location}: {problem} The later value of such a pair is used, as STARE does.")
        return matrix if matrix and matrix.pixels.off_diagonal else None

    def parts(self) -> dict[str, list[str]]:
        """For a folder: by each chromosome's alias, the entries that it needs. Some of them open as the same map."""
        folder = Path(self.location)
        if not folder.is_dir():
            return {}
        lengths = [LENGTHS] if (folder / LENGTHS).exists() else []
        parts = {}
        for name, paths in files_by_chromosome(folder).items():
            files = (path.with_name(each) for path in paths for each in (path.name, *companion_names(path.name)))
            entries = {file.relative_to(folder).parts[0] for file in files if file.exists()}
            parts[alias(name)] = sorted(entries) + lengths
        return parts

    def split(self, folder: Path) -> None:
        """Write a map that `needs_splitting` as one file a chromosome, in a folder that opens as the same map."""
        raise ValueError(f"{self.location} needs no splitting")

    def _read(self, name: str, reach_bins: int) -> ContactMap | None:
        raise NotImplementedError


def choose_resolution(present: Collection[int], wanted: int | None, location: str | Path) -> int:
    """The wanted resolution, or else the one nearest to 5 kb."""
    listed = examples(sorted(present), len(present))
    if wanted is not None and wanted not in present:
        raise InputError(
            f"the map has no resolution of {wanted} bp. It has: {listed}. Choose one of those, or leave the "
            "resolution unset.",
            location,
        )
    usable = [size for size in present if size >= FINEST_RESOLUTION and wanted in (None, size)]
    if not usable:
        raise InputError(
            f"contacts must be in equal bins of {FINEST_RESOLUTION} bp or more, but the map's bin sizes are: {listed}. "
            "Bin it, for example at 5000 bp.",
            location,
        )
    return min(usable, key=lambda size: (round(abs(math.log(size / USUAL_RESOLUTION)), 9), -size))
