"""Which group each cell is in, from the tables that Seurat, Signac, ArchR, Scanpy and Loupe write."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError, did_you_mean, examples
from cislink.cells.counts import read_names
from cislink.cells.replicates import CONDITIONS, DONORS, JOINT, LIBRARIES, REPLICATES, titled
from cislink.elements.text_reads import BASES
from cislink.files.frames import places_in
from cislink.files.kinds import Column, Positional, TableKind, Test, find_layout
from cislink.files.layout import BLANKS, Layout, folded, opening_lines
from cislink.files.tables import Table

# Words such as "None" are names that people give to groups.
_NO_GROUP = ["", "NA", "<NA>", "N/A", "#N/A"]
_FIRST_CELLS = 5000
_EXPECTED = "a table with a barcode and a group on each row"
_BARCODE_TITLES = ("barcode", "barcodes", "cell_barcode", "cell", "cells", "cell_id", "cell_name", "obs_names", "index")
_BARCODE_NAME = re.compile(r"(cell)?(barcodes?|bc)|cells?(id|names?)?|cb|index|obsnames|rownames")
_GROUP_NAME = re.compile(
    r"celltype|cluster|leiden|louvain|annotation|metacell|seacell|^(group|label|type|(active)?ident|predictedid)s?$"
)


@dataclass(frozen=True, eq=False)
class CellLabels:
    """The labelled cells, sorted by barcode. `numbers` says which of `groups` each is in.

    If the table names donors or conditions, `traits` has the values that all cells of a group share.
    """

    source: Path
    column: str
    barcodes: pl.Series
    numbers: np.ndarray
    groups: list[str]
    traits: dict[str, dict[str, str]] = field(default_factory=dict)


def read_cell_labels(path: Path, column: str | None = None) -> CellLabels:
    """Read a table with a row for each cell. `column` is the name of the groups' column, or its number from 1."""
    table, values = _columns(path)
    if (layout := table.layout).width < 2:
        raise InputError(f"expected {_EXPECTED}.", path)
    for at, text in enumerate(values):
        table.refuse(text.str.contains(r'^"[^"]*$'), at, "its closing quotation mark on the same line")
    barcode_at = _barcode_column(layout, values)
    others = {
        layout.title(at) if layout.title(at) else str(at + 1): values[at]
        for at in range(layout.width)
        if at != barcode_at and (at or not _are_row_numbers(values[0]))
    }
    for name in filter(None, layout.header):
        if layout.header.count(name) > 1:
            raise InputError(f"two columns have the same name, '{name}'. Rename one.", path)
    for part in column.split(",") if column else ():
        if part not in others and part.isdecimal() and 0 < int(part) <= layout.width:
            others[part] = values[int(part) - 1]
    return labels_from(path, table.text(barcode_at), others, column, table.frame["line"])


def read_barcodes(path: Path) -> pl.Series:
    """The barcodes of a list or table of cells, in its order."""
    table, values = _columns(path)
    return table.text(_barcode_column(table.layout, values)) if values else pl.Series(dtype=pl.String)


def labels_from(
    source: Path,
    barcodes: pl.Series,
    columns: Mapping[str, pl.Series],
    column: str | None,
    line_numbers: pl.Series | None = None,
) -> CellLabels:
    """Labels from columns of text. `column` may list several. Cells whose group is empty or NA are left out."""
    roles = _design_columns(columns)
    chosen = _group_columns(source, columns, column, roles)
    column = ",".join(chosen)
    parts = [columns[name].str.replace_all(r"\s", " ").replace(_NO_GROUP, None) for name in chosen]
    of_cells = pl.select(pl.concat_str(parts, separator=JOINT)).to_series()
    cells = (
        pl.DataFrame({"barcode": barcodes, "group": of_cells})
        .with_columns(line=line_numbers)
        .drop_nulls("group")
        .unique(["barcode", "group"], keep="first", maintain_order=True)
    )
    if cells.is_empty():
        raise InputError(f"no cell has a group in column '{column}'. Name another with --group-column.", source)
    repeated = cells.filter(~pl.col("barcode").is_first_distinct())
    if len(repeated):
        barcode, _, line = repeated.row(0)
        raise InputError(
            f"the barcode {barcode} is listed in several groups ({examples(cells.filter(barcode=barcode)['group'])}). "
            "Keep one row for each cell; if these are cells of different samples, give each sample its own table.",
            source,
            line,
        )
    groups = ordered_groups(cells["group"].unique(), source)
    cells = cells.sort("barcode")
    numbers = places_in(groups, cells["group"]).astype(np.int32)
    described = {**columns, **{role: columns[name] for role, name in roles.items()}}
    if chosen[0] not in roles.values() and (len(chosen) > 1 or not titled(columns, ["cell_type"])):
        described["cell_type"] = parts[0]
    return CellLabels(source, column, cells["barcode"], numbers, groups, _traits(of_cells, described) if roles else {})


def _design_columns(columns: Mapping[str, pl.Series]) -> dict[str, str]:
    """The columns of the `donor` and the `condition`, where there are any. Of other titles, one that varies wins."""
    found = {"donor": titled(columns, (*DONORS, *LIBRARIES)), "condition": titled(columns, CONDITIONS)}
    return {
        role: max(names, key=lambda name: (folded(name) == role, columns[name].n_unique() > 1))
        for role, names in found.items()
        if names
    }


def _group_columns(
    source: Path, columns: Mapping[str, pl.Series], wanted: str | None, roles: Mapping[str, str]
) -> list[str]:
    if wanted in columns:
        return [str(wanted)]
    names = [name.strip() for name in wanted.split(",")] if wanted else []
    chosen = [_named_column(source, columns, name) for name in names if name not in ("", REPLICATES)]
    if REPLICATES not in names:
        return chosen if chosen else [_evident_column(source, columns)]
    if not chosen and (not roles or set(_candidates(columns)) - set(roles.values())):
        chosen = [_evident_column(source, columns)]
    for name in roles.values():
        if not chosen or _tells_more(columns[name], [columns[own] for own in chosen]):
            chosen.append(name)
    return chosen


def _tells_more(values: pl.Series, groups: Sequence[pl.Series]) -> bool:
    """A single value does too: it tells these cells from those of other tables."""
    table = pl.DataFrame({str(at): own for at, own in enumerate((*groups, values))})
    return values.n_unique() == 1 or table.n_unique() > table.n_unique(table.columns[:-1])


def _traits(groups: pl.Series, columns: Mapping[str, pl.Series]) -> dict[str, dict[str, str]]:
    table = pl.DataFrame({"": groups, **columns}).drop_nulls("")
    # The first rows rule out most columns of a wide table quickly.
    for cells in (_FIRST_CELLS, len(table)):
        uniform = table.head(cells).group_by("").agg(pl.all().n_unique() == 1)
        table = table.select(name for name in table.columns if not name or uniform[name].all())
    rows = table.unique("").to_dicts()
    return {row.pop(""): {name: value for name, value in row.items() if value not in _NO_GROUP} for row in rows}


def ordered_groups(names: Iterable[str], source: Path | None = None) -> list[str]:
    """Distinct names in natural order, so that cluster 2 comes before cluster 10."""
    distinct = set(names)
    remedy = "Check --group-column, or use coarser groups."
    limits.require(len(distinct), limits.SAMPLES, "groups of cells", source, remedy)
    return sorted(distinct, key=lambda name: (re.sub(r"\d+", lambda run: run[0].zfill(20), name.casefold()), name))


def _named_column(source: Path, columns: Mapping[str, pl.Series], wanted: str) -> str:
    if wanted in columns:
        return wanted
    # MuData puts the modality before a column's name.
    found = [name for name in columns if folded(wanted) in (folded(name), folded(name.partition(":")[2]))]
    if len(found) != 1:
        candidates = _candidates(columns)
        raise InputError(
            f"there is no column '{wanted}'.{did_you_mean(wanted, columns)} "
            f"--group-column can be: {examples(candidates if candidates else columns, 30)}.",
            source,
        )
    return found[0]


def _evident_column(source: Path, columns: Mapping[str, pl.Series]) -> str:
    candidates = _candidates(columns)
    found = [name for name in candidates if len(columns) == 1 or _GROUP_NAME.search(folded(name))]
    if len(found) != 1:
        listed = dict.fromkeys(found + candidates) if candidates else columns
        raise InputError(
            f"it is not clear which column holds the groups. Name it with --group-column: {examples(listed, 30)}.",
            source,
        )
    return found[0]


def _candidates(columns: Mapping[str, pl.Series]) -> list[str]:
    """Columns that could hold groups, as opposed to barcodes and measurements."""

    def could_be_groups(values: pl.Series) -> bool:
        distinct = values.unique()
        return len(distinct) <= max(20, len(values) // 2) and not distinct.str.contains(r"^-?\d+\.\d{3}").any()

    return [name for name, values in columns.items() if could_be_groups(values)]


def _barcode_column(layout: Layout, values: list[pl.Series]) -> int:
    sequences = [at for at, column in enumerate(values) if column.head(50).str.contains(BASES).any()]
    named = [at for at, name in enumerate(layout.header) if _BARCODE_NAME.fullmatch(folded(name))]
    if sequences:
        # Multiome tables have several. Row names come first, and then what tells most cells apart, with its prefix.
        def merit(at: int) -> tuple[bool, bool, int, int]:
            is_row_name = at == 0 and layout.header[:1] in ((), ("",))
            return is_row_name, at in named, values[at].n_unique(), len(values[at][0])

        return max(sequences, key=merit)
    if layout.header[:1] == ("",) and not _are_row_numbers(values[0]):
        return 0
    if named:
        return named[0]
    return 1 if layout.width > 2 and _are_row_numbers(values[0]) else 0


def _are_row_numbers(values: pl.Series) -> bool:
    return bool(values.str.contains(r"^\d+$").all() and values.is_unique().all() and len(values) > 2)


def _columns(path: Path) -> tuple[Table, list[pl.Series]]:
    has_sequences = any(re.search(BASES, line.text) for line in opening_lines(path))
    layout = find_layout(path, _cell_table(_is_sequence, None) if has_sequences else _cell_table(_is_cell_name, 1))
    if not layout.rows:
        raise InputError(f"expected {_EXPECTED}.", path)
    if layout.header and layout.separator == BLANKS:  # Or the second word of "T cell" would pass for a remark.
        layout = replace(layout, most_fields=len(layout.header))
    # The first cell may have no group.
    layout = replace(layout, first_row=max(layout.rows, key=len)[: layout.most_fields])
    table = read_names(layout)
    return table, [table.text(at, required=False) for at in range(layout.width)]


def _cell_table(is_barcode: Test, among_first: int | None) -> TableKind:
    """Without a known title, rows are told from the header by a barcode among their first columns."""
    untitled = Positional("a table of cells", (), proof=lambda row: any(map(is_barcode, row[:among_first])))
    return TableKind(_EXPECTED, {"barcode": Column(_BARCODE_TITLES, is_barcode)}, [untitled])


def _is_sequence(text: str) -> bool:
    return re.search(BASES, text) is not None and re.search('[,;"]', text) is None


def _is_cell_name(text: str) -> bool:
    return re.search(r"\d", text) is not None and re.search(r'[,;"\s]', text) is None
