from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from cislink.base.errors import InputError, require_known
from cislink.contacts.usage import contact_kind
from cislink.files.store import save_json
from cislink.files.tabix import IndexedWriter
from cislink.links.engine import Engine, packed
from cislink.links.scores import Links
from cislink.links.summary import GeneSummary
from cislink.links.table import LINK_COLUMNS
from cislink.pipeline.cohorts import SampleBatch
from cislink.pipeline.settings import Settings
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
from cislink.predictors.link_model import LinkModel, Offer
from cislink.predictors.multiome.stored import MULTIOME
from cislink.predictors.opening import BaseModel, choose_model
from cislink.predictors.registry import TRAINED
from cislink.results import file_names
from cislink.results.checks.measures import LinkTally, sample_measures
from cislink.results.link_parquet import spool_links
from cislink.results.link_text import SampleText
from cislink.results.sample import Sample
from cislink.results.scoring import in_blocks, scored_links

# Links as arrays, for the merge's Parquet file.
SPOOLS = "spools"


def run(
    out: Path,
    elements: ElementFolder,
    settings: Settings,
    weights: WeightFolders = (),
    sample: Samples = (),
    folder: Folders = (),
    trained: Annotated[Sequence[str], f"A model on top of the weights: {', '.join(TRAINED)}; repeat for more."] = (),
    learned_model: Annotated[Path | None, Given("A model from `cislink train`, in place of the shipped one.")] = None,
    correlation: Annotated[Sequence[SampleFile], "What cislink-correlation wrote for a sample."] = (),
    no_link_tables: Annotated[bool, "Keep the links for links.parquet only."] = False,
) -> None:
    """Score samples under each model, and write their links and gene tables."""
    choices = {"learned_model": learned_model, "e2g_model": settings.e2g_model}
    for name in trained:
        require_known(name, TRAINED, "trained model")
    names = [name for name, own in TRAINED.items() if name in trained or isinstance(choices[own.choice], Path)]
    batch, scored = SampleBatch(elements, weights, sample, folder, settings), {}
    text, correlated = SampleText(batch.cohort.landscape), files_by_sample(correlation, batch.folders)
    for one, own_folder in batch:
        writer = _SampleWriter(one, text, out, own_folder, not no_link_tables, settings.all_pairs)
        assays = batch.assays(one.name)
        multiome = next(correlated[one.name].glob(MULTIOME), None) if one.name in correlated else None
        for name, record in batch.thresholds(one.name).items():
            writer.add_base(name, record)
        for name in names:
            offer = Offer(assays, contact_kind(batch.contact_map), choices[TRAINED[name].choice], multiome, own_folder)
            model, record = choose_model(name, one, offer, getattr(settings, f"{name}_threshold"))
            writer.add_trained(name, model, record)
            model.keep(out / PUBLISHED)
        scored[one.name] = writer.finish() | {"assays": assays, "correlated": one.name in correlated}
    save_json(out / FACTS, {"stage": "links", "samples": scored})


class _SampleWriter:
    """One sample's files, model by model. ABC and gABC come first."""

    def __init__(self, sample: Sample, text: SampleText, out: Path, folder: str, tables: bool, all_pairs: bool) -> None:
        self._sample, self._text, self._out, self._folder = sample, text, out, folder
        self._tables, self._all_pairs = tables, all_pairs
        self._summaries: dict[str, tuple[Engine, GeneSummary]] = {}
        self._tallies: dict[str, LinkTally] = {}
        self._records: dict[str, dict[str, Any]] = {}

    def add_base(self, name: str, record: Mapping[str, Any]) -> None:
        summary = GeneSummary(len(self._sample.reported))
        self._add(name, BaseModel(self._sample, name), record, summary, scored_links(self._sample, name, summary))

    def add_trained(self, name: str, model: LinkModel, record: Mapping[str, Any]) -> None:
        if (base := model.engine.model.name) not in self._summaries:
            raise InputError(f"the model {name} builds on {base}. Give weights that include it.")
        summary = GeneSummary(len(self._sample.reported), model.left_out())
        summary.take_genes(self._summaries[base][1], model.uses_map)
        self._add(name, model, record, summary, model.links())

    def finish(self) -> dict[str, Any]:
        """Write the gene table, and return what the run record and the report need of the sample."""
        self._text.write_genes(self._path(file_names.GENES), self._sample, self._summaries)
        histograms = {name: tally.histograms() for name, tally in self._tallies.items()}
        measures = sample_measures(self._sample, self._tallies)
        return {"models": self._records, "measures": measures, "histograms": histograms}

    def _add(
        self, name: str, model: LinkModel, record: Mapping[str, Any], summary: GeneSummary, pieces: Iterable[Links]
    ) -> None:
        tally = LinkTally(self._sample.cohort.landscape)
        path = self._path(file_names.LINKS.format(model=name))
        with IndexedWriter(path, LINK_COLUMNS) if self._tables else nullcontext() as writer:
            for links in in_blocks(pieces):
                summary.add(links)
                tally.add(links)
                if writer:
                    self._text.write_links(writer, model.engine, links)
                spool_links(self._out / SPOOLS / self._folder / name, links)
        self._summaries[name], self._tallies[name] = (model.engine, summary), tally
        counts = {"links": int(summary.links.sum()), "linked_genes": int((summary.links > 0).sum())}
        self._records[name] = {**record, **counts, "tss_of": model.engine.model.name}
        if self._all_pairs:
            self._write_all_pairs(name, model)

    def _write_all_pairs(self, name: str, model: LinkModel) -> None:
        listed = self._sample.genes["listed"].to_numpy()
        chromosomes = self._sample.cohort.landscape.genes_by_chromosome(range(len(listed))).values()
        with IndexedWriter(self._path(file_names.ALL_PAIRS.format(model=name)), (*LINK_COLUMNS, "linked")) as writer:
            for genes in packed(chromosomes):
                pairs, linked = model.sorted_pairs(genes.start + np.flatnonzero(listed[genes.start : genes.stop]))
                self._text.write_links(writer, model.engine, pairs, linked)

    def _path(self, name: str) -> Path:
        return published(self._out, f"{file_names.SAMPLES}/{self._folder}/{name}")
