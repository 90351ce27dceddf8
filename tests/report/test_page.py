import shutil
import xml.etree.ElementTree as ET

import numpy as np
import polars as pl
import pytest

from cislink.analysis.strength.strengths import Strengths
from cislink.analysis.tfs.robust import robust_affinities
from cislink.pipeline.parameter_file import read_parameter_file
from cislink.report import analysis_tables, gene_search, kept_links, page, tf_ranks
from cislink.report.first_gene import FirstGene
from cislink.report.page import write_report
from cislink.report.top_tfs import ranked_motifs
from cislink.results.folder import FinishedRun
from tests.support.browser import arcs_by_lane, drawn, opened, rows, saved, search
from tests.support.runs import cli, run
from tests.support.simulated_runs import bare_run, simulated_run
from tests.support.small_locus import GENE, SAMPLE, small_run


@pytest.fixture(scope="module")
def demo(simulated, tmp_path_factory):
    """From reads, so each sample has elements of its own; with Hi-C, motifs and an analysis."""
    settings = read_parameter_file(simulated / "params.yaml") | {"report": True, "compare": True}
    return run(tmp_path_factory.mktemp("demo"), **settings)


@pytest.fixture(scope="module")
def demo_page(browser, demo):
    with opened(browser, demo.folder / "report.html") as shown:
        yield shown


def expected_arcs(results, gene, model):
    links = results.scan_links(model=model).filter(gene_name=gene).collect()
    return [
        sorted(
            f"{chrom}:{start:,}-{end:,}, score {score:.{3 if round(score, 3) < 0.1 else 2}f}".replace("0.000", "<0.001")
            for chrom, start, end, score in links.filter(sample=sample)["chrom", "start", "end", "score"].rows()
        )
        for sample in results.samples
    ]


@pytest.mark.parametrize(("gene", "model"), [("GENE7", "gabc"), ("GENE150", "abc"), ("GENE290", "gabc")])
def test_a_search_draws_the_genes_links_as_arcs(demo, demo_page, gene, model):
    demo_page.select_option("#model", model)
    search(demo_page, gene.lower())
    assert all(expected_arcs(demo, gene, model))
    assert arcs_by_lane(demo_page) == expected_arcs(demo, gene, model)


def test_strength_includes_the_contact_map(demo, demo_page):
    links = demo.scan_links(model="gabc").filter(gene_name="GENE7").collect()
    demo_page.select_option("#model", "gabc")
    search(demo_page, "GENE7")
    found = [float(row[9]) for row in saved(demo_page, "#gene-links")[1][1:]]
    assert found == pytest.approx(Strengths(demo).of_links(links).to_list(), rel=0.14)


def test_the_top_tfs_are_those_of_the_gene_and_copy_as_columns(demo, demo_page):
    names, genes, best, scores = ranked_motifs(demo, "type2", robust_affinities(demo, ["type2"]))
    row = int(scores[:, 0].argmax())
    search(demo_page, genes[row])
    copied = demo_page.inner_text("#gene-tfs tbody").splitlines()[1].split("\t")
    assert copied[:3] == ["type2", names[best[row, 0]], f"{scores[row, 0]:.1f}"]


def test_the_address_holds_the_view(demo_page):
    def view():
        drawn(demo_page)
        return demo_page.get_attribute("#locus svg", "aria-label"), demo_page.input_value("#model")

    demo_page.select_option("#model", "abc")
    search(demo_page, "GENE8")
    search(demo_page, "chr1:100,000-200,000")
    demo_page.get_by_role("link", name="Checks").click()
    demo_page.reload()
    demo_page.wait_for_selector("body[data-ready]")
    assert view() == ("The locus of chr1:100,000-200,000", "abc")
    for _ in range(2):
        demo_page.go_back()
    demo_page.wait_for_selector("[aria-label='The locus of GENE8']")
    assert view() == ("The locus of GENE8", "abc")


def test_a_print_has_every_sample_and_fits_the_paper(demo, demo_page):
    search(demo_page, "GENE7")
    demo_page.evaluate("dispatchEvent(new Event('beforeprint'))")
    demo_page.emulate_media(media="print")
    edges = demo_page.eval_on_selector_all(
        "#checks table, #genes table, #locus svg", "all => all.map(one => one.getBoundingClientRect().width)"
    )
    headings = demo_page.locator("#gene-links thead tr:last-child th").all_text_contents()
    demo_page.emulate_media(media="screen")
    demo_page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert max(edges) <= (210 - 2 * 13) / 25.4 * 96
    assert [name for name in headings if name in demo.samples] == demo.samples * 2


def test_the_checks_show_what_the_links_hold(demo, demo_page):
    links = demo.scan_links(["type3"], "gabc").filter(~pl.col("self_promoter")).collect()
    last = {name.removeprefix("gABC "): values[-1] for name, *values in rows(demo_page, "#check-table")}
    assert last["Links per gene"] == f"{len(links) / links['gene_id'].n_unique():.1f}"
    assert last["Genes per element"] == f"{len(links) / links.n_unique(['chrom', 'start']):.1f}"
    assert float(last["Median distance"].removesuffix(" kb")) == pytest.approx(links["distance"].median() / 1e3, 0.01)
    assert demo_page.locator("#charts svg").count() == 5


def test_the_plots_of_analyses_are_embedded(demo, demo_page):
    widths = demo_page.eval_on_selector_all("#analyses img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == len(list(demo.folder.glob("analysis/compare/*.svg"))) > 0
    assert all(widths)


def test_the_tables_of_analyses_are_in_the_page_and_save_whole(demo, demo_page):
    name, lines = saved(demo_page, "section:has(h2:text-is('TF activity'))")
    text = (demo.folder / "analysis/compare/tfs.tsv").read_text()
    assert (name, lines) == ("compare.tfs.tsv", [line.split("\t") for line in text.splitlines()])
    assert demo_page.locator("a:not([href^='#'])").count() == 0


def test_an_analysis_in_any_folder_gets_its_section(demo, show, simulated, tmp_path, monkeypatch):
    results = FinishedRun(
        shutil.copytree(demo.folder, tmp_path / "copy", ignore=shutil.ignore_patterns(".*", "compare"))
    )
    command = "variants", "--results", results.folder, "--variants", simulated / "variants.vcf", "-o"
    assert cli(*command, tmp_path / "elsewhere")[0] == 0
    shutil.copytree(tmp_path / "elsewhere", results.folder / "analysis/gwas/moved")
    (results.folder / "analysis/mine").mkdir()
    (results.folder / "analysis/mine/summary.tsv").write_text("a\n1\n")
    monkeypatch.setattr(analysis_tables, "_LONGEST_TEXT", 1000)
    monkeypatch.setattr(analysis_tables, "_FIRST_ROWS", 5)
    with show(results) as shown:
        assert shown.locator("#analyses h2").all_text_contents() == ["Variants"]
        assert "leaves out analysis/mine" in shown.text_content("main > .warning")
        assert "Variants were assigned to genes" in shown.text_content("#methods")
        assert "Save these 5 rows" in shown.text_content("#analyses")
        variant = pl.read_csv(tmp_path / "elsewhere/variants.tsv.gz", separator="\t").row(0, named=True)
        search(shown, variant["variant"])
        assert f"{variant['chrom']}:{variant['start'] + 1:,}" in shown.get_attribute("#locus svg", "aria-label")


def test_the_figure_can_be_saved(demo_page):
    search(demo_page, "GENE7")
    with demo_page.expect_download() as download:
        demo_page.press("#save", "Enter")
    assert download.value.suggested_filename == "GENE7.svg"
    assert "GENE7" in ET.parse(download.value.path()).getroot().itertext()


def test_the_page_is_the_same_bytes_each_time(demo, tmp_path):
    write_report(demo, tmp_path / "again.html")
    assert (tmp_path / "again.html").read_bytes() == (demo.folder / "report.html").read_bytes()


def test_names_that_hold_html_stay_text(show, tmp_path):
    results = small_run(tmp_path)
    results.run["skipped"] = {"<img src=y>": "it yields no peak"}
    results.run["warnings"] = ["<b>bold</b>"]
    with show(results) as shown:
        search(shown, GENE)
        assert arcs_by_lane(shown) == expected_arcs(results, GENE, "gabc")
        assert GENE in shown.text_content("#locus")
        assert all(SAMPLE in shown.text_content(place) for place in ("#locus", "#check-table", "#gene-links"))
        assert "<img src=y>: it yields no peak" in shown.text_content(".warning")
        shown.reload()
        shown.wait_for_selector("body[data-ready]")
        assert shown.input_value("#gene") == GENE
        assert saved(shown, "#gene-links")[1][-1][0::6] == [SAMPLE, GENE]
        search(shown, "<img src=z>")
        assert shown.text_content("#gene-status") == "No gene is called “<img src=z>”."
        assert shown.locator("img, li b, #locus b, #gene-links b").count() == 0


def test_a_search_takes_ids_and_offers_choices_on_a_narrow_window(show, tmp_path):
    with show(small_run(tmp_path), width=360) as shown:
        search(shown, " ensg01 ")
        assert shown.get_attribute("#locus svg", "aria-label") == "The locus of ALPHA"
        assert shown.evaluate("document.documentElement.scrollWidth") == 360
        search(shown, "ALHPA")
        assert shown.locator("#gene-status button").all_text_contents() == ["ALPHA"]
        search(shown, "TWIN")
        assert "Position on chr2" in shown.text_content("#locus")
        assert "no element in the window" in shown.text_content("#locus-note")
        shown.get_by_role("button", name="ENSG03.1, chr1:200,001").press("Enter")
        drawn(shown)
        assert "Position on chr1" in shown.text_content("#locus")


@pytest.mark.parametrize(("coding", "is_known"), [("protein_coding", True), ("mRNA", True), ("", False)])
def test_the_key_names_coding_genes_only_if_the_annotation_does(show, tmp_path, coding, is_known):
    with show(small_run(tmp_path, coding)) as shown:
        search(shown, "ALPHA")
        assert ("Protein-coding gene" in shown.text_content("#locus .key")) == is_known
        assert shown.locator('#locus .gene rect[fill="#566270"]').count() == 1


@pytest.mark.parametrize("types", [["", "", ""], ["mRNA", "lncRNA", "mRNA"]])
def test_the_first_gene_has_a_symbol_however_the_types_are_spelt(types):
    genes = pl.DataFrame({"gene_id": ["G1", "G2", "G3"], "gene_name": ["G1", "B", "C"], "gene_type": types})
    first = FirstGene(genes["gene_id"])
    first.add(np.arange(3), genes, np.arange(3), np.array([3.0, 2, 1]))
    assert first.chosen() == ("G3" if types[0] else "G2")


def test_a_saved_table_has_no_formula(show, simulated, write, tmp_path):
    regions = write("regions.bed", "#chrom\tstart\tend\t=1+1\nchr1\t100000\t100500\t3\nchr1\t110000\t110500\t4\n")
    with show(run(tmp_path / "out", regions=regions, annotation=simulated / "genes.gtf", models="gabc")) as shown:
        assert saved(shown, "#check-table")[1][0][-1] == saved(shown, "#gene-links")[1][1][0] == "'=1+1"
        assert shown.text_content(".lane .name") == "=1+1"


def test_promoter_mode_shows_tfs_without_links(show, simulated):
    with show(simulated_run(simulated, regions=None, expression=None, tf_window=2000)) as shown:
        assert shown.locator(".arc").count() == 0
        assert not shown.is_visible("#check-table")
        assert "TRAP (Roider et al. 2007)" in shown.text_content("#paragraph")
        assert shown.locator(".lane").count() == 1


def test_the_page_says_when_only_the_first_samples_have_top_tfs(show, simulated, monkeypatch):
    monkeypatch.setattr(tf_ranks, "MOST_AFFINITIES", 1)
    with show(simulated_run(simulated)) as shown:
        assert "Only the first 1 sample" in shown.text_content("#gene-tfs")
        assert {row[0] for row in rows(shown, "#gene-tfs")} <= {"type1"}


def test_a_run_in_which_nothing_is_linked_says_what_to_do(show, tmp_path):
    with show(small_run(tmp_path, models="gabc", threshold=1)) as shown:
        assert "lower --gabc-threshold" in shown.text_content("#checks")


def test_many_metacells_fit_by_leaving_samples_out(show, simulated, tmp_path, monkeypatch):
    places = pl.read_csv(simulated / "regions.bed", separator="\t", columns=[0, 1, 2], n_rows=60)
    activity = pl.DataFrame(np.random.default_rng(1).gamma(1, size=(60, 250)), [f"m{at}" for at in range(250)])
    places.hstack(activity).write_csv(tmp_path / "cells.bed", separator="\t")
    inputs = {"regions": str(tmp_path / "cells.bed"), "annotation": str(simulated / "genes.gtf")}
    monkeypatch.setattr(page, "LARGEST_PAGE", 740_000)
    with show(run(tmp_path / "results", models="gabc", gabc_window=100_000, **inputs)) as shown:
        assert (tmp_path / "report.html").stat().st_size < page.LARGEST_PAGE
        assert "cislink plot GENE --sample NAME" in shown.text_content("#left-out")
        shown.locator("#lane-pager").get_by_role("button", name="Next").click()
        drawn(shown)
        assert shown.locator(".lane .name").first.text_content() == "m24"
        shown.fill("#check-table input", "m249")
        assert [row[0] for row in rows(shown, "#check-table")] == ["m249"]


def test_the_poor_one_of_many_samples_stands_out(show, simulated, tmp_path):
    table = pl.read_csv(simulated / "regions.bed", separator="\t")
    good, names = table[:, 3].to_numpy(), [f"{'a_very_long_name_' * 5}{at}_{'and_its_end_' * 3}" for at in range(24)]
    counts = np.random.default_rng(0).poisson(20 * good[:, None] * np.where(np.arange(24) == 17, 0.05, 1))
    table[:, :3].hstack(pl.DataFrame(counts, names)).write_csv(tmp_path / "many.bed", separator="\t")
    inputs = {"regions": tmp_path / "many.bed", "annotation": simulated / "genes.gtf"}
    with show(run(tmp_path / "out", **inputs, models="gabc", gabc_window=200_000)) as shown:
        assert rows(shown, "#check-table")[0][0] == names[17]
        assert shown.locator(".strip:has-text('depth') .warn").text_content() == f"▲ {names[17]}"
        assert "".join(shown.locator(".lane .name").all_text_contents()) == "".join(names)
        for _ in range(2):
            shown.get_by_role("button", name="Relative depth").click()
        depths = [int(row[2].removesuffix("%")) for row in rows(shown, "#check-table")]
        assert depths == sorted(depths, reverse=True)


def test_other_models_give_way_before_samples_do(show, simulated, monkeypatch):
    monkeypatch.setattr(gene_search, "_BYTES_A_LINK", 1e6)
    with show(bare_run(simulated)) as shown:
        assert "has only the gABC links. With the results" in shown.inner_text("#left-out")
        assert shown.locator("#model option").all_text_contents() == ["gABC"]
        assert shown.locator(".lane").count() == 3


def test_of_too_many_links_the_strongest_stay(show, simulated, monkeypatch):
    monkeypatch.setattr(kept_links, "MOST_LINKS", 400)
    results = bare_run(simulated)
    with show(results) as shown:
        search(shown, "GENE7")
        assert "are left out" in shown.text_content("#locus-note")
        kept, everything = arcs_by_lane(shown)[0], expected_arcs(results, "GENE7", "gabc")[0]
        assert 0 < len(kept) < len(everything)
        assert set(kept) == set(sorted(everything, key=lambda arc: arc.split()[-1])[-len(kept) :])
