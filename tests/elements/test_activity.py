from dataclasses import dataclass

import numpy as np
import polars as pl
import pybigtools
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cislink.base.errors import InputError
from cislink.elements.abc_tables import enhancer_list, gene_list
from cislink.elements.activity import element_activity, gene_activity
from cislink.elements.classes import classify
from cislink.elements.expression import expression_of, read_expression
from cislink.elements.normalisation import choose_normalisation, normalise, read_normalisation_reference
from cislink.elements.signals import measure, open_signal
from cislink.genome.annotation import read_genes
from cislink.genome.bed import read_bed
from cislink.genome.gene_names import read_gene_names
from tests.support.alignments import CASE_A, CASE_B, SEX_CHROMOSOMES, golden_reads, intervals

CASE_D = "d_bigwig_expression_noqnorm"
FILES = {
    CASE_A: {"dnase": ["dnase_rep1.bam", "dnase_rep2.bam"], "h3k27ac": ["h3k27ac.bam"]},
    CASE_B: {"atac": ["atac.tagAlign.gz"]},
    CASE_D: {"dnase": ["dnase_rep1.bam"]},
}
REAL = {
    "dnase_h3k27ac": {
        "dnase": ("ENCFF860XAE.chr22.sorted.se.bam", 379_428),
        "h3k27ac": ("ENCFF790GFL.chr22.sorted.se.bam", 113_284),
    },
    "atac": {"atac": ("chr22.sorted.tagAlign.gz", 2_590_038)},
}
REFERENCE = """enh_class quantile rank H3K27ac.RPM DHS.RPM
promoter 0.5 2 10 1
promoter 1 0 30 3
nonpromoter 0.5 20 2 4
nonpromoter 1 0 8 6
"""


@dataclass
class StoredCounts:
    counts: dict
    total: float

    def count(self, table):
        return np.array([self.counts[row] for row in table.select("start", "end").rows()], float)


def assert_same_table(ours, path, key):
    theirs = pl.read_csv(path, separator="\t", infer_schema_length=None).sort(key)
    theirs, ours = theirs.drop("expression.tsv.Expression", strict=False), ours.sort(key)
    assert sorted(ours.columns) == sorted(theirs.columns)
    # ABC writes the assays' normalised columns in an order that varies between its runs.
    fixed = theirs.columns.index("name") + 1 if "class" in theirs.columns else theirs.width
    assert ours.columns[:fixed] == theirs.columns[:fixed]
    for column in theirs:
        if column.dtype == pl.Float64:
            np.testing.assert_allclose(ours[column.name], column, rtol=1e-9, atol=1e-6, err_msg=column.name)
        elif column.name.endswith("Symbol"):
            assert ours[column.name].to_list() == column.str.split(",").list.sort().list.join(",").to_list()
        else:
            assert ours[column.name].to_list() == column.to_list(), column.name


def check_lists(shared, folder, genes, signals, method="rank", expression=None):
    inputs, path = shared / "expected/abc/inputs", folder / "EnhancerList.txt.gz"
    elements, reference = read_bed(path), read_normalisation_reference(inputs / "qnorm_ref.K562.tsv")
    classes = classify(elements, genes)
    activity = element_activity(
        elements, (classes == "promoter").to_numpy(), signals, reference, method, SEX_CHROMOSOMES, require_signal=False
    )
    assert_same_table(enhancer_list(elements, classes, genes, activity), path, "name")
    promoters = gene_activity(genes, signals, expression, SEX_CHROMOSOMES, require_signal=False)
    ubiquitous = read_gene_names(inputs / "ubiquitous_genes.txt").to_list()
    table = gene_list(genes, promoters, measure(genes, signals, SEX_CHROMOSOMES, False), ubiquitous)
    assert_same_table(table, folder / "GeneList.txt.gz", "name")
    return promoters


@pytest.mark.parametrize("case", FILES)
def test_golden_lists_and_expressed_genes(shared, tmp_path, case):
    inputs, folder = shared / "expected/abc/inputs", shared / "expected/abc" / case
    genes, options = read_genes(inputs / "genes.bed"), {}
    signals = {assay: [(n, golden_reads(shared, tmp_path, n)) for n in names] for assay, names in FILES[case].items()}
    if case == CASE_D:
        track = open_signal(inputs / "h3k27ac.bigWig")
        track.total = abc_bigwig_total(inputs / "h3k27ac.bigWig")
        signals["h3k27ac"] = [("h3k27ac.bigWig", track)]
        options = {"method": "none", "expression": expression_of(genes, read_expression(inputs / "expression.tsv"))[0]}
    promoters = check_lists(shared, folder / "Neighborhoods", genes, signals, **options)
    pairs = pl.read_csv(
        folder / "Predictions/EnhancerPredictionsAllPutative.tsv.gz", separator="\t", columns=["TargetGene"]
    )
    assert set(genes.filter(promoters.expressed, pl.col("chrom") != "chrY")["gene_name"]) == set(pairs["TargetGene"])


def abc_bigwig_total(path):
    """ABC gives uncovered bases the mean value of the covered ones."""
    track = pybigtools.open(str(path))
    steps = {chrom: np.array(list(track.records(chrom))) for chrom in track.chroms()}
    return sum(track.chroms(c) * np.average(s[:, 2], weights=s[:, 1] - s[:, 0]) for c, s in steps.items())


@pytest.mark.parametrize("case", REAL)
def test_real_lists_from_stored_counts(shared, case):
    real = shared / "expected/abc/real_k562_chr22"
    folder, signals = real / case / "Neighborhoods", {}
    for assay, (name, total) in REAL[case].items():
        rows = np.vstack([np.loadtxt(path, usecols=(1, 2, 3)) for path in folder.glob(f"*.{name}.CountReads.*")])
        signals[assay] = [(name, StoredCounts({(start, end): count for start, end, count in rows}, total))]
    names = ["chrom", "start", "end", "gene_name", "score", "strand", "listed_id", "gene_type"]
    genes = pl.read_csv(real / "genes.bed.gz", separator="\t", has_header=False, comment_prefix="#", new_columns=names)
    tss = pl.when(pl.col("strand") == "-").then("end").otherwise("start")
    check_lists(shared, folder, genes.with_columns(abc_tss=tss), signals)


def test_small_element_sets_are_normalised_by_quantile(shared):
    reference = read_normalisation_reference(shared / "data/reference/EnhancersQNormRef.K562.txt")
    values = normalise(np.arange(1000.0), np.zeros(1000, bool), "atac", reference, choose_normalisation("auto", 1000))
    assert values[19] == reference.filter(quantile=0.02, is_promoter=False)["dnase"].item()
    assert [choose_normalisation("auto", size) for size in (99_999, 100_000)] == ["quantile", "rank"]


def test_h3k27ac_alone_is_the_activity(write):
    elements = intervals(*(("1", start, start + 500) for start in range(4)))
    signals = {"dnase": [], "h3k27ac": [("a", StoredCounts({(start, start + 500): start for start in range(4)}, 1e6))]}
    reference = read_normalisation_reference(write("reference", REFERENCE))
    activity = element_activity(elements, np.zeros(4, bool), signals, reference)
    assert (activity.normalisation, activity.values.tolist()) == ("quantile", [0, 2, 5, 8])
    assert activity.coverage["h3k27ac"].rpkm.tolist() == [0, 2, 4, 6]


def test_replicates_with_one_name_stay_apart(write):
    genes, elements = read_genes(write("g.bed", "1\t5000\t6000\tA\t0\t+\n")), intervals(("1", 0, 500))
    signals = {"atac": [("r.bam", StoredCounts({(0, 500): count}, 1e6)) for count in (2, 6)]}
    activity = element_activity(elements, np.zeros(1, bool), signals, None, "none")
    table = enhancer_list(elements, classify(elements, genes), genes, activity)
    assert table.select("ATAC.r.bam.readCount", "ATAC.r.bam.2.readCount", "activity_base").row(0) == (2, 6, 4)


def test_two_accessibility_assays_are_refused():
    files = [("r", StoredCounts({}, 1))]
    with pytest.raises(InputError, match="both DNase and ATAC"):
        measure(intervals(), {"dnase": files, "atac": files})


def test_a_reference_without_a_class_is_refused(write):
    with pytest.raises(InputError, match="'nonpromoter' needs at least two rows"):
        read_normalisation_reference(write("reference", REFERENCE.replace("nonpromoter", "any")))


def activity_of(reference=None, **assays):
    """Each assay is a list of replicates, each with the counts of 40 elements on each of two chromosomes."""
    elements = intervals(*((str(1 + at // 40), at, at + 1) for at in range(80)))
    return element_activity(
        elements, np.zeros(80, bool), stored(assays), reference, "auto" if reference is not None else "none"
    ).values


def stored(assays, spans=tuple((at, at + 1) for at in range(80))):
    return {
        assay: [("r", StoredCounts(dict(zip(spans, counts)), sum(counts))) for counts in replicates]
        for assay, replicates in assays.items()
    }


@pytest.fixture
def straight(write):
    """A reference in which the value at each quantile is that quantile, plus 1."""
    rows = [f"{group} {at} {9 - at} {1 + at} {1 + at}" for group in ("promoter", "nonpromoter") for at in (0, 1)]
    return read_normalisation_reference(write("straight", "\n".join([REFERENCE.splitlines()[0], *rows])))


def test_elements_and_chromosomes_without_reads_have_no_activity_and_no_rank(straight):
    values = activity_of(straight, atac=[[*range(40), *[0] * 40]])
    np.testing.assert_allclose(values, [0, *(1 + np.arange(2, 41) / 40), *[0] * 40])


def test_a_stray_read_does_not_bring_its_chromosome_into_the_ranks(straight):
    values = activity_of(straight, atac=[[*range(2, 42), 1, *[0] * 39]])
    np.testing.assert_allclose(values[:41], 1 + np.array([*range(2, 42), 1]) / 41)


def test_an_open_element_without_h3k27ac_reads_gets_the_rank_of_all_such(straight):
    values = activity_of(straight, atac=[range(1, 81)], h3k27ac=[[0, 1] * 40])
    assert values[78] == pytest.approx(np.sqrt((1 + 79 / 80) * (1 + 20.5 / 80)))
    closed_too = activity_of(straight, atac=[[*[0] * 20, *range(21, 81)]], h3k27ac=[[0, 1] * 40])
    assert closed_too[78] == pytest.approx(np.sqrt((1 + 79 / 80) * (1 + (10 + 15.5) / 80)))
    assert not closed_too[:20].any()


def test_accessibility_stands_in_where_h3k27ac_lacks_a_chromosome():
    values = activity_of(atac=[[*range(1, 41)] * 2], h3k27ac=[[*range(1, 41), *[0] * 40]])
    np.testing.assert_allclose(values[40:], values[:40])
    assert values.min() > 0


def test_a_promoter_without_signal_is_not_expressed():
    genes = pl.DataFrame({"chrom": ["1"] * 10 + ["2"] * 90, "abc_tss": range(500, 600)})
    spans = [(start, start + 1000) for start in range(100)]
    found = gene_activity(genes, stored({"dnase": [[0] * 7 + [1, 2, 3] + [0] * 90]}, spans))
    assert np.flatnonzero(found.expressed).tolist() == [7, 8, 9]
    assert found.promoter_quantile[6:11].tolist() == [0, 0.8, 0.9, 1, 0]


@settings(max_examples=20)
@given(st.permutations(range(5)))
def test_the_order_of_replicates_changes_no_bit(order):
    counts = np.random.default_rng(0).integers(0, 9, (5, 80))
    assert np.array_equal(activity_of(atac=counts[list(order)]), activity_of(atac=counts))
