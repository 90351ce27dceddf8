"""The optional analyses. Their inputs are checked now, long before they run."""

from collections.abc import Sequence

from cislink.analysis.registry import ANALYSES
from cislink.commands.steps import PlannedRun, check_analysis
from cislink.genome.assemblies import assembly_of_genes
from cislink.pipeline.handover import read_and_keep
from cislink.pipeline.planning.planner import PlannedSet, Planner
from cislink.tfs.motif_files import read_motifs


def plan_analyses(planner: Planner, sets: Sequence[PlannedSet], results: Sequence[str]) -> None:
    settings, samples = planner.settings, [sample for planned in sets for sample in planned.samples]
    path = planner.path("motifs")
    motifs = len(read_and_keep(read_motifs, path, settings.motif_sites)) if path else 0
    first = sets[0]
    annotation = planner.paths[first.samples[0].annotation or planner.request.files["annotation"]]
    assembly = assembly_of_genes(annotation, first.genes, settings.genome, check=settings.check_assembly)
    assembly.add_lengths(first.source, first.lengths)
    run = PlannedRun(first.genes, len(samples), sum(bool(sample.expression) for sample in samples), motifs, assembly)
    for name, analysis in ANALYSES.items():
        if getattr(settings, analysis.switch):
            given = planner.request.files
            files = {argument: given[setting] for argument, setting in analysis.files.items() if setting in given}
            check_analysis(name, run, {argument: planner.paths[location] for argument, location in files.items()})
            planner.add("analyse", name, {"analysis": name}, files, results=results)
