"""The pipeline in STARE's place: its flags in, its files out."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

from cislink.base.errors import InputError
from cislink.elements.activity_columns import activity_columns, column_titles
from cislink.elements.peak_formats import peak_layout
from cislink.files.publish import Destination, own_files
from cislink.files.store import load_json, load_parquet
from cislink.interop.link_files import check_link_file
from cislink.interop.stare_flags import StareFlags, column_endings, given, switch
from cislink.interop.stare_matrices import known_to_stare, write_promoters
from cislink.pipeline.record import closing_summary, maps_in, warnings_in
from cislink.pipeline.runner import OWN_WORKDIR, gathered, wired
from cislink.pipeline.settings import FILE_SETTINGS, settings_from
from cislink.pipeline.stage import FACTS, SampleFile
from cislink.pipeline.stages import export_stare
from cislink.pipeline.stages.genes import GENES
from cislink.pipeline.stages.promoters import promoter_windows
from cislink.pipeline.tasks import StageOptions
from cislink.pipeline.wiring import Wiring
from cislink.version import __version__


def run_like_stare(flags: StareFlags) -> str:
    """Returns the closing summary."""
    settings, base = settings_from(flags.settings()), flags.output.absolute().name
    if flags.genome and flags.output.exists() and (flags.output.is_file() or any(flags.output.iterdir())):
        raise InputError("this exists already. Remove it, or choose another -o.", flags.output)
    # STARE.sh takes a new folder; STARE_ABCpp adds to any, where several prefixes may be written side by side.
    destination = Destination(flags.folder) if flags.genome else own_files(flags.folder, "stare-abc")
    inputs = [Path(location) for name in FILE_SETTINGS if (location := getattr(settings, name))]
    numbers = _column_numbers(flags)
    columns = column_endings(list(numbers))
    existing = [SampleFile(sample, Path(name)) for sample, name in _existing_links(flags, columns, numbers).items()]
    for _, path in existing:
        check_link_file(path)
    # STARE writes its files however large they are.
    settings = replace(settings, gene_tf=True, link_tables=True, links=None if existing else settings.links)
    with destination.receiving(inputs) as scratch:
        with wired(settings, scratch / OWN_WORKDIR, _stage_options(flags, existing), checksums=False) as run:
            exported = _export(run, flags, base, columns)
            if flags.genome:
                _write_side_files(run, flags, scratch / base)
            weights = run.tasks.folders(shard for shards in run.weights.values() for shard in shards)
            warnings = warnings_in(run.notes(), maps_in(load_json(folder / FACTS) for folder in weights), {})
        links = {name: counts for folder in exported for name, counts in load_json(folder / FACTS)["samples"].items()}
        shutil.rmtree(gathered(exported, scratch, os.replace) / OWN_WORKDIR)
        metadata = f"{base}_metadata.amd.tsv" if flags.genome else f"{base}_ABCpp_metadata.txt"
        text = f"process\tcislink {__version__}\n{flags.metadata()}{closing_summary({}, (), warnings)}"
        (scratch / metadata).write_text(text, encoding="utf-8")
    return closing_summary(links, (), warnings)


def _stage_options(flags: StareFlags, existing: list[SampleFile]) -> StageOptions:
    """Where STARE differs from a run of cislink, and what its files do not need."""
    return {
        "regions": {"as_given": True, "allow_silent": True, "no_promoter_activity": True},
        "promoters": {"need_gene_row": True, "no_clipping": True},
        # Without matrices, the exporter passes over the weights once, and storing them would cost more than it saves.
        "weights": {"maps_only": not flags.genome},
        "matrices": {"allow_few_links": True, "unpublished": True} | ({"links": existing} if existing else {}),
    }


def _export(run: Wiring, flags: StareFlags, base: str, columns: dict[str, str]) -> list[Path]:
    """The stages that STARE's files need, without cislink's own results."""
    reshape = switch(flags.reshape, "-z")
    batches = run.check(as_given=True).batches
    run.start_shared()
    matrices = run.tasks.folders(run.start_matrices().values())
    if reshape:
        batches = [replace(batches[0], samples=[name for batch in batches for name in batch.samples])]
    return run.tasks.folders(
        [
            run.tasks.start(
                batch.id,
                export_stare.run,
                **run.scored(replace(batch, folders=[columns.get(name, "") for name in batch.samples])),
                matrices=matrices,
                links_prefix=f"ABC_output/{base}" if flags.genome else base,
                matrices_prefix=f"Gene_TF_matrices/{base}",
                reshape=reshape,
            )
            for batch in batches
        ]
    )


def _write_side_files(run: Wiring, flags: StareFlags, prefix: Path) -> None:
    from cislink.tfs.energies import background_gc, psem_text
    from cislink.tfs.motif_files import read_motifs

    if flags.pscm:
        (sequences,) = run.tasks.folders(run.sequences.values())
        gc_share = background_gc(run.settings.gc_content, load_json(sequences / FACTS)["gc_share"])
        text = psem_text(read_motifs(run.inputs["motifs"], None), gc_share)
        Path(f"{prefix}_{Path(flags.pscm).name}.PSEM").write_text(text, encoding="utf-8")
    if not given(flags.regions):
        genes = load_parquet(run.genes["genes"] / GENES).filter(known_to_stare())
        write_promoters(Path(f"{prefix}_STARE_PromoterWindows.bed"), promoter_windows(genes, run.settings.tf_window))


def _column_numbers(flags: StareFlags) -> dict[str, int]:
    """Each sample's column, counting from 1."""
    regions, choice = given(flags.regions), given(flags.column)
    if not (regions and choice) or not (layout := peak_layout(Path(regions))).rows:
        return {}
    columns = activity_columns(layout, choice)
    return {name: column + 1 for name, column in zip(column_titles(layout, columns), columns)}


def _existing_links(flags: StareFlags, columns: dict[str, str], numbers: dict[str, int]) -> dict[str, str]:
    """-r names one column's file; the others' differ from it in their ending."""
    existing = given(flags.existing)
    if not existing or Path(existing).is_dir() or (len(columns) < 2 and Path(existing).exists()):
        return {}
    if by_number := re.fullmatch(r"(.*)_c\d+\.txt\.gz", existing):
        return {sample: f"{by_number[1]}_c{number}.txt.gz" for sample, number in numbers.items()}
    endings = sorted(
        (f"_{column}.txt.gz" for column in columns.values() if existing.endswith(f"_{column}.txt.gz")), key=len
    )
    stem = existing.removesuffix(endings[-1] if endings else ".txt.gz")
    return {sample: f"{stem}_{column}.txt.gz" for sample, column in columns.items()}
