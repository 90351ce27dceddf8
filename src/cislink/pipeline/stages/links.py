"""A batch of samples' links, their gene tables, and the regions that count for each gene's TFs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cislink.files.store import save_json
from cislink.files.tabix import IndexedWriter
from cislink.files.tsv import TsvWriter
from cislink.interop.stare_links import StareLinks
from cislink.links.engine import Engine
from cislink.links.models import LEARNED, Gabc, preferred_model
from cislink.links.scores import NO_LINKS, Links, joined
from cislink.links.summary import GeneSummary
from cislink.links.table import LINK_COLUMNS
from cislink.pipeline.stages.assignments import assign
from cislink.pipeline.stages.cohorts import cohort_of, samples_of
from cislink.pipeline.stages.folders import FACTS, SPOOLS
from cislink.pipeline.task import Job
from cislink.results import layout
from cislink.results.checks.measures import LinkTally, sample_measures
from cislink.results.link_parquet import spool_links
from cislink.results.link_text import SampleText
from cislink.results.sample import Cohort, Sample

LINKS_AT_ONCE = 1 << 20
Sink = Callable[[Links], object]


def run(job: Job) -> None:
    cohort = cohort_of(job)
    scorer = _Scorer(job, cohort)
    save_json(job.out / FACTS, {sample.name: scorer.score(sample, entry) for sample, entry in samples_of(job, cohort)})


class _Scorer:
    """Streams each model's links into every file that wants them."""

    def __init__(self, job: Job, cohort: Cohort) -> None:
        self.job, self.text = job, SampleText(cohort.landscape)
        gabc = cohort.models.get(Gabc.name)
        self.stare = StareLinks(cohort.stores[gabc.name], gabc) if isinstance(gabc, Gabc) else None
        self.model_for_tfs = preferred_model(list(cohort.models))

    def score(self, sample: Sample, entry: dict[str, Any]) -> dict[str, Any]:
        """Returns the sample's measures and histograms, and each model's threshold, counts and whose TSSs it uses."""
        job, summaries, for_tfs = self.job, {}, [NO_LINKS]
        tallies = {model: LinkTally(sample.cohort.landscape) for model in sample.thresholds}
        for model in sample.thresholds:
            summary = GeneSummary(len(sample.reported))
            engine, pieces = (
                _learned_links(job, sample, summary) if model == LEARNED else _links(sample, model, summary)
            )
            summaries[model] = engine, summary
            with ExitStack() as files:
                sinks = [summary.add, tallies[model].add, *self._sinks(sample, entry, model, engine, files)]
                if model == self.model_for_tfs and job.args["assignment"]:
                    sinks.append(for_tfs.append)
                for links in _in_blocks(pieces):
                    for sink in sinks:
                        sink(links)
            if self._stare_files(entry, model) and self.stare:
                self.stare.write_genes(
                    self.job.output(entry["stare"]["genes"]), summary, sample.genes["listed"].to_numpy()
                )

        features = assign(job, sample, entry, joined(for_tfs)) if job.args["assignment"] else None
        if job.args["native"]:
            self.text.write_genes(self._own(entry, layout.GENES), sample, summaries, features)
        for model in sample.cohort.models if job.args["all_pairs"] else ():
            with IndexedWriter(
                self._own(entry, layout.ALL_PAIRS.format(model=model)), (*LINK_COLUMNS, "linked")
            ) as writer:
                for pairs, linked in sample.pair_arrays(model, np.flatnonzero(sample.genes["listed"].to_numpy())):
                    self.text.write_links(writer, sample.store(model).engine, pairs, linked)
        models = {
            model: {
                **entry["thresholds"][model],
                "links": int(summary.links.sum()),
                "linked_genes": int((summary.links > 0).sum()),
                "tss_of": engine.model.name,
            }
            for model, (engine, summary) in summaries.items()
        }
        histograms = {model: tally.histograms() for model, tally in tallies.items()}
        return {"models": models, "measures": sample_measures(sample, tallies), "histograms": histograms}

    def _sinks(
        self, sample: Sample, entry: dict[str, Any], model: str, engine: Engine, files: ExitStack
    ) -> Iterator[Sink]:
        if self.job.args["native"]:
            writer = files.enter_context(
                IndexedWriter(self._own(entry, layout.LINKS.format(model=model)), LINK_COLUMNS)
            )
            yield partial(self.text.write_links, writer, engine)
            yield partial(spool_links, self.job.out / SPOOLS / entry["folder"] / model)
        if self._stare_files(entry, model) and self.stare:
            table = files.enter_context(TsvWriter(self.job.output(entry["stare"]["links"]), self.stare.header))
            yield partial(self.stare.write_links, table, largest_activity=self.stare.largest_activity(sample.activity))

    @staticmethod
    def _stare_files(entry: dict[str, Any], model: str) -> bool:
        return model == Gabc.name and "links" in (entry["stare"] or ())

    def _own(self, entry: dict[str, Any], name: str) -> Path:
        return self.job.output(f"{layout.SAMPLES}/{entry['folder']}/{name}")


def _links(sample: Sample, model: str, summary: GeneSummary) -> tuple[Engine, Iterator[Links]]:
    store = sample.store(model)

    def pieces() -> Iterator[Links]:
        for weights in store.pieces(sample.reported):
            links, totals = store.engine.links(weights, sample.activity, sample.thresholds[model], sample.reported)
            summary.add_genes(weights, totals)
            yield links

    return store.engine, pieces()


def _learned_links(job: Job, sample: Sample, summary: GeneSummary) -> tuple[Engine, Iterator[Links]]:
    from cislink.analysis.learned import load_model

    learned = load_model(job.files["learned_model"])
    engine, base_links = _links(sample, learned.base, summary)
    for _ in base_links:  # The base model tells which genes have candidates.
        pass
    return engine, learned.links(sample, sample.thresholds[LEARNED])


def _in_blocks(pieces: Iterable[Links]) -> Iterator[Links]:
    """Fewer, larger blocks, since each write has a fixed cost. The last may be empty."""
    held: list[Links] = []
    for links in pieces:
        held.append(links)
        if sum(len(piece.gene) for piece in held) >= LINKS_AT_ONCE:
            yield joined(held)
            held = []
    yield joined(held)
