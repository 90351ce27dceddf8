"""`cislink run`: the whole pipeline on one machine."""

import fcntl
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from cislink.base.errors import InputError
from cislink.base.progress import progress, say
from cislink.base.threads import available_cores
from cislink.files.atomic import link_or_copy, make_folder, remove_if_empty, scratch_in
from cislink.interop.stare_names import StareRun
from cislink.pipeline.locations import locate, locate_all
from cislink.pipeline.planning.plan import make_plan
from cislink.pipeline.request import make_request
from cislink.pipeline.scheduler import Scheduler
from cislink.pipeline.settings import Settings
from cislink.pipeline.task import LATE_STAGES, PUBLISHED, SUMMARY, Task
from cislink.results import layout
from cislink.results.destinations import added_results, new_results, refuse_foreign_analyses
from cislink.results.failures import analysis_failures, failure_message

_OWN_WORKDIR = ".cislink-work"


def run_pipeline(settings: Settings, params_file: Path | None = None) -> str:
    """Write the results folder, and return the closing summary. `params_file` is where the settings came from."""
    if not settings.outdir:
        raise InputError("give the results folder, with --outdir.")
    outdir = Path(settings.outdir)
    # A kept work folder must not share its files with results that the user may edit.
    copy = shutil.copyfile if settings.workdir else link_or_copy
    with _work_folder(outdir, settings.workdir) as workdir:
        new_results(outdir).refuse_foreign((layout.RUN_RECORD, layout.ALL_LINKS, layout.REPORT))
        tasks, scheduler = _prepare(settings, workdir, None)
        new_results(outdir).refuse_inputs([*scheduler.paths.values(), *([params_file] if params_file else [])])
        analyses = [task.args["analysis"] for task in tasks if task.stage == "analyse"]
        refuse_foreign_analyses(outdir, analyses)
        with progress("cislink", len(tasks)) as report:
            for late, destination in ((False, new_results(outdir)), (True, added_results(outdir))):
                phase = [task for task in tasks if (task.stage in LATE_STAGES) == late]
                scheduler.run(phase, report)
                with scratch_in(outdir / _OWN_WORKDIR) as scratch:
                    _gather([scheduler.folders[task.id] for task in phase], scratch, copy)
                    destination.publish(scratch)
        summary = (scheduler.folders["merge"] / SUMMARY).read_text(encoding="utf-8")
        failures = analysis_failures(outdir, analyses)
        for task in tasks if failures else ():  # The cause may pass, so a kept work folder must not keep a failure.
            if task.stage == "report" or task.args.get("analysis") in failures:
                shutil.rmtree(scheduler.folders[task.id])
    if failures:
        say(summary.rstrip())
        raise InputError(failure_message(outdir, failures))
    return summary


def _gather(folders: Iterable[Path], target: Path, copy: Callable[[str, str], object]) -> None:
    for folder in folders:
        if (folder / PUBLISHED).is_dir():
            shutil.copytree(folder / PUBLISHED, target, copy_function=copy, dirs_exist_ok=True)


def run_for_stare(settings: Settings, stare: StareRun, outdir: Path) -> str:
    """Write only STARE's files, and return the closing summary."""
    tasks, scheduler = _prepare(settings, outdir / _OWN_WORKDIR, stare)
    with progress("cislink", len(tasks)) as report:
        scheduler.run(tasks, report)
    _gather(scheduler.folders.values(), outdir, os.replace)
    summary = (scheduler.folders["merge"] / SUMMARY).read_text(encoding="utf-8")
    shutil.rmtree(outdir / _OWN_WORKDIR)
    return summary


def _prepare(settings: Settings, workdir: Path, stare: StareRun | None) -> tuple[list[Task], Scheduler]:
    threads, downloads = settings.threads or available_cores(), workdir / "downloads"
    request = make_request(settings, locate(settings.input, downloads) if settings.input else None)
    paths = locate_all(request, downloads)
    tasks = make_plan(request, paths, threads, stare)
    return tasks, Scheduler(tasks, paths, workdir, threads)


@contextmanager
def _work_folder(outdir: Path, chosen: str | None) -> Iterator[Path]:
    """Our own work folder stays only after an interruption or a fault, from which the next run picks up."""
    created, own = make_folder(outdir), outdir / _OWN_WORKDIR
    resumed = own.exists()
    try:
        with _alone_in(own), _alone_in(Path(chosen)) if chosen else nullcontext():
            yield Path(chosen) if chosen else own
    except InputError:
        if not resumed:
            shutil.rmtree(own, ignore_errors=True)
            remove_if_empty(created)
        raise
    shutil.rmtree(own)


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    make_folder(folder)
    with (folder / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                "another cislink run is writing here. Wait for it, or choose another folder.", folder
            ) from None
        except OSError:
            pass  # Some cluster file systems have no locks.
        yield
