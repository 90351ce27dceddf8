from pathlib import Path
from typing import Annotated

from cislink.base.errors import require_known
from cislink.elements.signal_files import decode_signal
from cislink.elements.signals import ASSAYS
from cislink.pipeline.decoded import save_description
from cislink.pipeline.settings import Settings
from cislink.pipeline.stage import Given, Threads


def run(
    out: Path,
    reads: Annotated[Path, Given("BAM, CRAM, SAM, tagAlign, fragments, bigWig, or peaks with signal.")],
    assay: Annotated[str, "dnase, atac, h3k27ac or fragments."],
    settings: Settings,
    threads: Threads = 1,
) -> None:
    """Decode one file into sorted positions, in which every later count is a binary search."""
    require_known(assay, (*ASSAYS, "fragments"), "assay")
    decode_signal(reads, out, assay, settings.all_records, threads)
    save_description(out, assay, reads.name)
