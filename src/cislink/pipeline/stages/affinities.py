from pathlib import Path
from typing import Annotated

import numpy as np

from cislink.elements.usable import require_room_for_motifs
from cislink.files.store import load_json, map_arrays, save_json
from cislink.genome.fasta import Sequences
from cislink.pipeline.settings import Settings
from cislink.pipeline.shards import chosen, load_chromosomes
from cislink.pipeline.stage import FACTS, Chromosomes, Given, Threads
from cislink.results.affinity_store import BLOCK_ROWS, save_blocks, save_motifs

VALUES_AT_ONCE = 1 << 26


def run(
    out: Path,
    sequences: Annotated[Path, "What cislink-sequences wrote."],
    motifs: Annotated[Path, Given("Motifs in any usual format.")],
    settings: Settings,
    chrom: Chromosomes = (),
    threads: Threads = 1,
) -> None:
    """Compute each motif's TRAP affinity for the elements, in the blocks that start on these chromosomes."""
    from cislink.tfs.energies import background_gc, energies
    from cislink.tfs.motif_files import read_motifs
    from cislink.tfs.trap import affinities

    stored, facts, read = map_arrays(sequences), load_json(sequences / FACTS), read_motifs(motifs, settings.motif_sites)
    if (widths := np.diff(stored["offsets"])).any():
        require_room_for_motifs(widths[widths > 0], [len(motif) for motif in read], facts["source"])
    tables = energies(read, background_gc(settings.gc_content, facts["gc_share"]))
    step = max(1, VALUES_AT_ONCE // len(read) // BLOCK_ROWS) * BLOCK_ROWS
    shares = _shares({name: facts["first_rows"][name] for name in load_chromosomes(sequences)}, len(widths))
    chromosomes = chosen(shares, chrom)
    for rows in _joined([shares[name] for name in chromosomes]):
        for first in rows[::step]:
            some = Sequences(stored["codes"], stored["offsets"][first : min(first + step, rows.stop) + 1])
            save_blocks(out, first, affinities(some, tables, threads))
    save_motifs(out, read)
    save_json(out / FACTS, {"sample": facts["sample"], "chromosomes": chromosomes, "unsequenced": facts["unsequenced"]})


def _shares(first_rows: dict[str, int], elements: int) -> dict[str, range]:
    """The rows of the blocks that start on each chromosome. Together they cover all elements."""
    names = sorted(first_rows, key=first_rows.__getitem__)
    starts = [min(-(-first_rows[name] // BLOCK_ROWS) * BLOCK_ROWS, elements) for name in names[1:]]
    return dict(zip(names, map(range, [0, *starts], [*starts, elements])))


def _joined(ranges: list[range]) -> list[range]:
    """Thousands of contigs then cost no more than their elements."""
    runs: list[range] = []
    for rows in ranges:
        runs.append(range(runs.pop().start, rows.stop) if runs and runs[-1].stop == rows.start else rows)
    return runs
