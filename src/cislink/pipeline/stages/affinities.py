from pathlib import Path
from typing import Annotated

import numpy as np

from cislink.elements.usable import require_room_for_motifs
from cislink.files.store import load_json, map_arrays, save_arrays, save_json
from cislink.genome.fasta import Sequences
from cislink.pipeline.settings import Settings
from cislink.pipeline.shards import chosen, load_chromosomes
from cislink.pipeline.stage import FACTS, Chromosomes, Given, Threads

VALUES_PER_FILE = 1 << 26


def run(
    out: Path,
    sequences: Annotated[Path, "What cislink-sequences wrote."],
    motifs: Annotated[Path, Given("Motifs in any usual format.")],
    settings: Settings,
    chrom: Chromosomes = (),
    threads: Threads = 1,
) -> None:
    """Compute each motif's TRAP affinity for each element. Files are named after their first element."""
    from cislink.tfs.energies import energies
    from cislink.tfs.motif_files import read_motifs
    from cislink.tfs.trap import affinities

    stored, facts, read = map_arrays(sequences), load_json(sequences / FACTS), read_motifs(motifs, settings.motif_sites)
    if (widths := np.diff(stored["offsets"])).any():
        require_room_for_motifs(widths[widths > 0], [len(motif) for motif in read], facts["source"])
    tables, step = energies(read, settings.gc_content or facts["gc_share"]), VALUES_PER_FILE // len(read)
    chromosomes = chosen(load_chromosomes(sequences), chrom)
    for rows in _joined([range(*facts["rows"][name]) for name in chromosomes]):
        for first in rows[::step]:
            some = Sequences(stored["codes"], stored["offsets"][first : min(first + step, rows.stop) + 1])
            save_arrays(out, {str(first): affinities(some, tables, threads)})
    lengths = {motif.column: len(motif) for motif in read}
    save_json(out / FACTS, {"motifs": lengths, "chromosomes": chromosomes, "unsequenced": facts["unsequenced"]})


def _joined(ranges: list[range]) -> list[range]:
    """Thousands of contigs then cost no more than their elements."""
    runs: list[range] = []
    for rows in ranges:
        runs.append(range(runs.pop().start, rows.stop) if runs and runs[-1].stop == rows.start else rows)
    return runs
