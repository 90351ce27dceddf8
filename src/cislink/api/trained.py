"""A trained model's links for `score`. Such a model works on a run's folders, so these are made for it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from cislink.base.progress import warn
from cislink.elements.element_set import ElementSet
from cislink.elements.regions import Regions
from cislink.genome.assemblies import Assembly
from cislink.links.engine import Engine
from cislink.links.scores import joined
from cislink.links.table import links_table
from cislink.links.weights import Weights
from cislink.pipeline.element_sets import promoter_activity
from cislink.predictors.link_model import Offer
from cislink.predictors.opening import choose_model
from cislink.results.sample import Cohort, Sample
from cislink.results.weight_store import save_weights


def trained_links(
    name: str,
    regions: Regions,
    assembly: Assembly,
    engines: Sequence[Engine],
    pieces: Iterable[tuple[Engine, Weights, bool]],
    offer: Offer,
    threshold: float | None,
) -> list[pl.DataFrame]:
    """One table for each sample of the regions."""
    genes, tables, differences = engines[0].landscape.genes.with_columns(listed=True, ubiquitous=False), [], set()
    with TemporaryDirectory() as scratch:
        folder, values = Path(scratch), {"promoter_activity": promoter_activity(regions, genes)}
        ElementSet.save(folder, regions, genes, gene_values=values, assembly=assembly)
        for engine, weights, _ in pieces:
            save_weights(folder, engine.model.name, weights)
        cohort = Cohort(ElementSet(folder), {engine.model.name: engine.model for engine in engines}, [folder])
        for sample in regions.samples:
            model, record = choose_model(name, Sample(sample, cohort, {}), offer, threshold)
            tables.append(links_table(model.engine, joined(list(model.links()))))
            differences.add(record.get("not_calibrated_for"))
    for difference in sorted(filter(None, differences)):
        warn(f"The threshold of {name} is not calibrated for {difference}.")
    return tables
