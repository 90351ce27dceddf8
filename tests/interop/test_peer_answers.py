"""Agreement with STARE and ABC on a small simulated data set, whose answers are in the checkout."""

from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

from cislink.pipeline.parameter_file import read_parameter_file
from tests.support.abc_cases import ABC_DEFAULTS, PAIR, all_pairs, assert_same, only
from tests.support.runs import cli, run, table

ANSWERS = Path(__file__).with_name("answers")
INPUTS = ANSWERS / "inputs"
CELL_TYPES = "type1", "type2"


def assert_like_stare(ours, answer, keys, relative):
    theirs = table(ANSWERS / "stare" / answer).sort(keys)
    found = table(ours).select(theirs.columns).sort(keys)
    assert_frame_equal(found, theirs, check_dtypes=False, rel_tol=relative, abs_tol=1e-9)


def stare(command, *flags):
    status, errors = cli(command, "-b", INPUTS / "regions.bed", "-n", "4+", "-a", INPUTS / "genes.gtf.gz", *flags)
    assert status == 0, errors


@pytest.fixture(scope="module")
def stare_results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stare")
    (folder / "contacts").mkdir()
    for chrom in ("chr1", "chrX"):
        dump = INPUTS / f"contacts/{chrom}/{chrom}.KRobserved.gz"
        (folder / f"contacts/{chrom}_contacts.txt.gz").write_bytes(dump.read_bytes())
    sequence = "-g", INPUTS / "genome.fa.gz", "-s", INPUTS / "motifs.transfac"
    stare("stare", *sequence, "-f", folder / "contacts", "-k", 5000, "-o", folder / "hic")
    stare("stare-abc", "-f", "false", "-o", folder / "distance")
    return folder


@pytest.mark.parametrize("cell_type", CELL_TYPES)
@pytest.mark.parametrize(("contact", "prefix"), [("hic", "hic/ABC_output/hic"), ("distance", "distance")])
def test_stares_links(stare_results, contact, prefix, cell_type):
    ours = stare_results / f"{prefix}_ABCpp_scoredInteractions_{cell_type}.txt.gz"
    assert_like_stare(ours, f"{contact}.{cell_type}.links.tsv.gz", ["PeakID", "Ensembl ID"], 1e-5)


@pytest.mark.parametrize("cell_type", CELL_TYPES)
def test_stares_gene_tf_matrix(stare_results, cell_type):
    ours = stare_results / f"hic/Gene_TF_matrices/hic_TF_Gene_Affinities_{cell_type}.txt.gz"
    assert_like_stare(ours, f"hic.{cell_type}.gene_tf.tsv.gz", ["geneID"], 1e-3)


@pytest.fixture(scope="module")
def abc_results(tmp_path_factory):
    files = {
        "input": "samples.tsv",
        "annotation": "genes.bed",
        "include_list": "promoters.bed",
        "chrom_sizes": "chrom.sizes",
        "qnorm_reference": "qnorm_reference.tsv",
    }
    settings = read_parameter_file(ABC_DEFAULTS) | {name: str(INPUTS / file) for name, file in files.items()}
    return run(tmp_path_factory.mktemp("abc"), **settings | {"top_peaks": 200, "models": "abc", "export": "abc"})


@pytest.mark.parametrize("sample", ["distance", "hic"])
def test_abcs_elements_activity_and_scores(abc_results, sample):
    ours = abc_results.sample_folder(sample) / "abc"
    assert_same(table(ours / "Neighborhoods/EnhancerList.txt"), table(ANSWERS / f"abc/{sample}.elements.tsv.gz"))
    assert_same(all_pairs(ours), table(ANSWERS / f"abc/{sample}.pairs.tsv.gz"), PAIR)


def test_abcs_links_at_the_threshold_that_it_chooses(abc_results):
    ours = only(abc_results.sample_folder("distance"), "abc/Predictions/EnhancerPredictions_threshold0.016_*.tsv")
    assert_same(table(ours), table(ANSWERS / "abc/distance.links.tsv.gz"), PAIR)
