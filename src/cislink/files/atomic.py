"""Writing so that a file is either whole or absent."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cislink.base.errors import InputError


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same name, which replaces `path` once the block ends well."""
    with scratch_in(path.parent) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


def link_or_copy(source: Path | str, target: Path | str) -> None:
    try:
        Path(target).hardlink_to(Path(source).resolve())
    except OSError:
        shutil.copyfile(source, target)


def files_under(folder: Path) -> list[str]:
    """Every file below a folder, as sorted relative paths."""
    found = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted(path.relative_to(folder).as_posix() for path in found)


def make_folder(folder: Path) -> list[Path]:
    """Make an output folder, and return the folders that this created, innermost first."""
    created = [parent for parent in (folder, *folder.parents) if not os.path.lexists(parent)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise InputError(f"cannot write to this folder ({error.strerror}). Choose another.", folder) from None
    return created


def remove_if_empty(folders: list[Path]) -> None:
    for folder in folders:
        if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
            folder.rmdir()


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    created = make_folder(folder)
    scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=folder))
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch)
        remove_if_empty(created)
