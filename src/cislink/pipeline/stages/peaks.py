from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cislink.base.errors import about
from cislink.elements.peaks import chromosomes_with_signal, sample_peaks
from cislink.files.store import save_json, save_parquet
from cislink.genome.bed import read_chromosome_sizes
from cislink.pipeline.decoded import reads_by_sample
from cislink.pipeline.settings import Settings
from cislink.pipeline.shards import chosen
from cislink.pipeline.stage import FACTS, Chromosomes, ChromSizes, SampleFile


def run(
    out: Path,
    reads: Annotated[Sequence[SampleFile], "What cislink-reads wrote; repeat for replicates and further samples."],
    settings: Settings,
    chrom: Chromosomes = (),
    chrom_sizes: ChromSizes = None,
) -> None:
    """Call each sample's peaks as MACS does. A chromosome's peaks are the same whichever others are called with it."""
    lengths, facts = read_chromosome_sizes(chrom_sizes) if chrom_sizes else {}, {}
    for number, sample in enumerate(reads_by_sample(reads).values()):
        replicates = sample.peak_replicates()
        chromosomes = chosen(chromosomes_with_signal(replicates), chrom)
        options = settings.macs_genome_size, settings.macs_p_value, lengths, settings.all_records, settings.peak_caller
        with about(", ".join(sample.labels)):
            peaks = sample_peaks(replicates, chromosomes, *options, settings.require_signal)
        save_parquet(out / f"{number}.parquet", peaks)
        facts[sample.name] = {"file": f"{number}.parquet", "chromosomes": chromosomes}
    save_json(out / FACTS, facts)
