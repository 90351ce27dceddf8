"""`cislink benchmark eqtl`: a run's scores against fine-mapped eQTLs."""

from collections.abc import Sequence
from pathlib import Path

from cislink.analysis.eqtl.eqtl_files import match_eqtls, read_eqtls
from cislink.analysis.eqtl.recall import EqtlOptions, EqtlRecall, eqtl_recall
from cislink.commands.steps import PlannedRun
from cislink.commands.writing import Paths, analysis_output, as_paths
from cislink.results.folder import FinishedRun

_DEFAULTS = EqtlOptions()


def check(planned: PlannedRun, eqtls: Path) -> None:
    match_eqtls(read_eqtls(eqtls), planned.genes, eqtls, planned.assembly)


def run(
    results: FinishedRun,
    outdir: Path,
    eqtls: Paths,
    options: EqtlOptions = _DEFAULTS,
    samples: Sequence[str] | None = None,
) -> EqtlRecall:
    from cislink.report.figures.eqtl import recall_figure

    with analysis_output(results, outdir, "eqtl", eqtls=eqtls, coaccessibility=options.coaccessibility) as output:
        found = eqtl_recall(results, as_paths(eqtls), options, samples)
        output.write_findings(found)
        output.write_figure("recall", recall_figure(found.curves))
    return found
