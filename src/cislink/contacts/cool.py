"""Cooler's `.cool`, `.mcool` and `.scool` formats (Abdennur and Mirny 2020), from a disk or a URL."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np
from cooler import Cooler

from cislink.base.errors import InputError, examples
from cislink.contacts.companions import BEST_FIRST
from cislink.contacts.contact_map import ContactMap
from cislink.contacts.normalise import normalised
from cislink.contacts.pixels import Piece
from cislink.contacts.reader import ContactSource, choose_resolution
from cislink.contacts.remote import is_url, open_bytes
from cislink.files.text import reading

PIXELS_AT_ONCE = 1 << 20


class CoolFile(ContactSource):
    def __init__(self, location: str | Path, resolution: int | None, group: str = "/") -> None:
        super().__init__(location)
        with self._opened() as file:
            maps = _maps_in(file[group]) if group in file else {}
            if not maps:
                cells = [f"{Path(location).name}::/cells/{cell}" for cell in file.get("cells", ())]
                advice = f"Name one, such as {examples(cells, 2)}" if cells else "Give a map with bins of one size"
                raise InputError(f"this HDF5 file has no cooler map with equal bins at '{group}'. {advice}.", location)
            self.format = "mcool" if "resolutions" in file or len(maps) > 1 else "cool"
            self.resolution = choose_resolution(maps, resolution, location)
            self._group = maps[self.resolution]
            self.lengths = {str(name): int(size) for name, size in Cooler(file[self._group]).chromsizes.items()}
        self.chromosomes = list(self.lengths)

    def _read(self, name: str, reach_bins: int) -> ContactMap | None:
        with self._opened() as file:
            group = file[self._group]
            cooler = Cooler(group)
            low, high = cooler.extent((name, None, None))
            balance = partial(normalised, partial(_counts, cooler, group, low, high))
            found = balance(_stored(group["bins"], low, high), self.resolution, reach_bins)
            if found and found.factors is not None and _is_upside_down(found.factors, found.pixels.row_sums):
                return balance([(found.normalisation, 1 / found.factors)], self.resolution, reach_bins)
            return found

    @contextmanager
    def _opened(self) -> Iterator[h5py.File]:
        with (
            reading(self.location, KeyError, IndexError, ValueError, RuntimeError),
            open_bytes(self.location) as stream,
            h5py.File(stream if is_url(self.location) else self.location, locking=False) as file,
        ):
            yield file


def _maps_in(group: h5py.Group) -> dict[int, str]:
    """Each resolution's group. Cooler's own listing misses the files of its early versions."""
    groups = [group] if "pixels" in group else group.get("resolutions", group).values()
    sizes = {each.name: each.attrs.get("bin-size") for each in groups if isinstance(each, h5py.Group)}
    return {int(size): name for name, size in sizes.items() if str(size).isdecimal()}


def _stored(bins: h5py.Group, low: int, high: int) -> Iterator[tuple[str, np.ndarray]]:
    """Cooler's own weights multiply the counts; those taken over from a `.hic` file divide them."""
    for name in (name for name in BEST_FIRST if name in bins):
        weights = bins[name][low:high].astype(float)
        divides = bins[name].attrs.get("divisive_weights", name != "weight")
        yield name, weights if divides else 1 / np.where(weights > 0, weights, np.nan)


def _is_upside_down(factors: np.ndarray, row_sums: np.ndarray) -> bool:
    """Some converters invert the weights without saying so. Row sums then fall with the square of the factors."""
    covered = np.flatnonzero(row_sums)
    (variance, covariance), _ = np.cov(np.log(factors[covered]), np.log(row_sums[covered]))
    return bool(covariance < -1.5 * variance)


def _counts(cooler: Cooler, group: h5py.Group, low: int, high: int) -> Iterator[Piece]:
    """Whole rows at a time, so that the parts of a pixel that was split over several entries can be added up."""
    starts = group["indexes/bin1_offset"][low : high + 1].astype(np.int64)
    cuts = starts[np.unique(starts // PIXELS_AT_ONCE, return_index=True)[1]]
    for start, end in pairwise([*cuts, starts[-1]]):
        pixels = cooler.pixels()[["bin2_id", "count"]][start:end]
        first = np.repeat(np.arange(high - low), np.diff(starts.clip(start, end)))
        second, counts = pixels["bin2_id"].to_numpy(np.int64) - low, pixels["count"].to_numpy()
        inside = (first <= second) & (second < high - low)
        first, second, counts = first[inside], second[inside], counts[inside]
        keys = first << 32 | second
        if (keys[1:] <= keys[:-1]).any():
            _, kept, which = np.unique(keys, return_index=True, return_inverse=True)
            first, second, counts = first[kept], second[kept], np.bincount(which, counts)
        yield first, second, counts
