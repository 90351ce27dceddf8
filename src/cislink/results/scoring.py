"""A sample's links under one model, as they are scored."""

from collections.abc import Iterable, Iterator

from cislink.links.scores import Links, joined
from cislink.links.summary import GeneSummary
from cislink.results.sample import Sample

LINKS_AT_ONCE = 1 << 20


def scored_links(sample: Sample, model: str, summary: GeneSummary | None = None) -> Iterator[Links]:
    """Whole chromosomes, in genome order. The summary learns which genes have candidates."""
    store = sample.store(model)
    for weights in store.pieces(sample.reported):
        links, totals = store.engine.links(weights, sample.activity, sample.thresholds[model], sample.reported)
        if summary:
            summary.add_genes(weights, totals)
        yield links


def in_blocks(pieces: Iterable[Links]) -> Iterator[Links]:
    """Fewer, larger blocks, since each write has a fixed cost. The last may be empty."""
    held: list[Links] = []
    for links in pieces:
        held.append(links)
        if sum(len(piece.gene) for piece in held) >= LINKS_AT_ONCE:
            yield joined(held)
            held = []
    yield joined(held)
