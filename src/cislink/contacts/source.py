"""Recognising a contact map, from its content or its folder's layout."""

from itertools import islice
from pathlib import Path

from cislink.base.errors import InputError
from cislink.contacts.bedpe import Bedpe
from cislink.contacts.companions import split_cooler_uri
from cislink.contacts.dumps import AverageFile, DumpFiles
from cislink.contacts.folders import chromosome_in, chromosome_of_folder, files_by_chromosome
from cislink.contacts.hic import HicFile
from cislink.contacts.reader import ContactSource
from cislink.contacts.remote import is_url, open_bytes
from cislink.files.layout import LINES_ABOVE_TABLE, SEPARATORS, is_number, split
from cislink.files.text import lines

__all__ = ["ContactSource", "open_contacts"]

HIC_MARK, HDF5_MARK = b"HIC\0", b"\x89HDF"
DUMP_WIDTH, AVERAGE_WIDTH, BEDPE_WIDTH = 3, 4, 7


def open_contacts(location: str | Path, resolution: int | None = None, group: str = "") -> ContactSource:
    """Check a map and learn its resolution, without reading its contacts. `group` picks one of a cooler's maps."""
    if not is_url(location) and Path(location).is_dir():
        return _open_folder(Path(location), resolution)
    file, named = split_cooler_uri(str(location))
    with open_bytes(file) as stream:
        mark = stream.read(4)
    if mark == HIC_MARK:
        return HicFile(file, resolution)
    if mark == HDF5_MARK:
        from cislink.contacts.cool import CoolFile

        return CoolFile(file, resolution, "/" + (group or named).strip("/"))
    if is_url(location):
        raise InputError("only .hic, .cool and .mcool maps are read from a web address. Download this file.", location)
    if file.lower().endswith((".hic", ".cool", ".mcool")):
        raise InputError("the file does not begin as a .hic or cooler map does. Copy or download it again.", location)
    return _open_text(Path(location), resolution)


def _open_folder(folder: Path, resolution: int | None) -> ContactSource:
    files = files_by_chromosome(folder)
    largest = max((path for paths in files.values() for path in paths), key=lambda path: path.stat().st_size)
    return (Bedpe if _width(largest) >= BEDPE_WIDTH else DumpFiles)(folder, files, resolution)


def _open_text(path: Path, resolution: int | None) -> ContactSource:
    width = _width(path)
    if width >= BEDPE_WIDTH:
        return Bedpe(path, None, resolution)
    if width == AVERAGE_WIDTH:
        return AverageFile(path, resolution)
    if not (name := chromosome_in(path.name) or chromosome_of_folder(path)):
        raise InputError(
            "the file's name does not say which chromosome it holds. Name it like chr1_contacts.txt.gz.", path
        )
    return DumpFiles(path, {name: [path]}, resolution)


def _width(path: Path) -> int:
    """The number of columns. Every text format has a position in its second one."""
    rows = (line for _, line in lines(path) if line.strip('\t;," ') and not line.startswith("#"))
    for line in islice(rows, LINES_ABOVE_TABLE):
        for fields in (split(line, separator) for separator in SEPARATORS):
            if len(fields) >= DUMP_WIDTH and is_number(fields[1]):
                if len(fields) in (DUMP_WIDTH, AVERAGE_WIDTH) or len(fields) >= BEDPE_WIDTH:
                    return len(fields)
                break
    raise InputError(
        "found no contacts. A text map needs rows of two positions and a value; of a chromosome, two positions "
        "and a value; or of BEDPE with the value in column 8.",
        path,
    )
