"""scE2G on a simulated genome, from decoded fragments and RNA counts to each group's links.

python -m benchmarks.sce2g_alone --cells 150000 --groups 20 --folder /scratch/benchmarks
"""

import resource
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import typer

from benchmarks.measure import ROOT, row
from cislink.cells.counts import CountMatrix, Entries, dense_entries
from cislink.cells.labels import labels_from
from cislink.elements.element_set import ElementSet
from cislink.elements.regions import Regions
from cislink.genome.annotation import read_genes
from cislink.genome.intervals import distinct_intervals
from cislink.links.models import Abc
from cislink.predictors.e2g import E2g
from cislink.predictors.e2g_variants import variants
from cislink.predictors.multiome.correlation import correlate
from cislink.predictors.multiome.open_cells import save_cell_fragments
from cislink.predictors.multiome.rna import split_rna
from cislink.predictors.published_tables import SCE2G_GENES
from cislink.results.sample import Cohort, Sample

ELEMENTS, FRAGMENTS_PER_CELL, CELLS_AT_ONCE = 160_000, 5000, 1000


def cohort_of(random: np.random.Generator, groups: list[str], folder: Path) -> Cohort:
    genes = read_genes(SCE2G_GENES).with_columns(listed=True, ubiquitous=False)
    hosts = genes[random.choice(len(genes), ELEMENTS)]
    starts = np.abs(random.normal(hosts["abc_tss"], 1e6)).astype(np.int64) // 600 * 600
    elements = distinct_intervals(hosts.select("chrom", start=starts, end=starts + 500))[0]
    activity = np.float32(random.lognormal(size=(len(groups), len(elements))))
    promoters = {"promoter_activity": np.float32(random.random((len(groups), len(genes))))}
    ElementSet.save(folder, Regions(elements, groups, activity), genes, gene_values=promoters)
    return Cohort(ElementSet(folder), {"abc": Abc()}, [])


def rna_of(random: np.random.Generator, names: pl.Series, cells: int) -> CountMatrix:
    """About 3,000 genes a cell. One block of cells is repeated, so that simulating takes no time."""
    block = random.poisson(random.lognormal(-2.6, 1.5, len(names)), (CELLS_AT_ONCE, len(names))).astype(np.float32)
    genes, own, counts = dense_entries(block, 0, cells_in_rows=True)

    def entries() -> Iterator[Entries]:
        return ((genes, own + first, counts) for first in range(0, cells, CELLS_AT_ONCE))

    return CountMatrix(Path("rna"), pl.Series([f"cell{n:07}x" for n in range(cells)]), names, None, entries)


def fragments_of(random: np.random.Generator, sample: Sample, cells: np.ndarray) -> Iterator[tuple]:
    """All lie in peaks, which is the most work."""
    per_activity = FRAGMENTS_PER_CELL * len(cells) / sample.activity.sum()
    for own in sample.elements.partition_by("chrom"):
        starts = np.repeat(own["start"].to_numpy(), random.poisson(own["activity"].to_numpy() * per_activity))
        yield own["chrom"][0], starts, starts + 200, random.choice(cells, len(starts))


@contextmanager
def timed(seconds: Counter, step: str) -> Iterator[None]:
    start = time.process_time()
    yield
    seconds[step] += time.process_time() - start


def main(cells: int = 150_000, groups: int = 20, folder: Path = ROOT / "build/benchmarks") -> None:
    random, folder, seconds = np.random.default_rng(1), folder / "sce2g", Counter()
    shutil.rmtree(folder, ignore_errors=True)
    names, cells = [f"group{number}" for number in range(groups)], cells // CELLS_AT_ONCE * CELLS_AT_ONCE
    cohort, variant = cohort_of(random, names, folder / "elements"), variants()["multiome_powerlaw_v3"]
    matrix, group_of_cell = rna_of(random, cohort.element_set.genes["gene_id"], cells), random.choice(names, cells)
    labels = labels_from(folder, matrix.barcodes, {"group": pl.Series(group_of_cell)}, "group")
    with timed(seconds, "Splitting RNA"):
        split_rna([(labels, [matrix])], cohort.element_set.genes, {name: folder / name for name in names})
    for name in names:
        sample, own = Sample(name, cohort, {}), folder / name
        save_cell_fragments(fragments_of(random, sample, np.flatnonzero(group_of_cell == name)), own / "fragments")
        with timed(seconds, "Correlation"):
            multiome = correlate(sample, sample.elements, own / "fragments", own)
        with timed(seconds, "Scores"):
            list(E2g(sample, variant, multiome).links())
        shutil.rmtree(own)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    row("Cells", "Groups", *seconds, "Memory")
    row(f"{cells:,}", groups, *(f"{own:.1f} CPU s" for own in seconds.values()), f"{megabytes:,.0f} MB")


if __name__ == "__main__":
    typer.run(main)
