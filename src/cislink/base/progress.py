"""Messages and progress on standard error: a bar in a terminal, plain lines in a log."""

import itertools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_kept_warnings: ContextVar[list[str] | None] = ContextVar("kept_warnings", default=None)


def say(message: str) -> None:
    sys.stderr.write(message + "\n")


def warn(message: str) -> None:
    if (kept := _kept_warnings.get()) is None:
        say(f"Warning: {message}")
    else:
        kept.append(message)


@contextmanager
def keeping_warnings() -> Iterator[list[str]]:
    """Collect warnings instead of showing them, for a run's closing summary and its report."""
    kept: list[str] = []
    token = _kept_warnings.set(kept)
    try:
        yield kept
    finally:
        _kept_warnings.reset(token)


@contextmanager
def progress(title: str, total: int | None = None) -> Iterator[Callable[[str], None]]:
    """Yield a function to call, with a label, each time a step is done."""
    if not sys.stderr.isatty():
        steps, of_total = itertools.count(1), f"/{total}" if total else ""
        yield lambda label: say(f"[{next(steps)}{of_total}] {label}")
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=total)
        yield lambda label: bar.update(task, advance=1, description=label)
