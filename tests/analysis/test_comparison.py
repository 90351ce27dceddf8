from collections import Counter
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control, fisher_exact, mannwhitneyu, zscore

from cislink.analysis.compare.comparison import compare_samples
from cislink.analysis.compare.gene_sets import GeneSets, read_gene_sets
from cislink.analysis.compare.link_overlap import LinkOverlap
from cislink.analysis.expression.sample_expression import SampleExpression, Specificity
from cislink.base.errors import InputError
from tests.support.runs import run, table
from tests.support.simulated_runs import bare_run, simulated_run

TYPES = ["type1", "type2", "type3"]


@pytest.fixture(scope="module")
def found(simulated):
    return compare_samples(simulated_run(simulated), simulated / "gene_sets.gmt")


@given(st.lists(st.sets(st.integers(0, 150)), min_size=2, max_size=6))
def test_overlaps_are_those_of_sets(sets):
    samples, links = {f"s{row}": own for row, own in enumerate(sets)}, sorted(set().union(*sets))
    overlap = LinkOverlap(list(samples), len(links), (np.isin(links, list(own)) for own in sets))
    patterns = Counter(tuple(name for name in samples if link in samples[name]) for link in links)
    assert {tuple(names): size for size, _, names in overlap.intersections(100).rows()} == patterns
    assert overlap.summary()["unique_links"].to_list() == [patterns[name,] for name in samples]
    assert overlap.similarity()["shared_links"].to_list() == [len(a & b) for a, b in combinations(sets, 2)]


def share_found(found, simulated):
    planted = table(simulated / "truth/links.tsv").drop_nulls("specific_to").with_row_index()
    middle = (pl.col("start") + pl.col("end")) // 2
    hits = planted.join(found.links, on="gene_id").filter(middle.is_between("start_right", "end_right"))
    return hits.filter(pl.col("unique_to") == pl.col("specific_to"))["index"].n_unique() / len(planted)


def test_planted_enhancers_are_unique_to_their_cell_type(found, simulated):
    assert share_found(found, simulated) > 0.95


def test_samples_with_their_own_elements_share_links(simulated, tmp_path):
    files = {"input": "samples.csv", "annotation": "genes.gtf", "qnorm_reference": "qnorm_reference.tsv"}
    results = run(tmp_path, models="gabc", **{name: str(simulated / file) for name, file in files.items()})
    own = compare_samples(results)
    assert len({results.record(sample)["elements"] for sample in TYPES}) == 3
    assert own.intersections["samples"][0].to_list() == TYPES
    assert share_found(own, simulated) > 0.9


def test_planted_genes_sets_and_motifs_are_found(found, simulated):
    planted = table(simulated / "truth/genes.tsv").drop_nulls("specific_to")
    assert set(found.specific_genes["sample", "gene_id"].rows()) == set(planted["specific_to", "gene_id"].rows())
    assert found.enrichment.filter(pl.col("q_value") < 0.001)["gene_set"].to_list() == [
        f"{name}_markers" for name in TYPES
    ]
    assert found.tfs.filter(rank=1)["tf"].to_list() == [f"TF_{name}" for name in TYPES]


def test_gene_features_are_tested_as_scipy_does(found, simulated):
    links = simulated_run(simulated).scan_links(["type2"], "gabc").collect().cast({"gene_id": pl.String})
    expressed = table(simulated / "expression.tsv").filter(pl.col("type2") >= 0.5)
    genes = links.group_by("gene_id").agg(pl.col("activity").mean()).join(expressed, on="gene_id")
    specific = pl.col("gene_id").is_in(found.specific_genes.filter(sample="type2")["gene_id"].to_list())
    expected = mannwhitneyu(genes.filter(specific)["activity"], genes.filter(~specific)["activity"]).pvalue
    assert found.gene_features.filter(sample="type2", feature="mean_activity")["p_value"][0] == pytest.approx(
        expected, rel=1e-2, abs=0
    )


def test_from_six_samples_on_the_z_score_decides(simulated, write):
    results, names = bare_run(simulated), list("abcdefgh")
    genes = results.sample("type1").genes
    tpm = np.random.default_rng(0).lognormal(-1, 1, (len(genes), 8))
    path = write("tpm.csv", genes.select("gene_id").hstack(pl.DataFrame(tpm, names)).write_csv())
    called, z = Specificity(SampleExpression(results, path), names).genes("c"), zscore(tpm, axis=1)[:, 2]
    assert called["z"].to_numpy() == pytest.approx(z)
    assert called["specific"].to_list() == ((z >= 2) & (tpm[:, 2] >= 0.5)).tolist()


def test_enrichment_is_fishers_exact_test(write):
    genes = pl.DataFrame({"gene_id": [f"I{row}" for row in range(100)], "gene_name": [f"G{row}" for row in range(100)]})
    rows = [[name, "", *genes["gene_name"][span]] for name, span in (("a", slice(2, 14)), ("b", slice(8, 100)))]
    sets = GeneSets(write("sets.gmt", "\n".join(map("\t".join, rows))), genes)
    tested = sets.enrichment(np.arange(100) < 10, np.arange(100) < 90, 10)
    expected = [fisher_exact(counts, alternative="greater").pvalue for counts in ([[8, 2], [4, 76]], [[2, 8], [80, 0]])]
    assert tested["p_value"].to_list() == pytest.approx(expected)
    assert tested["q_value"].to_list() == pytest.approx(false_discovery_control(expected))
    assert tested["genes"][1].to_list() == ["G8", "G9"]


def test_parts_that_lack_their_input_are_skipped_with_a_note(simulated):
    with pytest.raises(InputError, match="--gene-sets cannot be used: there is no expression"):
        compare_samples(bare_run(simulated), simulated / "gene_sets.gmt")
    bare = compare_samples(bare_run(simulated), model="abc")
    assert (bare.specific_genes, bare.enrichment, bare.tfs) == (None, None, None)
    assert "--expression" in bare.notes[0] and "--motifs" in bare.notes[1]
    assert bare.summary["links"][0] == bare_run(simulated).record("type1")["models"]["abc"]["links"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"samples": ["type1"]}, "not 1"),
        ({"samples": ["type1", "typ2"]}, "mean 'type2'"),
        ({"model": "x"}, "was not run"),
    ],
)
def test_impossible_comparisons_are_refused(simulated, options, message):
    with pytest.raises(InputError, match=message):
        compare_samples(bare_run(simulated), **options)


@pytest.mark.parametrize(
    "text",
    [
        "a b\t\tX\tY\nc\tx, y\tZ\n",
        "\ufeffMy sets\r\n\r\na b;;X;Y\r\nc;na;Z;\r\n;;;\r\n",
        "a b\t\tX,1.0\tY,1.0\t\nc\t\tZ,0.5",
    ],
)
def test_gene_sets_as_people_save_them(write, text):
    assert read_gene_sets(write("sets.gmt", text)).rows() == [("a b", "X"), ("a b", "Y"), ("c", "Z")]


@pytest.mark.parametrize(
    ("text", "message"),
    [("X\nY\n", "no gene set"), ("a\t\tX\na\t\tY\n", "line 2: .*twice"), ("a\t\tX\tY\n", "none of the 2 names")],
)
def test_unusable_gene_sets_are_refused(simulated, write, text, message):
    with pytest.raises(InputError, match=message):
        compare_samples(bare_run(simulated), write("sets.gmt", text))


def test_top_links_are_each_samples_best_specific_ones(found):
    for sample in TYPES:
        own = found.links.filter(unique_to=sample)
        merits = sorted(own["log2_fold_change"] * own["strength"].sqrt(), reverse=True)
        top = found.top_links.filter(strongest_in=sample)
        assert merits and (top["log2_fold_change"] * top["strength"].sqrt()).to_list() == merits[:200]
