"""Finding, or fetching, the files that `cislink run` was pointed to."""

import os
import posixpath
from collections.abc import Sequence
from pathlib import Path

from cislink.base.errors import InputError
from cislink.elements.presets import reference_files
from cislink.pipeline.request import Request


def locate_all(request: Request, downloads: Path) -> dict[str, Path]:
    """The local path of every location."""
    settings, paths = request.settings, {}
    for location, missing in request.missing_messages().items():
        paths[location] = path = locate(location, downloads, request.fallbacks.get(location, ()))
        if not path.exists():
            raise InputError(missing)
        if not (path.is_file() or path.is_dir()):
            raise InputError("this is a pipe or a device, which can be read only once. Save it as a file.", location)
        if not os.access(path, os.R_OK):
            raise InputError("permission to read this file was denied. Check its permissions.", location)
    if request.presets:
        files = reference_files(str(settings.genome), Path(settings.reference_dir) if settings.reference_dir else None)
        paths |= {location: files[name] for location, name in request.presets.items()}
    return paths


def locate(location: str, downloads: Path, fallbacks: Sequence[str] = ()) -> Path:
    if "://" in location and not location.startswith("file://"):
        return _download(location, downloads)
    paths = [Path(place.removeprefix("file://")).expanduser() for place in (location, *fallbacks)]
    return next((path for path in paths if path.exists()), paths[0])


def identities(location: str, path: Path | None) -> set[object]:
    """Two locations that share any of these are one file. The text counts as well, since it may not be at hand."""
    plain = location.removeprefix("file://")
    found: set[object] = {plain if "://" in plain else posixpath.normpath(plain)}
    if path:
        found.add((path.stat().st_dev, path.stat().st_ino) if path.stat().st_ino else path.resolve())
    return found


def _download(address: str, downloads: Path) -> Path:
    if not address.startswith(("http://", "https://", "ftp://")):
        raise InputError("`cislink run` reads local files and HTTP URLs. Use Nextflow for object stores.", address)
    import hashlib

    import pooch

    pooch.get_logger().setLevel("WARNING")
    folder = downloads / hashlib.sha256(address.encode()).hexdigest()[:16]
    name = Path(address.partition("?")[0]).name
    try:
        return Path(pooch.retrieve(address, None, name, folder))
    except OSError as error:
        raise InputError(f"cannot be downloaded ({error}). Check the URL, or give a local copy.", address) from None
