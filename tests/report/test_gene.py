import numpy as np
import polars as pl
import pytest
import typer
from matplotlib.collections import LineCollection

from cislink.base.errors import InputError
from cislink.cli.explain import explain
from cislink.cli.plot import plot
from cislink.report.explain import explain_gene
from cislink.report.figures.locus import plot_locus
from tests.support.runs import table
from tests.support.simulated_runs import simulated_run
from tests.support.small_locus import GENE, SAMPLE, small_run


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("small"))


def command(function, results, *arguments):
    app = typer.Typer()
    app.command()(function)
    app(["--results", str(results.folder), *map(str, arguments)], standalone_mode=False)


def reasons(results, gene="ALPHA"):
    return dict(explain_gene(results, gene, ["plain"], "abc")["end", "reason"].rows())


def test_each_element_has_its_reason(results):
    assert reasons(results) == {
        60_500: "below the threshold",
        80_500: "reaches the threshold",
        81_000: "reaches the threshold",
        90_500: "no activity",
        100_300: "the gene's own promoter, which is always linked",
        150_300: "another gene's promoter",
    }


def test_scores_are_shares_of_activity_times_contact(results):
    pairs = explain_gene(results, "ENSG01", [SAMPLE], "ABC")
    products = (pairs["activity"] * pairs["contact"]).to_numpy()
    assert pairs["score"].to_numpy() == pytest.approx(products / products.sum(), rel=1e-5)


def test_the_linked_pairs_are_the_runs_links(results):
    key = ["sample", "model", "start", "end", "score"]
    links = results.scan_links().filter(gene_name=GENE).select(key).collect()
    assert sorted(explain_gene(results, GENE).filter("linked")[key].rows()) == sorted(links.rows())


def test_a_gene_without_candidates_says_why(results):
    assert reasons(results, "ENSG03.1") == {None: "this model leaves out the gene's type or chromosome"}
    assert reasons(results, "ENSG04.1") == {None: "no element in the window"}


def test_settings_that_drop_links_are_named(tmp_path, write):
    results = small_run(tmp_path, self_promoters=False, gene_list=str(write("list.txt", "ALPHA\n")))
    assert "--no-self-promoters" in reasons(results)[100_300]
    assert set(reasons(results, GENE).values()) == {"the gene is not on the gene list"}


@pytest.mark.parametrize("function", [explain_gene, plot_locus])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ALPAH"], "Did you mean 'ALPHA'"),
        (["TWIN"], "ENSG03.1, ENSG04.1"),
        (["ALPHA", ["plian"]], "Did you mean 'plain'"),
        (["ALPHA", None, "learned"], "these results have abc, gabc"),
    ],
)
def test_unknown_names_are_refused(results, function, arguments, message):
    with pytest.raises(InputError, match=message):
        function(results, *arguments)


def test_explain_prints_or_writes_the_table(results, capsys, tmp_path):
    command(explain, results, "alpha")
    assert "ALPHA (ENSG01.4) in plain, ABC: 3 of 6 candidates are linked" in capsys.readouterr().out
    command(explain, results, "alpha", "--sample", SAMPLE, "-o", tmp_path / "pairs.tsv")
    assert table(tmp_path / "pairs.tsv")["sample"].to_list() == [SAMPLE] * 12


def test_arcs_join_the_tss_to_each_element_and_rise_with_the_score(results):
    links = results.scan_links(["plain"], "gabc").filter(gene_name=GENE).sort("score").collect()
    lanes = plot_locus(results, GENE, ["plain"]).axes[1]
    arcs = np.array([own for own in lanes.collections if isinstance(own, LineCollection)][-1].get_segments())
    assert arcs[:, 0, 0] * 1e6 == pytest.approx(149_999)
    assert arcs[:, -1, 0] * 1e6 == pytest.approx(links.select((pl.col("start") + pl.col("end")) / 2).to_numpy()[:, 0])
    assert arcs[:, :, 1].max(axis=1) ** 2 == pytest.approx((links["score"] / links["score"].max()).to_numpy(), 1e-5)


@pytest.mark.parametrize(("ending", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")])
def test_plot_writes_each_format_as_the_same_bytes(results, tmp_path, ending, start):
    for name in "ab":
        command(plot, results, GENE, "-o", tmp_path / f"{name}.{ending}")
    assert (tmp_path / f"a.{ending}").read_bytes().startswith(start)
    assert (tmp_path / f"a.{ending}").read_bytes() == (tmp_path / f"b.{ending}").read_bytes()


def test_plot_refuses_other_formats(results, tmp_path):
    with pytest.raises(InputError, match=r"\.png, \.svg or \.pdf"):
        command(plot, results, "ALPHA", "-o", tmp_path / "figure.docx")


def test_a_gene_without_links_or_elements_is_still_drawn(results):
    assert plot_locus(results, "ENSG04.1", reach=1000).axes[1].get_xlim() == pytest.approx((0.004, 0.006))


def test_a_run_without_models_is_drawn_but_has_nothing_to_explain(simulated):
    results = simulated_run(simulated, regions=None, expression=None, tf_window=2000)
    assert len(plot_locus(results, "GENE7").legends[0].texts) == 1
    with pytest.raises(InputError, match="no links"):
        explain_gene(results, "GENE7")


def test_a_learned_model_is_explained_with_its_own_scores(simulated):
    trained = simulated_run(simulated, fasta=None, motifs=None, crispr_labels=str(simulated / "crispr.tsv"), train=True)
    model = str(trained.folder / "analysis/train/model.json")
    results = simulated_run(simulated, fasta=None, motifs=None, learned_model=model)
    links = results.scan_links(["type1"], "learned").collect()
    pairs = explain_gene(results, links["gene_id"][0], ["type1"], "learned")
    own = links.filter(gene_id=links["gene_id"][0])
    assert pairs.filter("linked").sort("start")["score"].to_list() == pytest.approx(own["score"].to_list(), rel=1e-5)
    assert 0 < pairs.filter(~pl.col("linked"))["score"].max() < pairs["threshold"][0]
