"""Elements from a table of regions, or from the genes' promoter windows."""

import numpy as np

from cislink.elements.regions import Regions, read_regions
from cislink.elements.usable import require_activity, require_activity_column, require_room_for_motifs
from cislink.files.names import safe_names
from cislink.genome.bed import widths_of
from cislink.genome.chromosomes import require_shared
from cislink.genome.intervals import extents
from cislink.pipeline.handover import read_and_keep
from cislink.pipeline.planning.expression import plan_expression
from cislink.pipeline.planning.genes import check_intervals, plan_genes
from cislink.pipeline.planning.planner import PlannedSample, PlannedSet, Planner

PROMOTERS = "promoters"


def plan_regions(planner: Planner) -> PlannedSet:
    settings, path = planner.settings, planner.path("regions")
    for_stare = planner.stare is not None
    if path and settings.models:
        require_activity_column(path, settings.activity_columns)
    regions = read_and_keep(read_regions, path, settings.activity_columns, for_stare) if path else None
    genes_task, genes = plan_genes(planner, planner.request.files["annotation"])
    check_intervals(planner, planner.request.files.get("blocklist"), genes)
    names = regions.samples if regions else [PROMOTERS]
    shared = {
        "contacts": settings.contacts,
        "contact_resolution": settings.contact_resolution,
        "expression": settings.expression,
    }
    samples = [PlannedSample(name, folder, **shared) for name, folder in zip(names, safe_names(names))]  # type: ignore[arg-type]
    args, files = plan_expression(planner, samples, genes)
    args |= (
        planner.values("activity_columns", "merge_overlaps") | {"for_stare": for_stare}
        if regions
        else {"samples": names, "bed": planner.stare and planner.stare.promoters} | planner.values("tf_window")
    )
    files |= planner.files("regions" if regions else "fasta", "blocklist", "chrom_sizes")
    task = planner.add("regions", "", args, files, genes=[genes_task])
    planned = PlannedSet("regions" if regions else PROMOTERS, task, genes, samples, source=str(path))
    if regions:
        planned.extents = extents(regions.table)
        require_shared(planned.extents, path, extents(genes), planner.path("annotation"))
        require_activity(regions, path, in_every_sample=not for_stare)
    _check_widths(planner, regions)
    return planned


def _check_widths(planner: Planner, regions: Regions | None) -> None:
    if path := planner.path("motifs"):
        from cislink.tfs.motif_files import read_motifs

        motifs = read_and_keep(read_motifs, path, planner.settings.motif_sites)
        widths = widths_of(regions.table) if regions else np.array([planner.settings.tf_window + 1])
        require_room_for_motifs(widths, [len(motif) for motif in motifs], planner.path("regions"))
