"""A contact map must never do worse than none."""

import numpy as np
import polars as pl
import pytest

from cislink.contacts.contact_map import ContactMap, Kind
from cislink.contacts.normalise import normalised
from cislink.contacts.pixels import gather
from cislink.contacts.reader import ContactSource
from cislink.contacts.shrinkage import use_of
from cislink.contacts.usage import Use, contact_kind, describe_use, merged_facts
from cislink.elements.element_set import paired
from cislink.genome.annotation import read_genes
from cislink.links.engine import Engine
from cislink.links.landscape import Landscape
from cislink.links.mapped import Weigher
from cislink.links.models import Abc, Gabc
from cislink.links.scores import EVERY_PAIR
from cislink.links.table import links_table
from cislink.links.thresholds import choose_threshold
from tests.links.test_engine import landscape_of
from tests.support.contact_maps import BIN, simulate_counts

COUNTS = simulate_counts(14)[0]


class Given(ContactSource):
    format = "dump"

    def __init__(self, contact_map):
        super().__init__("map")
        self.contact_map, self.resolution = contact_map, contact_map.resolution

    def read(self, chrom, reach, strict=False):
        return self.contact_map


def dense_map(values, resolution=BIN, kind=Kind.BALANCED):
    return ContactMap(gather([(*np.nonzero(values), values[values > 0])], len(values)), resolution, kind)


def score(landscape, activity, model, contact_map, threshold=None):
    """The links under the default threshold, and the facts of the map."""
    every = np.ones(len(landscape.genes), bool)
    weigher = Weigher([Engine(landscape, model)], range(len(every)), contact_map and Given(contact_map))
    ((engine, weights, _),) = weigher.weights()
    threshold = choose_threshold(model.name, threshold, (), contact_kind(weigher.facts()), False).value
    return links_table(engine, engine.links(weights, activity, threshold, every)[0]), weigher.facts()


@pytest.fixture(scope="module")
def k562(shared):
    """The share of the full map's links that are found with some of its reads, in some bins."""
    regions = pl.read_csv(shared / "data/k562-chr22/regions.bed", separator="\t").rename({"#chr": "chrom"})
    genes = read_genes(shared / "data/annotation/gencode.v44.chr22.hg38.gtf.gz")
    landscape = Landscape(*paired(regions.select("chrom", "start", "end"), genes))
    activity = regions["dnase"].to_numpy().astype(np.float32)
    pixels = pl.read_csv(shared / "data/hic/chr22.hg38.5kb.RAWobserved.gz", separator="\t", has_header=False)
    x, y, reads = pixels.to_numpy().astype(int).T

    def changed(share, resolution, end=np.inf):
        kept = np.random.default_rng(0).binomial(reads, share) * (y < end)
        table = pl.DataFrame({"x": x // resolution, "y": y // resolution, "n": kept}).filter(kept > 0)
        pieces, reach = [tuple(table.group_by("x", "y").sum().sort("x", "y").to_numpy().T)], 6_000_000 // resolution
        return normalised(lambda: pieces, [], resolution, reach)

    return changed, lambda model, contact_map: score(landscape, activity, model, contact_map)[0]


def test_thin_coarse_and_partial_maps_find_the_links_that_distance_finds(k562):
    changed, links = k562
    rows = [(0.03, 5000), (1, 40_000), (1, 100_000), (0.5, 5000), (1, 10_000)]
    maps = [changed(*row) for row in rows] + [changed(1, 5000, end=30_000_000)]
    whole = changed(1, 5000)
    for model in Abc(), Gabc():
        full, none, *others = (set(links(model, each)["element", "gene"].rows()) for each in (whole, None, *maps))
        assert min(len(found & full) for found in others) >= len(none & full) - 0.03 * len(full)
        assert max(map(len, others)) < 1.1 * len(none)


@pytest.mark.parametrize("model", [Abc, Gabc])
def test_a_deep_map_is_taken_as_it_is(k562, model):
    changed, links = k562
    whole = changed(1, 5000)
    default, plain = (links(model(shrink_contacts=shrink), whole) for shrink in (True, False))
    mapped = default.filter(contact_source="map")
    assert len(mapped) > 0.9 * len(default)
    assert mapped.equals(plain.filter(pl.col("gene").is_in(mapped["gene"].to_list())))


@pytest.fixture(scope="module")
def small():
    landscape = landscape_of(
        [("chr1", at, 500) for at in range(1000, 68_000, 4000)], [("chr1", [12_000]), ("chr1", [58_000])]
    )
    return landscape, np.arange(1, 18, dtype=np.float32)


@pytest.mark.parametrize("model", [Abc(scale_contacts=False), Gabc(), Gabc(adapted=False)])
def test_a_gene_that_the_map_misses_scores_as_without_it(small, model):
    (cut, facts), (none, _) = (score(*small, model, each, EVERY_PAIR) for each in (dense_map(COUNTS[:8, :8]), None))
    assert cut.select("gene", "contact_source").unique().sort("gene").rows() == [(0, "map"), (1, "distance")]
    for column in ["score"] if model.name == "abc" else ["score", "contact", "adapted_activity"]:
        np.testing.assert_allclose(cut.filter(gene=1)[column], none.filter(gene=1)[column], rtol=1e-6)
    assert contact_kind(facts) == "distance"
    assert describe_use(facts) == ["The contact map is empty at 1 of 2 genes; their contact comes from distance."]


def test_the_facts_of_shards_add_up(small):
    deep, coarse = (score(*small, Gabc(), dense_map(COUNTS, size))[1] for size in (BIN, 40_000))
    assert (contact_kind(deep), describe_use(deep), contact_kind(coarse)) == ("map", [], "distance")
    assert "coarse bins of 40,000 bp on chr1" in describe_use(coarse)[0]
    lacking = deep | {"chromosomes": {"chr2": None}}
    assert contact_kind(merged_facts([deep, lacking])) == "distance"


def test_a_loop_raises_its_pair_and_leaves_the_rest_to_distance(small):
    values = sum(np.diag(np.arange(100 - step) % 2, step) for step in range(1, 21))
    values[2, 10] = 30
    looped, none = (score(*small, Gabc(), each, EVERY_PAIR)[0] for each in (dense_map(values), None))
    ratios = looped.with_columns(ratio=pl.col("contact") / none["contact"])
    assert ratios.filter(pl.col("ratio") > 1.3).select("gene", "start").rows() == [(0, 53_000)]
    assert ratios["ratio"].min() > 0.5


def test_observed_over_expected_is_not_taken_for_contact():
    assert use_of(dense_map(np.ones((30, 30)))) is Use.FLAT


def test_counts_in_a_format_for_frequencies_are_scaled(small):
    final, balanced = (score(*small, Abc(), dense_map(COUNTS, kind=kind))[0] for kind in (Kind.FINAL, Kind.BALANCED))
    assert final.equals(balanced)


@pytest.mark.parametrize("require_signal", [True, False])
def test_a_promoter_without_activity_is_linked_only_as_abc_does(require_signal):
    landscape = landscape_of([("chr1", 900, 300)], [("chr1", [1000])])
    links, _ = score(landscape, np.zeros(1, np.float32), Abc(require_signal=require_signal), None)
    assert len(links) == (not require_signal)
