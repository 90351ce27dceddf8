"""Every documented kind of input, with every analysis and export that it allows, and the report."""

import polars as pl
import pytest

from cislink.analysis.registry import ANALYSES
from cislink.commands import crispr, eqtl
from tests.support.runs import run, table

EXPORTS = ("abc", "stare", "tracks", "anndata", "gene-tf")


def references(simulated):
    files = {"annotation": "genes.gtf", "fasta": "genome.fa", "motifs": "motifs.transfac"}
    return {name: simulated / file for name, file in files.items()}


def everything(simulated):
    files = {"expression": "expression.tsv", "gene_sets": "gene_sets.gmt", "crispr_labels": "crispr.tsv"}
    files |= {"eqtls": "eqtls.tsv", "variants": "variants.vcf"}
    switches = dict.fromkeys(("compare", "network", "train", "expression_model", "all_pairs", "report"), True)
    return references(simulated) | {name: simulated / file for name, file in files.items()} | switches


def regions(simulated, write):
    return {"regions": simulated / "regions.bed", "activity_columns": "4-5", "contacts": simulated / "contacts"}


def fewer_genes(simulated, write):
    """Without its first genes, so that every other has another row number."""
    lines = (simulated / "genes.gtf").read_text().splitlines(keepends=True)
    return write("fewer.gtf", "".join(line for line in lines if not any(f'"GENE{n}"' in line for n in range(1, 6))))


def reads_with_own_annotation(simulated, write):
    rows = [
        "sample,assay,file,annotation",
        f"type2,atac,{simulated}/reads/type2.atac.bam,{fewer_genes(simulated, write)}",
        f"type1,atac,{simulated}/reads/type1.atac.bam,",
        f"type1,h3k27ac,{simulated}/reads/type1.h3k27ac.tagAlign.gz,",
    ]
    return {"input": write("sheet.csv", "\n".join(rows))}


def biosample_table(simulated, write):
    header = "biosample\tDHS\tATAC\tH3K27ac\tdefault_accessibility_feature\tHiC_file\tHiC_type\tHiC_resolution"
    rows = [f"{name}\t\t{simulated}/reads/{name}.atac.bam\t\tATAC\t\t\t" for name in ("type1", "type2")]
    return {"input": write("biosamples.tsv", "\n".join([header, *rows])), "elements": "shared"}


def fragments(simulated, write):
    return {"input": simulated / "samples.single_cell.csv"}


def matrix(simulated, write):
    peaks = table(simulated / "regions.bed")
    counts = {f"{kind}_cell{n}": (pl.col(kind) * 20).cast(int) + n for kind in ("type1", "type2") for n in (1, 2)}
    counts = peaks.select(peak=pl.format("{}:{}-{}", "#chrom", "start", "end"), **counts)
    cells = "barcode,group\n" + "".join(f"{cell},{cell[:5]}\n" for cell in counts.columns[1:])
    return {"matrix": write("counts.csv", counts.write_csv()), "cells": write("cells.csv", cells)}


def matrix_in_a_sheet(simulated, write):
    matrix(simulated, write)
    rows = f"tissue,matrix,counts.csv,cells.csv\nall,h3k27ac,{simulated}/reads/type1.h3k27ac.tagAlign.gz,\n"
    return {"input": write("sheet.csv", "sample,assay,file,cells\n" + rows)}


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """Other tests look at the plots and at the fits, which take most of an analysis's time."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda figure, path, **_: path.write_text("<svg/>"))
    monkeypatch.setattr("cislink.analysis.expression.elastic_net.MIXINGS", (1.0,))


@pytest.mark.parametrize(
    "route", [regions, reads_with_own_annotation, biosample_table, fragments, matrix, matrix_in_a_sheet]
)
def test_every_analysis_and_export_works_on(route, simulated, write, tmp_path):
    models = "auto,sce2g" if route is fragments else "auto"
    results = run(tmp_path / "out", **everything(simulated), **route(simulated, write), export=EXPORTS, models=models)
    page = (results.folder / "report.html").read_text()
    assert all(f"<h2>{analysis.title}</h2>" in page for name, analysis in ANALYSES.items() if name != "contrast")
    assert ("MACS" in page.partition('id="methods"')[2].partition("</section>")[0]) == (
        route in (reads_with_own_annotation, biosample_table, fragments)
    )
    assert (results.folder / "gene_tf.h5ad").is_file()
    assert {"abc", "stare", "tracks"} <= {path.name for path in results.sample_folder("type1").iterdir()}
    # The screen is of type1, so a score far below its usual one means that genes were mixed up.
    scores = table(results.folder / "analysis/crispr/summary.tsv").filter(sample="type1", predictor="gabc")
    assert scores["auroc"].item() > 0.8

    if route is reads_with_own_annotation:
        assert "that are in every annotation" in (results.folder / "analysis/compare/notes.txt").read_text()
        assert "GENE1" not in table(results.folder / "analysis/compare/links.tsv.gz")["gene_name"]
        alone = crispr.compute(results, simulated / "crispr.tsv", samples=["type1"]).summary
        assert alone.filter(predictor="gabc")["auprc"].item() == pytest.approx(scores["auprc"].item())
        alone = eqtl.run(results, tmp_path / "alone", simulated / "eqtls.tsv", samples=["type1"]).summary
        together = table(results.folder / "analysis/eqtl/summary.tsv").filter(sample="type1")
        assert together["supported"].to_list() == alone["supported"].to_list()


@pytest.mark.parametrize("mode", ["promoter", "window", "links"])
def test_matrices_without_scoring_have_their_exports_and_report(mode, simulated, tmp_path):
    settings = references(simulated) | {"expression": simulated / "expression.tsv", "expression_model": True}
    if mode == "promoter":
        settings["expression"] = tmp_path / "one.tsv"
        table(simulated / "expression.tsv")[:, :2].write_csv(settings["expression"], separator="\t")
    else:
        source = {"regions": simulated / "regions.bed", "activity_columns": "4"}
        settings |= source | {"models": "none"}
    if mode == "links":
        settings["links"] = run(tmp_path / "links", annotation=simulated / "genes.gtf", **source).folder
    results = run(tmp_path / "out", **settings, export=EXPORTS[1:], report=True)
    assert "<h2>Expression model</h2>" in (results.folder / "report.html").read_text()
    assert (results.folder / "gene_tf.h5ad").is_file()
