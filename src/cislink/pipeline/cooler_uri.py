"""Cooler's way of naming one of the maps in a file."""

import re
from typing import Any


def without_cooler_uri(values: dict[str, Any]) -> dict[str, Any]:
    """`contacts: map.mcool::/resolutions/5000` as a file and a `contact_resolution`, unless that is given too."""
    found = re.fullmatch(r"(.+)::/?resolutions/([0-9]+)", str(values.get("contacts")))
    if not found:
        return values
    given = values.get("contact_resolution")
    return values | {"contacts": found[1], "contact_resolution": given if given else found[2]}
