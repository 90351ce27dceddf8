"""FINEMAP's output: a .snp file with the positions, and a .cred file for each number of causal variants."""

import glob
import re
from dataclasses import replace
from pathlib import Path

import polars as pl

from cislink.analysis.placement import is_placed_id
from cislink.analysis.variants.columns import SET_TITLES
from cislink.analysis.variants.variant_files import read_variant_rows, with_ids
from cislink.base.errors import InputError, examples
from cislink.files.kinds import Column, TableKind, find_layout
from cislink.files.layout import folded, opening_lines
from cislink.files.tables import MISSING, Table, read_table

_CRED = TableKind(
    "FINEMAP's credible sets (index, cred1, prob1)", {"variant": Column(("cred1",)), "pip": Column(("prob1",))}
)
_ENDING = r"\.(snp|cred\d*)(\.b?gz)?$"


def is_output(path: Path) -> bool:
    return re.search(_ENDING, path.name) is not None


def locus_of(path: Path) -> Path:
    """What the names of one locus's files share. Any other file stands for itself."""
    return path.with_name(re.sub(_ENDING, "", path.name))


def is_cred(path: Path) -> bool:
    return any(re.match(r"\W*index\W+cred1\W", line.text) for line in opening_lines(path)[:10])


def read_locus(files: list[Path]) -> Table:
    """The credible sets of one locus. What the given `files` lack is looked for beside them."""
    locus = locus_of(files[0])
    beside = sorted(locus.parent.glob(f"{glob.escape(locus.name)}.*")) if is_output(files[0]) else []
    known = [*files, *(path for path in beside if locus_of(path) == locus)]
    creds = list(filter(is_cred, files if any(map(is_cred, files)) else known))
    snp = next((path for path in known if re.search(r"\.snp(\.b?gz)?$", path.name)), None)
    if not creds:
        return _as_one_set(read_variant_rows(snp if snp and snp in files else files[0]))
    cred = max(creds, key=_posterior)
    members = _members(cred)
    if snp is None:
        if not any(map(is_placed_id, members["rsid"])):
            raise InputError("these credible sets have no positions. Put FINEMAP's .snp file beside them.", cred)
        return with_ids(cred, members, "rsid")
    rows = read_variant_rows(snp)
    if rows.layout.find(*SET_TITLES) is not None:
        return rows
    if absent := sorted(set(members["rsid"]) - set(rows.frame["variant"])):
        raise InputError(f"{snp.name} lacks variants of these sets ({examples(absent)}). Use one run's files.", cred)
    return _with_sets(rows, members)


def _as_one_set(rows: Table) -> Table:
    """Old versions of FINEMAP write no credible sets. The locus then stands in for one."""
    if rows.layout.find(*SET_TITLES) is not None or rows.layout.find("log10bf") is None:
        return rows
    name = locus_of(rows.layout.path).name
    return _with_sets(rows, rows.frame.select(rsid=pl.col("variant").unique(), credible_set=pl.lit(name)))


def _with_sets(rows: Table, members: pl.DataFrame) -> Table:
    """Add the columns of `members` after the file's own."""
    width, added = rows.layout.width, members.drop("rsid").columns
    header = (*(rows.layout.title(at) for at in range(width)), *added)
    members = members.rename({"rsid": "variant"} | {title: str(at) for at, title in enumerate(added, width)})
    frame = rows.frame.join(members, on="variant", how="left", maintain_order="left")
    return Table(replace(rows.layout, header=header), frame)


def _posterior(cred: Path) -> float:
    """How probable the file's number of causal variants is."""
    found = re.search(r"Post-Pr.*= *(\d*\.?\d+(e-\d+)?)", opening_lines(cred)[0].text)
    return float(found[1]) if found else 0.0


def _members(cred: Path) -> pl.DataFrame:
    """Each set's variants with their probabilities. The file has a pair of columns for each set."""
    table, sets = read_table(find_layout(cred, _CRED)), []
    for at, title in enumerate(table.layout.header):
        if found := re.fullmatch(r"cred(\d+)", folded(title)):
            rows = table.where(~table.text(at, required=False).str.to_lowercase().is_in(MISSING))
            pips = pl.Series(rows.numbers(table.layout.require(f"prob{found[1]}"), least=0)).cast(pl.String)
            name = pl.lit(f"{locus_of(cred).name}-{found[1]}")
            sets.append(pl.DataFrame({"rsid": rows.text(at), "pip": pips}).with_columns(credible_set=name))
    return pl.concat(sets)
