import numpy as np
import polars as pl
import pytest

from cislink.analysis.expression.sample_expression import SampleExpression
from cislink.analysis.strength.common_activity import CommonActivity
from cislink.analysis.tfs.activity import compared_tfs, with_expression
from cislink.analysis.tfs.regression import activity_effects
from cislink.analysis.tfs.robust import RobustAffinities
from cislink.report.figures.tfs import tf_figure
from tests.support.affinities import element_set
from tests.support.runs import run
from tests.support.simulated_runs import simulated_run


def robust(folder, values, **traits):
    own = element_set(folder, values, **traits)
    return RobustAffinities([own], own[0])


def test_effects_and_errors_are_those_of_least_squares_with_clusters(tmp_path):
    random, count = np.random.default_rng(0), 4480
    # Each trait has two values, so its spline is a line.
    gc, widths, mean = (random.choice(pair, count) for pair in ((0.4, 0.6), (200, 900), (0.0, 3.0)))
    affinities = robust(tmp_path, random.lognormal(4 * gc[:, None], 2, (count, 3)), gc=gc, widths=widths)
    scores = affinities.of(np.arange(count))
    changes = random.normal(size=(2, count)) * scores[:, 0] + 0.3 * scores[:, 1] + mean
    found = activity_effects(affinities, changes, mean)
    for row, motif in np.ndindex(2, 3):
        design = np.column_stack([scores[:, motif], np.ones(count), gc, widths, mean])
        inverse = np.linalg.pinv(design)
        fit = inverse @ changes[row]
        clusters = (inverse[0] * (changes[row] - design @ fit)).reshape(70, 64).sum(axis=1)
        error = np.sqrt(np.square(clusters).sum() * 70 / 69 * (count - 1) / (count - 5))
        assert (found.effect[row, motif], found.error[row, motif]) == pytest.approx((fit[0], error), rel=1e-3)


def test_errors_hold_where_neighbours_are_alike_and_both_sides_follow_gc(tmp_path):
    random, count = np.random.default_rng(0), 9600

    def in_runs(columns):
        return np.repeat(random.normal(size=(count // 16, columns)), 16, axis=0)

    gc = random.uniform(0.3, 0.7, count)
    affinities = robust(tmp_path, np.exp(in_runs(60) + np.outer(gc, np.linspace(-9, 9, 60))), gc=gc)
    found = activity_effects(affinities, in_runs(40).T + 20 * (gc - 0.4) ** 2, random.normal(size=count))
    assert found.t.std() == pytest.approx(1, abs=0.06)
    assert (found.p_value < 0.05).mean() <= 0.055


def test_a_shift_of_one_element_sets_affinities_is_no_difference(tmp_path):
    random, starts = np.random.default_rng(0), 2000 * np.arange(3000)
    values, (first, second) = random.lognormal(size=(3000, 4)), random.random((2, 3000)) < 0.7
    sets = [
        element_set(tmp_path / "a", values[first], starts=starts[first]),
        element_set(tmp_path / "b", values[second] * [2, 1, 0.5, 1], starts=starts[second] + 50),
    ]
    common = pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 550})
    affinities, either = RobustAffinities(sets, common), first | second
    assert affinities.sequenced.tolist() == np.flatnonzero(either).tolist()
    unshifted = robust(tmp_path / "c", values[either]).of(np.arange(either.sum()))
    assert np.abs(affinities.of(affinities.sequenced) - unshifted).mean() < 1e-3


@pytest.mark.parametrize(("count", "gc", "spread"), [(500, 0.5, 0), (20, 0.5, 1), (500, np.nan, 1)])
def test_nothing_is_found_without_a_change_or_enough_sequences(tmp_path, count, gc, spread):
    random = np.random.default_rng(0)
    affinities = robust(tmp_path, random.lognormal(size=(count, 2)), gc=np.full(count, gc))
    found = activity_effects(affinities, random.normal(1, spread, (1, count)), random.normal(size=count))
    assert (found.effect.tolist(), found.p_value.tolist()) == ([[0, 0]], [[1, 1]])


def test_each_of_many_samples_gets_its_own_tf(simulated, tmp_path):
    results = simulated_run(simulated)
    elements = results.sample("type1").elements["chrom", "start", "end"]
    stored = results.affinities("type1")
    values, random = stored.take(np.arange(len(elements))), np.random.default_rng(0)
    drivers = stored.names[:8]
    activity = {
        f"of_{tf}": random.lognormal(0, 0.3, len(values)) * np.where(column > np.quantile(column, 0.8), 4, 1)
        for tf, column in zip(drivers, values.T)
    }
    elements.with_columns(**activity).write_csv(tmp_path / "regions.tsv", separator="\t")
    files = {"annotation": "genes.gtf", "fasta": "genome.fa", "motifs": "motifs.transfac"}
    inputs = {name: str(simulated / file) for name, file in files.items()}
    many = run(tmp_path / "out", regions=str(tmp_path / "regions.tsv"), models="abc", gene_tf=False, **inputs)
    best = compared_tfs(many, CommonActivity(many), SampleExpression(many)).filter(rank=1)
    assert best["tf"].to_list() == drivers
    assert best["fdr"].max() < 1e-6


def test_a_familys_expressed_members_are_named_highest_first(simulated, write):
    table = write("tpm.tsv", "gene\ttpm\nGENE1\t5\nGATA1\t90\nGATA2\t200\nGATA3\t0.1\nTAL1\t30\nIRF4\t0\n")
    tests = pl.DataFrame({"tf": ["Gata1(MA1)", "GATA1::TAL1", "GATA2", "GATA3", "IRF4", "NEW"], "family": [*"aaaabc"]})
    named = with_expression(tests, SampleExpression(simulated_run(simulated), table), "type1")
    assert named["tpm"].to_list() == pytest.approx([90, 30, 200, 0.1, 0, None])
    assert named["expressed_members"].to_list() == [*["GATA2,GATA1,TAL1"] * 4, None, None]


@pytest.mark.parametrize("samples", ["ab", "abcd"])
def test_the_figure_names_a_family_by_an_expressed_tf(samples):
    motifs = {"tf": ["X3", "X1", "Y"], "family": ["X", "X", "Y"], "tpm": [0, 9, None], "rank": [1, 2, 3]}
    tfs = pl.concat(pl.DataFrame(motifs | {"sample": name, "effect": 0.1, "fdr": 0.01}) for name in samples)
    labels = tf_figure(tfs, list(samples)).axes[0].get_yticklabels()
    assert [label.get_text() for label in labels] == ["X: X1", "Y"]
