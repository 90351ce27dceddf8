"""Recognising a contact map, from its content or its folder's layout."""

from collections.abc import Mapping
from pathlib import Path

from cislink.base.errors import InputError
from cislink.contacts.bedpe import Bedpe
from cislink.contacts.companions import hicpro_bin_names, split_cooler_uri
from cislink.contacts.dumps import AverageFile, DumpFiles
from cislink.contacts.folders import LENGTHS, chromosome_in, chromosome_of_abc_name, files_by_chromosome
from cislink.contacts.hic import HicFile
from cislink.contacts.hicpro import HicPro, bins_beside, has_bin_numbers
from cislink.contacts.reader import ContactSource
from cislink.contacts.remote import is_url, open_bytes
from cislink.contacts.text_formats import contact_layout
from cislink.files.store import load_json
from cislink.genome.assemblies import Assembly
from cislink.genome.chromosomes import require_shared

HIC_MARK, HDF5_MARK = b"HIC\0", b"\x89HDF"


def open_contacts(location: str | Path, resolution: int | None = None, group: str | None = None) -> ContactSource:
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

        return CoolFile(file, resolution, "/" + (group if group else named).strip("/"))
    if is_url(location):
        raise InputError("only .hic, .cool and .mcool maps are read from a URL. Download this file.", location)
    if file.lower().endswith((".hic", ".cool", ".mcool")):
        raise InputError("the file does not begin as a .hic or cooler map does. Copy or download it again.", location)
    return _open_text(Path(location), resolution)


def open_checked(
    place: Path | str,
    resolution: int | None,
    group: str | None,
    reach: Mapping[str, int],
    origin: str,
    assembly: Assembly,
) -> ContactSource:
    """Open a map that must fit the assembly, and share a chromosome with those that `origin` reaches."""
    source = open_contacts(place, resolution, group)
    if source.chromosomes or not source.needs_splitting:
        require_shared(source.chromosomes, place, reach, origin)
    assembly.add_lengths(place, source.lengths)
    return source


def _open_folder(folder: Path, resolution: int | None) -> ContactSource:
    files = files_by_chromosome(folder)
    paths = [path for paths in files.values() for path in paths]
    sample = contact_layout(max(paths, key=lambda path: path.stat().st_size))
    if "chrom2" in sample.roles:
        return Bedpe(folder, files, sample, resolution)
    source = DumpFiles(folder, files, sample, resolution, as_abc=all(path.parent != folder for path in paths))
    source.lengths = load_json(folder / LENGTHS) if (folder / LENGTHS).exists() else {}
    return source


def _open_text(path: Path, resolution: int | None) -> ContactSource:
    """Only the file's own name counts, since a workflow engine stages it without its folder."""
    layout = contact_layout(path)
    if "chrom2" in layout.roles:
        return Bedpe(path, {}, layout, resolution)
    if "chrom1" in layout.roles:
        return AverageFile(layout, resolution)
    if layout.width and (bins := bins_beside(path)):
        return HicPro(layout, bins, resolution)
    if layout.width and has_bin_numbers(layout):
        beside = next(iter(hicpro_bin_names(path.name)), "sample_abs.bed, and name it sample.matrix")
        raise InputError(
            f"it holds bin numbers, not positions, as HiC-Pro's maps do. Put its bins beside it as {beside}.", path
        )
    abc_name = chromosome_of_abc_name(path.name)
    name = abc_name if abc_name else chromosome_in(path.name)
    if not name:
        problem = "the file's name does not say which chromosome it holds. Name it like chr1_contacts.txt.gz."
        raise InputError(problem, layout.with_rows("contacts").path)
    return DumpFiles(path, {name: [path]}, layout, resolution, as_abc=abc_name is not None)
