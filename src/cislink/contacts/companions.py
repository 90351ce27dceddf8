"""The files beside a contact map that belong to it. Only names are used, so that they can be staged with the map."""

import re
from pathlib import PurePosixPath
from typing import Any

_BALANCING = ["SCALE", "KR", "weight", "ICE", "GW_SCALE", "GW_KR", "GW_ICE", "INTER_SCALE", "INTERSCALE", "INTER_KR"]
BEST_FIRST = [*_BALANCING, "VC", "VC_SQRT", "SQRTVC"]
_JUICER = re.compile(rf"(.*?)({'|'.join(BEST_FIRST)}|RAW|NONE)observed(.*)")
_HICPRO = re.compile(r"(.+?)(_iced)?\.(matrix|hicpro)(\.\w{2,3})?")


def companion_names(location: str) -> list[str]:
    """The names of all files that a reader opens if they lie beside this one."""
    name = PurePosixPath(location).name
    return [*norm_vector_names(name), *hicpro_bin_names(name)]


def split_cooler_uri(location: str) -> tuple[str, str]:
    """`cells.scool::/cells/a` as the file and the group within it. Any other location has no group."""
    found = re.fullmatch(r"(.+)::([^\]]*)", location)  # An IPv6 address has its colons in brackets.
    return (found[1], found[2]) if found else (location, "")


def without_cooler_uri(values: dict[str, Any]) -> dict[str, Any]:
    """`contacts: map.mcool::/resolutions/5000` as a file and a `contact_resolution`, unless that is given too."""
    found = re.fullmatch(r"(.+)::/?resolutions/([0-9]+)", str(values.get("contacts")))
    if not found:
        return values
    given = values.get("contact_resolution")
    return values | {"contacts": found[1], "contact_resolution": given if given else found[2]}


def juicer_normalisation(name: str) -> str | None:
    """`KR` for `chr1.KRobserved.gz`, and so on."""
    found = _JUICER.fullmatch(name)
    return found[2].replace("NONE", "RAW") if found else None


def norm_vector_names(name: str) -> dict[str, str]:
    """The names that a Juicer dump's norm vectors may have, best first, each with its method."""
    found = _JUICER.fullmatch(name)
    if not found:
        return {}
    methods = [found[2]] if found[2] in BEST_FIRST else BEST_FIRST
    return {f"{found[1]}{method}norm{end}": method for method in methods for end in (found[3], ".gz", "")}


def hicpro_bin_names(name: str) -> list[str]:
    """The names that the bins of HiC-Pro's `sample_5000.matrix` or `sample_5000_iced.matrix` may have."""
    found = _HICPRO.fullmatch(name)
    return [f"{found[1]}{end}.bed{packed}" for end in ("_abs", "") for packed in ("", ".gz")] if found else []
