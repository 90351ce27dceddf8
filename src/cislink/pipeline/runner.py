"""`cislink run`: the whole pipeline on one machine."""

import fcntl
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from cislink.base.errors import InputError
from cislink.base.progress import progress, say
from cislink.base.threads import cores_to_use
from cislink.files.atomic import link_or_copy, make_folder, remove_if_empty, scratch_in
from cislink.pipeline import stages
from cislink.pipeline.locations import locate, locate_all
from cislink.pipeline.request import make_request
from cislink.pipeline.settings import Settings
from cislink.pipeline.stage import PUBLISHED
from cislink.pipeline.tasks import StageOptions, Tasks
from cislink.pipeline.wiring import Wiring
from cislink.results import file_names
from cislink.results.destinations import added_results, new_results, refuse_foreign_analyses

OWN_WORKDIR = ".cislink-work"


def run_pipeline(settings: Settings, params_file: Path | None = None) -> str:
    """Write the results folder, and return the closing summary. `params_file` is where the settings came from."""
    if not settings.outdir:
        raise InputError("give the results folder, with --outdir.")
    outdir = Path(settings.outdir)
    # A kept work folder must not share its files with results that the user may edit.
    copy = shutil.copyfile if settings.workdir else link_or_copy
    with _work_folder(outdir, settings.workdir) as workdir:
        new_results(outdir).refuse_foreign((file_names.RUN_RECORD, file_names.ALL_LINKS, file_names.REPORT))
        with wired(settings, workdir, options={}) as run:
            new_results(outdir).refuse_inputs([*run.paths.values(), *([params_file] if params_file else [])])
            refuse_foreign_analyses(outdir, run.check().analyses)
            run.start_shared()
            links, matrices = run.start_links(), run.start_matrices()
            merged = run.merge([*links, *matrices.values(), *run.start_exports(matrices)])
            with scratch_in(outdir / OWN_WORKDIR) as scratch:
                new_results(outdir).publish(gathered([merged], scratch, copy))
            # These start once the results are safe on disk, so that their failure loses nothing.
            added = run.interpret(merged)
            with scratch_in(outdir / OWN_WORKDIR) as scratch:
                added_results(outdir).publish(gathered(added, scratch, copy))
        summary = (merged / stages.merge.SUMMARY).read_text(encoding="utf-8")
        failures = [cause.read_text("utf-8") for folder in added for cause in folder.glob(stages.analyse.FAILURE)]
        if failures:
            for folder in added:
                shutil.rmtree(folder)  # The cause may pass, so a kept work folder must keep no word of the failure.
    if failures:
        say(summary.rstrip())
        raise InputError(f"{''.join(failures)}All other results are in {outdir}.")
    return summary


@contextmanager
def wired(settings: Settings, workdir: Path, options: StageOptions, checksums: bool = True) -> Iterator[Wiring]:
    """Find the inputs, and yield the means to start stages on them."""
    downloads = workdir / "downloads"
    request = make_request(settings, locate(settings.input, downloads) if settings.input else None)
    paths, cores = locate_all(request, downloads), cores_to_use(settings.threads)
    with progress("cislink") as done, closing(Tasks(workdir, cores, done, checksums, options)) as tasks:
        yield Wiring(request, paths, tasks)


def gathered(folders: Iterable[Path], target: Path, copy: Callable[[str, str], object]) -> Path:
    """Put the stages' parts of the results into `target`."""
    for folder in folders:
        if (folder / PUBLISHED).is_dir():
            shutil.copytree(folder / PUBLISHED, target, copy_function=copy, dirs_exist_ok=True)
    return target


@contextmanager
def _work_folder(outdir: Path, chosen: str | None) -> Iterator[Path]:
    """Our own work folder stays only after an interruption or a fault, from which the next run picks up."""
    created, own = make_folder(outdir), outdir / OWN_WORKDIR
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
