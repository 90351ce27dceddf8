"""The tables that hold contacts, and those that people take for such."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.files.kinds import (
    Column,
    Positional,
    TableKind,
    Titled,
    anything,
    find_layout,
    is_filled,
    is_strand,
    is_word,
)
from cislink.files.layout import Layout, Row, folded, is_number
from cislink.files.tables import Table, stream_table
from cislink.genome.chromosomes import alias

SAMPLED_ROWS = 3000
POSITIONS = ("start1", "end1", "start2", "end2")
COOLER_DUMP, FITHICHIP = "a dump of a cooler", "FitHiChIP's table"
_ANCHORS = (is_filled, is_number, is_number) * 2
_ANCHOR_ROLES = {"chrom1": 0, "start1": 1, "end1": 2, "chrom2": 3, "start2": 4, "end2": 5}
_NO_CONTACT = re.compile(r".*([pq]val|fdr|padj|coverage|bias|expected|dist).*|[pq]|qual|name|id")
_USE_THE_MAP = "Give the .hic or cooler map that it was made from."
_BIN_IT = "Bin the pairs first, for example with `cooler cload`."


def _is_chromosome(text: str) -> bool:
    return is_word(text) or re.fullmatch(r"0?[1-9]\d{0,2}", text) is not None


def _is_value(text: str) -> bool:
    return is_number(text) or text.lower() in ("nan", "na")


def _are_loops(rows: Sequence[Row]) -> bool:
    """Peakachu writes a probability and a signal; Mango, counts and p-values between peaks, which lie on no grid."""
    if not all(re.fullmatch(r"\d+(\.0*)?", row[6]) for row in rows):
        return True
    anchors = [(int(row[1]), int(row[2])) for row in rows if row[1].isdecimal() and row[2].isdecimal()]
    off_grid = sum(start % max(end - start, 1) > 0 for start, end in anchors)
    are_names = len({row[6] for row in rows}) == len(rows)
    return 2 * off_grid > len(rows) and not are_names and all(re.match(r"0\.|.*[eE]-|[01]$", row[7]) for row in rows)


def _titles(names: str) -> tuple[str, ...]:
    return tuple(names.split())


CONTACTS = TableKind(
    "contacts: rows of two positions and a value; of a chromosome, two positions and a value; or of BEDPE",
    {
        "chrom1": Column(_titles("chrom1 chr1 chromosome1 seqnames1 chrom chr chromosome"), required=False),
        "start1": Column(_titles("start1 x1 s1 pos1 x"), is_number),
        "end1": Column(_titles("end1 x2 e1 stop1"), is_number, required=False),
        "chrom2": Column(_titles("chrom2 chr2 chromosome2 seqnames2"), required=False),
        "start2": Column(_titles("start2 y1 s2 pos2 y x2"), is_number),
        "end2": Column(_titles("end2 y2 e2 stop2"), is_number, required=False),
        "value": Column(_titles("hic_contact balanced contact contacts value count counts observed o IF score")),
    },
    [
        Titled(FITHICHIP, ("s1", "e1", "cc"), {"value": "cc"}),
        Titled(COOLER_DUMP, ("chrom1", "start1", "end1", "count")),
        Titled("a table of a cooler's bin numbers", ("bin1_id", "bin2_id"), refusal="Give the cooler itself."),
        Titled("CHiCAGO's list of capture Hi-C baits", ("bait_chr", "otherEnd_chr"), refusal=_USE_THE_MAP),
        Titled("Mustache's list of loops", ("BIN1_CHR", "FDR"), refusal=_USE_THE_MAP),
        Titled("FitHiC's table of fragments", ("fragmentMid1", "fragmentMid2"), refusal=_USE_THE_MAP),
        Titled("a list of read pairs", ("readID", "pos1", "pos2"), refusal=_BIN_IT),
        Positional(
            "a list of loops with their statistics",
            (*_ANCHORS, is_number, is_number),
            widest=8,
            together=_are_loops,
            refusal=f"{_USE_THE_MAP} If a column does hold contacts, add a header that names it 'contact'.",
        ),
        Positional(COOLER_DUMP, (*_ANCHORS, _is_value), _ANCHOR_ROLES | {"value": 6}, widest=8),
        Positional("BEDPE", (*_ANCHORS, is_word), _ANCHOR_ROLES | {"value": 7}),
        Positional("BEDPE", (*_ANCHORS, anything, is_filled, is_strand), _ANCHOR_ROLES | {"value": 7}),
        Positional(
            "BEDPE", _ANCHORS, _ANCHOR_ROLES | {"value": 7}, widest=8, proof=lambda row: len(row) == 8 and not row[6]
        ),
        Positional(
            "a list of anchor pairs without a contact in a known column",
            _ANCHORS,
            refusal="Add a header that names that column 'contact', or give the .hic or cooler map.",
        ),
        Positional(
            "a list of read pairs",
            (is_filled, is_filled, is_number, is_filled, is_number, is_strand, is_strand),
            refusal=_BIN_IT,
        ),
        Positional(
            "HiC-Pro's list of read pairs",
            (is_filled, is_filled, is_number, is_strand, is_filled, is_number),
            refusal=_BIN_IT,
        ),
        Positional("a dump", (is_number, is_number, is_filled), {"start1": 0, "start2": 1, "value": 2}, widest=3),
        Positional(
            "average Hi-C",
            (_is_chromosome, is_number, is_number, is_filled),
            {"chrom1": 0, "start1": 1, "start2": 2, "value": 3},
            widest=4,
        ),
    ],
)


def contact_layout(path: Path) -> Layout:
    """The roles are those of a dump; with `chrom1`, of an average; or with `chrom2` too, of BEDPE."""
    layout = find_layout(path, CONTACTS)
    if not layout.width:
        return layout
    roles = dict(layout.roles)
    if not roles.keys() >= {"start1", "start2", "value"}:
        raise InputError(f"the header does not fit the rows. Expected {CONTACTS.expected}.", path)
    if "chrom2" not in roles:
        roles = {role: at for role, at in roles.items() if role not in ("end1", "end2")}
    elif not roles.keys() >= _ANCHOR_ROLES.keys():
        raise InputError("each anchor needs a chromosome, a start and an end. Add those columns.", path)
    # Balanced values follow the counts, and are empty in masked bins, as the first of a chromosome often are.
    if layout.format == COOLER_DUMP and not layout.header and layout.most_fields == roles["value"] + 2:
        roles["value"] += 1
    if _NO_CONTACT.fullmatch(folded(layout.title(roles["value"]))):
        remedy = "Name the column that does 'contact', or give the .hic or cooler map."
        raise InputError(f"{layout.describe(roles['value'])} does not hold contacts. {remedy}", path)
    return replace(layout, roles=roles)


def contact_tables(layout: Layout) -> Iterator[Table]:
    """The rows, piece by piece. An empty file has none."""
    types = {role: pl.Int64 if role in POSITIONS else pl.String for role in layout.roles}
    return stream_table(layout, types, types | {"value": pl.Float64}) if layout.width else iter(())


def positions(table: Table, role: str) -> np.ndarray:
    return table.integers(role, most=limits.COORDINATE)


def values(table: Table) -> np.ndarray:
    return table.numbers("value", missing=True)


def rows_on(table: Table, chrom: str) -> Table:
    names = table.text("chrom1")
    return table.where(names.is_in([name for name in names.unique() if alias(name) == alias(chrom)]))


def opening_positions(layout: Layout, *roles: str) -> list[np.ndarray]:
    """Some columns of the first rows."""
    table = next(filter(len, contact_tables(layout)), None)
    if table is None:
        raise InputError("found no contacts. Check that it is the right file.", layout.path)
    return [positions(table, role)[:SAMPLED_ROWS] for role in roles]
