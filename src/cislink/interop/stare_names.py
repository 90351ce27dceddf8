"""The names of STARE's files."""

from collections.abc import Sequence

from cislink.files.names import safe_names


def column_names(samples: Sequence[str]) -> dict[str, str]:
    """What stands for each activity column in file names. STARE replaces only spaces; we also keep paths harmless."""
    spaced = [name.replace(" ", "_") for name in samples]
    usable = all(name.isprintable() and not {"/", "\\"} & set(name) and len(name.encode()) < 150 for name in spaced)
    return dict(zip(samples, spaced if usable and len(set(spaced)) == len(spaced) else safe_names(samples)))


def file_name(prefix: str, kind: str, column: str) -> str:
    return f"{prefix}_{kind}_{column}.txt.gz" if column else f"{prefix}_{kind}.txt.gz"
