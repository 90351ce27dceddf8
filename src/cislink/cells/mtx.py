"""Count matrices as a Matrix Market file, with lists of barcodes and features beside it."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base.errors import InputError, examples
from cislink.cells.counts import CountMatrix, Entries, read_names, require_few_names
from cislink.cells.labels import read_barcodes
from cislink.files.kinds import Column, Positional, TableKind, find_layout, is_filled, is_word
from cislink.files.layout import BLANKS, Layout, Row, folded, is_number
from cislink.files.tables import stream_table
from cislink.files.text import lines
from cislink.genome.bed import PLACE, intervals_of
from cislink.genome.peak_names import peak_names

MTX_NAME = re.compile(r"(.*?)(matrix|counts)?\.mtx(\.gz)?")
_BARCODE_LISTS = ("barcodes", "barcode", "cell_names", "colnames", "obs")
_FEATURE_LISTS = ("features", "genes", "peaks", "regions", "rownames", "var")
_LIST_TITLES = ("gene", "genes", "peak", "peak_id", "region", "regions", "feature", "features", "name", "x")


def _is_name(text: str) -> bool:
    """R titles unnamed columns V1, V2 and so on."""
    return is_filled(text) and re.search(r'[\s,;"]|^V1$', text) is None


def _starts_with_a_feature(row: Row) -> bool:
    """The word Peaks cannot be among the titles, since Cell Ranger has it in every row."""
    return is_word(row[0]) and folded(row[0]) != "peaks"


_FEATURES = TableKind(
    "a list of features: names, Cell Ranger's ID, name and type, or BED",
    {
        "chrom": Column(("chrom", "chr", "chromosome", "seqnames"), _is_name, required=False),
        "start": Column(("start", "chromStart"), is_number, required=False),
        "end": Column(("end", "chromEnd"), is_number, required=False),
        "id": Column(("gene_id", "gene_ids", "id"), _is_name, required=False),
        "name": Column(("gene_name", "symbol", *_LIST_TITLES), _is_name, required=False),
        "kind": Column(("feature_type", "feature_types"), required=False),
    },
    (
        Positional("BED", (_is_name, is_number, is_number), {"chrom": 0, "start": 1, "end": 2}),
        Positional("Cell Ranger 3", (_is_name, is_filled, is_word), {"id": 0, "name": 1, "kind": 2}),
        Positional("Cell Ranger 2", (_is_name, is_word), {"id": 0, "name": 1}),
        Positional("names", (_is_name,), {"name": 0}, proof=_starts_with_a_feature),
    ),
    ragged=True,
)


def open_mtx(path: Path, of_peaks: bool) -> CountMatrix:
    """Open a folder, or one matrix in it. The files may share a prefix, as they do on GEO."""
    path, barcode_list, feature_list = mtx_files(path)
    layout, shape, total = _header(path)
    require_few_names(max(shape), path)
    barcodes, listed = read_barcodes(barcode_list), _features(feature_list, of_peaks)
    features, kinds, ids = listed["name"], listed.get("kind"), listed.get("id")
    if sorted(shape) != sorted((len(features), len(barcodes))):
        raise InputError(
            f"the matrix has {shape[0]:,} rows and {shape[1]:,} columns, but {len(features):,} features and "
            f"{len(barcodes):,} barcodes are listed beside it. Use the lists that came with it.",
            path,
        )
    return CountMatrix(path, barcodes, features, kinds, partial(_entries, layout, shape, total, len(features)), ids)


def mtx_files(path: Path) -> tuple[Path, Path, Path]:
    """The matrix, and its lists of barcodes and features."""
    matrix = _only_matrix(path) if path.is_dir() else path
    return matrix, _beside(matrix, _BARCODE_LISTS), _beside(matrix, _FEATURE_LISTS)


def _only_matrix(folder: Path) -> Path:
    found = sorted(path for path in folder.iterdir() if MTX_NAME.fullmatch(path.name))
    if len({path.name.removesuffix(".gz") for path in found}) != 1:
        names = examples(path.name for path in found)
        raise InputError(f"expected one matrix.mtx in this folder, but found {names}. Give that file's path.", folder)
    return found[0]


def _beside(matrix: Path, names: tuple[str, ...]) -> Path:
    """The list with the matrix's prefix, or with none; or the only one, if there is no other matrix."""
    files = sorted(matrix.parent.iterdir())
    lists = [
        (folded(found[1]), path)
        for name in names
        for path in files
        if (found := re.fullmatch(rf"(?i)(|.*[-_.]){name}\.(tsv|txt|csv|bed)(\.gz)?", path.name))
    ]
    for wanted in (folded(MTX_NAME.sub(r"\1", matrix.name)), ""):
        if fitting := [path for prefix, path in lists if prefix == wanted]:
            return fitting[0]
    if len(lists) == 1 and sum(MTX_NAME.fullmatch(path.name) is not None for path in files) == 1:
        return lists[0][1]
    raise InputError(f"there is no {names[0]}.tsv beside this file. Keep them in one folder.", matrix)


def _features(path: Path, of_peaks: bool) -> dict[str, pl.Series]:
    """Each feature's `name`, and its `kind` and `id` if the list has them."""
    layout = find_layout(path, _FEATURES).with_rows("feature")
    table, roles = read_names(layout).without_total(0), layout.roles
    if roles.keys() >= set(PLACE) and "kind" not in roles and (of_peaks or "name" not in roles):
        return {"name": peak_names(intervals_of(table))}
    names = table.text(roles.get("name", 0), required=False)
    listed = {"name": names.zip_with(names != "", table.text(roles.get("id", roles.get("name", 0))))}
    return listed | {role: table.optional_text(role) for role in roles.keys() & {"kind", "id"}}


def _header(path: Path) -> tuple[Layout, tuple[int, int], int]:
    banner = r"%%MatrixMarket\s+matrix\s+coordinate\s+(integer|real|pattern)\s+general"
    text = lines(path)
    kind = re.match(banner, next(text, (1, ""))[1], re.IGNORECASE)
    if not kind:
        raise InputError("expected '%%MatrixMarket matrix coordinate integer general'. Save it sparse.", path, 1)
    number, line = next((row for row in text if row[1].strip() and not row[1].startswith("%")), (1, ""))
    if not re.fullmatch(r"\s*(\d{1,18}\s+){2}\d{1,18}\s*", line):
        raise InputError(f"expected the numbers of rows, columns and entries, but found '{line[:80]}'.", path, number)
    rows, columns, total = map(int, line.split())
    names = ("row", "column") if kind[1].lower() == "pattern" else ("row", "column", "count")
    return Layout(path, BLANKS, number + 1, header=names), (rows, columns), total


def _entries(layout: Layout, shape: tuple[int, int], total: int, features: int) -> Iterator[Entries]:
    found = 0
    for table in stream_table(layout, types={0: pl.Int64, 1: pl.Int64, 2: pl.Float64}):
        rows, columns = (table.integers(axis, 1, shape[axis]) - 1 for axis in (0, 1))
        values = table.numbers(2) if layout.width == 3 else np.ones(len(table), int)
        found += len(table)
        yield (rows, columns, values) if shape[0] == features else (columns, rows, values)
    if found != total:
        raise InputError(f"the file announces {total:,} entries but has {found:,}. Copy it again.", layout.path)
