"""The one error that users are meant to see."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice
from pathlib import Path


class InputError(ValueError):
    """Something that the user can fix: the message names the cause and the remedy, and the exit code is 2."""

    def __init__(self, problem: str, path: Path | str | None = None, line: int | None = None) -> None:
        place = "" if path is None else f"{path}: " if line is None else f"{path}, line {line}: "
        super().__init__(place + problem)


def examples(names: Iterable[object], most: int = 5) -> str:
    """The first few names, for a message."""
    shown = [str(name) for name in islice(names, most + 1)]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most)) if shown else "none"


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """A sentence naming the nearest known word. If none is near, `otherwise`."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else otherwise


def require_known(name: str, known: Collection[str], kind: str, path: Path | str | None = None) -> None:
    if name not in known:
        hint = did_you_mean(name, known, otherwise=f" Choose among {examples(known, 10)}.")
        raise InputError(f"there is no {kind} '{name}'.{hint}", path)


@contextmanager
def about(path: Path | str | None, line: int | None = None) -> Iterator[None]:
    """Name the file in the messages of code that does not know it."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error), path, line) from None
