"""Refusing regions that could only give empty results."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cislink.base.errors import InputError, examples
from cislink.elements.activity_columns import NO_COLUMNS, activity_columns
from cislink.elements.peak_formats import peak_layout
from cislink.elements.regions import Regions


def require_activity_column(path: Path, choice: str | None) -> None:
    layout = peak_layout(path)
    if layout.rows and not activity_columns(layout, choice):
        remedy = "" if choice == NO_COLUMNS else " Add a column of numbers after the coordinates."
        raise InputError(f"links need an activity column, and there is none.{remedy}", path)


def require_activity(regions: Regions, path: Path | None = None, in_every_sample: bool = True) -> None:
    silent = [sample for sample, values in zip(regions.samples, regions.activity) if not values.any()]
    if len(silent) == len(regions.samples) or (silent and in_every_sample):
        raise InputError(
            f"the activity of {examples(silent)} is 0 in every region, so it cannot be scored. "
            "Use only columns that hold signal.",
            path,
        )


def require_room_for_motifs(widths: np.ndarray, motif_lengths: Sequence[int], path: Path | None = None) -> None:
    """A motif has no affinity to a region that is shorter than itself."""
    width, length = np.median(widths), np.median(motif_lengths)
    if width < length:
        raise InputError(
            f"most regions are too short to hold a motif: their median width is {width:g}, and the motifs' "
            f"{length:g} bases. Give whole peaks instead of summits, or widen the regions.",
            path,
        )
