"""The command line: parse, call, report errors."""

import gc

gc.set_threshold(1_000_000)  # Imports make many objects and no garbage.
