"""Scores, affinities and matrices in memory, by the code that the pipeline's stages call."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from cislink.api.frames import FilePath, genes_from, intervals_from, regions_from
from cislink.api.trained import trained_links
from cislink.base.errors import InputError, examples, require_known
from cislink.base.progress import warn
from cislink.base.threads import cores_to_use
from cislink.contacts.usage import contact_kind, describe_use
from cislink.elements.element_set import paired
from cislink.elements.overlaps import has_overlaps, without_overlaps
from cislink.elements.regions import Regions, tidy_regions
from cislink.elements.usable import require_activity, require_room_for_motifs
from cislink.genome.assemblies import Assembly, assembly_of_genes
from cislink.genome.bed import PLACE, read_bed, widths_of
from cislink.genome.intervals import chromosomes_of, extents, renamed_like
from cislink.links.engine import Engine
from cislink.links.landscape import Landscape
from cislink.links.mapped import Weigher
from cislink.links.scores import joined
from cislink.links.table import LINK_COLUMNS, links_table
from cislink.links.thresholds import choose_threshold
from cislink.pipeline.cohorts import models_of
from cislink.pipeline.model_choice import BASE_MODELS
from cislink.pipeline.settings import settings_from
from cislink.pipeline.stage_settings import STAGE_SETTINGS, settings_for
from cislink.predictors.link_model import Offer
from cislink.predictors.registry import TRAINED
from cislink.results.gene_regions import genes_with_regions
from cislink.tfs.assignment import Assignment, by_links, by_window
from cislink.tfs.energies import background_gc
from cislink.tfs.matrix import gene_tf_matrix

_SCORE_SETTINGS = (
    *("threshold", "contacts", "contact_resolution", "merge_overlaps", "check_assembly", "learned_model", "e2g_model"),
    *(name for name in STAGE_SETTINGS["weights"] if name not in ("models", "export")),
)


def read_genes(annotation: FilePath) -> pd.DataFrame:
    """One row a gene, with its TSSs, from a GTF, GFF3 or BED file. Read it once to score several times."""
    return genes_from(annotation).drop("listed_id", "has_gene_row", "transcript_ids").to_pandas()


def score(
    regions: Any, genes: FilePath | pd.DataFrame, model: str = "gabc", *, groupby: str | None = None, **settings: Any
) -> pd.DataFrame:
    """Each sample's enhancer-gene links: `sample`, then the columns of a links file.

    regions   a DataFrame with chrom, start, end and one activity column a sample; a BED file like that; or an AnnData
              object of samples x peaks, or of cells x peaks if `groupby` names the `obs` column with their groups
    genes     an annotation file, or a DataFrame with chrom, start, end, strand and gene_id
    model     "gabc", "abc", "learned", "re2g" or "sce2g"; the last without RNA, which needs `run`
    settings  `threshold`, `contacts`, and the other settings of contacts and scoring
    """
    if unknown := [name for name in settings if name not in _SCORE_SETTINGS]:
        raise InputError(f"score() has no setting {examples(unknown)}. It takes {', '.join(_SCORE_SETTINGS)}.")
    model = model.casefold()
    require_known(model, (*BASE_MODELS, *TRAINED), "model")
    own_threshold = f"{model}_threshold" if model in TRAINED else "threshold"
    settings[own_threshold] = settings.pop("threshold", None)
    checked = settings_from(settings | {"regions": "given", "annotation": "given", "models": [model]})
    if others := [name for name in checked.named_models if name in TRAINED and name != model]:
        raise InputError(f"these settings are for the model {others[0]}. Give model='{others[0]}'.")
    found = _elements(regions, groupby, checked.merge_overlaps)
    landscape, assembly = _landscape(found, genes, checked.check_assembly)
    engines = [Engine(landscape, chosen) for chosen in models_of(settings_for("weights", checked))]
    source = None
    if checked.contacts:
        from cislink.contacts.source import open_checked

        source = open_checked(
            checked.contacts, checked.contact_resolution, None, extents(found.table), "the regions", assembly
        )
        if source.caution:
            warn(source.caution)
    weigher = Weigher(engines, range(len(landscape.genes)), source)
    # The threshold depends on what the whole map turns out to be worth.
    pieces = list(weigher.weights()) if source else weigher.weights()
    facts = weigher.facts()
    for sentence in describe_use(facts) if facts else ():
        warn(sentence)
    threshold, contact = getattr(checked, own_threshold), contact_kind(facts)
    if model in TRAINED:
        offer = Offer((), contact, Path(checked.learned_model) if checked.learned_model else checked.e2g_model)
        tables = trained_links(model, found, assembly, engines, pieces, offer, threshold)
    else:
        threshold = choose_threshold(model, threshold, (), contact, normalised=False).value
        every_gene = np.ones(len(landscape.genes), bool)
        parts = [
            [engine.links(weights, activity, threshold, every_gene)[0] for activity in found.activity]
            for engine, weights, _ in pieces
        ]
        tables = [links_table(engines[0], joined(links)) for links in zip(*parts)]
    names = (pl.lit(sample, pl.Enum(found.samples)).alias("sample") for sample in found.samples)
    return pl.concat(table.select(name, *LINK_COLUMNS) for name, table in zip(names, tables)).to_pandas()


def affinities(
    regions: Any,
    fasta: FilePath,
    motifs: FilePath,
    *,
    gc_content: float | None = None,
    motif_sites: float | None = None,
    threads: int | None = None,
    merge_overlaps: bool = True,
) -> pd.DataFrame:
    """TRAP affinities, indexed by chrom, start and end in the regions' order, with one column a motif.

    Regions that overlap are sorted and merged first, as in `score` and `gene_tf`, unless `merge_overlaps` is off.
    """
    from cislink.genome.fasta import read_sequences
    from cislink.tfs import trap
    from cislink.tfs.energies import energies
    from cislink.tfs.motif_files import read_motifs

    options = {"fasta": str(fasta), "motifs": str(motifs), "gc_content": gc_content, "motif_sites": motif_sites}
    settings_from(options | {"annotation": "given", "threads": threads})
    table = getattr(regions, "var", None) if hasattr(regions, "var_names") else regions
    intervals = intervals_from(table) if isinstance(table, pd.DataFrame) else read_bed(Path(regions))
    distinct = tidy_regions(intervals, [], np.empty((0, len(intervals)), np.float32))
    if merge_overlaps and has_overlaps(distinct.table):
        intervals = without_overlaps(distinct, "the table").table
    found = read_motifs(Path(motifs), motif_sites)
    require_room_for_motifs(widths_of(intervals), [len(motif) for motif in found])
    sequences = read_sequences(Path(fasta), intervals)
    lacking = (np.diff(sequences.offsets) == 0) & (intervals["end"] > intervals["start"]).to_numpy()
    if lacking.any():
        raise InputError(
            f"there is no sequence of {examples(chromosomes_of(intervals.filter(lacking)))}. Leave those regions out.",
            str(fasta),
        )
    tables = energies(found, background_gc(gc_content, sequences.gc_share))
    values = trap.affinities(sequences, tables, cores_to_use(threads))
    result = pd.DataFrame(
        values, pd.MultiIndex.from_frame(intervals.to_pandas()), [motif.column for motif in found], copy=False
    )
    result.attrs["motif_lengths"] = {motif.column: len(motif) for motif in found}
    return result


def gene_tf(
    regions: Any,
    genes: FilePath | pd.DataFrame,
    affinities: pd.DataFrame,
    links: pd.DataFrame | None = None,
    *,
    groupby: str | None = None,
    window: int = 50_000,
    decay: bool = True,
    merge_overlaps: bool = True,
    check_assembly: bool = True,
) -> pd.DataFrame:
    """Gene-TF matrices, indexed by sample and gene_id: along the `links` from `score`, or else within a window."""
    settings_from({"annotation": "given", "fasta": "given", "motifs": "given", "tf_window": window})
    lengths = affinities.attrs.get("motif_lengths", {})
    if not set(affinities.columns) <= set(lengths):
        raise InputError("`affinities` must come from cislink.affinities(), which records each motif's length.")
    found = _elements(regions, groupby, merge_overlaps)
    landscape, _ = _landscape(found, genes, check_assembly)
    order = _rows_of(found.table, intervals_from(affinities.index.to_frame()), "affinities")
    blocks = [(0, np.ascontiguousarray(affinities.to_numpy(np.float32)[order]))]
    linked = None if links is None else _numbered(links, landscape, found.samples)
    matrices = []
    for sample, activity in zip(found.samples, found.activity):
        if linked is None:
            assignment = by_window(landscape, activity, window // 2, decay)
        else:
            assignment = by_links(landscape, activity, linked[sample])
        rows = genes_with_regions(assignment)
        matrix = gene_tf_matrix(assignment, rows, blocks, np.array([lengths[name] for name in affinities.columns]))
        gene_ids = landscape.genes["gene_id"][rows].to_pandas()
        matrices.append(pd.DataFrame(matrix, gene_ids, affinities.columns, copy=False))
    return pd.concat(matrices, keys=found.samples, names=["sample", "gene_id"])


def _elements(regions: Any, groupby: str | None, merge_overlaps: bool) -> Regions:
    found = regions_from(regions, groupby)
    require_activity(found)
    return without_overlaps(found, "the table") if merge_overlaps else found


def _landscape(
    regions: Regions, annotation: FilePath | pd.DataFrame, check_assembly: bool
) -> tuple[Landscape, Assembly]:
    genes = genes_from(annotation)
    path = None if isinstance(annotation, pd.DataFrame) else Path(annotation)
    assembly = assembly_of_genes(path, genes, check=check_assembly)
    assembly.add_regions("the table of regions", regions.table, genes)
    return Landscape(*paired(regions.table, genes)), assembly


def _rows_of(wanted: pl.DataFrame, table: pl.DataFrame, name: str) -> np.ndarray:
    known = renamed_like(table, chromosomes_of(wanted)).with_row_index().unique(PLACE, keep="first")
    rows = wanted.select(PLACE).join(known, on=PLACE, how="left", maintain_order="left")
    if rows["index"].has_nulls():
        chrom, start, end, _ = rows.filter(pl.col("index").is_null()).row(0)
        raise InputError(f"{chrom}:{start}-{end} is not among the {name}. Give the same regions to each step.")
    return rows["index"].to_numpy()


def _numbered(links: pd.DataFrame, landscape: Landscape, samples: Sequence[str]) -> dict[str, Assignment]:
    """Each sample's links, by row numbers."""
    if lacking := [name for name in ("sample", "gene_id", "adapted_activity") if name not in links.columns]:
        raise InputError(f"`links` lacks the column {examples(lacking)}. Give the table from cislink.score().")
    if "model" in links.columns and links["model"].nunique() > 1:
        raise InputError("`links` holds several models' links. Keep those of one.")
    element = _rows_of(intervals_from(links), landscape.elements.select(PLACE), "regions")
    gene = pd.Index(landscape.genes["gene_id"].to_pandas()).get_indexer(links["gene_id"])
    by_sample = {str(name): rows for name, rows in links.groupby("sample", observed=True).indices.items()}
    if (gene < 0).any() or not set(by_sample) & set(samples):
        raise InputError("`links` has other genes or samples than those given. Give the same to each step.")
    every = Assignment(gene, element, links["adapted_activity"].to_numpy())
    return {sample: Assignment(*(column[by_sample.get(sample, [])] for column in every)) for sample in samples}
