"""Where numba keeps each module's compiled kernels.

Numba needs a writable folder, and does not notice a change in a module that a kernel imports. So a folder is named
after all that its kernels depend on, and starts as a copy of what `warm_up` built, if anything.
"""

import fcntl
import hashlib
import os
import re
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO

import llvmlite.binding
import numba
import numpy as np
import platformdirs

PACKAGE = Path(__file__).parents[1]
PREBUILT = PACKAGE / "__pycache__/prebuilt"
# An image holds builds for classes of processors, best first, each with the features that it needs.
_AVX2 = ("avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe")
_AVX512 = (*_AVX2, "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl")
_CPU_CLASSES = {"x86-64-v4": _AVX512, "x86-64-v3": _AVX2} if os.uname().machine == "x86_64" else {"generic": ()}
_IMPORT = re.compile(rb"^(?:from|import) cislink\.([\w.]+)(?: import (\([^)]*|.*))?", re.MULTILINE)


@cache
def folder_for(module: Path) -> Path:
    versions = numba.__version__, np.__version__, numba.config.BOUNDSCHECK
    # Compiled code imports its module by name, so a module that moves to another package needs a new folder.
    digest = hashlib.sha256(repr((module.parent.name, _digest_with_imports(module), versions)).encode())
    folder = cache_root() / f"{module.stem}-{digest.hexdigest()[:24]}"
    if not folder.exists() and (prebuilt := PREBUILT / f"{numba.config.CPU_NAME}/cislink/{folder.name}").exists():
        # Renamed into place, because other tasks may be reading.
        with suppress(OSError), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            shutil.copytree(prebuilt, f"{scratch}/copy", copy_function=shutil.copyfile)
            for copied, _, _ in os.walk(scratch):
                Path(copied).chmod(0o755)
            Path(scratch, "copy").rename(folder)
    return folder


def prebuilt_cpu() -> str | None:
    """The best class of processor that this one belongs to and that has builds."""
    return next((name for name in classes_of_this_cpu() if (PREBUILT / name).exists()), None)


def lock(root: Path) -> IO[str]:
    """Wait for the sole right to save kernels. Closing the file gives it up."""
    file = (root / "lock").open("a")
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


@cache
def cache_root() -> Path:
    """The first folder that can be written and locked. Some cluster file systems have no locks."""
    chosen = [Path(numba.config.CACHE_DIR).absolute() / "cislink"] if numba.config.CACHE_DIR else []
    for root in [*chosen, PACKAGE / "__pycache__/kernels", platformdirs.user_cache_path("cislink") / "kernels"]:
        with suppress(OSError):
            root.mkdir(parents=True, exist_ok=True)
            lock(root).close()
            return root
    return Path(tempfile.mkdtemp(prefix="cislink-kernels-"))


@cache
def classes_of_this_cpu() -> list[str]:
    features = llvmlite.binding.get_host_cpu_features() if "generic" not in _CPU_CLASSES else {}
    return [name for name, needed in _CPU_CLASSES.items() if all(map(features.get, needed))]


@cache
def _digest_with_imports(module: Path) -> str:
    """Constants and other kernels are compiled in, so every module of the package that they can come from counts."""
    digests, waiting = {}, [module, PACKAGE / "base/compiler.py"]
    while waiting:
        if (path := waiting.pop()) not in digests:
            digests[path], imported = _read_module(path)
            waiting += imported
    return hashlib.sha256(b"".join(sorted(digests.values()))).hexdigest()


@cache
def _read_module(path: Path) -> tuple[bytes, list[Path]]:
    source, imported = path.read_bytes(), []
    for module, names in _IMPORT.findall(source):
        place = PACKAGE.joinpath(*module.decode().split("."))
        members = [place / name for name in re.findall(r"\w+", names.decode())] if place.is_dir() else [place]
        imported += [file for member in members if (file := member.with_suffix(".py")).is_file()]
    return hashlib.sha256(source).digest(), imported
