"""The columns of a table of regions that hold activity, and their samples' names."""

import re
from pathlib import Path

from cislink.base import limits
from cislink.base.errors import InputError, did_you_mean
from cislink.elements.sample_columns import distinct_titles, holds_numbers, is_descriptive, without_file_parts
from cislink.files.kinds import is_strand
from cislink.files.layout import Layout, folded, is_number
from cislink.genome.bed import place_columns

NO_COLUMNS = "none"
_ENDINGS = r"(\.(gz|bgz|bed|txt|tsv|csv|xlsx?|parquet|(narrow|broad|gapped|region)peak))+$"
# These are activity only in a table that has no column of a sample.
_SUMMARIES = ("score", "peakscore", "basemean")
_GROUP_MEAN = "Conc_"
# What R calls the row numbers of a table that it read again.
_ROW_NUMBERS = re.compile(r"(X(\.\d)?|\.\.\.\d)?")


def activity_columns(layout: Layout, choice: str | None) -> list[int]:
    """The columns, counting from 0, that `4`, `4-6`, `4,7`, `4+` or header names mean."""
    if choice is None:
        columns = _usual_columns(layout)
    elif choice.casefold() == NO_COLUMNS:
        columns = []
    else:
        columns = [column for part in choice.split(",") for column in _columns_of(part.strip(), layout)]
    limits.require(len(columns), limits.SAMPLES, "activity columns", layout.path)
    return list(dict.fromkeys(columns))


def column_titles(layout: Layout, columns: list[int]) -> list[str]:
    """Header names; or the file's name for a peak file without any, and `c<number>` for other columns without one."""
    if not columns or (not layout.header and columns == [layout.roles.get("signal")]):
        return [name_of_file(layout.path)]
    return distinct_titles(layout, columns, [f"c{at + 1}" for at in columns])


def sample_names(layout: Layout, columns: list[int]) -> list[str]:
    """The titles, without what the tool that wrote them adds to a sample's name."""
    titles = column_titles(layout, columns)
    if is_from_deeptools(layout):
        titles = [title.strip("'") for title in titles]
    if all(is_group_mean(layout, column) for column in columns):
        titles = [title.removeprefix(_GROUP_MEAN) for title in titles]
    return without_file_parts(titles)


def name_of_file(path: Path) -> str:
    name = re.sub(_ENDINGS, "", path.name, flags=re.I)
    return name if name else "regions"


def is_from_deeptools(layout: Layout) -> bool:
    return layout.header[:1] == ("'chr'",)


def is_group_mean(layout: Layout, column: int) -> bool:
    """Whether this is one of the log2 mean read counts in DiffBind's report."""
    return layout.title(column).startswith(_GROUP_MEAN) and "Conc" in layout.header


def _usual_columns(layout: Layout) -> list[int]:
    if "signal" in layout.roles:
        return [layout.roles["signal"]]
    if {"num_peaks", "num_samples"} <= set(layout.header):
        raise InputError("this lists which samples have each peak. Give the .featureCounts.txt beside it.", layout.path)
    places = place_columns(layout)
    if _has_no_real_titles(layout):
        return _columns_after_places(layout)
    row_numbers = [at for at in range(max(places)) if _ROW_NUMBERS.fullmatch(layout.title(at))]
    numeric = [
        at
        for at in range(layout.width)
        if at not in (*places, *row_numbers) and not is_descriptive(layout.title(at)) and holds_numbers(layout, at)
    ]
    means = [at for at in numeric if is_group_mean(layout, at)]
    summaries = [at for at in numeric if folded(layout.title(at)) in _SUMMARIES]
    samples = [at for at in numeric if at not in means and at not in summaries]
    if samples:
        return samples
    return means if means else summaries


def _has_no_real_titles(layout: Layout) -> bool:
    """None at all, or those that R and pandas make up for a table that had none."""
    return all(re.fullmatch(r"[VX]?\d*", title) for title in layout.header)


def _columns_after_places(layout: Layout) -> list[int]:
    """Without titles, text may be a name or a strand, and then nothing tells a score from a sample."""
    first = _first_untitled_sample(layout)
    for column, value in enumerate(layout.first_row[first:], first):
        if not is_number(value):
            raise InputError(
                f"{layout.describe(column)} holds '{value}', but activity must be a number. "
                "Fix the row, add a header, or choose the columns with --activity-columns.",
                layout.path,
                layout.first_line,
            )
    return list(range(first, layout.width))


def _first_untitled_sample(layout: Layout) -> int:
    """featureCounts has a strand and a length before its counts, and bedtools adds its counts to BED6."""
    _, start, end = place_columns(layout)
    row = layout.first_row
    after = row[end + 1 :]
    if not row[start].isdecimal() or not row[end].isdecimal():
        return end + 1
    if layout.format == "SAF":
        has_length = after[1:2] == (str(int(row[end]) - int(row[start]) + 1),)
        return end + 3 if has_length else end + 2
    if len(after) > 3 and is_strand(after[2]) and all(map(str.isdecimal, after[3:])):
        is_thick_start = int(row[start]) <= int(after[3]) <= int(row[end])
        return end + 1 if is_thick_start else end + 4
    return end + 1


def _columns_of(part: str, layout: Layout) -> range:
    places = place_columns(layout)
    numbers = re.fullmatch(r"([0-9]{1,9})(?:(\+)|-([0-9]{1,9}))?", part)
    if numbers:
        first = int(numbers[1])
        last = max(first, layout.width) if numbers[2] else int(numbers[3] if numbers[3] else first)
        if not 1 <= first <= last <= layout.width or any(first <= place + 1 <= last for place in places):
            raise InputError(
                f"there is no activity column {part}. The file has {layout.width} columns; "
                f"count from 1, with activity from column {max(places) + 2} on.",
                layout.path,
                layout.first_line,
            )
        return range(first - 1, last)
    cleaned = without_file_parts([title.strip("'") for title in layout.header])
    exact = [names.index(part) for names in (layout.header, cleaned) if part in names]
    column = exact[0] if exact else layout.find(part)
    if column is None or column in places:
        others = [name for at, name in enumerate(cleaned) if at not in places]
        raise InputError(f"there is no activity column '{part}'.{did_you_mean(part, others)}", layout.path)
    return range(column, column + 1)
