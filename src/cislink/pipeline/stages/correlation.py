from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cislink.elements.peaks import read_peaks
from cislink.files.store import load_json, save_json
from cislink.links.models import Abc
from cislink.pipeline.cohorts import open_elements
from cislink.pipeline.decoded import CalledPeaks
from cislink.pipeline.settings import Settings
from cislink.pipeline.stage import FACTS, ElementFolder
from cislink.predictors.multiome.correlation import correlate
from cislink.predictors.multiome.stored import DEPTH, MULTIOME
from cislink.results.sample import Cohort, Sample


def run(
    out: Path,
    elements: ElementFolder,
    sample: Annotated[str, "The group of cells."],
    fragments: Annotated[Path, "Its fragments by cell, from cislink-fragments or cislink-rna."],
    rna: Annotated[Path, "Its RNA counts by cell, from cislink-rna."],
    settings: Settings,
    called_peaks: Annotated[Sequence[Path], "What cislink-peaks wrote; repeat until all is covered."] = (),
    peaks: Annotated[Path | None, "The sample's own peaks, in place of called ones."] = None,
) -> None:
    """Correlate each gene's RNA with each element's accessibility over a group's cells, if any has RNA."""
    element_set, depth = open_elements(elements), load_json(rna / FACTS)
    if sample in element_set.skipped or not depth["umis"]:
        return
    models = {Abc.name: Abc(reach=settings.abc_window, chry=settings.abc_chry)}
    table = read_peaks(peaks) if peaks else CalledPeaks(called_peaks).of_sample(sample)
    correlate(Sample(sample, Cohort(element_set, models, []), {}), table, fragments, rna).save(out / MULTIOME)
    save_json(out / MULTIOME / DEPTH, depth)
