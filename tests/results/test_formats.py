"""What a release stored opens whole in every later one. The format_N/ folders must never be edited."""

import json
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import cislink
from cislink.base.errors import InputError
from cislink.links.scores import joined
from cislink.predictors.opening import BaseModel, open_model
from cislink.report.page import write_report
from cislink.results.file_names import FORMAT_VERSION
from cislink.results.folder import FinishedRun
from cislink.results.stored_links import stored_links
from tests.support.runs import table

FORMAT_1 = Path(__file__).with_name("format_1")
FORMAT_2 = Path(__file__).with_name("format_2")
FORMAT_3 = Path(__file__).with_name("format_3")
SAMPLE = "CD4+ T/NK"


@pytest.fixture(scope="module")
def stored():
    return FinishedRun(FORMAT_1)


@pytest.mark.parametrize("model", ["abc", "gabc"])
def test_stored_weights_still_give_the_stored_links(stored, model):
    written = table(stored.sample_folder(SAMPLE) / f"{model}.links.tsv.gz")
    assert set(written["contact_source"]) == {"map", "distance"}
    for links in (
        BaseModel(stored.sample(SAMPLE), model).table().filter("linked"),
        stored.scan_links([SAMPLE], model).collect(),
    ):
        assert_frame_equal(links.select(written.columns), written, check_dtypes=False, rel_tol=1e-6)


def test_a_stored_model_still_gives_the_stored_scores(stored):
    scores = joined(list(open_model(stored, stored.sample(SAMPLE), "learned").links())).score
    assert len(scores)
    assert scores == pytest.approx(stored.scan_links(model="learned").collect()["score"].to_numpy(), rel=1e-5)


def test_stored_genes_and_matrices_open_and_can_be_reported(stored, tmp_path):
    assert (
        stored.gene_table(SAMPLE)["gene_id"].to_list()
        == stored.gene_tf(SAMPLE)["gene_id"].to_list()
        == ["G1", "G2", "G3"]
    )
    write_report(stored, tmp_path / "report.html")
    assert "CD4+ T/NK" in (tmp_path / "report.html").read_text()


def test_stored_affinities_still_give_the_stored_matrices(tmp_path):
    whole, without = FinishedRun(FORMAT_2), FinishedRun(shutil.copytree(FORMAT_2, tmp_path / "copy"))
    (without.sample_folder("KO 1") / "gene_tf.parquet").unlink()
    assert_frame_equal(without.gene_tf("KO 1"), whole.gene_tf("KO 1"))
    affinities = whole.affinities("KO 1")
    assert [(motif.name, len(motif)) for motif in affinities.motifs] == [("GATA1", 6), ("SPI1", 8)]
    # The genome lacked the second chromosome.
    assert np.isnan(affinities.gc).tolist() == (whole.sample("KO 1").elements["chrom"] == "chr2").to_list()


def test_a_stored_design_and_its_counts_still_give_the_planted_change(tmp_path):
    elements = cislink.open_results(FORMAT_2).contrast("KO:WT")["elements"]
    assert elements.query("effect > 2 and fdr < 0.01")["start"].tolist() == [12_000]
    write_report(FinishedRun(FORMAT_2), tmp_path / "report.html")
    assert "counts.tsv" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("folder", [FORMAT_1, FORMAT_2, FORMAT_3], ids=lambda folder: folder.name)
def test_stored_links_are_read_back_with_their_elements_and_genes(folder):
    results = FinishedRun(folder)
    for sample, model in product(map(results.sample, results.samples), results.models):
        (links,), named = (
            stored_links(results, sample, model, "score"),
            results.scan_links([sample.name], model).collect(),
        )
        assert len(named) and links.score.tolist() == named["score"].to_list()
        assert sample.elements[links.element]["chrom", "start", "end"].rows() == named["chrom", "start", "end"].rows()
        assert sample.genes["gene_id"][links.gene].to_list() == named["gene_id"].to_list()


def test_the_latest_format_is_stored_and_can_be_reported(tmp_path):
    assert FinishedRun(FORMAT_3).run["format_version"] == FORMAT_VERSION
    write_report(FinishedRun(FORMAT_3), tmp_path / "report.html")
    assert "liver" in (tmp_path / "report.html").read_text()


def test_a_newer_format_is_refused(tmp_path):
    record = shutil.copytree(FORMAT_1, tmp_path / "newer") / "pipeline_info/run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="newer cislink"):
        FinishedRun(tmp_path / "newer")
