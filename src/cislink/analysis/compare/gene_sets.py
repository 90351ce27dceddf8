"""Gene sets from a GMT file, and their enrichment."""

import csv
import re
from pathlib import Path

import numpy as np
import polars as pl

from cislink.analysis.statistics import false_discovery_rates
from cislink.base import limits
from cislink.base.errors import InputError
from cislink.files.layout import opening_lines, split
from cislink.files.text import lines
from cislink.genome.gene_names import match_genes, no_gene_matches

MOST_MEMBERS = 20_000_000


def read_gene_sets(path: Path) -> pl.DataFrame:
    """One row for each `gene_set` and `name`. A line has the set's name, a description and then the genes."""
    # Names and descriptions may hold any mark, but the separator is in every line.
    last = [line.text for line in opening_lines(path) if not line.text.startswith("#")][-2:]
    separator = next((mark for mark in "\t;," if any(len(split(line, mark)) > 2 for line in last)), "\t")
    sets: dict[str, list[str]] = {}
    members = 0
    for number, line in lines(path):
        if not line.strip('\t;," ') or line.startswith("#"):
            continue
        if line.count('"') % 2 and re.search(f'{separator}"[^"]*$', line):
            raise InputError("a quotation mark is not closed on its line. Keep each set on one line.", path, number)
        try:
            name, *rest = split(line, separator)
        except (csv.Error, ValueError):
            raise InputError("expected a set's name, a description and genes.", path, number) from None
        if len(rest) < 2:  # A title, or a set without genes
            continue
        if name in sets or not name:
            raise InputError(f"the set name '{name}' is empty or used twice. Give each set its own.", path, number)
        sets[name] = [re.sub(r",[\d.]+$", "", gene) for gene in rest[1:] if gene]  # Enrichr adds weights.
        members += len(sets[name])
        limits.require(members, MOST_MEMBERS, "genes in the sets", path, "Use fewer.")
    if not sets:
        raise InputError(
            "there is no gene set. Each line needs a name, a description and genes, with tabs between.", path
        )
    return pl.DataFrame({"gene_set": list(sets), "name": list(sets.values())}).explode("name")


class GeneSets:
    """The sets of a file as rows of a gene table."""

    def __init__(self, path: Path, genes: pl.DataFrame) -> None:
        listed = read_gene_sets(path)
        pairs = match_genes(listed["name"], genes)
        names = listed["name"].unique(maintain_order=True)
        if pairs.is_empty():
            raise InputError(no_gene_matches(names, genes), path)
        self.match_rate = listed["name"].gather(pairs["name"]).n_unique() / len(names)
        members = pairs.select("gene", gene_set=listed["gene_set"].gather(pairs["name"]))
        members = members.unique().sort("gene_set", "gene")
        self._names, self._symbols = members["gene_set"].unique(maintain_order=True), genes["gene_name"]
        self._set, self._gene = members["gene_set"].rle_id().to_numpy(), members["gene"].to_numpy()

    def enrichment(self, chosen: np.ndarray, background: np.ndarray, most: int) -> pl.DataFrame:
        """One-sided hypergeometric tests, corrected over all sets with a background gene. Keeps the best `most`."""
        from scipy.stats import hypergeom

        chosen = chosen & background
        sizes, overlaps = (
            np.bincount(self._set[genes[self._gene]], minlength=len(self._names)) for genes in (background, chosen)
        )
        tested = np.flatnonzero(sizes)
        p = hypergeom.sf(overlaps[tested] - 1, background.sum(), sizes[tested], chosen.sum()).clip(0, 1)
        table = pl.DataFrame({"set": tested, "gene_set": self._names.gather(tested)}).with_columns(
            set_size=sizes[tested],
            overlap=overlaps[tested],
            expected=sizes[tested] * chosen.sum() / max(1, background.sum()),
            p_value=p,
            q_value=false_discovery_rates(p),
        )
        best = table.filter(pl.col("overlap") > 0).sort("p_value", "gene_set").head(most)
        hits = chosen[self._gene] & np.isin(self._set, best["set"])
        named = pl.DataFrame({"set": self._set[hits].astype(np.int64), "genes": self._symbols.gather(self._gene[hits])})
        return best.join(named.group_by("set").agg("genes"), on="set", maintain_order="left").drop("set")
