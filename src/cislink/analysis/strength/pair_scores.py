"""A model's scores for chosen element-gene pairs, whether or not they are links."""

from collections.abc import Iterator

import numpy as np

from cislink.analysis.strength.pair_contacts import candidates_in
from cislink.links.scores import Kept, Links, links_of
from cislink.predictors.learned.scorer import Learned
from cislink.predictors.learned.shares import PlainShares
from cislink.predictors.link_model import LinkModel
from cislink.predictors.opening import BaseModel
from cislink.results.sample import Sample
from cislink.results.weight_store import WeightStore

_ABOVE_EVERY_SCORE = 2.0


def scored_pairs(model: LinkModel, element: np.ndarray, gene: np.ndarray) -> Iterator[Links]:
    """At least those of the pairs that are candidates. They are the sample's own row numbers, sorted by gene."""
    store = model.sample.store(model.engine.model.name)
    if isinstance(model, BaseModel):
        return _shares(model.sample, store, element, gene)
    if isinstance(model, Learned) and model.model.format_version > 1:
        return map(model.scored, _shares(model.sample, PlainShares(store), element, gene))
    # The other models' features depend on all of a gene's candidates.
    return (pairs for pairs, _ in model.pairs(np.unique(gene)))


def _shares(sample: Sample, store: WeightStore, element: np.ndarray, gene: np.ndarray) -> Iterator[Links]:
    engine, wanted = store.engine, np.bincount(gene, minlength=len(sample.reported)) > 0
    for weights in store.pieces(wanted):
        rows, _ = candidates_in(weights, element, gene)
        _, totals = engine.links(weights, sample.activity, _ABOVE_EVERY_SCORE, wanted)
        borders = np.searchsorted(gene[rows], np.arange(weights.genes[0], weights.genes[-1] + 2))
        kept = Kept(element[rows].astype(np.int32), borders, totals)
        yield links_of(weights, sample.activity, kept, engine.geometry, engine.landscape)
