"""The one way in which finished files reach a user's folder.

A list of files in the folder says which ones cislink wrote. Only those are ever replaced or removed, and never one
that the command has read. So results of earlier settings do not linger, and a user's own files are safe.
"""

import fcntl
import filecmp
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from cislink.base.errors import InputError
from cislink.files.atomic import files_under, remove_if_empty, scratch_in, whole_file


@dataclass(frozen=True)
class Destination:
    """A folder to write to.

    file_list   where its list of files is, below it; without one, no file is ever replaced
    replaces    listed files whose names start with this give way to the new ones; None keeps them all
    marker      the file that is removed first and arrives last, so that a folder which has it is complete
    spares      listed files whose names start with one of these stay, whatever `replaces` says
    """

    folder: Path
    file_list: str | None = None
    replaces: str | None = None
    marker: str | None = None
    spares: tuple[str, ...] = ()

    def listed(self) -> set[str]:
        if self.file_list is None or not (self.folder / self.file_list).is_file():
            return set()
        names = os.fsdecode((self.folder / self.file_list).read_bytes()).splitlines()
        return {name for name in names if name and not name.startswith("/") and ".." not in name.split("/")}

    def outdated(self) -> set[str]:
        if self.replaces is None:
            return set()
        return {name for name in self.listed() if name.startswith(self.replaces) and not name.startswith(self.spares)}

    def refuse_foreign(self, names: Iterable[str]) -> None:
        """Stop if writing one of these would replace a file that cislink did not write."""
        for name in sorted(set(names) - self.listed()):
            folders = (self.folder / parent for parent in Path(name).parents)
            for path in (self.folder / name, *(folder for folder in folders if not folder.is_dir())):
                if os.path.lexists(path):
                    raise InputError(
                        "this command did not write this file, or has no record of it, and will not replace it. "
                        "Move it, or choose another output path.",
                        path,
                    )

    def refuse_inputs(self, inputs: Iterable[Path], names: Iterable[str] = ()) -> None:
        """Stop if an input is, or holds, an outdated file or one of these, by whatever path or link."""
        at_risk = {_identity(self.folder / name) for name in self.outdated().union(names)} - {None}
        if not at_risk:
            return
        for path in inputs:
            files = [path]
            # A folder of inputs, such as the current one, may have the output folder below it.
            if path.is_dir() and path.resolve() not in self.folder.resolve().parents:
                files = [path / name for name in files_under(path)]
            if not at_risk.isdisjoint(map(_identity, files)):
                raise InputError(
                    f"this is an input, but writing to {self.folder} would replace or remove it. "
                    "Copy it elsewhere first, or choose another output path.",
                    path,
                )

    def publish(self, scratch: Path, inputs: Iterable[Path] = ()) -> None:
        """Move in the files below `scratch`, which is on the same file system."""
        names = set(files_under(scratch))
        with _one_at_a_time(self.folder):
            earlier, outdated = self.listed(), self.outdated()
            self.refuse_inputs(inputs, names)
            self.refuse_foreign(name for name in names - earlier if not _same_bytes(scratch / name, self.folder / name))
            self._write_list(earlier | names)
            for name in sorted(outdated, key=lambda name: name != self.marker):
                (self.folder / name).unlink(missing_ok=True)
                remove_if_empty([self.folder / parent for parent in Path(name).parents[:-1]])
            for name in sorted(names, key=lambda name: name == self.marker):
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(scratch / name, self.folder / name)
            self._write_list((earlier - outdated) | names)

    @contextmanager
    def receiving(self, inputs: Iterable[Path] = ()) -> Iterator[Path]:
        """Yield a scratch folder, whose files are published once the block ends well."""
        inputs = list(inputs)
        self.refuse_inputs(inputs)
        with scratch_in(self.folder) as scratch:
            yield scratch
            self.publish(scratch, inputs)

    def _write_list(self, names: set[str]) -> None:
        if self.file_list is not None:
            with whole_file(self.folder / self.file_list) as scratch:
                scratch.write_bytes(os.fsencode("".join(f"{name}\n" for name in sorted(names))))


def whole_files(folder: Path) -> AbstractContextManager[Path]:
    """A scratch folder, whose files move into `folder` once the block ends well. They replace none."""
    return Destination(folder).receiving()


def own_files(folder: Path, command: str, replaces: str | None = None) -> Destination:
    """A folder that a command shares with the user and with other commands. Each command has a hidden list."""
    return Destination(folder, hidden_list(command), replaces)


def hidden_list(command: str) -> str:
    return f".cislink-{command}.txt"


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino


def _same_bytes(new: Path, old: Path) -> bool:
    """Writing these again loses nothing, so a command can be repeated in a folder whose list is missing."""
    return old.is_file() and filecmp.cmp(new, old, shallow=False)


@contextmanager
def _one_at_a_time(folder: Path) -> Iterator[None]:
    """Commands that run side by side may add to one list."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some cluster file systems have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
