"""Finding, or fetching, the files that `cislink run` was pointed to."""

import posixpath
from collections.abc import Sequence
from pathlib import Path

from cislink.base.errors import InputError
from cislink.elements.presets import reference_files
from cislink.pipeline.request import REFERENCE, Request


def locate_all(request: Request, downloads: Path) -> dict[str, Path]:
    """The local path of every location."""
    settings = request.settings
    names = [location.removeprefix(REFERENCE) for location in request.locations if location.startswith(REFERENCE)]
    paths = {
        location: locate(location, downloads, request.fallbacks.get(location, ()))
        for location in request.locations
        if not location.startswith(REFERENCE)
    }
    folder = Path(settings.reference_dir) if settings.reference_dir else None
    return paths | {REFERENCE + name: path for name, path in reference_paths(names, settings.genome, folder).items()}


def locate(location: str, downloads: Path, fallbacks: Sequence[str] = ()) -> Path:
    if "://" in location and not location.startswith("file://"):
        return _download(location, downloads)
    paths = [Path(place.removeprefix("file://")).expanduser() for place in (location, *fallbacks)]
    return next((path for path in paths if path.exists()), paths[0])


def identities(location: str, path: Path) -> set[object]:
    """Two locations that share any of these are one file. Nextflow stages copies, so the text counts as well."""
    status = path.stat()
    plain = location.removeprefix("file://")
    return {plain if "://" in plain else posixpath.normpath(plain), (status.st_dev, status.st_ino or path.resolve())}


def reference_paths(names: list[str], genome: str | None, folder: Path | None) -> dict[str, Path]:
    """ABC's reference files, by the name of the setting that each stands for."""
    paths = reference_files(genome, folder) if genome and names else {}
    return {name: paths[name] for name in names}


def _download(address: str, downloads: Path) -> Path:
    if not address.startswith(("http://", "https://", "ftp://")):
        raise InputError("`cislink run` reads local files and web addresses. Use Nextflow for object stores.", address)
    import hashlib

    import pooch

    pooch.get_logger().setLevel("WARNING")
    folder = downloads / hashlib.sha256(address.encode()).hexdigest()[:16]
    name = Path(address.partition("?")[0]).name or "download"
    try:
        return Path(pooch.retrieve(address, None, name, folder))
    except OSError as error:
        raise InputError(f"cannot be downloaded ({error}). Check the address, or give a local copy.", address) from None
