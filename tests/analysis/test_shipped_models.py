"""The shipped models and the figures given for them, from the real data."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from cislink.analysis.crispr.predictors import of_model
from cislink.analysis.crispr.screen_files import read_screen
from cislink.analysis.eqtl.recall import EqtlOptions, eqtl_recall
from cislink.predictors.learned.model_file import load_model
from cislink.predictors.learned.scorer import ACCESSIBILITY, H3K27AC, shipped_model
from cislink.predictors.opening import open_model
from cislink.results.folder import FinishedRun
from cislink.results.thresholds import MEASURED
from tests.support.runs import CISLINK, run

SCRIPT = Path(__file__).parents[2] / "scripts/train-shipped-models"


@pytest.fixture(scope="module")
def retrained(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("retrained")
    path = os.pathsep.join([str(Path(CISLINK).parent), os.environ["PATH"]])
    subprocess.run([SCRIPT, shared / "data", folder, folder], check=True, env=os.environ | {"PATH": path})
    return folder


@pytest.mark.parametrize(("variant", "floor"), [(ACCESSIBILITY, 0.57), (H3K27AC, 0.62)])
def test_retraining_gives_the_shipped_model(retrained, variant, floor):
    def figures(model):
        training = model.training
        lines = [value for curve in model.features.values() for value in (*curve.values, *curve.log_odds)]
        return [model.intercept, *lines, training.average_precision, training.precision, training.recall]

    model, shipped = load_model(retrained / f"learned.{variant}.json"), shipped_model(variant)
    assert figures(model) == pytest.approx(figures(shipped), abs=0.003)
    assert model.threshold == pytest.approx(shipped.threshold, rel=0.02)
    assert model.training.average_precision >= floor


@pytest.mark.parametrize(("sample", "has_h3k27ac"), [("dnase", False), ("dnase_h3k27ac", True)])
def test_the_stated_accuracy_of_abc_and_gabc_is_the_measured_one(shared, retrained, sample, has_h3k27ac):
    results = FinishedRun(retrained / "k562")
    sample = results.sample(sample)
    screen = read_screen(shared / "data/derived/crispr.combined_training_K562.hg19.tsv.gz", sample.genes)
    screen = screen.within(sample.elements)
    best = {name: of_model(screen, name, open_model(results, sample, name), "max").ranking for name in results.models}
    for (model, with_h3k27ac, threshold), stated in MEASURED.items():
        called = screen.labels[best[model] >= threshold]
        if with_h3k27ac == has_h3k27ac:
            assert (called.mean(), called.sum() / screen.labels.sum()) == pytest.approx(stated, abs=0.005)


def test_the_learned_score_finds_more_eqtls_in_another_cell_type(shared, tmp_path):
    data = shared / "data"
    inputs = {"regions": data / "gm12878-hg19/regions.bed.gz", "annotation": data / "k562-hg19/genes.gtf.gz"}
    results = run(tmp_path / "out", models="auto", **inputs)
    options = EqtlOptions(top=[40_000], gene_types=["protein_coding"], beyond_tss=500, margin=175, by_variant=True)
    summary = eqtl_recall(
        results, [data / "eqtl/eqtl.Catalogue_v7.LCL.hg19.tsv.gz"], options, ["dnase_h3k27ac"]
    ).summary
    found = dict(summary.select("predictor", "found").rows())
    # The first two are from an independent script.
    np.testing.assert_array_equal([found["abc"], found["gabc"]], [140, 139])
    assert found["learned"] >= 170
