import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cislink.base.errors import InputError
from cislink.cells.fragments import split_fragments
from cislink.cells.groups import depth_facts, labels_of
from cislink.elements.stored_reads import store_fragments
from cislink.pipeline.decoded import save_description
from cislink.pipeline.plan import BY_CELL, GROUP
from cislink.pipeline.settings import Settings
from cislink.pipeline.stage import Folders, Given, Threads, folders_by_sample


def run(
    out: Path,
    fragments: Annotated[Sequence[Path], Given("A fragments file; repeat for more.")],
    cells: Annotated[Sequence[Path], Given("The table of barcodes and groups: one for all files, or one for each.")],
    settings: Settings,
    sample: Annotated[Sequence[str], "Every group, if --folder is given."] = (),
    folder: Folders = (),
    by_cell: Annotated[Sequence[str], "A group whose fragments are also kept by cell, in FOLDER.cells."] = (),
    library: Annotated[Sequence[str], "A name for each fragments file, to keep its cells apart from the others'."] = (),
    threads: Threads = 1,
) -> None:
    """Split fragments by cell group in one pass. Each group gets a folder like the one that cislink-reads writes."""
    if len(cells) not in (1, len(fragments)):
        raise InputError("give --cells once, or once for each --fragments.")
    if len(library) not in (0, len(fragments)):
        raise InputError("give --library once for each --fragments.")
    labels = {table: labels_of(table, settings.group_column) for table in cells}
    files = [(path, labels[cells[at % len(cells)]]) for at, path in enumerate(fragments)]
    split = split_fragments(files, out / ".split", threads, library)
    folders = folders_by_sample(sample if sample else split.groups, folder)
    for group, *depth in zip(split.groups, split.cells, split.fragments):
        store_fragments(split.chunks(group), out / folders[group])
        save_description(out / folders[group], "fragments", "fragments", depth_facts(*depth))
        if group in by_cell:
            from cislink.predictors.multiome.open_cells import save_cell_fragments

            save_cell_fragments(split.cell_chunks(group), out / f"{folders[group].removesuffix(GROUP)}{BY_CELL}")
    shutil.rmtree(out / ".split")
