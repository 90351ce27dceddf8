"""How every executable ends."""

import errno
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from cislink.base.errors import InputError
from cislink.base.memory import keep_freed_memory
from cislink.base.progress import say

BAD_INPUT = 2
# What a task killed for its memory ends with, so that Nextflow retries both alike.
OUT_OF_MEMORY = 137


def run_and_exit(command: Callable[[], object]) -> NoReturn:
    """Turn what users can fix into one message, and leave without tearing down the imported libraries."""
    keep_freed_memory()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = exit_status(command)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except BrokenPipeError:
            status = max(status, 1)
    os._exit(status)


def exit_status(command: Callable[[], object]) -> int:
    try:
        command()
    except SystemExit as done:
        return done.code if isinstance(done.code, int) else int(done.code is not None)
    except InputError as error:
        return _fail(str(error), BAD_INPUT)
    except MemoryError:
        return _fail("out of memory. Give the run more memory, or use fewer --threads.", OUT_OF_MEMORY)
    except ChildProcessError as error:
        return _fail(str(error), 1)
    except Exception as error:
        if os.strerror(errno.ENOSPC) not in str(error) and os.strerror(errno.EDQUOT) not in str(error):
            raise
        return _fail("the disk is full. Free some space and run again; finished work is kept.", 1)
    return 0


def _fail(message: str, status: int) -> int:
    say(f"Error: {message}")
    return status
