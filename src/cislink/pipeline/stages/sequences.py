"""The elements' sequences, and their GC share over all chromosomes."""

from cislink.elements.element_set import ElementSet
from cislink.files.store import save_arrays
from cislink.genome.fasta import read_sequences
from cislink.pipeline.stages.folders import ELEMENT_SET
from cislink.pipeline.task import Job


def run(job: Job) -> None:
    element_set = ElementSet(job.need("elements") / ELEMENT_SET)
    sequences = read_sequences(job.files["fasta"], element_set.elements, element_set.assembly)
    save_arrays(job.out, sequences._asdict() | {"gc_share": [sequences.gc_share]})
