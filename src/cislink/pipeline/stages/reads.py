"""One file of reads or of peaks with signal, decoded once."""

from cislink.elements.signal_files import decode_signal
from cislink.pipeline.stages.folders import READS
from cislink.pipeline.task import Job


def run(job: Job) -> None:
    decode_signal(job.files["reads"], job.out / READS, job.args["assay"], job.args["all_records"], job.threads)
