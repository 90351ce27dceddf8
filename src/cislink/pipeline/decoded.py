"""Reading back the folders of decoded reads and called peaks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from cislink.base.errors import InputError
from cislink.elements.peaks import chromosomes_with_signal
from cislink.elements.signals import Signal, Signals, main_assay, open_signal
from cislink.files.store import load_json, load_parquet, save_json
from cislink.genome.intervals import sort_intervals
from cislink.pipeline.shards import require_covered, save_chromosomes
from cislink.pipeline.stage import FACTS, NOTES, SampleFile

UNNAMED = "sample"


def save_description(folder: Path, assay: str, label: str, depth: Mapping[str, Any] | None = None) -> None:
    """`assay` may be `fragments`. `depth` counts the cells and fragments of a cell group."""
    kind = {"assay": "atac" if assay == "fragments" else assay, "of_cells": assay == "fragments"}
    save_json(folder / FACTS, kind | {"label": label, "depth": depth})
    save_chromosomes(folder, open_signal(folder).extents)


class SampleReads:
    """One sample's folders of reads. Each holds a file open, so they are opened only when asked for."""

    def __init__(self, name: str, folders: Sequence[Path]) -> None:
        self.name, self._facts = name, {folder: load_json(folder / FACTS) for folder in folders}
        self.assays = sorted({facts["assay"] for facts in self._facts.values()})
        self.has_fragments = any(facts["of_cells"] for facts in self._facts.values())
        self.labels = [facts["label"] for facts in self._facts.values()]
        self.depth: dict[str, int] = next((facts["depth"] for facts in self._facts.values() if facts["depth"]), {})
        self._require_distinct()

    def signals(self) -> Signals:
        signals: dict[str, list[tuple[str, Signal]]] = defaultdict(list)
        for folder, facts in self._facts.items():
            signals[facts["assay"]].append((facts["label"], open_signal(folder)))
        return dict(signals)

    def peak_replicates(self) -> list[Signal]:
        return [
            open_signal(folder) for folder, facts in self._facts.items() if facts["assay"] == main_assay(self.assays)
        ]

    def _require_distinct(self) -> None:
        """Staged files no longer show that they were links to one."""
        seen: dict[tuple[str, str], str] = {}
        for folder, facts in self._facts.items():
            files = load_json(folder / NOTES)["inputs"] if (folder / NOTES).exists() else []
            for file in files:
                if (key := (facts["assay"], file["sha256"])) in seen:
                    problem = f"{self.name} has the same file twice, as {seen[key]} and {file['name']}."
                    raise InputError(f"{problem} It would count twice, so list it once.")
                seen[key] = file["name"]


def reads_by_sample(reads: Iterable[SampleFile]) -> dict[str, SampleReads]:
    folders = defaultdict(list)
    for sample, folder in reads:
        folders[UNNAMED if sample is None else sample].append(folder)
    return {name: SampleReads(name, own) for name, own in folders.items()}


class CalledPeaks:
    """The folders of cislink-peaks, which each hold some samples' peaks on some chromosomes."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._shards: dict[str, list[tuple[Path, list[str]]]] = defaultdict(list)
        for folder in folders:
            for sample, facts in load_json(folder / FACTS).items():
                self._shards[sample].append((folder / facts["file"], facts["chromosomes"]))

    def of(self, reads: SampleReads) -> pl.DataFrame:
        """Checked against the chromosomes of the reads."""
        peaks = self.of_sample(reads.name)
        done = [chrom for _, chromosomes in self._shards[reads.name] for chrom in chromosomes]
        require_covered(chromosomes_with_signal(reads.peak_replicates()), done, "peaks")
        return peaks

    def of_sample(self, name: str) -> pl.DataFrame:
        if name not in self._shards:
            raise InputError(f"the peaks of {name} are missing. Give --called-peaks or --peaks.")
        return sort_intervals(pl.concat(load_parquet(path) for path, _ in self._shards[name]))
