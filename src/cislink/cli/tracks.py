"""`cislink tracks`: browser tracks for a finished run."""

from pathlib import Path

from cislink.base.errors import InputError
from cislink.base.progress import say
from cislink.cli.analysis_options import ResultsFolder, Samples
from cislink.cli.report import Elsewhere


def tracks(results: ResultsFolder = Path("results"), outdir: Elsewhere = None, sample: Samples = None) -> None:
    """Write links (BEDPE, interact) and activity (bedGraph) for IGV and the UCSC browser.

    \b
    Example:
      cislink tracks --results results --sample K562
    """
    from cislink.report.tracks import TRACKS, write_tracks
    from cislink.results.checks.findings import has_elements
    from cislink.results.destinations import beside_results
    from cislink.results.file_names import SAMPLES
    from cislink.results.folder import FinishedRun

    opened = FinishedRun(results)
    if not has_elements(opened.run):
        raise InputError("this run has neither elements nor links. Run it with --input or --regions.", results)
    with beside_results(opened, outdir, "tracks").receiving() as scratch:
        write_tracks(opened, scratch, sample)
    say(f"The tracks are in {(outdir if outdir else results) / SAMPLES}/*/{TRACKS}.")
