"""Families of motifs that match the same sequences, found from the matrices alone."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from cislink.tfs.energies import LAMBDA
from cislink.tfs.motifs import Motif, tf_names

LEAST_SIMILARITY = 0.7
_MOST_POSITIONS = 20
_MOST_NAMES = 3


def motif_families(motifs: Sequence[Motif]) -> list[str]:
    """Each motif's family, by average linkage. A family is named after its members, and no two share a name."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    labels = np.ones(len(motifs), int)
    if len(motifs) > 1:
        tree = linkage(squareform(1 - similarities(motifs), checks=False).clip(0), "average")
        labels = fcluster(tree, 1 - LEAST_SIMILARITY, "distance")
    names, uses = {}, Counter[str]()
    for label, _ in Counter(labels).most_common():
        name = _family_name([motifs[row].column for row in np.flatnonzero(labels == label).tolist()])
        uses[name] += 1
        names[label] = name if uses[name] == 1 else f"{name} ({uses[name]})"
    return [names[label] for label in labels]


def similarities(motifs: Sequence[Motif]) -> np.ndarray:
    """The correlation of each two motifs' base frequencies, at their best offset and on the better strand.

    Positions that overhang are compared with an even background, so a half-site is not the same as its dimer.
    """
    forward, reverse = np.zeros((2, len(motifs), _MOST_POSITIONS * 4), np.float32)
    for row, motif in enumerate(motifs):
        profile = _profile(motif)
        forward[row, : len(profile)], reverse[row, : len(profile)] = profile, profile[::-1]
    best = np.zeros((len(motifs), len(motifs)), np.float32)
    for shift in range(0, forward.shape[1], 4):
        for first, second in ((forward, forward), (forward, reverse), (reverse, forward)):
            np.maximum(best, first[:, shift:] @ second[:, : second.shape[1] - shift].T, out=best)
    return np.maximum(best, best.T)


def _profile(motif: Motif) -> np.ndarray:
    """The most informative positions' frequencies less a quarter, flat and of length 1."""
    weights = motif.matrix + 1e-9 if motif.ln_r0 is None else np.exp(-LAMBDA * motif.matrix)
    centred = weights / weights.sum(axis=1, keepdims=True) - 0.25
    width = min(len(motif), _MOST_POSITIONS)
    start = np.convolve(np.square(centred).sum(axis=1), np.ones(width), "valid").argmax()
    profile = centred[start : start + width].ravel()
    return profile / max(np.linalg.norm(profile), 1e-9)


def _family_name(columns: Sequence[str]) -> str:
    """The TFs themselves if they are few, or else the commonest stems of their names, as in `FOS/JUN/BATF`."""
    # A complex may owe its place in the family to only one of its members.
    single = [column for column in columns if "::" not in column]
    naming = single if 2 * len(single) >= len(columns) else columns
    tfs = [name if name else column for column in naming for name in tf_names(column)]
    spelling = {name.upper(): name for name in sorted(tfs, reverse=True)}
    counts = Counter(name.upper() for name in tfs)
    if len(counts) < _MOST_NAMES:
        return "/".join(spelling[name] for name in sorted(counts))
    stems = {name: re.sub(r"(?<=[A-Z]{2})[\d.-].*|(?<=[A-Z]\d[A-Z])\d.*", "", name) for name in counts}
    groups: dict[str, list[str]] = {}
    for name in sorted(counts):
        groups.setdefault(_shared_stem(stems[name], set(stems.values())), []).append(name)
    if len(groups) == 1 and len(counts) == _MOST_NAMES:  # A stem such as TP would hide TP53, TP63 and TP73.
        return "/".join(spelling[name] for name in sorted(counts))
    ranked = sorted(groups, key=lambda stem: -sum(counts[name] for name in groups[stem]))[:_MOST_NAMES]
    return "/".join(stem if len(groups[stem]) > 1 else spelling[groups[stem][0]] for stem in ranked)


def _shared_stem(stem: str, stems: set[str]) -> str:
    """FOXA beside FOXO is FOX, and RELA beside REL is REL."""
    is_variant = len(stem) > 3 and any(other != stem and stem[:-1] in (other, other[:-1]) for other in stems)
    return stem[:-1] if is_variant else stem
