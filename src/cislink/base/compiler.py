"""Numba, set up for many short tasks that share one cache."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numba
from numba.core import event

from cislink.base.kernel_folders import cache_root, folder_for, lock, prebuilt_cpu

_FUNCTIONS: set[Callable[..., Any]] = set()
_SETTING = threading.Lock()


def dispatcher_for(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    _FUNCTIONS.add(function)
    with _SETTING:
        # Numba reads the setting here, and other packages' functions keep the user's.
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder_for(Path(function.__code__.co_filename)))
        try:
            dispatcher = numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
        finally:
            numba.config.CACHE_DIR = usual
    with suppress(ImportError, AttributeError):  # Another numba may only be slower to start.
        _load_without_the_compiler(dispatcher._cache)
    return dispatcher


def _load_without_the_compiler(cache: Any) -> None:
    """Before it loads a kernel, numba imports all of its compiler and BLAS. That is half of a small task's time."""
    from numba.core.runtime import rtsys

    load, reduce = cache._load_overload, cache._impl.reduce

    def load_overload(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with suppress(OSError):
            return load(signature, context)

    def reduce_without_imports(result: Any) -> Any:
        # Loading an environment imports its module, and numba's own hold nothing that a kernel reads.
        *build, environments = reduce(result)
        return *build, tuple(e for e in environments if e.consts or not e.globals["__name__"].startswith("numba."))

    cache.load_overload, cache._impl.reduce = load_overload, reduce_without_imports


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
            self.held[threading.get_ident()] = lock(cache_root())


_saver = _OneSaverAtATime()
event.register("numba:compile", _saver)
event.register("numba:compiler_lock", _saver)

if not numba.config.CPU_NAME and prebuilt_cpu():
    numba.config.CPU_NAME, numba.config.CPU_FEATURES = prebuilt_cpu(), ""
