from pathlib import Path
from typing import Annotated

from cislink.elements.regions import read_regions
from cislink.elements.replicates import UNNAMED_ASSAY
from cislink.pipeline.element_sets import NewElementSet
from cislink.pipeline.settings import Settings
from cislink.pipeline.stage import Blocklist, ChromSizes, Expression, GeneFolder, Given


def run(
    out: Path,
    genes: GeneFolder,
    regions: Annotated[Path, Given("A table with one activity column per sample, or a peak file.")],
    settings: Settings,
    expression: Expression = (),
    blocklist: Blocklist = None,
    chrom_sizes: ChromSizes = None,
    as_given: Annotated[bool, "Take starts, values and titles as they stand, whatever tool wrote the table."] = False,
    allow_silent: Annotated[bool, "Accept a sample without any activity, if another has some."] = False,
    no_promoter_activity: Annotated[bool, "Skip the promoters' activity, which gABC does not need."] = False,
) -> None:
    """Take elements and their activity from a table of regions."""
    new, given = NewElementSet(genes, regions.name), read_regions(regions, settings.activity_columns, as_given)
    table = new.checked(given, regions, chrom_sizes, blocklist, settings.merge_overlaps, each_active=not allow_silent)
    if given.counts is not None:
        new.replicates.add_counts(UNNAMED_ASSAY, given.samples, given.counts, given.table, table.table)
    new.add_expression(table.samples, expression)
    if not no_promoter_activity:
        new.add_promoter_activity(table)
    new.save(out, table)
