"""Regions and activity from a peak-by-cell matrix."""

from typing import Any

import numpy as np
import polars as pl

from cislink.cells.matrices import peak_activity
from cislink.elements.activity import with_h3k27ac
from cislink.elements.regions import Regions, tidy_regions
from cislink.elements.signals import measure
from cislink.genome.chromosomes import require_shared
from cislink.genome.intervals import extents
from cislink.pipeline.stages.cell_groups import depth_facts, labels_of
from cislink.pipeline.stages.signals import signals_of
from cislink.pipeline.task import Job


def grouped_regions(job: Job, genes: pl.DataFrame) -> tuple[Regions, dict[str, Any], dict[str, str]]:
    """The regions, facts about each group, and the groups that are skipped."""
    path = job.files["matrix"]
    grouped = peak_activity(path, labels_of(job.files["cells"], job.args["group_column"]))
    require_shared(extents(grouped.peaks), path, extents(genes), "the annotation")

    for group, activity in zip(grouped.groups, grouped.activity):
        marks = measure(grouped.peaks, signals_of(job, job.args["signals"][group]))
        for coverage in marks.values():
            activity[:] = with_h3k27ac(activity, coverage.rpkm, coverage.measured)
    kept = np.flatnonzero(grouped.counts)
    facts = {grouped.groups[at]: depth_facts(grouped.cells[at], grouped.counts[at]) for at in kept}
    skipped = {group: "the matrix has no count for any of its cells" for group in grouped.groups if group not in facts}
    return (
        tidy_regions(grouped.peaks, list(facts), grouped.activity[kept] if skipped else grouped.activity),
        facts,
        skipped,
    )
