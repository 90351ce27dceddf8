"""Whether a sample's files fit the genes and one another, and the facts that are kept of them."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import polars as pl

from cislink.base.errors import InputError, examples
from cislink.base.progress import warn
from cislink.elements.activity import ElementActivity
from cislink.elements.signals import ASSAYS, Signals, main_assay, source_of
from cislink.genome.assemblies import READ_OVERHANG, Assembly
from cislink.genome.chromosomes import in_order, require_shared
from cislink.genome.intervals import extents

_TELLING_ELEMENTS = 20


def add_signals(assembly: Assembly, signals: Signals, genes: pl.DataFrame) -> None:
    """Add what each file says of its chromosomes."""
    for label, signal in chain(*signals.values()):
        if signal.extents:
            require_shared(signal.extents, label, extents(genes), "the annotation")
        if signal.lengths:
            assembly.add_lengths(label, signal.lengths)
        else:
            assembly.add_reach(label, signal.extents, READ_OVERHANG)


def stated_lengths(samples: Iterable[Signals]) -> dict[str, int]:
    """The chromosomes that any file's header lists."""
    lengths: dict[str, int] = {}
    for signals in samples:
        for _, signal in chain(*signals.values()):
            lengths |= {chrom: max(length, lengths.get(chrom, 0)) for chrom, length in signal.lengths.items()}
    return {chrom: lengths[chrom] for chrom in in_order(lengths)}


def signal_facts(sample: str, elements: pl.DataFrame, signals: Signals, activity: ElementActivity) -> dict[str, Any]:
    """How the sample was normalised, and each assay's total. An assay without signal in any element is refused."""
    reads = {}
    for assay, coverage in activity.coverage.items():
        if not coverage.counts.any():
            labels = ", ".join(coverage.labels)
            raise InputError(f"{labels} has no signal in any element of {sample}. Check that it is the right file.")
        replicates = [signal for _, signal in signals[assay]]
        total = sum(signal.total for signal in replicates)
        in_elements = round(float(coverage.counts.sum() / total), 4)
        reads[assay] = {"total": round(total), "in_elements": in_elements, "source": source_of(replicates)}
    if not activity.values.any():
        raise InputError(f"no element of {sample} has any activity. Check that its files are of the same sample.")
    if len(reads) > 1:
        _warn_of_lacking_chromosomes(sample, elements, activity)
    return {"normalisation": activity.normalisation, "reads": reads}


def _warn_of_lacking_chromosomes(sample: str, elements: pl.DataFrame, activity: ElementActivity) -> None:
    main = main_assay(activity.coverage)
    measured = elements.select("chrom").with_columns(**{name: own.measured for name, own in activity.coverage.items()})
    whole = measured.group_by("chrom", maintain_order=True).agg(pl.all().all(), elements=pl.len())
    # An unplaced contig with a few elements lacks reads by chance.
    whole = whole.filter(pl.col("elements") >= _TELLING_ELEMENTS)
    if lacking := whole.filter(pl.col(main), ~pl.col("h3k27ac"))["chrom"].to_list():
        warn(f"{sample} has no H3K27ac signal on {examples(lacking)}, so activity there is {ASSAYS[main]} alone.")
    if lacking := whole.filter(~pl.col(main), pl.col("h3k27ac"))["chrom"].to_list():
        warn(f"{sample} has H3K27ac but no {ASSAYS[main]} signal on {examples(lacking)}, and so no links there.")
