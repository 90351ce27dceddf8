"""Sequences, TRAP affinities and gene-TF matrices."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cislink.base.errors import examples
from cislink.base.progress import warn
from cislink.genome.chromosomes import match_names, require_shared
from cislink.genome.intervals import extents
from cislink.pipeline.handover import read_and_keep
from cislink.pipeline.planning.planner import PlannedSample, PlannedSet, Planner


class PlannedTfs(NamedTuple):
    affinities: list[str]
    assignment: dict[str, Any]
    # For existing links: each sample's location, and the file below it if that is a folder.
    link_files: dict[str, tuple[str, str]]


def plan_affinities(planner: Planner, planned: PlannedSet, only_set: bool) -> PlannedTfs | None:
    settings, motifs, fasta = planner.settings, planner.path("motifs"), planner.path("fasta")
    if not (motifs and fasta):
        return None
    from cislink.tfs.motif_files import read_motifs

    read_and_keep(read_motifs, motifs, settings.motif_sites)
    assignment: dict[str, Any] = {"mode": settings.matrix_mode, "unsequenced": _check_fasta(planner, planned, fasta)}
    assignment |= {"half_width": settings.tf_window // 2, "decay": settings.tf_decay}

    sequences = planner.add("sequences", planned.id, {}, planner.files("fasta"), elements=[planned.task])
    args = planner.values("motif_sites", "gc_content")
    affinities: list[str] = []
    for label, genes in planner.gene_shards(planned).items():
        psem = planner.stare.psem if planner.stare and not affinities else None
        own = args | {"genes": genes, "psem": psem}
        needs = {"elements": [planned.task], "sequences": [sequences]}
        affinities.append(planner.add("affinities", f"{planned.id}-{label}", own, planner.files("motifs"), **needs))
    return PlannedTfs(affinities, assignment, _link_files(planner, planned, only_set and len(planned.samples) == 1))


def plan_matrices(
    planner: Planner, planned: PlannedSet, tfs: PlannedTfs, batches: Sequence[tuple[Sequence[PlannedSample], str]]
) -> None:
    """`batches` pairs samples with the task that links them. STARE's matrices all have the same genes."""
    every_links = [task for _, task in batches]
    binary = planner.stare.binary if planner.stare else None
    for samples, links in [(planned.samples, "")] if binary else batches:
        entries = [
            {"name": sample.name, "folder": sample.folder, "stare": planner.stare_files(sample)} for sample in samples
        ]
        args = {"samples": entries, "native": planner.stare is None, "binary": binary}
        needs = {"links": every_links if entries[0]["stare"] else [links], "affinities": tfs.affinities}
        planner.add("matrices", samples[0].folder, args, {}, elements=[planned.task], **needs)


def _check_fasta(planner: Planner, planned: PlannedSet, fasta: Path) -> list[str]:
    """Returns the genes' chromosomes that the FASTA lacks."""
    from cislink.genome.fasta import fasta_lengths

    lengths, with_genes = read_and_keep(fasta_lengths, fasta), extents(planned.genes)
    require_shared(
        lengths, fasta, *((planned.extents, planned.source) if planned.extents else (with_genes, "the annotation"))
    )
    sequenced = match_names(with_genes, lengths)
    lacking = [chrom for chrom in with_genes if chrom not in sequenced]
    if needed := list(match_names(lacking, planned.extents or with_genes)):
        warn(f"{fasta.name} lacks {examples(needed)}, so the gene-TF matrices leave out the genes there.")
    return lacking


def _link_files(planner: Planner, planned: PlannedSet, alone: bool) -> dict[str, tuple[str, str]]:
    from cislink.interop.link_files import check_link_file, link_file_of

    path = planner.path("links")
    if planner.stare and planner.stare.link_files:
        for name in planner.stare.link_files.values():
            check_link_file(Path(name))
        return {sample: (name, "") for sample, name in planner.stare.link_files.items()}
    if not path:
        return {}
    location = planner.request.files["links"]
    return {
        sample.name: (location, link_file_of(path, sample.name, sample.folder, alone)) for sample in planned.samples
    }
