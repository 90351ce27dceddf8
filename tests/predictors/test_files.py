"""The files of ENCODE-rE2G and IGVF that cislink writes."""

import gzip
from copy import copy

import numpy as np
import polars as pl
import pytest

from cislink.interop.e2g_files import write_igvf, write_predictions
from cislink.predictors.e2g import E2g
from cislink.predictors.e2g_variants import variants
from tests.support.abc_cases import PAIR, assert_same, table
from tests.support.e2g_cases import random_sample, scored_pairs

LINKS = "encode_e2g_predictions_threshold0.243"


@pytest.fixture(scope="module")
def e2g(tmp_path_factory):
    return E2g(random_sample(tmp_path_factory.mktemp("sample")), variants()["dhs_intact_hic"])


def test_prediction_files(e2g, tmp_path):
    write_predictions(e2g, tmp_path, all_pairs=True)
    names = {"score": "ENCODE-rE2G.Score", "distal_rank": "numCandidateEnhGene", "abc_distance": "distanceToTSS"}
    pairs = scored_pairs(e2g, ["distal_rank", "abc_distance"]).drop("raw", "calibrated").rename(names)
    links = table(tmp_path / f"{LINKS}.tsv.gz")
    assert_same(table(tmp_path / "encode_e2g_predictions.tsv.gz"), pairs.drop("link"), PAIR)
    assert_same(links, pairs.filter("link").drop("link"), PAIR)
    first, bedpe = links.row(0, named=True), table(tmp_path / f"{LINKS}.bedpe", header=False)
    ends = first["chr"], first["start"], first["end"], first["chr"], first["TargetGeneTSS"], first["TargetGeneTSS"]
    name, score = f"{first['TargetGene']}_{first['name']}", pytest.approx(first["ENCODE-rE2G.Score"])
    assert (len(bedpe), bedpe.row(0)) == (len(links), (*ends, name, score, ".", "."))


def test_the_columns_are_re2gs_even_without_links(e2g, shared, tmp_path):
    e2g = copy(e2g)
    e2g.threshold = 1
    write_predictions(e2g, tmp_path)
    ours = table(tmp_path / "encode_e2g_predictions_threshold1.tsv.gz")
    assert ours.is_empty()
    assert ours.columns == table(shared / f"expected/e2g/real_k562_dnase/published/{LINKS}.tsv.gz").columns


@pytest.mark.parametrize("all_pairs", [False, True])
def test_igvf(e2g, tmp_path, all_pairs):
    write_igvf(e2g, tmp_path / "igvf.tsv.gz", all_pairs)
    text = gzip.decompress((tmp_path / "igvf.tsv.gz").read_bytes())
    keys = dict(line[2:].split(": ", 1) for line in text.decode().splitlines() if line.startswith("#"))
    assert (keys["Source"], keys["SampleTermID"]) == ("ENCODE-rE2G", "")
    assert ("ScoreThreshold" in keys) != all_pairs
    rows = pl.read_csv(text, separator="\t", comment_prefix="#")
    assert " ".join(rows.columns[:10]) == (
        "ElementChr ElementStart ElementEnd ElementName ElementClass GeneSymbol GeneEnsemblID GeneTSS "
        "SampleSummaryShort Score"
    )
    assert rows[0, "ElementName"] == "{}:{}-{}".format(*rows.row(0))
    pairs = [own for own, _ in e2g.pairs(np.arange(40))] if all_pairs else e2g.links()
    np.testing.assert_allclose(rows["Score"], np.concatenate([own.score for own in pairs]), rtol=1e-6)
