from pathlib import Path

from cislink.pipeline.stage import PUBLISHED, ResultsFolder
from cislink.results.folder import FinishedRun


def run(out: Path, results: ResultsFolder) -> None:
    """Write links and activity as tracks for genome browsers."""
    from cislink.report.tracks import write_tracks

    write_tracks(FinishedRun(results), out / PUBLISHED)
