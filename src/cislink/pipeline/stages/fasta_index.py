from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cislink.files.store import load_parquet
from cislink.genome.assemblies import Assembly
from cislink.genome.chromosomes import require_shared
from cislink.genome.fasta import index_fasta, indexed_lengths
from cislink.genome.intervals import chromosomes_of
from cislink.pipeline.stage import Given
from cislink.pipeline.stages.genes import GENES


def run(
    out: Path,
    fasta: Annotated[Path, Given("The genome's sequence.")],
    genes: Annotated[Sequence[Path], "What cislink-genes wrote, to check that it is of the same assembly."] = (),
) -> None:
    """Check and index a genome once, with a plain copy if it is compressed."""
    index_fasta(fasta, out)
    for folder in genes:
        require_shared(indexed_lengths(out), fasta, chromosomes_of(load_parquet(folder / GENES)), "the annotation")
        Assembly.load(folder).add_lengths(fasta, indexed_lengths(out))
