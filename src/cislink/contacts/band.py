"""Contacts near the diagonal, ready to be looked up by position."""

from dataclasses import dataclass

import numpy as np

from cislink.base.jit import kernel
from cislink.contacts.contact_map import ContactMap

LEAST_FACTOR = 0.25
PSEUDOCOUNT_FLAT_WITHIN = 1_000_000


@dataclass(frozen=True)
class Band:
    """A treated map: its diagonal replaced, each row divided, and a pseudocount added."""

    contact_map: ContactMap
    diagonal: np.ndarray
    divisors: np.ndarray
    pseudocount: tuple[float, float] | None = None  # slope and intercept of ln(contact) on ln(distance)

    def lookup(self, anchors: np.ndarray, first: np.ndarray, last: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """The contacts of each `anchors[k]` with `positions[first[k]:last[k]]`, concatenated."""
        anchors, first, last = (np.asarray(array, np.int64) for array in (anchors, first, last))
        contacts = np.empty(np.maximum(last - first, 0).sum(), np.float32)
        if not len(contacts):
            return contacts
        low, high = first.min(), last.max()
        if low < 0 or high > len(positions):
            raise IndexError("a slice reaches outside the positions")
        positions = np.asarray(positions[low:high], np.int64)
        pixels, slices = self.contact_map.pixels, (first - low, last - low)
        rows, columns = self.contact_map.bins_of(anchors), self.contact_map.bins_of(positions).astype(np.uint32)
        treated = pixels.starts, pixels.columns, pixels.values, self.diagonal, self.divisors
        _look_up(treated, rows, *slices, columns, contacts)
        if self.pseudocount:
            rows, steps = anchors // self.contact_map.resolution, positions // self.contact_map.resolution
            widest = max(rows.max() - steps.min(), steps.max() - rows.min())
            distances = np.maximum(np.arange(widest + 1) * self.contact_map.resolution, PSEUDOCOUNT_FLAT_WITHIN)
            by_offset = np.exp(np.polyval(self.pseudocount, np.log(distances))).astype(np.float32)
            _add_by_offset(by_offset, rows, *slices, steps, contacts)
        return contacts

    def poorly_covered(self, positions: np.ndarray) -> np.ndarray:
        """Whether each position's bin has a normalisation factor below 0.25, or none."""
        factors = self.contact_map.factors
        if factors is None:
            return np.zeros(len(positions), bool)
        covered = np.append(factors >= LEAST_FACTOR, False)
        return ~covered[np.minimum(positions // self.contact_map.resolution, len(factors))]


@kernel()
def _look_up(
    treated: tuple[np.ndarray, ...],
    rows: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    wanted: np.ndarray,
    contacts: np.ndarray,
) -> None:
    """Spread one row at a time over a dense buffer, which makes each lookup one load."""
    starts, columns, values, diagonal, divisors = treated
    bins = len(diagonal)
    dense = np.zeros(bins + 1, np.float32)
    held, done = bins, 0
    for k in range(len(rows)):
        if last[k] <= first[k]:
            continue
        if rows[k] != held:
            if held < bins:
                for column in columns[starts[held] : starts[held + 1]]:
                    dense[np.uint32(column)] = 0
                dense[held] = 0
            held = rows[k]
            if held < bins:
                for at in range(np.uint64(starts[held]), np.uint64(starts[held + 1])):
                    dense[np.uint32(columns[at])] = values[at]
                dense[held] = diagonal[held]
        scale = 1 / divisors[held] if held < bins else 0.0
        these, out = wanted[first[k] : last[k]], contacts[done:]
        for at in range(len(these)):
            out[at] = dense[these[at]] * scale
        done += len(these)


@kernel()
def _add_by_offset(
    by_offset: np.ndarray,
    rows: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    wanted: np.ndarray,
    contacts: np.ndarray,
) -> None:
    done = 0
    for k in range(len(rows)):
        row, these, out = rows[k], wanted[first[k] : max(first[k], last[k])], contacts[done:]
        for at in range(len(these)):
            out[at] += by_offset[np.uint64(abs(these[at] - row))]
        done += len(these)
