"""The one way that hot loops are declared. Numba is imported when the first of them runs, since many tasks run none."""

from collections.abc import Callable
from functools import cached_property, partial, update_wrapper
from typing import Any


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a module's function with numba: cached on disk, free of the GIL, and dividing by zero as numpy does."""
    return partial(_Kernel, options)


class _Kernel:
    """Stands for numba's dispatcher, also to other kernels that call it."""

    def __init__(self, options: dict[str, Any], function: Callable[..., Any]) -> None:
        self._options, self._function = options, function
        update_wrapper(self, function)

    @cached_property
    def _dispatcher(self) -> Any:
        from cislink.base.compiler import dispatcher_for

        return dispatcher_for(self._function, self._options)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._dispatcher(*arguments, **named)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._dispatcher, name)
