"""Motifs as counts, from a file in any of the usual formats or from a folder of such files."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import numpy as np

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.base.progress import say, warn
from cislink.files.text import lines
from cislink.tfs import motif_formats
from cislink.tfs.motif_folders import cisbp_names, motif_files_in
from cislink.tfs.motif_formats import BASES, Record
from cislink.tfs.motifs import Motif, column_names

FORMATS = "TRANSFAC, JASPAR, MEME, HOMER, HOCOMOCO, CIS-BP, Kellis, STAMP, UniPROBE or PSEM"
# The sites behind probabilities, where neither the file nor the user states them.
DEFAULT_SITES = 100
SUM_TOLERANCE = 0.05
LARGEST_NUMBER = 1e15
_OPENING_LINES = 1000
_SIGNS = (
    (re.compile(r"MEME version|MOTIF\s"), motif_formats.meme),
    (re.compile(r"(AC|ID|P0|PO)(\s|$)", re.IGNORECASE), motif_formats.transfac),
    (re.compile(r"DE\s"), motif_formats.stamp),
    (re.compile(r"(?i:\W?pos(\W+[ACGT])+\W*$)|TF\s+(Name\s|T\d)"), motif_formats.cisbp),
    (re.compile(r">|([ACGT][\s\[|:]+)?-?\.?\d\S*\s+-?\.?\d"), motif_formats.headed),
)


def read_motifs(path: Path, site_count: float | None = None) -> list[Motif]:
    """All motifs, in the file's order. `site_count` turns probabilities into counts where the file states none."""
    # A folder's own record would not show a change to one of its files.
    state = (path.stat().st_size, path.stat().st_ino, path.stat().st_ctime_ns) if path.is_file() else object()
    found, records, matrices = _parsed(path, site_count, state)
    if len(records) < found:
        say(f"{path.name}: leaving out the motifs that have no matrix in CIS-BP: {found - len(records):,}.")
    _report_sites(path, records, site_count)
    ids = [record.label(f"motif{number}") for number, record in enumerate(records, 1)]
    names = [record.name if record.name else id_ for record, id_ in zip(records, ids)]
    return list(map(Motif, ids, names, column_names(ids, names), matrices, (record.ln_r0 for record in records)))


@lru_cache(1)
def _parsed(path: Path, site_count: float | None, _state: object) -> tuple[int, list[Record], list[np.ndarray]]:
    """How many motifs there are, and those with a matrix. The checks and every shard of a run read the same file."""
    found = list(islice(_folder_records(path) if path.is_dir() else _records(path), limits.MOTIFS + 1))
    records = [record for record in found if record.rows or not record.may_be_empty]
    if not records:
        raise InputError(f"no motif was found. Give a {FORMATS} file.", path)
    limits.require(len(found), limits.MOTIFS, "motifs", path, "Split the file.")
    layouts = {_row_is_position(record) for record in records} - {None}
    usual_layout = layouts.pop() if len(layouts) == 1 else None
    matrices = [_values(record, _by_position(record, usual_layout), site_count) for record in records]
    return len(found), records, matrices


def _report_sites(path: Path, records: list[Record], site_count: float | None) -> None:
    assumed = sum(record.sites_assumed for record in records)
    if assumed and not site_count:
        say(
            f"{path.name}: taking {DEFAULT_SITES} sites (--motif-sites) for the motifs that do not state a number of "
            f"sites: {assumed:,}."
        )
    if site_count and not assumed:
        warn(f"--motif-sites has no effect, because every motif of {path.name} has its own counts.")


def _folder_records(folder: Path) -> Iterator[Record]:
    """A motif without an ID takes its file's name."""
    names = cisbp_names(folder)
    for path in motif_files_in(folder):
        if names and not path.stat().st_size:
            yield Record(path, 1, may_be_empty=True)
            continue
        records = _records(path)
        first = next(records, None)
        if first is None:
            raise InputError(f"no motif was found. Keep only {FORMATS} files in the folder.", path)
        for record in chain([first], records):
            record.id = record.label(_stem(path))
            if not record.name:
                record.name = names.get(record.id, "")
            yield record


def _stem(path: Path) -> str:
    return re.sub(r"(\.[A-Za-z]+)+$", "", path.name)


def _records(path: Path) -> Iterator[Record]:
    """Parse from the first line that shows the format; anything above it is a title."""
    content = ((number, text) for number, line in lines(path) if (text := line.strip()) and not text.startswith("#"))
    title: list[tuple[int, str]] = []
    for number, text in islice(content, _OPENING_LINES):
        if motif_formats.UNIPROBE_ROW.match(text):
            return motif_formats.uniprobe(path, chain(title, [(number, text)], content))
        title = [(number, text)]
        for sign, parse in _SIGNS:
            if sign.match(text):
                return parse(path, chain([(number, text)], content))
    return iter(())


def _row_is_position(record: Record) -> bool | None:
    """How the format or the shape says that the matrix is laid out, if either does."""
    if not record.rows or not record.rows[0]:
        raise record.error("has no matrix. Add its counts, or remove it.")
    if len({len(row) for row in record.rows}) > 1:
        raise record.error("has rows of different lengths. Give four numbers for every position.")
    shape = len(record.rows), len(record.rows[0])
    if 4 not in shape:
        raise record.error(f"has {shape[0]} rows of {shape[1]} numbers. Give four per position, for A, C, G and T.")
    if record.row_is_position is None and shape != (4, 4):
        return shape[1] == 4
    return record.row_is_position


def _by_position(record: Record, usual_layout: bool | None) -> np.ndarray:
    """One A, C, G, T row a position. A bare square goes by the file's other motifs, or else by its sums."""
    matrix = np.array(record.rows)
    if np.abs(matrix).max() > LARGEST_NUMBER:
        raise record.error(f"has a number past the limit of {LARGEST_NUMBER:g}. Check its values.")
    layout = _row_is_position(record)
    if layout is None:
        layout = _square_layout(record, matrix) if usual_layout is None else usual_layout
    matrix = matrix if layout else matrix.T
    bases = record.bases if record.bases else BASES
    if sorted(bases) != BASES or matrix.shape[1] != 4:
        raise record.error("does not have each of A, C, G and T once. Check the letters of its matrix.")
    return np.ascontiguousarray(matrix[:, np.argsort(bases)])


def _square_layout(record: Record, matrix: np.ndarray) -> bool:
    """Every position is counted from the same sites, so positions have equal sums."""
    even_rows, even_columns = (np.ptp(sums) <= 0.01 * sums.max() for sums in (matrix.sum(1), matrix.sum(0)))
    if even_rows == even_columns and matrix.min() >= 0:
        raise record.error(
            "has four rows of four numbers, which may be positions or bases. "
            "Write it as JASPAR does: one row per base, starting with A, C, G or T."
        )
    return bool(even_rows)


def _values(record: Record, matrix: np.ndarray, site_count: float | None) -> np.ndarray:
    """Counts, or a PSEM file's energies."""
    if record.ln_r0 is not None:
        return matrix
    if matrix.min() < 0:
        raise record.error(
            "has negative numbers, so it holds log-odds weights, from which counts cannot be recovered. "
            "Use the count matrices of the same collection (PCM or PFM)."
        )
    sums = matrix.sum(axis=1)
    if np.median(sums) > 1 + SUM_TOLERANCE:
        return matrix
    if (worst := np.abs(sums - 1)).max() > SUM_TOLERANCE:
        raise record.error(
            f"holds neither counts nor probabilities: position {worst.argmax() + 1} sums to {sums[worst.argmax()]:g}. "
            "Check its values."
        )
    # Converters write nsites= 1 or 0 for a number that they do not know. One site would vanish beside the pseudocount.
    if record.site_count is not None and record.site_count > 1:
        if record.site_count > LARGEST_NUMBER:
            raise record.error(f"states more sites than the limit of {LARGEST_NUMBER:g}. Check its nsites.")
        return matrix * record.site_count
    record.sites_assumed = True
    return matrix * (DEFAULT_SITES if site_count is None else site_count)
