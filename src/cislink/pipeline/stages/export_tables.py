from pathlib import Path

from cislink.pipeline.stage import PUBLISHED, ResultsFolder
from cislink.results.folder import FinishedRun


def run(out: Path, results: ResultsFolder) -> None:
    """Write AnnData files, or the gene-TF matrices as text, as the run asked."""
    from cislink.commands.export import EXPORTS

    finished = FinishedRun(results)
    (out / PUBLISHED).mkdir()
    for name, export in EXPORTS.items():
        if name in finished.run["settings"]["export"]:
            export(finished, out / PUBLISHED)
