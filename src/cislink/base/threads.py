"""How many cores a run uses."""

import os


def cores_to_use(chosen: int | None = None) -> int:
    """By default those that this process may use, which under a scheduler are fewer than the machine has."""
    if chosen:
        return chosen
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores if cores else 1


def limit_library_threads(threads: int | None) -> None:
    """Libraries size their pools when they are imported, so this must come first."""
    os.environ["POLARS_MAX_THREADS"] = str(cores_to_use(threads))
    # One BLAS thread: sums then do not depend on the number of cores.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
