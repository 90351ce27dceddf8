"""An element set from reads. This gathers all chromosomes: the strongest peaks and the quantiles span them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from cislink.elements.activity import element_activity, gene_activity
from cislink.elements.classes import classify
from cislink.elements.element_set import ElementSet
from cislink.elements.regions import Regions
from cislink.elements.signal_checks import signal_facts
from cislink.files.store import load_json, load_parquet
from cislink.genome.assemblies import Assembly
from cislink.pipeline.stages.candidates import choose_elements
from cislink.pipeline.stages.expression import expressed_by_value, expression_values
from cislink.pipeline.stages.folders import ELEMENT_SET, FACTS, GENES
from cislink.pipeline.stages.signals import reference_of, signals_of
from cislink.pipeline.task import Job


def run(job: Job) -> None:
    genes = load_parquet(job.need("genes") / GENES)
    assembly = Assembly.load(job.need("genes"))
    elements, peak_facts, skipped = choose_elements(job, genes, assembly)
    samples = [sample for sample in job.args["samples"] if sample["name"] not in skipped]
    names = [sample["name"] for sample in samples]
    expression = expression_values(job, names, genes)
    of_elements, of_genes, facts = _measure(job, samples, elements, genes, expression)

    depths = load_json(job.need("fragments") / FACTS) if "fragments" in job.needs else {}
    facts = {name: facts[name] | peak_facts[name] | depths.get(name, {}) for name in names}
    regions = Regions(elements, names, of_elements.pop("activity"))
    of_genes |= {} if expression is None else {"expression": expression}
    ElementSet.save(job.out / ELEMENT_SET, regions, genes, facts, skipped, of_elements, of_genes, assembly)


def _measure(
    job: Job,
    samples: Sequence[Mapping[str, Any]],
    elements: pl.DataFrame,
    genes: pl.DataFrame,
    expression: np.ndarray | None,
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray], dict[str, dict[str, Any]]]:
    """Values of samples x elements and of samples x genes, and facts about each sample."""

    def unknown(columns: int) -> np.ndarray:
        return np.full((len(samples), columns), np.nan, np.float32)

    in_abc, doubled = genes["in_abc"].to_numpy(), job.args["doubled_chromosomes"]
    abc_genes, require_signal = genes.filter(in_abc), job.args["require_signal"]
    is_promoter = (classify(elements, abc_genes) == "promoter").to_numpy()
    reference = reference_of(job)
    assays = sorted({assay for sample in samples for assay in sample["signals"]})
    of_elements = {name: unknown(len(elements)) for name in ("activity", *assays)}
    of_genes, facts = {name: unknown(len(genes)) for name in ("promoter_activity", "expressed")}, {}
    for row, sample in enumerate(samples):
        signals = signals_of(job, sample["signals"])
        activity = element_activity(
            elements, is_promoter, signals, reference, job.args["normalisation"], doubled, require_signal
        )
        of_elements["activity"][row] = activity.values
        for assay, coverage in activity.coverage.items():
            of_elements[assay][row] = coverage.rpkm
        values = np.full(len(genes), np.nan) if expression is None else expression[row].astype(float)
        promoters = gene_activity(abc_genes, signals, values[in_abc], doubled, require_signal)
        of_genes["expressed"][row] = expressed_by_value(values)
        of_genes["promoter_activity"][row, in_abc] = promoters.promoter_quantile
        of_genes["expressed"][row, in_abc] = promoters.expressed
        facts[sample["name"]] = signal_facts(sample["name"], elements, signals, activity)
    return of_elements, of_genes, facts
