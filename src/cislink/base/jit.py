"""The one way that hot loops are compiled."""

import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import numba
from numba.core import event

from cislink.base.kernel_folders import folder_for, lock, prebuilt_cpu

_FUNCTIONS: set[Callable[..., Any]] = set()


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a module's function with numba: cached on disk, free of the GIL, and dividing by zero as numpy does."""

    def decorate(function: Callable[..., Any]) -> Any:
        _FUNCTIONS.add(function)
        # Numba reads the setting here, and other packages' functions keep the user's.
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder_for(Path(function.__code__.co_filename)))
        try:
            return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
        finally:
            numba.config.CACHE_DIR = usual

    return decorate


class _OneSaverAtATime(event.Listener):
    """Two processes that saved a kernel for different types at once could each get the other's code.

    Numba saves after it has compiled, and before it releases its compiler.
    """

    def __init__(self) -> None:
        self.held: dict[int, IO[str]] = {}

    def on_start(self, _: event.Event) -> None:
        pass

    def on_end(self, ended: event.Event) -> None:
        if held := self.held.pop(threading.get_ident(), None):
            held.close()
        if ended.kind == "numba:compile" and ended.data["dispatcher"].py_func in _FUNCTIONS:
            self.held[threading.get_ident()] = lock()


def _skip_the_search_for_blas() -> None:
    """Before it loads a kernel, numba imports scipy.linalg to see whether it is there. That takes 0.2 s, and it is."""
    with suppress(ImportError, AttributeError):  # Another numba may only be slower to start.
        linalg: Any = import_module("numba.np.linalg")
        search, linalg.ensure_blas = linalg.ensure_blas, lambda: None
        try:
            import_module("numba.np.arraymath")
        finally:
            linalg.ensure_blas = search


_skip_the_search_for_blas()

_saver = _OneSaverAtATime()
event.register("numba:compile", _saver)
event.register("numba:compiler_lock", _saver)

if not numba.config.CPU_NAME and prebuilt_cpu():
    numba.config.CPU_NAME, numba.config.CPU_FEATURES = prebuilt_cpu(), ""
