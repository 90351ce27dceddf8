"""The peaks of some samples on some chromosomes."""

from cislink.elements.signal_files import chromosomes_with_signal, sample_peaks
from cislink.elements.signals import open_signal
from cislink.files.store import save_parquet
from cislink.genome.chromosomes import alias
from cislink.pipeline.stages.folders import PEAKS
from cislink.pipeline.stages.signals import listed_lengths, source_path
from cislink.pipeline.task import Job


def run(job: Job) -> None:
    # The plan cannot know every chromosome that has reads, so one task takes all that the others leave.
    named, others = set(map(alias, job.args["chromosomes"])), job.args["all_others"]
    size, p_value = job.args["macs_genome_size"], job.args["macs_p_value"]
    (job.out / PEAKS).mkdir()
    for folder, sources in job.args["samples"].items():
        replicates = [open_signal(source_path(job, source)) for source in sources]
        chromosomes = [chrom for chrom in chromosomes_with_signal(replicates) if (alias(chrom) in named) != others]
        peaks = sample_peaks(replicates, chromosomes, size, p_value, listed_lengths(job), job.args["all_records"])
        save_parquet(job.out / PEAKS / f"{folder}.parquet", peaks)
