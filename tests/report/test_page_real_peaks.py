"""The page against links.parquet, on ENCODE's peaks. Unlike simulated ones, they differ between the samples."""

import gzip
import re

import polars as pl
import pytest

from cislink.analysis.strength.strengths import Strengths
from tests.support.browser import opened, rows, saved, search
from tests.support.runs import run

FILES = {"K562": "K562.DNase", "GM12878": "GM12878.DNase", "CTCF": "K562.CTCF_ChIP"}
# For each gene, each row's element, and the text of each sample's score.
READ_TABLES = """async ([genes, model]) => {
  const found = [];
  for (const find of genes) {
    history.replaceState(null, "", `#${new URLSearchParams({ find, model })}`);
    dispatchEvent(new Event("hashchange"));
    while (document.getElementById("locus").ariaBusy === "true") await new Promise((done) => setTimeout(done));
    found.push([...document.querySelectorAll("#gene-links tbody tr")].map((row) =>
      [row.cells[0].textContent, [...row.querySelectorAll(".score")].map((cell) => cell.textContent)]));
  }
  return found;
}"""


@pytest.fixture(scope="module")
def results(shared, tmp_path_factory):
    folder, data, sheet = tmp_path_factory.mktemp("real"), shared / "data", ["sample,assay,file"]
    for sample, name in FILES.items():
        peaks = gzip.decompress((data / f"elements/{name}.hg19.narrowPeak.gz").read_bytes())
        (folder / f"{sample}.narrowPeak").write_bytes(b"".join(re.findall(rb"(?m)^chr20\t.*\n", peaks)))
        sheet.append(f"{sample},dnase,{sample}.narrowPeak")
    (folder / "sheet.csv").write_text("\n".join(sheet))
    inputs = {"input": folder / "sheet.csv", "annotation": data / "k562-chr20/genes.gtf", "elements": "own"}
    return run(folder / "results", **inputs, only_expressed_genes=True, report=True)


@pytest.fixture(scope="module")
def page(browser, results):
    with opened(browser, results.folder / "report.html") as shown:
        yield shown


def interval(text):
    return tuple(int(edge.replace(",", "")) for edge in text.partition(":")[2].split("-"))


@pytest.mark.parametrize("model", ["abc", "gabc"])
def test_every_row_is_an_element_and_every_cell_has_all_links_there(results, page, model):
    links = results.scan_links(model=model).collect()
    genes = links["gene_id"].unique().sort().gather_every(20).to_list()
    with_several = 0
    for gene, table in zip(genes, page.evaluate(READ_TABLES, [genes, model]), strict=True):
        own, covered = links.filter(gene_id=gene)["sample", "start", "end", "score"].rows(), set()
        for place, cells in table:
            left, right = interval(place)
            assert (left, right) in [link[1:3] for link in own]
            for sample, cell in zip(results.samples, cells, strict=True):
                here = [link for link in own if link[0] == sample and link[1] < right and left < link[2]]
                shown = sorted(map(float, re.findall(r"\d\.\d+", cell)))
                assert shown == pytest.approx(sorted(link[3] for link in here), rel=0.06, abs=6e-4)
                covered.update(here)
                with_several += len(here) > 1
        assert covered == set(own)
    assert with_several


def test_the_saved_table_has_each_samples_own_links_with_their_strength(results, page):
    links = results.scan_links(model="gabc").collect()
    gene = links["gene_id"].mode().min()
    links = links.filter(gene_id=gene).sort("sample", "start")
    page.select_option("#model", "gabc")
    search(page, gene)
    header, *body = saved(page, "#gene-links")[1]
    found = pl.DataFrame(body, header, orient="row").cast({"start": pl.Int64, "end": pl.Int64}).sort("sample", "start")
    assert found["sample", "chrom", "start", "end"].rows() == links["sample", "chrom", "start", "end"].rows()
    expected = Strengths(results).of_links(links)
    assert found["strength"].cast(float).to_list() == pytest.approx(expected.to_list(), rel=0.11)


def test_the_strongest_sample_and_its_fold_are_those_of_the_analyses(results, page):
    gene, strengths = results.scan_links(model="gabc").collect()["gene_id"].mode().min(), Strengths(results)
    page.select_option("#model", "gabc")
    search(page, gene)
    table = rows(page, "#gene-links")
    places = pl.DataFrame([interval(row[0]) for row in table], ["start", "end"], orient="row")
    pairs = strengths.locate(places.with_columns(chrom=pl.lit("chr20"), gene_id=pl.lit(gene)))
    terms = {sample: strengths.terms(sample, pairs) for sample in results.samples}
    for at, (_, _, _, strongest, fold, *_) in enumerate(table):
        first, second, _ = sorted(terms.values(), key=lambda own: -own.strength[at])
        assert terms[strongest].strength[at] == pytest.approx(first.strength[at], rel=0.07)
        assert float(fold.removesuffix("×")) == pytest.approx(max(first.fold_over(second)[at], 1), rel=0.1, abs=0.1)


def test_a_sample_that_does_not_express_the_gene_says_so(results, page):
    silent = results.gene_table("GM12878").filter(gabc_status="not expressed")
    gene = silent.join(results.gene_table("K562").filter(gabc_status="linked"), on="gene_id")["gene_id"][0]
    page.select_option("#model", "gabc")
    search(page, gene)
    assert page.locator(".lane .summary").nth(1).text_content() == "Not expressed"
    assert {row[-2] for row in rows(page, "#gene-links")} == {"not expressed"}


def test_a_variant_finds_the_links_of_the_elements_that_hold_it(results, page):
    links = results.scan_links(model="gabc").collect()
    start = links["start"].mode().min()
    page.select_option("#model", "gabc")
    for words, position in {f"20:{start + 1}:A:G": start, f"chr20_{start}_A_G_b37": start - 1}.items():
        search(page, words)
        expected = links.filter(pl.col("start") <= position, pl.col("end") > position)["sample", "gene_id"].rows()
        found = saved(page, "#gene-links")[1][1:] if rows(page, "#gene-links") else []
        assert sorted((row[0], row[5]) for row in found) == sorted(expected)


def test_an_alternative_promoter_is_told_from_another_genes(results, page):
    genes = results.sample("K562").genes.select("gene_id", "all_tss", "in_abc")
    links = (
        results.scan_links(["K562"], "gabc").filter(pl.col("class") == "promoter").collect().join(genes, on="gene_id")
    )
    gaps = links.explode("all_tss").group_by("gene_id", "start", "end", "tss", maintain_order=True)
    gaps = gaps.agg(nearest=((pl.col("start") + pl.col("end")) / 2 - pl.col("all_tss")).abs().min())
    far = gaps.filter((pl.col("start") - pl.col("tss")).abs() > 10_000)
    cases = {"own alternative promoter": pl.col("nearest") < 200, "promoter of ": pl.col("nearest") > 10_000}
    page.select_option("#model", "gabc")
    for kind, case in cases.items():
        gene, start, *_ = far.filter(case).row(0)
        search(page, gene)
        (row,) = (row for row in saved(page, "#gene-links")[1] if (row[0], row[3]) == ("K562", str(start)))
        assert row[7].startswith(kind)
