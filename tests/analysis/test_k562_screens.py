import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from cislink.analysis.crispr.evaluation import Rules
from cislink.analysis.crispr.screen_files import read_screen
from cislink.base.errors import InputError
from cislink.commands import crispr
from cislink.commands.steps import PlannedRun
from tests.support.runs import run

QUICK = Rules(bootstrap=10)
LABELS = "data/derived/crispr.{}.hg19.tsv.gz"
COMBINED = LABELS.format("combined_training_K562")
# Positives; then the average precision of distance, of plain ABC and gABC from DNase, and of both with H3K27ac.
# From an independent script.
REFERENCE = {
    "combined_training_K562": (470, 0.415, 0.441, 0.465, 0.492, 0.505),
    "Gasperini2019": (363, 0.489, 0.519, 0.523, 0.543, 0.542),
    "Nasser2021_Fulco2019": (101, 0.329, 0.327, 0.402, 0.432, 0.473),
    "Schraivogel2020": (33, 0.360, 0.230, 0.410, 0.282, 0.472),
}


def run_k562(shared, folder, **settings):
    inputs = {"regions": shared / "data/k562-hg19/regions.bed.gz", "annotation": shared / "data/k562-hg19/genes.gtf.gz"}
    return run(folder / "results", models="gabc", threshold=0.5, **inputs, **settings)


@pytest.fixture(scope="module")
def results(shared, tmp_path_factory):
    return run_k562(shared, tmp_path_factory.mktemp("gabc"))


@pytest.fixture(scope="module")
def plain(shared, tmp_path_factory):
    return run_k562(shared, tmp_path_factory.mktemp("plain"), adapted=False, all_tss=False)


@pytest.mark.parametrize("screen", REFERENCE)
def test_the_benchmark_gives_the_reference_figures(shared, plain, results, screen):
    summaries = [crispr.compute(each, shared / LABELS.format(screen), rules=QUICK).summary for each in (plain, results)]
    models = np.column_stack([summary.filter(predictor="gabc")["average_precision"] for summary in summaries])
    baseline = summaries[0].select("positives", "average_precision").row(0)
    assert [*baseline, *models.flat] == pytest.approx(REFERENCE[screen], abs=0.01)


def test_the_abc_authors_earlier_columns_are_read(shared, results):
    path = shared / "data/crispr/Gasperini_FulcoNasser.191021.hg19.txt.gz"
    assert read_screen(path, results.sample("dnase").genes).left_out["not a valid connection"] == 19


@pytest.mark.parametrize("screen", REFERENCE)
def test_a_screen_on_the_other_assembly_is_refused(shared, results, screen):
    with pytest.raises(InputError, match="different assemblies"):
        crispr.check(PlannedRun(results.sample("dnase").genes), shared / f"data/crispr/{screen}.GRCh38.tsv.gz")


def test_published_tables_join_or_are_refused(shared, results):
    def compute(path):
        return crispr.compute(results, shared / COMBINED, samples=["dnase"], scores={"ABC": shared / path}, rules=QUICK)

    found = compute("data/elements/K562.chrX.hg19.ABC_predictions.K562HiC.txt.gz")
    assert "lacks the genes of" in found.summary["note"][-1]
    scored = found.pairs.drop_nulls("ABC")
    assert average_precision_score(scored["regulated"], scored["ABC"]) > 10 * scored["regulated"].mean()
    with pytest.raises(InputError, match="different assemblies"):
        compute("data/crispr/ABC_K562_Fulco2019Genes_GRCh38.tsv.gz")
    with pytest.raises(InputError, match="looks thresholded"):
        compute("expected/stare/k562-chr20/gabc/ABC_output/gabc_ABCpp_scoredInteractions_dnase.txt.gz")
