"""The pipeline in STARE's place: its flags in, its files out."""

import re
from pathlib import Path

from cislink.base.errors import InputError
from cislink.elements.activity_columns import activity_columns, column_titles
from cislink.elements.peak_formats import peak_layout
from cislink.files.publish import Destination, own_files
from cislink.interop.stare_flags import StareFlags, given, switch
from cislink.interop.stare_names import StareRun, column_names
from cislink.pipeline.runner import run_for_stare
from cislink.pipeline.settings import FILE_SETTINGS, settings_from
from cislink.version import __version__


def run_like_stare(flags: StareFlags) -> str:
    """Returns the closing summary."""
    settings, base = settings_from(flags.settings()), flags.output.absolute().name
    if flags.genome and flags.output.exists() and (flags.output.is_file() or any(flags.output.iterdir())):
        raise InputError("this exists already. Remove it, or choose another -o.", flags.output)
    numbers = _column_numbers(flags)
    columns = column_names(list(numbers))
    if flags.genome:
        run = StareRun(
            columns,
            links_prefix=f"ABC_output/{base}" if flags.scores else None,
            matrices_prefix=f"Gene_TF_matrices/{base}",
            reshape=switch(flags.reshape, "-z"),
            psem=f"{base}_{Path(flags.pscm).name}.PSEM" if flags.pscm else None,
            promoters=None if given(flags.regions) else f"{base}_STARE_PromoterWindows.bed",
            link_files=_existing_links(flags, columns, numbers),
        )
    else:
        run = StareRun(columns, links_prefix=base)
    # STARE.sh takes a new folder; STARE_ABCpp adds to any, where several prefixes may be written side by side.
    destination = Destination(flags.folder) if flags.genome else own_files(flags.folder, "stare-abc")
    inputs = [Path(location) for name in FILE_SETTINGS if (location := getattr(settings, name))]
    with destination.receiving(inputs) as scratch:
        summary = run_for_stare(settings, run, scratch)
        warnings = "".join(line + "\n" for line in summary.splitlines() if line.startswith("Warning"))
        metadata = f"{base}_metadata.amd.tsv" if flags.genome else f"{base}_ABCpp_metadata.txt"
        (scratch / metadata).write_text(
            f"process\tcislink {__version__}\n{flags.metadata()}{warnings}", encoding="utf-8"
        )
    return summary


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
