"""The engine against the formulas, written out naively."""

import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cislink.elements.element_set import paired
from cislink.genome.genes import genes_from_rows
from cislink.genome.intervals import sort_intervals
from cislink.links.engine import Engine
from cislink.links.landscape import Landscape
from cislink.links.models import Abc, Gabc
from cislink.links.scores import EVERY_PAIR
from cislink.links.table import links_table
from cislink.links.thresholds import choose_threshold

CHROMS = st.sampled_from(["chr1", "chr2"])
# Wide elements that nest, and TSSs further apart than a window, are where slices go wrong.
ELEMENTS = st.lists(
    st.tuples(CHROMS, st.integers(0, 60_000), st.sampled_from([1, 300, 501, 30_000])),
    min_size=1,
    max_size=14,
    unique=True,
)
GENES = st.lists(st.tuples(CHROMS, st.lists(st.integers(1, 60_000), min_size=1, max_size=3)), min_size=1, max_size=5)
GABC = st.builds(
    Gabc, st.sampled_from([2001, 20_000, 500_000]), st.sampled_from([1, 50_000]), st.booleans(), st.booleans()
)


def landscape_of(elements, genes):
    table = sort_intervals(
        pl.DataFrame([(c, s, s + w) for c, s, w in elements], ["chrom", "start", "end"], orient="row")
    )
    rows = [(chrom, tss - 1, 70_000, f"G{number}") for number, (chrom, starts) in enumerate(genes) for tss in starts]
    rows = pl.DataFrame(rows, ["chrom", "start", "end", "gene_id"], orient="row").with_columns(
        strand=pl.lit("+"),
        kind=pl.lit("transcript"),
        gene_name="gene_id",
        gene_type=pl.lit(""),
        listed_id="gene_id",
        canonical=False,
    )
    return Landscape(*paired(table, genes_from_rows(rows)))


def scored(landscape, model, activity, threshold):
    engine = Engine(landscape, model)
    weights = engine.weights(range(len(landscape.genes)))
    links, _ = engine.links(weights, activity.astype(np.float32), threshold, np.ones(len(landscape.genes), bool))
    return links_table(engine, links)


def activity_of(landscape):
    return np.random.default_rng(0).lognormal(0, 1, len(landscape.elements)) * (
        np.arange(len(landscape.elements)) % 4 != 3
    )


def naive_gabc(landscape, model, activity):
    elements = landscape.elements.select("chrom", "start", "end").rows()
    genes = [
        (chrom, every if model.all_tss else [first])
        for chrom, every, first in landscape.genes.select("chrom", "all_tss", "tss").rows()
    ]

    def distance(element, tss):
        return max(element[1] - (tss - 1), (tss - 1) - (element[2] - 1), 0)

    def contact(element, tss):
        return 1 / max(distance(element, tss), 5000)

    def inside(element, gene, width):
        return (
            element[0] == gene[0]
            and element[1] < max(gene[1]) + width // 2
            and element[2] > min(gene[1]) - 1 - width // 2
        )

    wide = max(model.window, model.enhancer_window)
    total = [sum(contact(e, tss) for gene in genes if inside(e, gene, wide) for tss in gene[1]) for e in elements]
    pairs = [(r, g) for r, e in enumerate(elements) for g, gene in enumerate(genes) if inside(e, gene, model.window)]
    largest = {
        chrom: max([contact(elements[r], t) for r, g in pairs if genes[g][0] == chrom for t in genes[g][1]], default=1)
        for chrom, _ in genes
    }
    product = {
        (r, g): activity[r]
        * sum(
            contact(elements[r], t) * (contact(elements[r], t) / total[r] if model.adapted else 1) for t in genes[g][1]
        )
        for r, g in pairs
    }
    result = {}
    for r, g in pairs:
        mean = np.mean([contact(elements[r], tss) for tss in genes[g][1]])
        if activity[r] > 0:
            result[r, g] = (
                product[r, g] / sum(value for (_, other), value in product.items() if other == g),
                mean,
                np.mean([distance(elements[r], tss) for tss in genes[g][1]]),
                activity[r] * mean / (total[r] if model.adapted else largest[genes[g][0]]),
            )
    return result


@given(ELEMENTS, GENES, GABC, st.sampled_from([0, 0.11]))
def test_gabc_is_its_formula(elements, genes, model, threshold):
    landscape = landscape_of(elements, genes)
    activity = activity_of(landscape)
    expected = {
        pair: values for pair, values in naive_gabc(landscape, model, activity).items() if values[0] >= threshold
    }
    links = scored(landscape, model, activity, threshold)
    assert links.select("element", "gene").rows() == sorted(expected)
    found = links.select("score", "contact", "distance", "adapted_activity").to_numpy()
    np.testing.assert_allclose(found.ravel(), np.ravel([expected[pair] for pair in sorted(expected)]), rtol=2e-6)


@given(ELEMENTS, GENES, st.sampled_from([1200, 15_000, 5_000_000]), st.booleans())
def test_abc_is_its_formula(elements, genes, reach, self_promoters):
    landscape, model = landscape_of(elements, genes), Abc(reach=reach, self_promoters=self_promoters)
    activity, elements, expected = activity_of(landscape), landscape.elements.rows(), {}
    for g, (chrom, tss) in enumerate(landscape.genes.select("chrom", "abc_tss").rows()):
        distances = {r: abs((e[1] + e[2]) / 2 - tss) for r, e in enumerate(elements) if e[0] == chrom}
        products = {
            r: activity[r] * math.exp(model.scale - model.gamma * math.log(max(d, 5000) + 1))
            for r, d in distances.items()
            if d < reach
        }
        for r, product in products.items():
            share, own = product / (sum(products.values()) or 1), elements[r][1] - 500 < tss < elements[r][2] + 500
            if (own and self_promoters and activity[r] > 0) or (share > 0.11 and elements[r][3] != "promoter"):
                expected[r, g] = share, distances[r], own
    links = scored(landscape, model, activity, 0.11)
    assert links.select("element", "gene").rows() == sorted(expected)
    found = links.select("score", "distance", pl.col("self_promoter").cast(float)).to_numpy()
    np.testing.assert_allclose(found.ravel(), np.ravel([expected[pair] for pair in sorted(expected)]), rtol=2e-6)


@given(ELEMENTS, GENES, st.one_of(GABC, st.just(Abc())))
def test_a_genes_scores_sum_to_one(elements, genes, model):
    landscape = landscape_of(elements, genes)
    pairs = scored(landscape, model, activity_of(landscape), EVERY_PAIR)
    sums = pairs.group_by("gene").agg(pl.col("score").sum(), active=pl.col("activity").max() > 0)
    np.testing.assert_allclose(sums["score"], sums["active"].cast(float), atol=1e-6)


@given(ELEMENTS, GENES, st.one_of(GABC, st.just(Abc())), st.sampled_from([1e-25, 3, 1e25]))
def test_scores_do_not_depend_on_the_scale_of_activity(elements, genes, model, factor):
    landscape = landscape_of(elements, genes)
    one, other = (scored(landscape, model, activity_of(landscape) * scale, 0.011) for scale in (1, factor))
    assert one.select("element", "gene").equals(other.select("element", "gene"))
    np.testing.assert_allclose(one["score"], other["score"], rtol=1e-6)


def test_thresholds_are_the_published_ones(shared):
    published = pl.read_csv(shared / "data/reference/abc_thresholds.tsv", separator="\t")
    assert len(published) == 12
    for accessibility, has_h3k27ac, contact, value in published.rows():
        assays = [{"DHS": "dnase", "ATAC": "atac"}[accessibility], *["h3k27ac"] * has_h3k27ac]
        kind = {"intact_hic": "map", "avg": "average", "powerlaw": "distance"}[contact]
        assert choose_threshold("abc", None, assays, kind, normalised=True) == (value, "calibrated")


@pytest.mark.parametrize(("assays", "normalised"), [(["h3k27ac"], True), ([], True), (["atac"], False)])
def test_other_inputs_get_the_nearest_threshold_marked_as_such(assays, normalised):
    assert choose_threshold("abc", None, assays, "distance", normalised).origin == "nearest"
