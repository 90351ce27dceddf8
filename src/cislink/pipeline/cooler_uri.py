"""Cooler's way of naming one of the maps in a file."""

import re
from typing import Any

from cislink.contacts.companions import split_cooler_uri

__all__ = ["split_cooler_uri", "without_cooler_uri"]


def without_cooler_uri(values: dict[str, Any]) -> dict[str, Any]:
    """`contacts: map.mcool::/resolutions/5000` as a file and a `contact_resolution`, unless that is given too."""
    found = re.fullmatch(r"(.+)::/?resolutions/([0-9]+)", str(values.get("contacts")))
    return (
        values | {"contacts": found[1], "contact_resolution": values.get("contact_resolution") or found[2]}
        if found
        else values
    )
