"""STARE's flags, the settings that they mean, and the names that they give its files."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cislink.base.errors import InputError
from cislink.files.names import safe_names

_FALSE, _TRUE = ("false", "f", "0"), ("true", "t", "1")


@dataclass(frozen=True)
class StareFlags:
    """Without a `genome` these are STARE_ABCpp's flags, and otherwise STARE.sh's."""

    annotation: str
    output: Path
    regions: str | None = None
    column: str | None = None
    window: str | None = None
    cores: int = 1
    exclude: str | None = None
    genes: str | None = None
    tss_mode: str = "all_tss"
    adapted: str = "True"
    contacts: str | None = None
    bin_size: str | None = None
    cutoff: str = "0.02"
    pseudocount: str = "True"
    enhancer_window: str = "5000000"
    genome: str | None = None
    pscm: str | None = None
    psem: str | None = None
    existing: str | None = None
    gc_content: str | None = None
    decay: str = "True"
    reshape: str = "False"

    @property
    def folder(self) -> Path:
        return self.output if self.genome else self.output.parent

    @property
    def scores(self) -> bool:
        return not self.genome or (bool(self.contacts) and not given(self.existing))

    def settings(self) -> dict[str, Any]:
        regions, column = given(self.regions), given(self.column)
        if self.scores and not (regions and column):
            raise InputError("scoring needs regions (-b) and their activity columns (-n).")
        if self.bin_size and not (self.contacts or given(self.existing)):
            raise InputError("-k needs the contacts (-f). For contact from distance, give -f False.")
        values: dict[str, Any] = {"annotation": self.annotation, "regions": regions}
        if regions:
            values["activity_columns"] = column if column else "none"
        values |= {"blocklist": given(self.exclude), "gene_list": given(self.genes)}
        values |= {"merge_overlaps": False, "shrink_contacts": False, "check_assembly": False}
        scoring = self._scoring() if self.scores else {"models": "none"}
        return {**values, **scoring, **(self._matrices() if self.genome else {}), "threads": self.cores}

    def metadata(self) -> str:
        return "".join(f"{name}\t{value}\n" for name, value in asdict(self).items() if value is not None)

    def _scoring(self) -> dict[str, Any]:
        if self.tss_mode not in ("all_tss", "5_tss"):
            raise InputError(f"-i is '{self.tss_mode}', but must be all_tss or 5_tss.")
        contacts = given(self.contacts)
        return {
            "models": "gabc",
            "threshold": self.cutoff,
            "contacts": contacts,
            "contact_resolution": self.bin_size if contacts else None,
            "adapted": switch(self.adapted, "-q"),
            "pseudocount": switch(self.pseudocount, "-d"),
            "all_tss": self.tss_mode == "all_tss",
            "gabc_window": self.window,
            "enhancer_window": self.enhancer_window,
        }

    def _matrices(self) -> dict[str, Any]:
        if bool(self.pscm) == bool(self.psem):
            raise InputError("give the motifs, as counts (-s) or as energies (-p), and not both.")
        motifs = self.pscm if self.pscm else self.psem
        values: dict[str, Any] = {"fasta": self.genome, "motifs": motifs, "gc_content": self.gc_content}
        if self.scores:
            return values
        if existing := given(self.existing):
            # STARE also takes a name that only resembles those of the files; the folder is what must exist.
            return values | {
                "tf_mode": "links",
                "links": existing if Path(existing).exists() else str(Path(existing).parent),
            }
        return values | {"tf_window": self.window, "tf_decay": switch(self.decay, "-e")}


def given(value: str | None) -> str | None:
    """STARE takes False or 0 for a file that is not given."""
    return None if value is None or value.casefold() in ("", *_FALSE) else value


def switch(value: str, flag: str) -> bool:
    if value.casefold() not in _FALSE + _TRUE:
        raise InputError(f"{flag} is '{value}', but must be True or False.")
    return value.casefold() in _TRUE


def column_endings(samples: Sequence[str]) -> dict[str, str]:
    """What stands for each activity column in file names. STARE replaces only spaces; we also keep paths harmless."""
    spaced = [name.replace(" ", "_") for name in samples]
    usable = all(name.isprintable() and not {"/", "\\"} & set(name) and len(name.encode()) < 150 for name in spaced)
    return dict(zip(samples, spaced if usable and len(set(spaced)) == len(spaced) else safe_names(samples)))


def file_name(prefix: str, kind: str, column: str) -> str:
    return f"{prefix}_{kind}_{column}.txt.gz" if column else f"{prefix}_{kind}.txt.gz"
