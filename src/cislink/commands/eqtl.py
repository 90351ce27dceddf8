"""`cislink benchmark eqtl`: a run's scores against fine-mapped eQTLs."""

from collections.abc import Sequence
from pathlib import Path

from cislink.analysis.eqtl.eqtl_files import match_eqtls, read_eqtls
from cislink.analysis.eqtl.recall import EqtlOptions, EqtlRecall, eqtl_recall
from cislink.commands.steps import PlannedRun
from cislink.commands.writing import write_figure, write_findings, write_record
from cislink.results.destinations import analysis_files
from cislink.results.folder import FinishedRun


def check(planned: PlannedRun, eqtls: Path) -> None:
    match_eqtls(read_eqtls(eqtls), planned.genes, eqtls, planned.assembly)


def run(
    results: FinishedRun,
    outdir: Path,
    eqtls: Path | Sequence[Path],
    *,
    options: EqtlOptions | None = None,
    samples: Sequence[str] | None = None,
) -> EqtlRecall:
    from cislink.report.figures.eqtl import recall_figure

    paths = [eqtls] if isinstance(eqtls, Path) else eqtls
    options = EqtlOptions() if options is None else options
    with analysis_files(results, outdir, "eqtl", (*paths, options.coaccessibility)) as folder:
        found = eqtl_recall(results, paths, options, samples)
        write_record(folder, "eqtl", results, inputs={"eqtls": paths, "coaccessibility": options.coaccessibility})
        write_findings(folder, found)
        write_figure(folder, "recall", recall_figure(found.curves))
    return found
