"""A binary file on disk or at a URL, of which only the parts that are read get fetched."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

from cislink.base.errors import InputError
from cislink.files.text import reading

READ_AHEAD = 1 << 15
SECONDS_TO_ANSWER = 60
SECONDS_BEFORE_RETRIES = (0.5, 2, 8)
_PASSING_STATUSES = (408, 429, *range(500, 600))


def is_url(location: str | Path) -> bool:
    return str(location).lower().startswith(("http://", "https://"))


def open_bytes(location: str | Path) -> IO[bytes]:
    if is_url(location):
        return _open_url(str(location))
    with reading(location):
        return Path(location).open("rb")


def _open_url(url: str) -> IO[bytes]:
    """fsspec starts every request from the given URL, which matters since ENCODE redirects to one that soon expires."""
    import aiohttp
    import fsspec

    timeout = aiohttp.ClientTimeout(sock_connect=SECONDS_TO_ANSWER, sock_read=SECONDS_TO_ANSWER)
    # A signed URL is valid only as it is spelled.
    client = {"timeout": timeout, "trust_env": True, "requote_redirect_url": False}
    web = fsspec.filesystem("http", encoded=True, client_kwargs=client, headers={"Accept-Encoding": "identity"})
    file = _retried(url, partial(web.open, url, block_size=READ_AHEAD, cache_type="readahead"))
    if not file.seekable():
        raise _refusal(url, "the server does not support range requests")
    file.cache.fetcher = partial(_retried, url, file.cache.fetcher)
    return file


def _retried(url: str, request: Callable[..., Any], *arguments: int) -> Any:
    import aiohttp

    pauses = iter(SECONDS_BEFORE_RETRIES)
    while True:
        try:
            return request(*arguments)
        except (OSError, ValueError, aiohttp.ClientError) as error:
            cause = error.__cause__ if error.__cause__ else error  # fsspec wraps failures to open in FileNotFoundError.
            lasting = isinstance(cause, ValueError) or getattr(cause, "status", 500) not in _PASSING_STATUSES
            if lasting or (pause := next(pauses, None)) is None:
                raise _refusal(url, str(cause).partition(". ")[0] if str(cause) else "no answer") from None
            time.sleep(pause)


def _refusal(url: str, cause: str) -> InputError:
    return InputError(f"cannot be fetched ({cause}). Check the URL, or download the map and give its path.", url)
