"""Running stages on the cores of one machine, and reusing those that an earlier run finished."""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache
from pathlib import Path
from typing import Any, Concatenate, ParamSpec

from cislink.base.errors import InputError
from cislink.files.atomic import files_under
from cislink.pipeline.setting_names import option
from cislink.pipeline.settings import Settings
from cislink.pipeline.stage import files_behind, paths_in, run_stage
from cislink.pipeline.stage_settings import as_options, settings_for

Arguments = ParamSpec("Arguments")
Task = Future[Path]
# Further arguments for every task of a stage, by its name, as `ext.args` gives them under Nextflow.
StageOptions = Mapping[str, Mapping[str, Any]]

# Peak calling holds Python's lock. With this much input, a process of its own is worth starting Python again.
WORTH_A_PROCESS = 50_000_000


class Tasks:
    """A task's folder is named after all that it depends on, and appears only once the task is done."""

    def __init__(
        self, workdir: Path, cores: int, done: Callable[[str], None], checksums: bool, options: StageOptions
    ) -> None:
        self.workdir, self.cores, self.checksums, self._done, self._options = workdir, cores, checksums, done, options
        self.started: list[Task] = []
        # Their names stand for their contents.
        self.made: set[Path] = set()
        self._pool = ThreadPoolExecutor(cores)
        self._failed: Future[BaseException] = Future()

    def start(
        self,
        label: str,
        stage: Callable[Concatenate[Path, Arguments], Any],
        /,
        *_: Arguments.args,
        **arguments: Arguments.kwargs,
    ) -> Task:
        """Tasks begin in the order in which they are started."""
        name = stage.__module__.rpartition(".")[2]
        named = {**arguments, **self._options.get(name, {})}
        if "settings" in named:
            named["settings"] = settings_for(name, named["settings"])
        self.started.append(self._pool.submit(self._run, name, f"{name}-{label}" if label else name, stage, named))
        return self.started[-1]

    def folder(self, task: Task) -> Path:
        """Wait for a task. The first fault of any task ends the wait."""
        futures: list[Future[Any]] = [task, self._failed]
        wait(futures, return_when=FIRST_COMPLETED)
        if self._failed.done():
            raise self._failed.result()
        return task.result()

    def folders(self, tasks: Iterable[Task]) -> list[Path]:
        return [self.folder(task) for task in tasks]

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _run(self, name: str, label: str, stage: Callable[..., Any], arguments: dict[str, Any]) -> Path:
        words = _command_line({key: value for key, value in arguments.items() if key != "threads"})
        files = [
            _signature(path) for path in paths_in(arguments.values()) if self.made.isdisjoint([path, *path.parents])
        ]
        key = hashlib.sha256(repr((code_signature(), words, files)).encode()).hexdigest()
        folder = self.workdir / f"{label[:150]}-{key[:16]}"
        self.made.add(folder)
        if folder.is_dir():
            self._done(f"{label} (kept from an earlier run)")
            return folder
        partial = folder.with_name(folder.name + ".partial")
        shutil.rmtree(partial, ignore_errors=True)
        try:
            if name == "peaks" and self.cores > 1 and _size(paths_in(arguments.values())) > WORTH_A_PROCESS:
                _run_executable(name, [*words, f"--out={partial}"])
            else:
                run_stage(stage, partial, arguments, self.checksums)
            partial.rename(folder)
        except BaseException as error:
            shutil.rmtree(partial, ignore_errors=True)
            if not self._failed.done():
                self._failed.set_result(error)
            raise
        self._done(label)
        return folder


def _command_line(arguments: dict[str, Any]) -> list[str]:
    words = []
    for name, value in arguments.items():
        if isinstance(value, Settings):
            words += as_options(value)
        else:
            values = value if isinstance(value, list) else [value]
            words += [f"{option(name)}={one}" for one in values if one is not None]
    return words


def _run_executable(stage: str, words: list[str]) -> None:
    command = [sys.executable, "-P", "-c", f"from cislink.cli.stage import main; main('{stage}')", *words]
    done = subprocess.run(command, text=True, capture_output=True, check=False)
    if done.returncode == 2:
        raise InputError(done.stderr.strip().removeprefix("Error: "))
    if done.returncode:
        raise ChildProcessError(f"cislink-{stage} ended with status {done.returncode}. {done.stderr.strip()}")


def _signature(path: Path) -> list[tuple[str, int, int]]:
    files = files_behind(path).values()
    return [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def _size(paths: Iterable[Path]) -> int:
    return sum(size for path in paths for _, size, _ in _signature(path))


@cache
def code_signature() -> str:
    """Changes with any file of the package."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for name in files_under(package):
        if "__pycache__" not in name:
            digest.update((package / name).read_bytes())
    return digest.hexdigest()
