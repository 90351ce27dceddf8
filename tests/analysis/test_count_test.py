"""Specific genes from counts."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import binomtest

from cislink.analysis.compare.comparison import compare_samples
from cislink.analysis.expression.count_test import Counts, CountTest
from tests.support.runs import run, table

CELLS = 40


@pytest.fixture(scope="module")
def cells(simulated, tmp_path_factory):
    """Two groups that differ in five genes. The sixth has a burst in one cell, and most others hardly any counts."""
    folder, random = tmp_path_factory.mktemp("cells"), np.random.default_rng(0)
    genes, regions = table(simulated / "expression.tsv")["gene_id"], table(simulated / "regions.bed")
    means = np.tile(np.where(np.arange(len(genes)) % 4, 0.03, 3), (2 * CELLS, 1))
    means[:CELLS, :5], means[CELLS:, :5] = 2, 0.1
    rna = random.poisson(means * random.gamma(2, 0.5, means.shape))
    rna[0, 5] = 60
    obs = pd.DataFrame({"group": pd.Categorical(np.repeat(["a", "b"], CELLS))}, [f"c{n}" for n in range(2 * CELLS)])
    peaks = [f"{chrom}:{start}-{end}" for chrom, start, end in regions[:, :3].rows()]
    atac = random.poisson(regions["type1"].to_numpy() / 50, (2 * CELLS, len(peaks)))
    for name, counts, names in (("rna", rna, genes.to_list()), ("atac", atac, peaks)):
        anndata.AnnData(sparse.csr_matrix(counts), obs, pd.DataFrame(index=names)).write_h5ad(folder / f"{name}.h5ad")
    files = {"matrix": folder / "atac.h5ad", "expression": folder / "rna.h5ad", "annotation": simulated / "genes.gtf"}
    results = run(folder / "results", group_column="group", **{name: str(path) for name, path in files.items()})
    return results, pd.DataFrame(rna, columns=genes.to_list())


def test_only_genes_that_many_cells_support_are_specific(cells):
    results, rna = cells
    found = compare_samples(results)
    assert set(found.specific_genes["sample", "gene_id"].rows()) == {("a", gene) for gene in rna.columns[:5]}
    assert found.specific_genes["count"].to_list() == rna[:CELLS][found.specific_genes["gene_id"]].sum().to_list()
    assert found.links["unique_to"].count() < 0.01 * len(found.links)


def test_the_dispersion_is_the_variance_between_cells_over_the_mean(cells):
    results, rna = cells
    stored = results.sample("a").genes
    own = rna[:CELLS][stored["gene_id"]]
    assert stored["rna_dispersion"].to_numpy() == pytest.approx((own.var() / own.mean()).fillna(1).clip(1), rel=1e-5)


def test_a_table_of_counts_per_million_is_tested_too(cells, write):
    results, rna = cells
    sums = pd.DataFrame({"a": rna[:CELLS].sum(), "b": rna[CELLS:].sum()}).rename_axis("gene_id")
    found = compare_samples(results, expression=write("cpm.csv", (1e6 * sums / sums.sum()).to_csv())).specific_genes
    assert set(found["gene_id"]) == set(rna.columns[:6])


def test_without_overdispersion_the_test_is_the_binomial_one():
    first, second = (Counts(np.array(counts, float), np.ones(3)) for counts in ([9, 3, 88], [2, 0, 298]))
    test = CountTest(3)
    test.add(first)
    test.add(second)
    p_value, _ = test.against_the_rest(first, np.array([True, True, False]))
    expected = [binomtest(ours, total, 0.25, "greater").pvalue for ours, total in ((9, 11), (3, 3))]
    assert p_value == pytest.approx([*expected, 1])
