import shutil
from pathlib import Path
from typing import Annotated

from cislink.elements.presets import reference_files


def run(
    out: Path,
    genome: Annotated[str, "hg38 or hg19."],
    reference_dir: Annotated[Path | None, "Folder with ABC's reference files. Default: download them once."] = None,
) -> None:
    """Get ABC's genes, promoters, blocklist, chromosome sizes and ubiquitous genes."""
    for path in reference_files(genome, reference_dir).values():
        shutil.copyfile(path, out / path.name)
