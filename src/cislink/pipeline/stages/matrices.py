from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np

from cislink.base.progress import warn
from cislink.files.store import load_json, load_parquet, map_arrays, save_arrays, save_json
from cislink.pipeline.cohorts import SampleBatch
from cislink.pipeline.settings import Settings
from cislink.pipeline.shards import load_chromosomes, require_covered
from cislink.pipeline.stage import (
    FACTS,
    PUBLISHED,
    ElementFolder,
    Folders,
    Given,
    SampleFile,
    Samples,
    WeightFolders,
    files_by_sample,
    published,
)
from cislink.results import file_names
from cislink.results.affinity_store import ElementAffinities
from cislink.results.gene_regions import gene_regions, genes_with_regions, summed_affinities
from cislink.results.gene_tf import write_gene_tf
from cislink.results.sample import Sample
from cislink.tfs.assignment import Assignment, region_features
from cislink.tfs.mode import matrix_mode

_MOST_LINKS_FOUND = 0.99


def run(
    out: Path,
    elements: ElementFolder,
    affinities: Annotated[Sequence[Path], "What cislink-affinities wrote; repeat until all chromosomes are covered."],
    settings: Settings,
    weights: WeightFolders = (),
    sample: Samples = (),
    folder: Folders = (),
    links: Annotated[Sequence[SampleFile], Given("Existing links, in place of those of the weights.")] = (),
    no_gene_tf: Annotated[bool, "Only describe each gene's regions, and write no matrix."] = False,
    allow_few_links: Annotated[bool, "Accept --links of which few lie on these elements."] = False,
    unpublished: Annotated[bool, "Keep the matrices as arrays for an exporter, and write no results."] = False,
) -> None:
    """Sum the affinities of each gene's elements into each sample's gene-TF matrix."""
    batch, shards = SampleBatch(elements, weights, sample, folder, settings), [load_json(f / FACTS) for f in affinities]
    stored, unsequenced, landscape = ElementAffinities(*affinities), shards[0]["unsequenced"], batch.cohort.landscape
    done = [*unsequenced, *(chrom for shard in shards for chrom in shard["chromosomes"])]
    require_covered(load_chromosomes(elements), done, "affinities")
    existing = files_by_sample(links, batch.folders)
    mode = matrix_mode(settings.tf_mode, has_elements=True, has_links=any((weights, links)))
    for one, name in batch:
        given = _existing(one, name, existing[one.name], allow_few_links) if one.name in existing else None
        assignment = gene_regions(one, mode, settings.tf_window, settings.tf_decay, unsequenced, given)
        rows = genes_with_regions(assignment)
        save_arrays(out / "genes" / name, {"rows": rows, "features": region_features(landscape, assignment)})
        if unpublished:
            save_arrays(out / "genes" / name, {"values": summed_affinities(assignment, stored)})
            continue
        if given:
            save_arrays(out / PUBLISHED / file_names.GIVEN_LINKS / name, given._asdict())
        if not no_gene_tf:
            path = published(out, f"{file_names.SAMPLES}/{name}/{file_names.GENE_TF}")
            write_gene_tf(path, landscape.genes["gene_id"][rows], stored.names, summed_affinities(assignment, stored))
    save_json(out / FACTS, {"stage": "matrices", "samples": batch.folders, "motifs": stored.names})


class StoredMatrix:
    """A sample's matrix in this stage's folder, with the genes that are its rows and every gene's region features."""

    def __init__(self, out: Path, folder: str) -> None:
        self._arrays = map_arrays(out / "genes" / folder)
        self.path = out / PUBLISHED / file_names.SAMPLES / folder / file_names.GENE_TF
        self.rows, self.features = self._arrays["rows"], self._arrays["features"]

    def values(self, rows: np.ndarray) -> np.ndarray:
        if "values" in self._arrays:
            return self._arrays["values"][rows]
        return load_parquet(self.path).drop("gene_id")[rows].to_numpy()


def _existing(sample: Sample, folder: str, given: Path, allow_few: bool) -> Assignment:
    from cislink.interop.link_files import link_file_of, read_assignment

    path = given / link_file_of(given, sample.name, folder, alone=True)
    assignment, share = read_assignment(path, sample.name, sample.cohort.landscape, sample.activity, allow_few)
    if share < _MOST_LINKS_FOUND:
        warn(f"Only {share:.0%} of the links in {path.name} join one of this run's regions to one of its genes.")
    return assignment
