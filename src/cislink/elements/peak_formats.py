"""The tables that peak callers write, and where each keeps its signal and its summit."""

import re
from dataclasses import replace
from pathlib import Path

from cislink.files.kinds import Positional, Titled, anything, find_layout, is_strand
from cislink.files.layout import Layout, Row, folded, is_number
from cislink.genome.bed import BED, BED_CELLS, BED_ROLES, place_columns

_BED6 = (*BED_CELLS, anything, anything, is_strand)
_BROAD_ROLES = BED_ROLES | {"score": 4, "signal": 6, "p-value": 7, "q-value": 8}
_P_AND_Q = 7, 8
# Titles of a peak file's p- and q-values, or the ones that R and pandas make up.
_NO_SAMPLE = re.compile(r"(v|x|col|column|field)?\d*|[pq]|.*([pq]val|log10|fdr|padj).*")


def _is_statistic(text: str) -> bool:
    return is_number(text) or text.lower() in ("na", "nan", "inf")


def _is_offset(text: str) -> bool:
    return re.fullmatch(r"(-1|\d+)(\.0*)?", text) is not None


def _is_idr(text: str) -> bool:
    return re.fullmatch(r"-?\d\.\d{6}", text) is not None


def _is_range(text: str) -> bool:
    return re.fullmatch(r".+:\d+-\d+", text) is not None


def _has_blocks(row: Row) -> bool:
    """BED12's number of blocks, and as many starts, of which the first is 0."""
    starts = row[11].rstrip(",").split(",")
    return starts[0] == "0" and row[9] == str(len(starts)) and row[10] not in ("", "0")


def _has_colour(row: Row) -> bool:
    """BED9's thick part, which lies within the interval, and its colour."""
    edges = [int(text) for text in (row[1], row[6], row[7], row[2]) if text.isdecimal()]
    return re.fullmatch(r"0|\d+,\d+,\d+", row[8]) is not None and len(edges) == 4 and edges == sorted(edges)


def _has_no_tenth_number(row: Row) -> bool:
    return not any(map(is_number, row[9:10]))


_BROAD = (*_BED6, is_number, _is_statistic, _is_statistic)
_POSITIONAL = (
    Positional(
        "gappedPeak", (*_BED6, *[anything] * 6, is_number), BED_ROLES | {"score": 4, "signal": 12}, proof=_has_blocks
    ),
    Positional("BED", (*_BED6, *[anything] * 6), BED_ROLES, proof=_has_blocks),
    Positional("BED", _BROAD, BED_ROLES, proof=_has_colour),
    # IDR adds its local and global rates, and each replicate's peak, to the columns of its input.
    Positional("broadPeak", (*_BROAD, _is_idr, _is_idr, _is_offset, _is_offset), _BROAD_ROLES),
    Positional("BED", (*_BED6, _is_idr, _is_idr, _is_offset, _is_offset), BED_ROLES),
    Positional("narrowPeak", (*_BROAD, _is_offset), _BROAD_ROLES | {"summit": 9}),
    Positional("broadPeak", _BROAD, _BROAD_ROLES, proof=_has_no_tenth_number),
    Positional("SEACR", (*BED_CELLS, is_number, is_number, _is_range), BED_ROLES | {"signal": 3, "summit": 5}),
)
_SIGNAL_VALUE = {"signal": "signalValue", "score": "score"}
_PEAKS = replace(
    BED,
    formats=[
        Titled("narrowPeak", ("signalValue", "peak"), _SIGNAL_VALUE | {"summit": "peak"}),
        Titled("broadPeak", ("signalValue",), _SIGNAL_VALUE),
        Titled("MACS", ("length", "fold_enrichment"), {"signal": "fold_enrichment"}),
        Titled("HOMER", ("PeakID", "Normalized Tag Count"), {"signal": "Normalized Tag Count"}),
        Titled("HOMER", ("Parent files", "Total subpeaks"), {"signal": "Stat"}),
        Titled("ArchR", ("replicateScoreQuantile", "score"), {"signal": "score"}),
        Titled("epic2", ("ChIPCount", "InputCount"), {"signal": "ChIPCount"}),
        Titled("ABC", ("activity_base", "class"), {"signal": "activity_base"}),
        *_POSITIONAL,
        *BED.formats,
    ],
)


def peak_layout(path: Path) -> Layout:
    """A table of intervals. A peak caller's also has roles such as `signal`, `score` and `summit`."""
    layout = find_layout(path, _PEAKS)
    if layout.format in ("", "BED") and layout.rows:
        layout = _as_most_rows_have_it(layout)
    if layout.format in ("narrowPeak", "broadPeak") and not layout.header and _holds_counts(layout):
        return replace(layout, format="BED", roles=dict(zip(BED_ROLES, place_columns(layout))))
    return layout


def _as_most_rows_have_it(layout: Layout) -> Layout:
    """A peak file may have a user's own header, or a damaged first row. Titles that could be samples' rule it out."""
    first = layout.roles["chrom"]
    statistics = [folded(title) for title in layout.header[first + _P_AND_Q[0] : first + _P_AND_Q[1] + 1]]
    if place_columns(layout) != (first, first + 1, first + 2) or not all(map(_NO_SAMPLE.fullmatch, statistics)):
        return layout
    for known in _POSITIONAL:
        if 2 * sum(known.fits(row[first:]) for row in layout.rows) > len(layout.rows):
            return replace(layout, format=known.name, roles={role: at + first for role, at in known.roles.items()})
    return layout


def _holds_counts(layout: Layout) -> bool:
    """BED6 with three or four samples' counts is as wide as a peak file, where no q-value beats its p-value."""
    if re.search("(narrow|broad|region)peak", layout.path.name, re.I):
        return False
    rows = [row[layout.roles["signal"] :][:3] for row in layout.rows]
    if not all(len(row) == 3 and all(map(str.isdecimal, row)) for row in rows):
        return False
    return any(int(q_value) > int(p_value) for _, p_value, q_value in rows)
