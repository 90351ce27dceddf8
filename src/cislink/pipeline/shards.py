"""chromosomes.csv, by which a stage tells the engines how the work that follows can be split."""

import csv
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from cislink.base.errors import InputError, examples
from cislink.genome.chromosomes import alias, in_order

CHROMOSOMES = "chromosomes.csv"
_LONGEST_PACK = 800  # megabases


def save_chromosomes(folder: Path, lengths: Mapping[str, int]) -> None:
    with (folder / CHROMOSOMES).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(
            (name, alias(name), lengths[name]) for name in in_order(lengths)
        )


def load_chromosomes(*folders: Path) -> dict[str, int]:
    """Each under one of the folders' spellings."""
    rows = (row for folder in folders for row in csv.reader((folder / CHROMOSOMES).read_text("utf-8").splitlines()))
    return dict({key: (name, int(length)) for name, key, length in rows}.values())


def chosen(chromosomes: Iterable[str], named: Collection[str]) -> list[str]:
    """Those that are named under any alias, or all if none is."""
    wanted = set(map(alias, named))
    return [chrom for chrom in chromosomes if not named or alias(chrom) in wanted]


def require_covered(chromosomes: Iterable[str], done: Sequence[str], what: str) -> None:
    """Stop unless the shards together did each chromosome once."""
    aliases = set(map(alias, done))
    if lacking := [chrom for chrom in chromosomes if alias(chrom) not in aliases]:
        raise InputError(f"the {what} of {examples(lacking)} are missing. Give those of every chromosome.")
    if len(aliases) < len(done):
        raise InputError(f"the {what} of a chromosome are given twice. Give each chromosome's once.")


def packs(lengths: Mapping[str, int], cores: int, megabases: float | None) -> list[list[str]]:
    """Neighbouring chromosomes as tasks for one machine, where fewer tasks open each file less often."""
    longest = min((_LONGEST_PACK if megabases is None else megabases) * 1e6, sum(lengths.values()) / cores)
    found: list[list[str]] = [[]]
    filled = 0
    for chrom, length in lengths.items():
        if found[-1] and filled + length > longest:
            found.append([])
            filled = 0
        found[-1].append(chrom)
        filled += length
    return found
