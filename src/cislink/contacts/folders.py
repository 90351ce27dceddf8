"""Maps kept as one text file a chromosome: which file is which, and writing such a folder."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote, unquote

import polars as pl
from isal import igzip

from cislink.base.errors import InputError, examples
from cislink.contacts.companions import BEST_FIRST, juicer_normalisation
from cislink.files.publish import whole_files
from cislink.genome.chromosomes import alias, in_order

LENGTHS = "cislink_lengths.json"  # kept from the one file that a folder was split from
# Numbers as in chr1, chrA01, chr1D, chr2LHet and chr9_10L, but not the KR of chr1KR; then Roman numbers and letters.
_NUMBERED = r"[A-Z]{0,3}\d+(?!\d)(?:_\d+(?=[LS]\b))?(?:(?!KR|VC)(?:[A-Z]{1,2}(?:Het)?|[a-z])(?![A-Za-z]))?"
_NAME = rf"(?:{_NUMBERED}|(?:[IVX]+|MT|Mt|Pt|Un|[A-Z])(?:Het)?(?![a-z])|[xym](?![A-Za-z]))"
_CONTIG = r"(?:_[A-Za-z]{2}\d{6}(?:v\d+)?)?(?:_random|_alt|_fix)?"
_CHROMOSOME = re.compile(rf"(?i:chr(?:om(?:osome)?)?_?){_NAME}{_CONTIG}")
_ABC_NAME = re.compile(r"([^.]+)\.(\w+observed|bed)(\.gz)?")
_NOT_CONTACTS = re.compile(r"^\.|(norm|expected)(\.txt)?(\.\w{2,3})?$|\.(tbi|csi|px2|md5|log|md|json|hic|m?cool)$")


def chromosome_in(name: str) -> str | None:
    """The chromosome that a file's name states. A file named for two holds contacts between them."""
    found = _CHROMOSOME.findall(name)
    return found[0] if len(set(map(alias, found))) == 1 else None


def chromosome_of_abc_name(name: str) -> str | None:
    """The chromosome of a file that is named as ABC's are: `chr1.KRobserved.gz`, or `chr1.bed.gz` for an average."""
    found = _ABC_NAME.fullmatch(name)
    if not found or chromosome_in(name) not in (None, found[1]):
        return None
    return found[1]


def _chromosome_of_folder(path: Path) -> str | None:
    """The chromosome of a file that lies as ABC keeps them: `chr1/chr1.*`."""
    folder = path.parent.name
    return unquote(folder) if re.match(rf"{re.escape(folder)}[._]", path.name) else None


def files_by_chromosome(folder: Path) -> dict[str, list[Path]]:
    """Each chromosome's contact files, from the best normalisation to the worst."""
    found = defaultdict(list)
    spellings: dict[str, str] = {}
    for path in sorted([*folder.glob("*"), *folder.glob("*/*")]):
        if _NOT_CONTACTS.search(path.name) or path.is_dir():
            continue
        name = chromosome_in(path.name) if path.parent == folder else _chromosome_of_folder(path)
        if name:
            found[spellings.setdefault(alias(name), name)].append(path)
    if not found:
        raise InputError(
            "no file here is named for a chromosome, as in chr1_contacts.txt.gz or chr1/chr1.KRobserved.gz. "
            "Rename the files; or, for a .hic or cooler map, give the file itself.",
            folder,
        )
    return {name: _best_first(found[name], name, folder) for name in in_order(found)}


def _best_first(paths: list[Path], name: str, folder: Path) -> list[Path]:
    order = [*BEST_FIRST, "RAW"]
    ranked = {order.index(kind): path for path in paths if (kind := juicer_normalisation(path.name))}
    if len(paths) > 1 and len(ranked) < len(paths):
        raise InputError(
            f"several files are named for {name}: {examples(path.name for path in paths)}. Keep one in the folder.",
            folder,
        )
    return [ranked[rank] for rank in sorted(ranked)] if ranked else paths


def require_empty(folder: Path) -> None:
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError("this folder is not empty, and its files would mix with the map's. Choose another.", folder)


def by_chromosome(rows: pl.DataFrame, names: pl.Series) -> Iterator[tuple[str, pl.DataFrame]]:
    for (name,), part in rows.with_columns(of=names).partition_by("of", as_dict=True, include_key=False).items():
        yield str(name), part


def write_folder(folder: Path, suffix: str, pieces: Iterable[tuple[str, pl.DataFrame]]) -> None:
    """Append each piece to its chromosome's file, `<chromosome>/<chromosome><suffix>.gz`."""
    require_empty(folder)
    names: dict[str, str] = {}
    with whole_files(folder) as scratch:
        for chrom, rows in pieces:
            name = names.setdefault(alias(chrom), re.sub(r"^\.", "%2E", quote(chrom, safe="")))
            (scratch / name).mkdir(exist_ok=True)
            text = rows.write_csv(separator="\t", include_header=False, quote_style="never")
            with (scratch / name / f"{name}{suffix}.gz").open("ab") as file:
                file.write(igzip.compress(text.encode(), 1, mtime=0))
        if not any(scratch.iterdir()):
            raise InputError("no chromosome has contacts to write here. Check the maps.", folder)
