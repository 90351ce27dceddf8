"""Cooler's `.cool` and `.mcool` formats (Abdennur and Mirny 2020), from a disk or a web server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from cislink.base.errors import InputError
from cislink.contacts.contact_map import ContactMap
from cislink.contacts.normalise import BEST_FIRST, normalised
from cislink.contacts.pixels import Piece
from cislink.contacts.reader import ContactSource, choose_resolution, damaged
from cislink.contacts.remote import is_url, open_bytes

PIXELS_AT_ONCE = 1 << 20


class CoolFile(ContactSource):
    def __init__(self, location: str | Path, resolution: int | None, group: str = "/") -> None:
        super().__init__(location)
        with self._opened() as file:
            maps = _maps_in(file[group]) if group in file else {}
            if not maps:
                raise InputError(
                    f"this HDF5 file has no cooler map with equal bins at '{group}'. Give a .cool or .mcool file.",
                    location,
                )
            self.format = "cool" if "pixels" in file else "mcool"
            self.resolution = choose_resolution(maps, resolution, location)
            self._group = maps[self.resolution]
            chroms = file[self._group]["chroms"]
            self.lengths = dict(zip(chroms["name"].asstr("utf-8")[:], chroms["length"][:].tolist()))
        self.chromosomes = list(self.lengths)
        self._numbers = {name: number for number, name in enumerate(self.lengths)}

    def _read(self, name: str, reach_bins: int) -> ContactMap | None:
        with self._opened() as file:
            cool, number = file[self._group], self._numbers[name]
            low, high = cool["indexes/chrom_offset"][number : number + 2].tolist()
            return normalised(lambda: _counts(cool, low, high), _stored(cool, low, high), self.resolution, reach_bins)

    @contextmanager
    def _opened(self) -> Iterator[h5py.File]:
        try:
            with (
                open_bytes(self.location) as stream,
                h5py.File(stream if is_url(self.location) else self.location, locking=False) as file,
            ):
                yield file
        except InputError:
            raise
        except (OSError, KeyError, ValueError, RuntimeError) as error:
            raise damaged(self.location, error) from None


def _maps_in(group: h5py.Group) -> dict[int, str]:
    """Each resolution's group. Early multi-resolution files keep them at the top, named by zoom level."""
    groups = [group] if "pixels" in group else group.get("resolutions", group).values()
    sizes = {each.name: each.attrs.get("bin-size") for each in groups if isinstance(each, h5py.Group)}
    return {int(size): name for name, size in sizes.items() if str(size).isdecimal()}


def _stored(cool: h5py.Group, low: int, high: int) -> Iterator[tuple[str, np.ndarray]]:
    """Cooler's own weights multiply the counts; those taken over from a `.hic` file divide them."""
    for name in BEST_FIRST:
        if name in cool["bins"]:
            column = cool["bins"][name]
            weights = column[low:high].astype(float)
            divides = column.attrs.get("divisive_weights", name != "weight")
            yield name, weights if divides else 1 / np.where(weights > 0, weights, np.nan)


def _counts(cool: h5py.Group, low: int, high: int) -> Iterator[Piece]:
    starts = cool["indexes/bin1_offset"][low : high + 1].astype(np.int64)
    partners, counts = cool["pixels/bin2_id"], cool["pixels/count"]
    if starts[-1] > min(len(partners), len(counts)):
        raise ValueError("its index points past its pixels")
    for start in range(starts[0], starts[-1], PIXELS_AT_ONCE):
        end = min(start + PIXELS_AT_ONCE, starts[-1])
        first = np.repeat(np.arange(high - low, dtype=np.int32), np.diff(starts.clip(start, end)))
        second = partners[start:end].astype(np.int64, copy=False) - low
        inside = (first <= second) & (second < high - low)
        yield first[inside], second[inside], counts[start:end][inside]
