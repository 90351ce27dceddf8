"""The AnnData files and the gene-TF matrices as text."""

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest

import cislink
from cislink.analysis.strength.strengths import Strengths
from cislink.base.errors import InputError
from tests.results.test_formats import FORMAT_1
from tests.support.runs import cli, contents
from tests.support.simulated_runs import bare_run, simulated_run


@pytest.fixture(scope="module")
def results(simulated):
    return simulated_run(simulated, export="anndata,gene-tf")


def test_a_genes_value_is_the_summed_strength_of_the_elements_near_it(results):
    data = anndata.read_h5ad(results.folder / "genes.h5ad")
    elements, genes = results.sample("type1").elements, results.gene_table("type1")
    assert (list(data.obs_names), list(data.var_names)) == (results.samples, genes["gene_name"].to_list())
    pairs = elements.cast({"chrom": pl.String}).join(genes.select("chrom", "gene_id", "tss"), "chrom")
    pairs = pairs.filter(pl.col("end") > pl.col("tss") - 100_000, pl.col("start") <= pl.col("tss") + 100_000)
    strengths = Strengths(results).table(pairs, scores=False).to_pandas()
    strengths["gene_id"] = pairs["gene_id"].to_numpy()[strengths["pair"]]
    sums = strengths.pivot_table("strength", "sample", "gene_id", "sum")
    np.testing.assert_allclose(data.X, sums.reindex(columns=data.var["gene_id"].tolist(), fill_value=0), rtol=1e-4)


def test_elements_name_their_nearest_gene(results):
    data, genes = anndata.read_h5ad(results.folder / "elements.h5ad"), results.gene_table("type1").to_pandas()
    for name, element in data.var[::50].iterrows():
        own = genes[genes["chrom"] == element.chrom]
        distances = (own["tss"] - (element.start + element.end) // 2).abs()
        assert name == f"{element.chrom}:{element.start}-{element.end}"
        assert (element.nearest_gene, element.distance) == (own["gene_name"][distances.idxmin()], distances.min())
    for row, sample in zip(data.X, results.samples):
        assert pd.Series(row).corr(pd.Series(results.sample(sample).activity), "spearman") > 0.999


def test_each_cell_types_planted_tf_is_its_most_active(results):
    activity = anndata.read_h5ad(results.folder / "tfs.h5ad").to_df()
    assert activity.idxmax(axis=1).to_dict() == {sample: f"TF_{sample}" for sample in results.samples}


def test_matrices_as_text_and_as_anndata_have_symbols(results):
    text = pd.read_csv(results.sample_folder("type2") / "gene_tf.tsv.gz", sep="\t", index_col="gene_name")
    expected = cislink.open_results(results.folder).gene_tf("type2", symbols=True)
    pd.testing.assert_frame_equal(text.drop(columns="gene_id"), expected, check_dtype=False, rtol=1e-6)
    obs = anndata.read_h5ad(results.folder / "gene_tf.h5ad").obs
    assert obs["gene_name"][obs["sample"] == "type2"].tolist() == text.index.tolist()


def test_the_command_and_the_api_give_what_the_run_wrote(results, tmp_path):
    for kind in ("anndata", "gene-tf"):
        assert cli("export", kind, "--results", results.folder, "--outdir", tmp_path)[0] == 0
    written = {name: data for name, data in contents(tmp_path).items() if not name.startswith(".")}
    assert len(written) == 4 + len(results.samples)
    assert written.items() <= contents(results.folder).items()
    data = cislink.open_results(results.folder).to_anndata("tfs")
    np.testing.assert_array_equal(data.X, anndata.read_h5ad(tmp_path / "tfs.h5ad").X)


def test_without_motifs_there_are_genes_and_elements(simulated, tmp_path):
    assert cli("export", "anndata", "--results", bare_run(simulated).folder, "--outdir", tmp_path)[0] == 0
    assert {path.name for path in tmp_path.glob("*.h5ad")} == {"genes.h5ad", "elements.h5ad"}


def test_format_1_is_exported_as_far_as_it_goes(tmp_path):
    status, said = cli("export", "anndata", "--results", FORMAT_1, "--outdir", tmp_path)
    assert (status, "tfs.h5ad was not written" in said) == (0, True)
    assert {path.name for path in tmp_path.glob("*.h5ad")} == {"genes.h5ad", "elements.h5ad", "gene_tf.h5ad"}
    with pytest.raises(InputError, match="Run again with --fasta and --motifs"):
        cislink.open_results(FORMAT_1).to_anndata("tfs")
