"""Users' names as file names."""

import hashlib
import re
from collections.abc import Sequence

LONGEST = 100


def safe_names(names: Sequence[str]) -> list[str]:
    """A distinct, harmless file name for each name. A name that is safe already stays as it is."""
    plain = [re.sub(r"[^A-Za-z0-9_.-]+", "_", name).lstrip(".-").rstrip(".")[:LONGEST].ljust(1, "_") for name in names]
    taken: set[str] = set()
    safe = list(plain)
    for index in sorted(range(len(names)), key=lambda at: (plain[at] != names[at], names[at])):
        if plain[index].casefold() in taken:  # macOS and Windows do not tell letter cases apart
            safe[index] += "_" + hashlib.sha256(names[index].encode()).hexdigest()[:8]
        taken.add(safe[index].casefold())
    return safe
