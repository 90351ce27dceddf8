"""Published predictions of ABC, ENCODE-rE2G or scE2G, or in IGVF's format, with any number of biosamples."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from cislink.analysis.placement import assembly_in_name, without_plink_codes
from cislink.analysis.variants.sources import LINK, LinkSource
from cislink.base import limits
from cislink.base.errors import InputError, require_known
from cislink.files.folders import data_files, plain_name
from cislink.files.frames import first_of_each
from cislink.files.layout import Layout, opening_lines
from cislink.files.tables import stream_table
from cislink.genome.assemblies import IGVF_HG38, LENGTHS, Assembly
from cislink.genome.bed import PLACE, intervals_of
from cislink.genome.gene_names import match_genes
from cislink.genome.genes import gene_reach
from cislink.genome.intervals import chromosomes_of, extents, merge, overlaps_any, renamed_like, with_one_spelling
from cislink.interop.link_files import CICERO, SAMPLE_TITLES, SCORE_TITLES, find_links

_TEXT = {
    "sample": (*SAMPLE_TITLES, "biosample"),
    "name": ("name", "ElementName"),
    "class": ("class", "ElementClass"),
    "gene_name": ("TargetGene", "GeneSymbol", "gene_name"),
    "gene_id": ("TargetGeneEnsembl_ID", "GeneEnsemblID", "gene_id", "Ensembl ID"),
}
_NUMBERS = {
    "tss": ("TargetGeneTSS", "GeneTSS", "tss"),
    "distance": ("distance", "distanceToTSS", "distanceToTSS.Feature"),
    "activity": ("activity_base", "activity"),
    # Activity x contact, on one scale for all biosamples.
    "strength": ("ABC.Score.Numerator",),
}
# No model's links mostly score less than this, but nearly all candidate pairs do.
_TINY_SCORE = 0.005

_COMPACT = {"chrom": pl.Categorical, "start": pl.UInt32, "end": pl.UInt32}


class PublishedLinks(LinkSource):
    """The files are read once, piece by piece. Only the rows that hold a variant, and the enhancers, are kept.

    Without a `threshold` every row is a link. `annotation` is a gene table, which gives the genes their types.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        variants: pl.DataFrame,
        samples: Sequence[str] | None = None,
        threshold: float | None = None,
        annotation: pl.DataFrame | None = None,
        check_assembly: bool = True,
    ) -> None:
        self._enhancers: dict[str, list[pl.DataFrame]] = defaultdict(list)
        self.assembly = Assembly(trusted=not check_assembly)
        # Whether 23 means X is only known once the genes are.
        places, _ = merge(with_one_spelling(pl.concat([variants, without_plink_codes(variants, ["X", "Y"])])))
        held, seen = [], dict[str, None]()
        genes, layouts = pl.DataFrame(), [_layout(file) for path in paths for file in data_files(path)]
        self.model, *others = dict.fromkeys(layout.title("score") for layout in layouts)
        if others:
            raise InputError(f"these files mix the scores {self.model} and {others[0]}. Give the links of one model.")
        for layout in layouts:
            if check_assembly and (name := _stated_assembly(layout.path)):
                self.assembly.add_lengths(layout.path, LENGTHS[name])
            for pairs in _pieces(layout, threshold):
                seen |= dict.fromkeys(pairs["sample"].unique(maintain_order=True))
                self.assembly.add_reach(layout.path, extents(pairs))
                genes = pl.concat([genes, pairs.select("chrom", "gene_id", "gene_name", "tss")])
                genes = first_of_each(genes, "gene_id")
                pairs = pairs.filter(pl.col("sample").is_in(samples)) if samples else pairs
                self._keep_enhancers(pairs)
                held.append(_whole(pairs.filter(overlaps_any(pairs, places))).cast({pl.String: pl.Categorical}))
                remedy = "Give fewer variants, or choose biosamples with --sample."
                limits.require(sum(map(len, held)), limits.LINKS, "links that hold a variant", layout.path, remedy)
        self.samples = _chosen(list(seen), samples)
        self.genes = _gene_table(with_one_spelling(genes), annotation)
        if annotation is not None and check_assembly:
            self.assembly.add_reach("the annotation", gene_reach(annotation))
        pairs = renamed_like(pl.concat(held).cast({"chrom": pl.String}), chromosomes_of(self.genes))
        best_first = pairs.sort("score", descending=True, maintain_order=True)
        self._pairs = first_of_each(best_first, "sample", *PLACE, "gene_id")
        self._of_sample = self._pairs.partition_by("sample", as_dict=True)

    def activity(self, sample: str) -> tuple[pl.DataFrame, np.ndarray]:
        # An element's best score stands in for its activity, which not every format has.
        elements = self._held(sample).group_by(PLACE, maintain_order=True).agg(pl.col("score").max())
        return elements, elements["score"].to_numpy()

    def enhancers(self, sample: str) -> pl.DataFrame:
        enhancers = pl.concat(self._enhancers.get(sample, [self._pairs.select(*PLACE, "activity").clear()]))
        enhancers = enhancers.cast({"chrom": pl.String, "start": pl.Int64, "end": pl.Int64})
        enhancers = renamed_like(first_of_each(enhancers, *PLACE), chromosomes_of(self.genes))
        return enhancers.drop("activity") if enhancers["activity"].has_nulls() else enhancers

    def links(self, sample: str) -> pl.DataFrame:
        return self._held(sample).filter("linked").select(*LINK, "strength")

    def weak_pairs(self, sample: str, places: pl.DataFrame, gene_ids: pl.Series) -> pl.DataFrame:
        is_wanted = pl.col("gene_id").cast(pl.String).is_in(gene_ids.implode())
        return self._held(sample).filter(~pl.col("linked"), is_wanted).select(*LINK, "strength")

    def strengths(self, sample: str, links: pl.DataFrame) -> pl.Series:
        return links["strength"]

    def _held(self, sample: str) -> pl.DataFrame:
        return self._of_sample.get((sample,), self._pairs.clear())

    def _keep_enhancers(self, pairs: pl.DataFrame) -> None:
        enhancers = pairs.filter("linked", pl.col("class").ne_missing("promoter")).select("sample", *PLACE, "activity")
        enhancers = first_of_each(enhancers, "sample", *PLACE).cast(_COMPACT)  # type: ignore[arg-type]
        for (sample,), some in enhancers.partition_by("sample", as_dict=True, include_key=False).items():
            self._enhancers[sample].append(some)


def _layout(path: Path) -> Layout:
    layout = find_links(path)
    if layout.format == CICERO:
        raise InputError("Cicero's table links peaks to peaks. Give links of ABC or an E2G model.", path)
    if {"model", "adapted_activity"} <= set(layout.header):
        raise InputError("this table holds all the models of a cislink run. Give that run's folder as --results.", path)
    found = {role: layout.find(*titles) for role, titles in (_TEXT | _NUMBERS).items()}
    roles = {role: column for role, column in found.items() if column is not None}
    # ENCODE's files call the model's score "Score", and may have the ABC score beside it.
    own_first = [title for title in SCORE_TITLES if title != "ABC.Score"]
    roles["score"] = layout.require(*own_first, "ABC.Score", "powerlaw.Score")
    return replace(layout.with_rows("links"), roles={"gene_name": layout.roles["gene"], **layout.roles, **roles})


def _pieces(layout: Layout, threshold: float | None) -> Iterator[pl.DataFrame]:
    """The pairs that score above 0, and whether each is `linked`."""
    sample = _header_value(layout.path, "SampleSummaryShort", plain_name(layout.path))
    types = {role: pl.Float64 for role in ("score", *_NUMBERS) if role in layout.roles}
    for table in stream_table(layout, layout.roles, types | {"start": pl.Int64, "end": pl.Int64}):
        pairs = intervals_of(table).with_columns(
            *(table.optional_text(role).replace(["", "NA", "."], None).alias(role) for role in _TEXT),
            *(table.optional_numbers(role).alias(role) for role in ("score", *_NUMBERS)),
        )
        pairs = pairs.filter(pl.col("score") > 0, pl.col("activity").ne_missing(0), pl.col("gene_name").is_not_null())
        is_ours = layout.title("gene") == "gene_id"
        if threshold is None and not is_ours and len(pairs) >= 100 and (pairs["score"] < _TINY_SCORE).mean() > 0.8:  # type: ignore[operator]
            raise InputError(
                "this table holds all candidate pairs, not only links. Give the model's --threshold, such as 0.015 "
                "for ABC-Max, or use the thresholded file.",
                layout.path,
            )
        yield pairs.with_columns(
            pl.col("sample").fill_null(sample),
            pl.col("class").str.to_lowercase(),
            pl.coalesce("gene_id", "gene_name"),
            pl.col("tss").cast(pl.Int64),
            pl.coalesce("distance", (pl.col("start") + pl.col("end")) / 2 - pl.col("tss")).abs(),
            linked=pl.col("score") >= (0 if threshold is None else threshold),
        ).cast({pl.Float64: pl.Float32})


def _whole(pairs: pl.DataFrame) -> pl.DataFrame:
    """ABC's release trims `start` and `end`, and has the whole element in names such as genic|chr1:100-600."""
    start, end = (pl.col("name").str.extract(r":(\d{1,10})-(\d{1,10})$", at).cast(pl.Int64) for at in (1, 2))
    holds = (start <= pl.col("start")) & (pl.col("end") <= end)
    return pairs.with_columns(
        element_start=pl.when(holds).then(start).otherwise("start"),
        element_end=pl.when(holds).then(end).otherwise("end"),
    ).drop("name")


def _header_value(path: Path, key: str, otherwise: str = "") -> str:
    """IGVF's files begin with lines such as `# Source: ABC`."""
    found = (re.match(rf"#\s*{key}:\s*(\S.*)", line.text) for line in opening_lines(path))
    return next((match[1].strip() for match in found if match), otherwise)


def _stated_assembly(path: Path) -> str | None:
    reference = _header_value(path, "GenomeReference")
    stated = "hg38" if reference == IGVF_HG38 else assembly_in_name(Path(reference))
    return stated if stated else assembly_in_name(path)


def _chosen(known: list[str], names: Sequence[str] | None) -> list[str]:
    if not known:
        raise InputError("the files of --links hold no link with a score above 0.")
    chosen = names if names else known
    for name in sorted(set(chosen).difference(known)):
        require_known(name, known, "biosample")
    limits.require(len(chosen), limits.SAMPLES, "biosamples", remedy="Choose some with --sample.")
    return list(dict.fromkeys(chosen))


def _gene_table(linked: pl.DataFrame, annotation: pl.DataFrame | None) -> pl.DataFrame:
    """The links' genes, with the annotation's types and bodies where it has them, and then its other genes."""
    genes = linked.with_columns(start=pl.col("tss") - 1, end="tss", gene_type=pl.lit(""))
    if annotation is None:
        return genes
    genes = genes.with_columns(strand=pl.lit(None, pl.String))
    annotation = renamed_like(annotation, chromosomes_of(genes)).select(genes.columns)
    matches = pl.concat(match_genes(genes[name], annotation) for name in ("gene_id", "gene_name"))
    same_chromosome = genes["chrom"].gather(matches["name"]) == annotation["chrom"].gather(matches["gene"])
    matches = matches.filter(same_chromosome).unique("name", keep="first")
    known = annotation[matches["gene"]].select("start", "end", "tss", "gene_type", "strand", row=matches["name"])
    genes = genes.with_row_index("row").update(known, on="row").drop("row")
    others = annotation.filter(~pl.int_range(pl.len()).is_in(matches["gene"].cast(pl.Int64).implode()))
    return first_of_each(pl.concat([genes, others]), "gene_id")
