"""Columns of a sheet that look like settings. Columns of notes are passed over, so these must not be."""

from collections.abc import Collection
from dataclasses import asdict
from difflib import get_close_matches
from typing import NamedTuple

from cislink.base.errors import InputError
from cislink.files.layout import folded
from cislink.pipeline.setting_names import option
from cislink.pipeline.settings import FIELDS, Settings, settings_from

# What ABC's configuration and its users call our settings and columns.
_OTHER_WORDS = {
    **dict.fromkeys(("hic", "hicmap", "hicpath", "contactmap"), "contacts"),
    **dict.fromkeys(("resolution", "binsize"), "contact_resolution"),
    **dict.fromkeys(("rna", "rnaseq", "tpm", "expressiontable"), "expression"),
    **dict.fromkeys(("gamma", "powerlawgamma"), "hic_gamma"),
    **dict.fromkeys(("scale", "powerlawscale"), "hic_scale"),
    **dict.fromkeys(("cutoff", "scorecutoff", "scorethreshold"), "threshold"),
    **dict.fromkeys(("qnorm", "useqnorm", "normalization"), "normalisation"),
    **dict.fromkeys(("assembly", "genomebuild"), "genome"),
    **dict.fromkeys(("blacklist", "regionsblocklist"), "blocklist"),
    **dict.fromkeys(("gtf", "genes"), "annotation"),
    **dict.fromkeys(("peakfile", "narrowpeak", "narrowpeaks"), "peaks"),
    **dict.fromkeys(("dhs", "dnase", "atac", "h3k27ac"), "file"),
    "barcodes": "cells",
    "nstrongestpeaks": "top_peaks",
    "pval": "macs_p_value",
    "genomesize": "macs_genome_size",
}
# Shorter names are too like ordinary titles: `train` and `strain`, `regions` and `region`.
_LONG_NAME = 9
# These settings never differ between samples, and the same words are usual titles of notes.
_ALWAYS_NOTES = ("contrast", "covariates", "design", "network")


class SettingColumn(NamedTuple):
    title: str
    setting: str
    # The first line on which each value stands.
    lines: dict[str, int]


def setting_meant(title: str, columns: Collection[str]) -> str | None:
    """The setting that a further column is named after, if any. A misspelling of one of `columns` is refused."""
    names = {folded(name): name for name in (*FIELDS, *columns) if name not in _ALWAYS_NOTES} | _OTHER_WORDS
    near = [word for word, name in names.items() if name in columns or len(word) >= _LONG_NAME]
    word = folded(title)
    if word not in names:
        word = next(iter(get_close_matches(word, near, n=1, cutoff=0.85)), word)
    meant = names.get(word)
    if meant in columns:
        raise InputError(f"there is no column '{title}' in a sample sheet. Did you mean '{meant}'?")
    if meant is None and (word.startswith("hic") or word.endswith(("threshold", "cutoff"))):
        raise InputError(f"the column '{title}' looks like a setting, but there is none of that name. Remove it.")
    return meant


def require_applied(column: SettingColumn, settings: Settings) -> None:
    """A setting holds for the whole run, so a column may only repeat its value."""
    for value, line in column.lines.items():
        if not _is_set_to(settings, column.setting, value):
            raise InputError(
                f"the column '{column.title}' holds '{value}', but {option(column.setting)} is set for the whole run, "
                "not in the sheet. Give that option this value, or rename the column if it is only a note. "
                "Samples that need different values need separate runs.",
                settings.input,
                line,
            )


def _is_set_to(settings: Settings, name: str, value: str) -> bool:
    try:
        return settings_from(asdict(settings) | {name: value}) == settings
    except InputError:
        return False
