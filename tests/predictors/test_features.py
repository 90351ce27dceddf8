"""The feature engine, against plain loops over the definitions."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from cislink.base.errors import InputError
from cislink.elements.activity import element_activity, gene_activity
from cislink.links import geometry
from cislink.predictors.features.abc_values import values_to_store
from cislink.predictors.features.by_name import FEATURES, Features, LogOdds
from cislink.predictors.published_tables import published_tss, tss_to_count
from tests.support.e2g_cases import genes_at, random_sample


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return random_sample(tmp_path_factory.mktemp("features"))


def computed(features, names, wanted=None):
    wanted = features["open_promoter"] if wanted is None else wanted
    return pl.concat(
        pl.DataFrame({"gene": pairs.gene, "element": pairs.element} | {n: features.of_pairs(n, pairs) for n in names})
        for pairs in features.all_candidates(wanted)
    ).sort("gene", "element")


def naive(sample):
    elements = sample.elements.with_row_index().with_columns(middle=(pl.col("start") + pl.col("end")) / 2).to_dicts()
    genes = sample.genes.with_row_index().to_dicts()
    expressed = [gene for gene in genes if gene["promoter_activity"] >= 0.3]

    def paired(element, gene):
        return element["chrom"] == gene["chrom"] and abs(element["middle"] - gene["abc_tss"]) < 5e6

    def overlapping(others, chrom, start, end):
        return [other for other in others if other["chrom"] == chrom and other["start"] < end and other["end"] > start]

    for e in elements:
        e["genes"], e["centre"] = sum(paired(e, gene) for gene in expressed), int(e["middle"])
    for e in elements:
        around = overlapping(elements, e["chrom"], e["centre"] - 5000, e["centre"] + 5000)
        e["near"] = [other for other in around if other is not e and other["genes"]]
    windows = [{"chrom": g["chrom"], "start": g["abc_tss"] - 250, "end": g["abc_tss"] + 250} for g in genes]
    for gene in expressed:
        tss, own = gene["abc_tss"], [e for e in elements if paired(e, gene)]
        products = [e["activity"] * (max(abs(e["middle"] - tss), 5000) + 1) ** -1.024238616787792 for e in own]
        for e, product in zip(own, products):
            centre, distance, distal = e["centre"], abs(e["middle"] - tss), e["class"] != "promoter"
            stretch = (tss, e["end"]) if tss < centre else (e["start"], int(centre + distance))
            count = len(overlapping(windows, e["chrom"], *stretch))
            inner = [other for other in own if tss < other["centre"] <= centre or centre <= other["centre"] < tss]
            yield {
                "gene": gene["index"],
                "element": e["index"],
                "abc_distance": distance,
                "abc_score": 1.0 if e["start"] - 500 < tss < e["end"] + 500 else product / sum(products),
                "tss_count": count,
                "distal_tss_count": count * distal,
                "element_rank": len(inner),
                "distal_rank": sum(other["class"] != "promoter" for other in inner) * distal,
                "neighbours": len(e["near"]),
                "neighbour_activity": sum((other["activity"] for other in e["near"]), 0.0),
                "neighbour_activity_by_gene": sum((other["activity"] * other["genes"] for other in e["near"]), 0.0),
            }


@pytest.mark.parametrize("base", ["abc", "gabc"])
def test_features_follow_their_definitions(sample, base, monkeypatch):
    monkeypatch.setattr(geometry, "PAIRS_AT_ONCE", 500)
    expected = pl.DataFrame(list(naive(sample)))
    if base == "gabc":
        expected = expected.select(pl.exclude("^abc_.*$"))
    found = computed(Features(sample, sample.store(base)), expected.columns[2:])
    if base == "gabc":
        expected = expected.join(found, on=["gene", "element"], how="semi").sort("gene", "element")
    assert len(found) > 1000
    for column in expected:
        assert_allclose(found[column.name], column, rtol=1e-6, atol=1e-6, err_msg=column.name)


def test_shares_are_of_a_genes_own_candidates(sample):
    found = computed(Features(sample, sample.store("gabc")), ["score", "plain_score", "contact"])
    shares = found.with_columns(pl.exclude("gene", "element").exp() - 1e-5)
    by_gene = shares.group_by("gene").agg(pl.col("score", "plain_score").sum(), pl.col("contact").max())
    assert_allclose(by_gene.drop("gene"), 1, atol=1e-5)


def test_a_sum_of_terms_computes_only_what_it_names(sample):
    features = Features(sample, sample.store("abc"))
    log_odds = LogOdds(features, {"neighbours": np.sqrt, "promoter_quantile": np.square, "tss_count": np.negative}, 2)
    pairs = next(features.all_candidates(features["open_promoter"]))
    neighbours, quantile = features["neighbours"][pairs.element], features["promoter_quantile"][pairs.gene]
    expected = 2 + neighbours**0.5 + quantile**2 - features.of_pairs("tss_count", pairs)
    assert_allclose(log_odds(pairs), expected, atol=1e-5)
    assert "relative" not in vars(features)


def test_each_feature_is_finite_or_names_what_it_lacks(sample):
    features, lacking = Features(sample, sample.store("abc")), set()
    pairs = next(features.all_candidates(features["open_promoter"]))
    for name in FEATURES:
        try:
            assert np.isfinite(features.of_pairs(name, pairs)).sum() == len(pairs.gene), name
        except InputError:
            lacking.add(name)
    assert lacking == {"kendall", "arc", "promoter_h3k27ac", "element_h3k27ac"}


def test_published_tss_serve_only_their_own_genes():
    known = published_tss("refseq").filter(chrom="chr21").unique("tss", maintain_order=True)
    names, tss = [f"G{number}" for number in range(21)], [*known["tss"][:20], 7]
    counted, is_published = tss_to_count("refseq", genes_at(["21"] * 21, tss, names))
    assert is_published
    assert sorted(counted["tss"]) == sorted([*published_tss("refseq").filter(chrom="chr21")["tss"], 7])
    counted, is_published = tss_to_count("refseq", genes_at(["21"] * 21, np.add(tss, 1), names))
    assert not is_published
    assert sorted(counted["tss"]) == sorted(np.add(tss, 1))


class Counts:
    def __init__(self, *counts):
        self.total, self.lengths, self.extents, self._counts = 100, {}, {"chr1": 50_000}, np.float64(counts)

    def count(self, intervals):
        return self._counts


def test_a_sample_with_h3k27ac_keeps_each_assays_promoter_quantile():
    genes = genes_at(["chr1"] * 4, [10_000, 20_000, 30_000, 40_000], list("ABCD"))
    signals = {"atac": [("a", Counts(1, 2, 3, 4))], "h3k27ac": [("h", Counts(9, 5, 5, 1))]}
    elements = element_activity(genes, np.zeros(4, bool), signals, None, "none")
    of_elements, of_genes = values_to_store(elements, gene_activity(genes, signals))
    assert of_elements["normalised_h3k27ac"].tolist() == [90_000, 50_000, 50_000, 10_000]
    assert of_genes["promoter_access"].tolist() == [0.25, 0.5, 0.75, 1]
    assert of_genes["promoter_h3k27ac"].tolist() == [1, 0.625, 0.625, 0.25]
