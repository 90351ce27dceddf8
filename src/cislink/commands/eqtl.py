"""`cislink benchmark eqtl`: a run's scores against fine-mapped eQTLs."""

from collections.abc import Sequence
from pathlib import Path

from cislink.analysis.eqtl_files import match_eqtls, read_eqtls
from cislink.analysis.eqtl_recall import EqtlOptions, EqtlRecall, eqtl_recall
from cislink.commands.steps import PlannedRun
from cislink.commands.writing import write_figures, write_findings
from cislink.results.folder import Results


def check(planned: PlannedRun, eqtls: Path) -> None:
    match_eqtls(read_eqtls(eqtls), planned.genes, eqtls)


def run(
    results: Results,
    outdir: Path,
    eqtls: Path | Sequence[Path],
    *,
    options: EqtlOptions | None = None,
    samples: Sequence[str] | None = None,
) -> EqtlRecall:
    from cislink.report.figures.eqtl import recall_figure

    found = eqtl_recall(results, [eqtls] if isinstance(eqtls, Path) else eqtls, options, samples)
    write_findings(outdir, found)
    write_figures(outdir, recall=recall_figure(found.curves))
    return found
