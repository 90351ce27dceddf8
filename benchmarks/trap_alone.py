"""What STARE's TRAP program does, as a process of its own: regions and motifs in, a text table of affinities out.

Prints the number of positions times the number of motifs.
"""

import sys
from pathlib import Path

from cislink.base.threads import limit_library_threads


def main(regions: Path, fasta: Path, motif_file: Path, threads: int) -> None:
    limit_library_threads(threads)
    from cislink.files.tsv import TsvWriter
    from cislink.genome.bed import read_bed
    from cislink.genome.fasta import read_sequences
    from cislink.tfs.energies import energies
    from cislink.tfs.motif_files import read_motifs
    from cislink.tfs.trap import affinities

    intervals, motifs = read_bed(regions), read_motifs(motif_file)
    sequences = read_sequences(fasta, intervals)
    with TsvWriter(Path("affinities.txt"), [*intervals.columns, *(motif.column for motif in motifs)]) as writer:
        writer.write([intervals, affinities(sequences, energies(motifs, sequences.gc_share), threads)])
    print(len(sequences.codes) * len(motifs))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]), int(sys.argv[4]))
