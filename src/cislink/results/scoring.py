"""A sample's links under one model, as they are scored."""

from collections.abc import Iterable, Iterator

from cislink.links.scores import Links, joined
from cislink.links.summary import GeneSummary
from cislink.links.weights import Weights
from cislink.results.sample import Sample

LINKS_AT_ONCE = 1 << 20


def scored_links(sample: Sample, model: str, summary: GeneSummary | None = None) -> Iterator[Links]:
    """Whole chromosomes, in genome order. The summary learns which genes have candidates."""
    return (links_in(weights, sample, model, summary) for weights in sample.store(model).pieces(sample.reported))


def links_in(weights: Weights, sample: Sample, model: str, summary: GeneSummary | None = None) -> Links:
    links, totals = sample.store(model).engine.links(
        weights, sample.activity, sample.thresholds[model], sample.reported
    )
    if summary:
        summary.add_genes(weights, totals)
    return links


def in_blocks(pieces: Iterable[Links]) -> Iterator[Links]:
    """Fewer, larger blocks, since each write has a fixed cost. The last may be empty."""
    held: list[Links] = []
    for links in pieces:
        held.append(links)
        if sum(len(piece.gene) for piece in held) >= LINKS_AT_ONCE:
            yield joined(held)
            held = []
    yield joined(held)
