from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np

from cislink.elements.activity import with_h3k27ac
from cislink.elements.regions import tidy_regions
from cislink.elements.signal_checks import add_signals
from cislink.elements.signals import count_replicates, measure, source_of
from cislink.genome.intervals import with_one_spelling
from cislink.pipeline.decoded import reads_by_sample
from cislink.pipeline.element_sets import NewElementSet
from cislink.pipeline.settings import Settings
from cislink.pipeline.stage import Blocklist, ChromSizes, Expression, GeneFolder, Given, SampleFile


def run(
    out: Path,
    genes: GeneFolder,
    matrix: Annotated[Path, Given("Peak-by-cell counts.")],
    cells: Annotated[Path, Given("The table of barcodes and groups, or the AnnData file that has them.")],
    settings: Settings,
    reads: Annotated[Sequence[SampleFile], "A group's H3K27ac, as cislink-reads wrote it."] = (),
    expression: Expression = (),
    blocklist: Blocklist = None,
    chrom_sizes: ChromSizes = None,
) -> None:
    """Take elements from a peak-by-cell matrix, with the activity of each cell group."""
    from cislink.cells.groups import depth_facts, labels_of
    from cislink.cells.matrix_files import peak_activity

    new, marks = NewElementSet(genes, matrix.name), reads_by_sample(reads)
    grouped = peak_activity(matrix, labels_of(cells, settings.group_column))
    for group, activity, size, counts in zip(grouped.groups, grouped.activity, grouped.cells, grouped.counts):
        if not counts:
            new.skipped[group] = "the matrix has no count for any of its cells"
            continue
        new.facts[group] = depth_facts(size, counts)
        if group in marks:
            add_signals(new.assembly, signals := marks[group].signals(), new.genes)
            (coverage,) = measure(grouped.peaks, signals).values()
            activity[:] = with_h3k27ac(activity, coverage.rpkm, coverage.measured)
    kept = grouped.activity[np.flatnonzero(grouped.counts)] if new.skipped else grouped.activity
    table = tidy_regions(grouped.peaks, list(new.facts), kept)
    table = new.checked(table, matrix, chrom_sizes, blocklist, settings.merge_overlaps)
    peaks = with_one_spelling(grouped.peaks)
    new.replicates.add_counts("atac", grouped.groups, grouped.raw, peaks, table.table)
    for group in filter(marks.get, table.samples):
        files = [signal for _, signal in marks[group].signals()["h3k27ac"]]
        new.replicates.add(group, "h3k27ac", count_replicates(table.table, files), source_of(files) == "reads")
    new.add_expression(table.samples, expression, [SampleFile(None, cells)], settings.group_column)
    new.add_promoter_activity(table)
    new.save(out, table, {group: ["atac", "h3k27ac"] if group in marks else ["atac"] for group in table.samples})
