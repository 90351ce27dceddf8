from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from cislink.files.store import save_json
from cislink.files.tabix import IndexedWriter
from cislink.links.models import LEARNED
from cislink.links.summary import GeneSummary
from cislink.links.table import LINK_COLUMNS
from cislink.pipeline.cohorts import SampleBatch
from cislink.pipeline.settings import Settings
from cislink.pipeline.stage import FACTS, ElementFolder, Folders, Given, Samples, WeightFolders, published
from cislink.results import layout
from cislink.results.checks.measures import LinkTally, sample_measures
from cislink.results.link_parquet import spool_links
from cislink.results.link_text import SampleText
from cislink.results.sample import Sample
from cislink.results.scoring import in_blocks, scored_links

if TYPE_CHECKING:
    from cislink.analysis.learned import LearnedModel

# Links as arrays, for the merge's Parquet file.
SPOOLS = "spools"


def run(
    out: Path,
    elements: ElementFolder,
    settings: Settings,
    weights: WeightFolders = (),
    sample: Samples = (),
    folder: Folders = (),
    learned_model: Annotated[Path | None, Given("A model from `cislink train`.")] = None,
) -> None:
    """Score samples under each model of the weights, and write their links and gene tables."""
    batch, learned, scored = SampleBatch(elements, weights, sample, folder, settings), None, {}
    if learned_model:
        from cislink.analysis.learned import load_model

        learned = load_model(learned_model)
    text = SampleText(batch.cohort.landscape)
    for one, name in batch:
        thresholds = batch.thresholds(one.name)
        if learned:
            own = settings.learned_threshold
            value, origin = (learned.threshold, "trained") if own is None else (own, "user")
            thresholds[LEARNED] = {"threshold": value, "threshold_origin": origin}
            one = replace(one, thresholds={**one.thresholds, LEARNED: value})
        scored[one.name] = _score(one, thresholds, learned, text, out, name) | {"assays": batch.assays(one.name)}
        if settings.all_pairs:
            _write_all_pairs(one, text, out, name)
    save_json(out / FACTS, {"stage": "links", "samples": scored})


def _score(
    sample: Sample, thresholds: dict[str, Any], learned: "LearnedModel | None", text: SampleText, out: Path, folder: str
) -> dict[str, Any]:
    """Returns what the run record and the report need of the sample."""
    summaries, tallies, models = {}, {}, {}
    for model in thresholds:
        summary, tally = GeneSummary(len(sample.reported)), LinkTally(sample.cohort.landscape)
        base = learned.base if learned and model == LEARNED else model
        engine, pieces = sample.store(base).engine, scored_links(sample, base, summary)
        if learned and model == LEARNED:
            for _ in pieces:  # The base model tells which genes have candidates.
                pass
            pieces = learned.links(sample, sample.thresholds[model])
        with IndexedWriter(_own(out, folder, layout.LINKS.format(model=model)), LINK_COLUMNS) as writer:
            for links in in_blocks(pieces):
                summary.add(links)
                tally.add(links)
                text.write_links(writer, engine, links)
                spool_links(out / SPOOLS / folder / model, links)
        summaries[model], tallies[model] = (engine, summary), tally
        counts = {"links": int(summary.links.sum()), "linked_genes": int((summary.links > 0).sum())}
        models[model] = thresholds[model] | counts | {"tss_of": base}
    text.write_genes(_own(out, folder, layout.GENES), sample, summaries)
    histograms = {model: tally.histograms() for model, tally in tallies.items()}
    return {"models": models, "measures": sample_measures(sample, tallies), "histograms": histograms}


def _write_all_pairs(sample: Sample, text: SampleText, out: Path, folder: str) -> None:
    for model in sample.cohort.models:
        with IndexedWriter(
            _own(out, folder, layout.ALL_PAIRS.format(model=model)), (*LINK_COLUMNS, "linked")
        ) as writer:
            for pairs, linked in sample.pair_arrays(model, np.flatnonzero(sample.genes["listed"].to_numpy())):
                text.write_links(writer, sample.store(model).engine, pairs, linked)


def _own(out: Path, folder: str, name: str) -> Path:
    return published(out, f"{layout.SAMPLES}/{folder}/{name}")
