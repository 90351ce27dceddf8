from copy import deepcopy
from pathlib import Path

from cislink.base.errors import examples
from cislink.base.progress import warn
from cislink.files.store import load_json, save_arrays, save_json
from cislink.genome.chromosomes import match_names, require_shared
from cislink.genome.fasta import index_fasta, indexed_lengths, indexed_sequences
from cislink.genome.intervals import chromosomes_of
from cislink.pipeline.cohorts import open_elements
from cislink.pipeline.element_sets import PROMOTER_WINDOWS
from cislink.pipeline.shards import load_chromosomes, save_chromosomes
from cislink.pipeline.stage import FACTS, ElementFolder, Fasta, FastaIndex


def run(out: Path, elements: ElementFolder, fasta: Fasta, fasta_index: FastaIndex = None) -> None:
    """Cut the elements' sequences from the genome, and find their GC share over all chromosomes."""
    if fasta_index is None:
        (fasta_index := out / "index").mkdir()
        index_fasta(fasta, fasta_index)
    element_set, source = open_elements(elements), load_json(elements / FACTS)["source"]
    lengths, in_use = indexed_lengths(fasta_index), load_chromosomes(elements)
    if in_use:
        require_shared(lengths, fasta, in_use, source)
    sequenced = match_names(chromosomes_of(element_set.genes), lengths)
    unsequenced = [chrom for chrom in chromosomes_of(element_set.genes) if chrom not in sequenced]
    # Promoter windows are made only where there is sequence.
    if lacking := [chrom for chrom in unsequenced if chrom in in_use or source == PROMOTER_WINDOWS]:
        warn(f"{fasta.name} lacks {examples(lacking)}, so the gene-TF matrices leave out the genes there.")
    sequences = indexed_sequences(fasta, fasta_index, element_set.elements, deepcopy(element_set.assembly))
    save_arrays(out, sequences._asdict())
    first_rows = element_set.elements.select("chrom").with_row_index().unique("chrom", keep="first")
    # By one of its samples, the merge finds the element set that these sequences belong to.
    sample = next(iter([*element_set.facts, *element_set.skipped]))
    facts = {"source": source, "sample": sample, "gc_share": sequences.gc_share, "unsequenced": unsequenced}
    save_json(out / FACTS, facts | {"first_rows": {chrom: row for row, chrom in sorted(first_rows.rows())}})
    save_chromosomes(out, {chrom: length for chrom, length in in_use.items() if chrom in sequenced})
