"""Chromosome names: their aliases and their order."""

import re
from collections.abc import Iterable
from functools import cache

from cislink.base.errors import InputError, examples

_HUMAN = [*map(str, range(1, 23)), "x", "y"]
_MOUSE = [*map(str, range(1, 20)), "x", "y"]
_REFSEQ = (
    {f"nc_{number:06d}": name for number, name in enumerate(_HUMAN, 1)}
    | {f"nc_{number:06d}": name for number, name in enumerate(_MOUSE, 67)}
    | {"nc_012920": "m", "nc_005089": "m"}
)


@cache
def alias(name: str) -> str:
    """What `chr1`, `Chr01`, `1` and `NC_000001.11` have in common."""
    bare = re.sub(r"^(chromosome|chrom|chr)_?", "", name.casefold())
    bare = re.sub(r"^0+(?=\d+$)", "", bare) if bare else name
    return "m" if bare == "mt" else _REFSEQ.get(bare.partition(".")[0], bare)


def in_order(names: Iterable[str]) -> list[str]:
    """Distinct names in natural order (2, 10, M, X), which is the same under every alias."""
    return sorted(set(names), key=_natural_key)


@cache
def _natural_key(name: str) -> str:
    """Numbers sort by their length first, and before any letter."""
    return re.sub(r"[0-9]+", lambda digits: f"\1{len(digits[0]):03d}{digits[0]}", alias(name)) + "\0" + name


def match_names(names: Iterable[str], targets: Iterable[str]) -> dict[str, str]:
    """Pair each name with the target that is the same chromosome: exact names first, then aliases."""
    names, targets = list(names), list(targets)
    exact = set(names) & set(targets)
    by_alias = {alias(target): target for target in reversed(targets) if target not in exact}
    return {
        name: name if name in exact else by_alias[alias(name)]
        for name in names
        if name in exact or alias(name) in by_alias
    }


def require_shared(
    names: Iterable[str], source: object, targets: Iterable[str], target_source: object
) -> dict[str, str]:
    """`match_names`, stopping if two inputs have no chromosome in common."""
    names, targets = list(names), list(targets)
    matched = match_names(names, targets)
    if not matched:
        raise InputError(
            f"{source} ({examples(names)}) and {target_source} ({examples(targets)}) have no chromosome in common. "
            "Use files from the same assembly, or rename the chromosomes in one of them."
        )
    return matched
