"""Matching the barcodes in fragment files and matrices to those in a table of labels.

Tools mark a cell's sample by adding a prefix or suffix to its barcode, and one barcode can be a different cell in each
sample. So barcodes are not matched one by one. Those with the same prefix and suffix form a family, and a file's family
is paired with the table's family that holds the same cells.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base.errors import InputError, examples
from cislink.base.progress import say, warn
from cislink.cells.labels import CellLabels
from cislink.elements.text_reads import BASES
from cislink.files.layout import folded

BACKGROUND_DEPTH = 0.01  # of a typical cell's fragments: shallower barcodes are no evidence of a match
ABOVE_CHANCE = 0.1  # two 10x samples have 1 to 3% of their cells' barcodes in common
ALMOST_NONE = 0.02
# The columns that name a family.
_IN_FILE, _IN_LABELS = ["file", "prefix", "suffix"], ["label_prefix", "label_suffix"]
_SEQUENCE = rf"^(.*?)({BASES}(?:[-_+.][ACGTN]{{6,}})*)(.*)$"
_OTHER_NAMES = [
    rf"^({prefix})(.*?[A-Za-z].*?)({suffix})$"
    for prefix in ("(?:.*[#_:])?", "(?:.*#)?", "")
    for suffix in (r"(?:[-_]\d+)*", r"(?:-\d+)?", "")
]


@dataclass(frozen=True, eq=False)
class Seen:
    """The barcodes in one file, and how many fragments each has (1 where that is not known)."""

    path: Path
    barcodes: pl.Series
    depths: np.ndarray


def match_barcodes(files: Sequence[Seen], labels: CellLabels) -> list[np.ndarray]:
    """For each barcode of each file that these labels describe, its row in `labels`, or -1."""
    pattern = _pattern([file.barcodes for file in files], labels)
    listed = _parts(labels.barcodes, pattern).select(
        "core", cell="row", label_prefix="prefix", label_suffix="suffix", label_size=pl.len().over("prefix", "suffix")
    )
    hits = pl.concat(_hits(file, listed, pattern).with_columns(file=at) for at, file in enumerate(files))
    pairs = _pair_families(hits, files, labels)
    hits = hits.join(pairs, on=[*_IN_FILE, *_IN_LABELS])
    hits = _one_barcode_a_cell(hits, files, labels)
    _report(hits, files, labels)
    matches = [np.full(len(file.barcodes), -1) for file in files]
    for (at,), found in hits.group_by("file"):
        matches[at][found["row"].to_numpy()] = found["cell"].to_numpy()
    return matches


def look_like_cells(names: pl.Series, labels: CellLabels | None) -> bool:
    """Whether these are barcodes, as opposed to the names of genes, peaks or samples."""
    if 2 * names.str.contains(BASES).sum() > len(names):
        return True
    return labels is not None and _shared_cores([names], labels, _pattern([names], labels)) > 0


def _pattern(names: Sequence[pl.Series], labels: CellLabels) -> str:
    """How to cut barcodes into prefix, core and suffix. Where the core is no sequence, the cut that matches most."""
    if look_like_cells(labels.barcodes, None):
        return _SEQUENCE
    return max(_OTHER_NAMES, key=lambda pattern: _shared_cores(names, labels, pattern))


def _shared_cores(names: Sequence[pl.Series], labels: CellLabels, pattern: str) -> int:
    cores = _parts(labels.barcodes, pattern)["core"].unique()
    return int(cores.is_in(_parts(pl.concat(names), pattern)["core"].implode()).sum())


def _parts(barcodes: pl.Series, pattern: str) -> pl.DataFrame:
    parts = barcodes.str.extract_groups(pattern).struct.rename_fields(["prefix", "core", "suffix"]).struct.unnest()
    return parts.with_columns(
        pl.col("prefix", "suffix").fill_null(""), pl.col("core").fill_null(barcodes)
    ).with_row_index("row")


def _hits(file: Seen, listed: pl.DataFrame, pattern: str) -> pl.DataFrame:
    """Every barcode of the file with every labelled cell that has the same core."""
    depths = np.sort(file.depths)
    typical = depths[np.searchsorted(depths.cumsum(), depths.sum() / 2)]
    return (
        _parts(file.barcodes, pattern)
        .with_columns(depth=file.depths, deep=file.depths >= BACKGROUND_DEPTH * typical)
        .with_columns(size=pl.col("deep").sum().over("prefix", "suffix"))
        .join(listed, on="core")
        .drop("core")
    )


def _pair_families(hits: pl.DataFrame, files: Sequence[Seen], labels: CellLabels) -> pl.DataFrame:
    """The table's family for each family in a file. `rivalled` marks an exact match that was not the only one."""
    exact = (pl.col("prefix") == pl.col("label_prefix")) & (pl.col("suffix") == pl.col("label_suffix"))
    # The 2 keeps one chance match in a family of one or two cells from outweighing the true family.
    share = pl.col("deep").sum() / (pl.min_horizontal("size", "label_size").first() + 2)
    pairs = (
        hits.group_by(*_IN_FILE, *_IN_LABELS).agg(share=share).with_columns(exact=exact).sort(*_IN_FILE, *_IN_LABELS)
    )
    compatible = [_could_be_one_sample(*prefixes) for prefixes in pairs.select("prefix", "label_prefix").iter_rows()]
    pairs = pairs.filter(
        pl.Series(compatible, dtype=pl.Boolean), pl.col("exact") | ~pl.col("exact").any().over(_IN_LABELS)
    )

    likely = pairs.filter(pl.col("share") >= ABOVE_CHANCE, pl.col("share") > pl.col("share").max().over(_IN_FILE) / 2)
    likely = likely.with_columns(rivalled=pl.len().over(_IN_FILE) > 1)
    unmatched = set(range(len(files))) - set(likely["file"])
    if unmatched:
        raise _mismatch("almost none of the labelled cells are in this file", files[min(unmatched)], labels)
    likely = likely.filter(pl.col("exact") | ~pl.col("exact").any().over(_IN_FILE))
    unclear = likely.filter("rivalled", ~pl.col("exact"))
    if len(unclear):
        rivals = unclear.join(unclear.head(1), on=_IN_FILE, how="semi", maintain_order="left")
        spellings = examples(map(_spelling, rivals.select(_IN_LABELS).iter_rows()))
        raise _mismatch(
            f"its barcodes fit several samples in the labels ({spellings})", files[rivals["file"][0]], labels
        )
    sparse = pairs.filter("exact").join(likely, on=_IN_FILE, how="anti").join(likely, on=_IN_LABELS, how="anti")
    return pl.concat([likely, sparse.with_columns(rivalled=False)])


def _could_be_one_sample(prefix: str, other: str) -> bool:
    """`pbmc#` can be `pbmc_`, `day1_pbmc_` or no prefix at all, but not `brain_`."""
    short, long = sorted([folded(prefix), folded(other)], key=len)
    return long.endswith(short)


def _one_barcode_a_cell(hits: pl.DataFrame, files: Sequence[Seen], labels: CellLabels) -> pl.DataFrame:
    """Where a labelled cell has a barcode in several samples, keep the one that is more than background."""
    deep = hits.filter("deep").with_columns(copies=pl.len().over("cell"))
    repeated = deep.filter(pl.col("copies") > 1).sort("cell", "file", "row")
    if repeated.is_empty():
        return hits.sort("depth", "file", "row").unique("cell", keep="last")
    smallest_file = deep["file"].value_counts()["count"].to_numpy().min()
    one_library = (
        not repeated["rivalled"].any()
        and repeated.select(pl.struct("prefix", "suffix").n_unique().over("cell").max()).item() == 1
        and 2 * repeated["cell"].n_unique() > smallest_file
    )
    if one_library:
        say(f"{examples(file.path for file in files)} hold the same cells, and are taken as parts of one library.")
        return hits
    cell = repeated["cell"][0]
    places = repeated.filter(cell=cell).select("file", "row").iter_rows()
    raise InputError(
        f"the cell {labels.barcodes[cell]} could be "
        + " or ".join(f"{files[at].barcodes[row]} in {files[at].path}" for at, row in places)
        + ". Give each file its own table of labels, with the barcodes spelt as in that file.",
        labels.source,
    )


def _report(hits: pl.DataFrame, files: Sequence[Seen], labels: CellLabels) -> None:
    expected = int(hits.unique(_IN_LABELS)["label_size"].sum())
    if hits.filter("deep")["cell"].n_unique() < ALMOST_NONE * expected:
        raise _mismatch("almost none of the labelled cells are in this file", files[0], labels)
    respelt = defaultdict(list)
    families = hits.filter(~pl.col("exact")).select(*_IN_FILE, *_IN_LABELS)
    for at, *affixes in sorted(families.unique().iter_rows()):
        respelt[at].append(f"{_spelling(affixes[:2])} as {_spelling(affixes[2:])}")
    for at, changes in respelt.items():
        say(f"{files[at].path}: matched {examples(changes)} in {labels.source}.")
    found = hits["cell"].n_unique()
    if found < 0.9 * len(labels.barcodes):
        warn(
            f"only {found:,} of the {len(labels.barcodes):,} cells labelled in {labels.source} "
            f"are in {examples(file.path for file in files)}."
        )


def _spelling(affixes: Sequence[str]) -> str:
    return "<barcode>".join(affixes)


def _mismatch(problem: str, file: Seen, labels: CellLabels) -> InputError:
    deepest = file.barcodes.gather(np.argsort(-file.depths, kind="stable")[:4])
    return InputError(
        f"{problem}. It has {examples(deepest, 3)}, and {labels.source} has {examples(labels.barcodes, 3)}. "
        "Give this file a table of its own cells, with the barcodes spelt the same way.",
        file.path,
    )
