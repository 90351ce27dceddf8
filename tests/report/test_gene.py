import numpy as np
import polars as pl
import pytest
import typer
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex

from cislink.analysis.variants.inputs import load_variants
from cislink.analysis.variants.sources import RunLinks
from cislink.base.errors import InputError
from cislink.cli.explain import explain
from cislink.cli.plot import plot
from cislink.commands import variants
from cislink.report.explain import explain_gene
from cislink.report.figures.locus import locus_figure
from cislink.report.locus_view import locus_of
from cislink.report.promoter_kinds import with_promoter_kind
from cislink.report.variant_loci import best_loci
from cislink.results.wording import MODEL_COLOURS
from tests.support.runs import run, table
from tests.support.simulated_runs import simulated_run
from tests.support.small_locus import GENE, SAMPLE, small_run


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("small"))


def command(function, results, *arguments):
    app = typer.Typer()
    app.command()(function)
    app(["--results", str(results.folder), *map(str, arguments)], standalone_mode=False)


def plot_locus(*arguments, **options):
    return locus_figure(locus_of(*arguments, **options))


def keys(figure):
    return [text.get_text() for text in figure.legends[0].texts]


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


def test_arcs_join_the_tss_to_each_element_and_rise_with_the_strength(results):
    pairs = explain_gene(results, "ALPHA", ["plain"], "gabc")
    links = pairs.filter("linked", pl.col("promoter").ne_missing("own promoter")).sort("strength")
    lanes = plot_locus(results, "ALPHA", ["plain"]).axes[1]
    drawn = [own for own in lanes.collections if isinstance(own, LineCollection)][-1]
    arcs = np.array(drawn.get_segments())
    assert arcs[:, 0, 0] * 1e6 == pytest.approx(100_000)
    assert arcs[:, -1, 0] * 1e6 == pytest.approx(links.select((pl.col("start") + pl.col("end")) / 2).to_numpy()[:, 0])
    assert arcs[:, :, 1].max(axis=1) ** 2 == pytest.approx(
        (links["strength"] / links["strength"].max()).to_numpy(), 1e-5
    )
    assert {to_hex(colour) for colour in drawn.get_colors()} == {MODEL_COLOURS["gabc"].lower()}


def test_a_variant_or_small_region_shows_the_links_of_its_elements(results):
    expected = results.scan_links(["plain"], "gabc").filter(start=80_000, end=81_000).collect()
    for text in ("chr1:80,501", "1:80501:A:G", "chr1_80501_A_G_b38", "chr1:80500-80600"):
        locus = locus_of(results, text, ["plain"], None, None)
        assert sorted(locus.lanes[0].links["gene_id", "end"].rows()) == sorted(expected["gene_id", "end"].rows())
        assert locus.view[0] < 80_000 < max(expected["tss"]) < locus.view[1]
    assert set(locus_of(results, "chr1:80500", ["plain"], None, None).lanes[0].links["end"]) == {80_500, 81_000}


def test_a_region_is_the_view_and_holds_both_ends_of_its_links(results):
    locus = locus_of(results, "chr1:70,000-120,000", ["plain"], None, None)
    assert locus.view == (70_000, 120_000)
    assert set(locus.lanes[0].links["gene_id"]) == {"ENSG01.4"}


@pytest.mark.parametrize(
    ("text", "message"),
    [("rs12", "--variants"), ("chr9:100", "only chr1, chr2"), ("chr1:900-100", "a region such as chr1:100-600")],
)
def test_unknown_places_are_refused(results, text, message):
    with pytest.raises(InputError, match=message):
        plot_locus(results, text)


def test_variants_and_tracks_are_drawn_where_they_lie(results, write):
    sets = write("sets.tsv", "chr\tpos\trsid\tpip\ttrait\n1\t80200\trs1\t0.7\tMCV\n1\t90100\trs2\t0.2\tMCV\n")
    track = write("chip.bed", "1\t85000\t87000\n2\t85000\t88000\n")
    figure = plot_locus(results, "RS1", variants=sets, tracks=[track])
    pins, _, tracks, _ = figure.axes
    assert pins.lines[0].get_xydata() == pytest.approx(np.array([[0.080199, 0.7], [0.090099, 0.2]]))
    (bar,) = tracks.collections[0].get_paths()
    assert bar.get_extents().intervalx == pytest.approx([0.085, 0.087])
    assert {"Variant of MCV", "Chosen variant"} <= set(keys(figure))
    with pytest.raises(InputError, match="the track other"):
        plot_locus(results, "ALPHA", tracks=[write("other.bed", "scaffold_1\t1\t2\n")])


def test_a_genes_own_promoters_are_told_from_anothers():
    genes = pl.DataFrame({"gene_id": ["A"], "all_tss": [[1001, 9001]]})
    pairs = pl.DataFrame({"start": [900, 4000, 6000, 8900], "class": ["promoter", "promoter", "genic", "genic"]})
    pairs = pairs.with_columns(end=pl.col("start") + 300, gene_id=pl.lit("A"), tss=1000)
    kinds = with_promoter_kind(pairs, genes)["promoter"].to_list()
    assert kinds == ["own promoter", "another gene's promoter", None, "own alternative promoter"]


def test_an_enhancer_belongs_to_the_sample_where_it_is_strong_though_another_gives_it_a_larger_share(tmp_path, write):
    gene = write("gene.gtf", 'chr1\tx\tgene\t100001\t101000\t.\t+\t.\tgene_id "G"; gene_type "protein_coding";\n')
    rows = [(99_800 + 1000 * step, 5000, 0) for step in range(10)] + [(160_000, 4000, 500)]
    rows += [(9_000_000 + 1000 * step, 900 + step, 900 + step) for step in range(50)]
    lines = "".join(f"chr1\t{start}\t{start + 500}\t{on}\t{off}\n" for start, on, off in rows)
    regions = write("regions.bed", "#chrom\tstart\tend\ton\toff\n" + lines)
    results = run(tmp_path / "results", regions=str(regions), annotation=str(gene))
    pairs = explain_gene(results, "G", model="abc").filter(start=160_000)
    assert pairs["sample", "linked", "strongest_in"].rows() == [("on", False, "on"), ("off", True, "on")]
    on, off = (lane.links.filter(start=160_000) for lane in locus_of(results, "G", None, "abc", None).lanes)
    assert on["height"].item() == pytest.approx(8 * off["height"].item())
    assert "Below the threshold here" in keys(plot_locus(results, "G", model="abc"))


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
    assert keys(plot_locus(results, "GENE7")) == ["Element (depth: √activity)", "Target gene"]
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


def test_a_credible_sets_figure_has_its_pips_over_its_links(results, write):
    path = write(
        "sets.tsv", "chr\tpos\trsid\tpip\tcs_id\ttrait\n1\t80200\trs1\t0.7\tA\tMCV\n1\t70000\trs2\t0.2\tA\tMCV\n"
    )
    source, found = RunLinks(results, samples=["plain"]), variants.run(results, None, path, samples=["plain"])
    (locus,) = best_loci(load_variants([path], source.genes).table, found.links, found.loci, source)
    assert (locus.title, locus.focus[0]) == ("MCV · A", found.loci["gene_id"][0])
    assert dict(locus.variants["variant", "pip"].rows()) == {"rs1": 0.7, "rs2": 0.2}
    assert sorted(locus.lanes[0].links["height"]) == sorted(found.links["strength"])
    assert locus.marked["Variant in a linked element"].rows() == [(80_199, 80_200)]
