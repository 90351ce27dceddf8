"""Each sample's top TFs for the page, ranked ahead on other threads, since that takes longer than all else."""

from concurrent.futures import Executor, Future
from copy import copy

import numpy as np

from cislink.analysis.tfs.robust import REFERENCE_ELEMENTS, RobustAffinities, robust_affinities
from cislink.files.frames import places_in
from cislink.report.packing import pack_arrays
from cislink.report.top_tfs import RankedMotifs, ranked_motifs
from cislink.results.folder import FinishedRun
from cislink.results.sample import Sample

LEAST_Z = 1
# Samples x elements x motifs: about twelve human samples with 800 motifs.
MOST_AFFINITIES = 1_600_000_000


class TfRanks:
    """Ask for the samples in their order."""

    def __init__(self, results: FinishedRun, workers: Executor, ahead: int) -> None:
        self._results, self._workers, self._ahead = results, workers, ahead
        self._waiting, self._started = _samples_with_tfs(results), dict[str, Future[RankedMotifs]]()
        self._shared: dict[str, RobustAffinities] = {}
        self.motifs: list[str] = []

    def packed(self, sample: Sample) -> str | None:
        """Each gene's best motifs and their z-scores in tenths; None if the sample gets none."""
        while self._waiting and len(self._started) < self._ahead:
            name = self._waiting.pop(0)
            # A FinishedRun keeps the sample that was opened last, so each thread needs its own.
            self._started[name] = self._workers.submit(ranked_motifs, copy(self._results), name, self._affinities(name))
        if sample.name not in self._started:
            return None
        self.motifs, ranked, motifs, scores = self._started.pop(sample.name).result()
        gene_ids = sample.cohort.landscape.genes["gene_id"]
        packed = np.zeros((2, len(gene_ids), motifs.shape[1]), np.uint32)
        rows = places_in(gene_ids, ranked)
        packed[:, rows] = motifs, np.rint(scores * 10) * (scores >= LEAST_Z)
        return pack_arrays(packed[0].ravel(), packed[1].ravel())

    def _affinities(self, sample: str) -> RobustAffinities | None:
        """Samples that share their elements also share the costly ranks."""
        if not self._results.has_affinities(sample):
            return None
        elements = self._results.record(sample)["elements"]
        if elements not in self._shared:
            self._shared = {elements: robust_affinities(self._results, [sample])}
        return self._shared[elements]


def _samples_with_tfs(results: FinishedRun) -> list[str]:
    """As many of the first as MOST_AFFINITIES allows, and at least one."""
    samples = [sample for sample in results.samples if results.has_gene_tf(sample)]
    if not samples or not results.has_affinities(samples[0]):
        return samples
    affinities = results.affinities(samples[0])
    return samples[: max(1, MOST_AFFINITIES // ((len(affinities.gc) + REFERENCE_ELEMENTS) * len(affinities.names)))]
