"""Binding motifs, and the names of their columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Motif:
    """`matrix` has one A, C, G, T row a position. It holds counts, or energies if `ln_r0` is given."""

    id: str
    name: str
    column: str
    matrix: np.ndarray
    ln_r0: float | None = None

    def __len__(self) -> int:
        return len(self.matrix)


def column_names(ids: Sequence[str], names: Sequence[str]) -> list[str]:
    """Each motif's name; `name(ID)` where it is shared; and with `_2`, `_3`, ... where that is shared too."""
    copies = Counter(["gene_id"])
    uses = copies + Counter(names)
    wishes = [name if uses[name] == 1 or id_ == name else f"{name}({id_})" for id_, name in zip(ids, names)]
    taken = set(wishes)
    columns = []
    for wish in wishes:
        copies[wish] += 1
        while copies[wish] > 1 and f"{wish}_{copies[wish]}" in taken:
            copies[wish] += 1
        columns.append(wish if copies[wish] == 1 else f"{wish}_{copies[wish]}")
    return columns


def tf_names(motif: str) -> list[str]:
    """The gene symbols in `JUN(MA0488.1)`, `MAX::MYC`, `AHR_HUMAN.H11MO.0.B` or `Gata1(Zf)/...`."""
    return [re.split(r"[(/_]|\.H\d\d", member)[0].strip() for member in motif.split("::")]
