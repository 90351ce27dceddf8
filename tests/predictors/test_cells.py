"""Correlation over cells, against scipy and dense matrices."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.stats import kendalltau

from cislink.base.errors import InputError
from cislink.base.progress import keeping_warnings
from cislink.cells.counts import CountMatrix, dense_entries
from cislink.cells.labels import labels_from
from cislink.predictors.e2g import E2g
from cislink.predictors.e2g_variants import variants
from cislink.predictors.multiome import spill
from cislink.predictors.multiome.correlation import correlate
from cislink.predictors.multiome.kendall import Rows, expression_keys, kendall
from cislink.predictors.multiome.open_cells import save_cell_fragments
from cislink.predictors.multiome.rna import read_rna, split_rna
from cislink.predictors.multiome.stored import Multiome
from tests.support.e2g_cases import genes_at, random_sample

MULTIOME = variants()["multiome_powerlaw_v3"]


def rows_of(dense, values):
    return Rows(np.r_[0, np.count_nonzero(dense, axis=1).cumsum()], values)


@pytest.mark.parametrize(("cells", "genes"), [(2, 3), (60, 37), (150_000, 3)])
def test_kendall_is_scipys(cells, genes):
    random = np.random.default_rng(cells)
    levels = random.poisson(random.exponential(2, (genes, 1)), (genes, cells)) / random.integers(5, 50, cells)
    is_open = random.random((7, cells)) < random.random((7, 1))
    levels[0], is_open[1], is_open[2], is_open[3] = 0, False, True, levels[1] > levels[1].mean()
    first = random.integers(0, 3, genes)
    last = first + random.integers(3, 6, genes)
    expression = rows_of(levels, expression_keys(levels[levels > 0], levels.nonzero()[1], cells))
    open_cells = rows_of(is_open, np.int32(is_open.nonzero()[1]))
    found = kendall(expression, open_cells, cells, np.arange(genes), first, last)
    expected = [kendalltau(levels[g], is_open[p]).statistic for g in range(genes) for p in range(first[g], last[g])]
    assert_allclose(found.values, expected, atol=1e-7)


def matrix_of(counts, names, barcodes):
    def entries():
        return (dense_entries(counts[row : row + 7], row, False) for row in range(0, len(counts), 7))

    return CountMatrix(Path("rna"), pl.Series(barcodes), pl.Series(names), None, entries)


def labels_of(barcodes, groups):
    return labels_from(Path("labels"), pl.Series(barcodes), {"group": pl.Series(groups)}, "group")


@pytest.fixture
def cells(tmp_path, monkeypatch):
    """Of the 100 cells in group `a`, the last ten have no RNA. G0 is not in the matrix, and G1 has no counts."""
    monkeypatch.setattr(spill, "ROWS_AT_ONCE", 1000)
    random, sample = np.random.default_rng(2), random_sample(tmp_path / "set")
    barcodes, names = [f"cell{number:03}x" for number in range(200)], [f"G{number}" for number in range(1, 45)]
    counts = random.poisson(random.exponential(1, (44, 1)), (44, 180))
    counts[0] = 0
    sources = [(labels_of(barcodes, ["a", "b"] * 100), [matrix_of(counts, names, barcodes[:180])])]
    split_rna(sources, sample.genes, {group: tmp_path / group for group in "ab"})

    hosts = sample.elements[random.choice(400, 500)]
    starts = hosts["start"] + random.choice([-900, -301, -300, 0, 100], 500)
    peaks = hosts.select("chrom", start=starts, end=starts + random.choice([300, 300, 9000], 500, p=[0.5, 0.4, 0.1]))
    starts = peaks["start"].to_numpy()[(owners := random.choice(500, 9000))] + random.choice([-51, -50, 9, 300], 9000)
    fragments = peaks[owners].with_columns(start=starts, end=starts + 50, cell=2 * random.choice(100, 9000))
    chunks = ((part[0, 0], *(column.to_numpy() for column in part[:, 1:])) for part in fragments.partition_by("chrom"))
    save_cell_fragments(chunks, tmp_path / "fragments")
    correlate(sample, peaks, tmp_path / "fragments", tmp_path / "a").save(tmp_path / "multiome")
    return sample, dict(zip(names, counts[:, ::2])), peaks, fragments, Multiome.load(tmp_path / "multiome")


def test_an_element_has_the_largest_correlation_among_its_peaks(cells):
    sample, counts, peaks, fragments, multiome = cells
    totals, (chrom, start, end, cell) = sum(counts.values()), (column.to_numpy() for column in fragments)
    is_open = np.array(
        [np.isin(np.arange(0, 180, 2), cell[(chrom == c) & (start < e) & (end >= s)]) for c, s, e in peaks.rows()]
    )
    open_signs = np.sign(is_open[:, :, None] * 1.0 - is_open[:, None, :]).reshape(len(peaks), -1)
    meets = np.array(
        [
            [c == own and s <= right and left <= e for c, s, e in peaks.rows()]
            for own, left, right in sample.elements[:, :3].rows()
        ]
    )
    expected = []
    for name in sample.genes["gene_name"]:
        levels = counts.get(name, 0) / totals
        signs = np.sign(levels[:, None] - levels).ravel()
        with np.errstate(invalid="ignore"):
            tau = open_signs @ signs / np.sqrt(np.abs(open_signs).sum(axis=1) * np.abs(signs).sum())
        expected.append(np.fmax.reduce(np.where(meets, tau, np.nan), axis=1))

    e2g = E2g(sample, MULTIOME, multiome)
    (pairs,) = e2g.features.all_candidates(e2g.scored_genes)
    tau, score = np.array(expected)[pairs.gene, pairs.element], e2g.features.of_pairs("abc_score", pairs)
    assert_allclose(multiome.of_pairs(pairs), tau, atol=1e-7)
    usable = ~np.isnan(tau) & (score > 0)
    assert 0.5 < usable.mean() < 0.9
    slope = np.polyfit(tau[usable], np.log(score[usable]), 1)[0]
    assert_allclose(e2g.features.of_pairs("arc", pairs), score * np.exp(slope * np.nan_to_num(tau)), rtol=1e-5)


def test_only_a_gene_that_is_known_to_lack_rna_is_silent(cells):
    sample, counts, _, _, multiome = cells
    names, totals = sample.genes["gene_name"], sum(counts.values())
    assert_allclose(multiome.tpm, [1e6 * np.sum(counts.get(name, np.nan)) / totals.sum() for name in names])
    silent = set(names.filter(E2g(sample, MULTIOME, multiome).silent_genes))
    assert silent == {name for name in names if name in counts and not counts[name].any()} >= {"G1"}


def test_without_any_correlation_arc_is_the_abc_score(cells):
    sample, *_, multiome = cells
    features = E2g(sample, MULTIOME, multiome._replace(kendall=multiome.kendall * np.nan)).features
    (pairs,) = features.all_candidates(features["open_promoter"])
    with keeping_warnings() as warnings:
        assert (features.of_pairs("arc", pairs) == features.of_pairs("abc_score", pairs)).all()
    assert "too few cells" in warnings[0]


def test_genes_are_found_by_id_and_then_by_their_whole_symbol(tmp_path):
    genes = genes_at(["chr1"] * 3, [1, 2, 3], ["ENSG1", "ENSG2", "ENSG3"])
    genes = genes.with_columns(gene_name=pl.Series(["SEPT5", "DGCR6", "TBX1"]))
    matrix = matrix_of(np.array([[1], [2], [3], [4]]), ["SEPTIN5", "DGCR6L", "TBX1", "SEPT5"], ["cellx"])
    matrix = replace(matrix, ids=pl.Series(["ENSG1.7", "ENSG7", "ENSG8", "ENSG9"]))
    split_rna([(labels_of(["cellx"], ["a"]), [matrix])], genes, {"a": tmp_path / "a"})
    assert_allclose(read_rna(tmp_path / "a").tpm, [1e5, np.nan, 3e5])
    with pytest.raises(InputError, match="none of the 4 names"):
        split_rna([(labels_of(["cellx"], ["a"]), [matrix])], genes[1], {"a": tmp_path / "b"})


def test_cells_are_numbered_through_all_label_tables(tmp_path):
    genes, barcodes = genes_at(["chr1"] * 2, [1, 2], ["A", "B"]), ["cell1x", "cell2x"]
    first = labels_of(barcodes, ["a", "b"]), [matrix_of(np.array([[1, 5], [3, 5]]), ["A", "B"], barcodes)]
    second = labels_of(barcodes, ["c", "a"]), [matrix_of(np.array([[9, 4], [9, 0]]), ["B", "A"], barcodes)]
    depths = split_rna([first, second], genes, {"a": tmp_path / "a", "none": tmp_path / "none"})
    assert depths == {"a": {"rna_cells": 2, "umis": 8}, "none": {"rna_cells": 0, "umis": 0}}
    rna = read_rna(tmp_path / "a")
    assert rna.cells.tolist() == [0, 3]
    assert rna.tpm.tolist() == [125_000, 875_000]
    assert np.isnan(read_rna(tmp_path / "none").tpm).all()
