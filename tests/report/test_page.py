import xml.etree.ElementTree as ET

import numpy as np
import polars as pl
import pytest

from cislink.pipeline.parameter_file import read_parameter_file
from cislink.report import gene_search, page
from cislink.report.page import write_report
from cislink.report.top_tfs import top_motifs
from tests.support.browser import chromium, drawn, opened, rows, search
from tests.support.runs import run
from tests.support.simulated_runs import bare_run, simulated_run
from tests.support.small_locus import GENE, SAMPLE, small_run


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def demo(simulated, tmp_path_factory):
    """From reads, so each sample has elements of its own; with Hi-C, motifs and an analysis."""
    settings = read_parameter_file(simulated / "params.yaml") | {"report": True, "compare": True}
    return run(tmp_path_factory.mktemp("demo"), **settings)


@pytest.fixture(scope="module")
def demo_page(browser, demo):
    with opened(browser, demo.folder / "report.html") as shown:
        yield shown


@pytest.fixture
def show(browser, tmp_path):
    def report_of(results, width=1200):
        write_report(results, tmp_path / "report.html")
        return opened(browser, tmp_path / "report.html", width)

    return report_of


def arcs_by_lane(shown):
    return shown.eval_on_selector_all(
        ".lane", "lanes => lanes.map(lane => [...lane.querySelectorAll('.arc')].map(arc => arc.textContent).sort())"
    )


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


def test_overlapping_elements_of_different_samples_share_a_row(demo, demo_page):
    demo_page.select_option("#model", "abc")
    search(demo_page, "GENE7")
    table = rows(demo_page, "#gene-links")
    (promoter,) = (row for row in table if row[2] == "at the TSS")
    assert "·" not in promoter
    assert sum(cell != "·" for row in table for cell in row[3:]) == sum(map(len, expected_arcs(demo, "GENE7", "abc")))


def test_the_top_tfs_are_those_of_the_gene(demo, demo_page):
    matrix = demo.gene_tf("type2")
    best, scores = top_motifs(matrix.drop("gene_id").to_numpy().T)
    row = int(scores[:, 0].argmax())
    search(demo_page, matrix["gene_id"][row])
    assert rows(demo_page, "#gene-tfs")[1][:2] == ["type2", f"{matrix.columns[1 + best[row, 0]]}{scores[row, 0]:.1f}"]


def test_the_checks_show_what_the_links_hold(demo, demo_page):
    links = demo.scan_links(["type3"], "gabc").filter(~pl.col("self_promoter")).collect()
    last = {name: values[-1] for _, name, *values in rows(demo_page, "#check-table")}
    assert last["Links per gene"] == f"{len(links) / links['gene_id'].n_unique():.1f}"
    assert last["Genes per element"] == f"{len(links) / links.n_unique(['chrom', 'start']):.1f}"
    assert float(last["Median distance"].removesuffix(" kb")) == pytest.approx(links["distance"].median() / 1e3, 0.01)
    assert demo_page.locator("#charts svg").count() == 5


def test_the_plots_of_analyses_are_embedded(demo, demo_page):
    widths = demo_page.eval_on_selector_all("#analyses img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == len(list(demo.folder.glob("analysis/compare/*.svg"))) > 0
    assert all(widths)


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
        search(shown, "<img src=z>")
        assert shown.text_content("#gene-status") == "No gene is called “<img src=z>”."
        assert shown.locator("img, b").count() == 0


def test_a_search_takes_ids_and_offers_choices_on_a_narrow_window(show, tmp_path):
    with show(small_run(tmp_path), width=360) as shown:
        search(shown, " ensg01 ")
        assert shown.get_attribute("#locus svg", "aria-label") == "The locus of ALPHA"
        assert shown.evaluate("document.documentElement.scrollWidth") == 360
        search(shown, "twi")
        assert "Did you mean" in shown.text_content("#gene-status")
        search(shown, "TWIN")
        shown.get_by_role("button", name="ENSG04.1").press("Enter")
        drawn(shown)
        assert "Position on chr2" in shown.text_content("#locus")
        assert "no link" in shown.text_content("#locus-note")


def test_promoter_mode_shows_tfs_without_links(show, simulated):
    with show(simulated_run(simulated, regions=None, expression=None, tf_window=2000)) as shown:
        assert shown.locator(".arc").count() == 0
        assert not shown.is_visible("#check-table")
        assert "TRAP (Roider et al. 2007)" in shown.text_content("#paragraph")
        assert shown.locator(".lane").count() == 1


def test_a_run_in_which_nothing_is_linked_says_what_to_do(show, tmp_path):
    with show(small_run(tmp_path, models="gabc", threshold=1)) as shown:
        assert "lower --gabc-threshold" in shown.text_content("#checks")


def test_a_thousand_metacells_fit_by_leaving_samples_out(show, simulated, tmp_path, monkeypatch):
    places = pl.read_csv(simulated / "regions.bed", separator="\t", columns=[0, 1, 2], n_rows=60)
    activity = pl.DataFrame(np.random.default_rng(1).gamma(1, size=(60, 1000)), [f"m{at}" for at in range(1000)])
    places.hstack(activity).write_csv(tmp_path / "cells.bed", separator="\t")
    inputs = {"regions": str(tmp_path / "cells.bed"), "annotation": str(simulated / "genes.gtf")}
    monkeypatch.setattr(page, "LARGEST_PAGE", 1_900_000)
    with show(run(tmp_path / "results", models="gabc", gabc_window=100_000, **inputs)) as shown:
        assert (tmp_path / "report.html").stat().st_size < page.LARGEST_PAGE
        assert "cislink plot GENE --sample NAME" in shown.text_content("#left-out")
        shown.locator("#lane-pager").get_by_role("button", name="Next").click()
        drawn(shown)
        assert shown.locator(".lane title").first.text_content() == "m24"
        shown.fill("#check-pager input", "m999")
        assert shown.locator("#check-table thead th").last.text_content() == "m999"


def test_of_too_many_links_the_strongest_stay(show, simulated, monkeypatch):
    monkeypatch.setattr(gene_search, "MOST_LINKS", 400)
    results = bare_run(simulated)
    with show(results) as shown:
        search(shown, "GENE7")
        assert "are left out" in shown.text_content("#locus-note")
        kept, everything = arcs_by_lane(shown)[0], expected_arcs(results, "GENE7", "gabc")[0]
        assert 0 < len(kept) < len(everything)
        assert set(kept) == set(sorted(everything, key=lambda arc: arc.split()[-1])[-len(kept) :])
