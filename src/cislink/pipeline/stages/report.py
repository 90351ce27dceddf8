import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cislink.pipeline.stage import PUBLISHED, ResultsFolder, Threads, published
from cislink.results import file_names
from cislink.results.folder import FinishedRun


def run(
    out: Path,
    results: ResultsFolder,
    analysis: Annotated[Sequence[Path], "What cislink-analyse wrote; repeat for each."] = (),
    threads: Threads = 1,
) -> None:
    """Write report.html."""
    from cislink.report.page import write_report

    with tempfile.TemporaryDirectory(dir=out) as scratch:
        for folder in (results, *(own / PUBLISHED for own in analysis)):
            shutil.copytree(folder.resolve(), scratch, copy_function=os.symlink, dirs_exist_ok=True)
        write_report(FinishedRun(Path(scratch)), published(out, file_names.REPORT), threads)
