from pathlib import Path
from typing import Annotated

from cislink.elements.regions import read_regions
from cislink.pipeline.element_sets import NewElementSet
from cislink.pipeline.settings import Settings
from cislink.pipeline.stage import AsStare, Blocklist, ChromSizes, Expression, GeneFolder, Given


def run(
    out: Path,
    genes: GeneFolder,
    regions: Annotated[Path, Given("A table with one activity column a sample, or a peak file.")],
    settings: Settings,
    expression: Expression = (),
    blocklist: Blocklist = None,
    chrom_sizes: ChromSizes = None,
    as_stare: AsStare = False,
) -> None:
    """Take elements and their activity from a table of regions."""
    new, table = NewElementSet(genes, regions.name), read_regions(regions, settings.activity_columns, as_stare)
    table = new.checked(table, regions, chrom_sizes, blocklist, settings.merge_overlaps, not as_stare)
    new.add_expression(table.samples, expression)
    if not as_stare:
        new.add_promoter_activity(table)
    new.save(out, table)
