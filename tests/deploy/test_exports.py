"""The manual's recipes open every export in scanpy and in R, and find the same values there."""

import sys
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest

import cislink
from cislink.simulate.dataset import write_dataset
from tests.deploy.conftest import CACHE, call
from tests.docs.pages import ROOT, blocks, run_commands

pytestmark = pytest.mark.deploy

PAGE = ROOT / "docs/exports.md"
MATRICES = ("genes", "elements", "tfs", "gene_tf")
WRITE_BACK = f"""
for (name in c{MATRICES}) write.csv(t(read_cislink(paste0("exported/", name, ".h5ad"))$values), paste0(name, ".csv"))
write.csv(genes$samples, "obs.csv")
write.csv(gene_tf, "text.csv")
write.csv(links, "links.csv")
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_dataset(data := tmp_path_factory.mktemp("exports"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(data)
        run_commands("\n".join(blocks(PAGE, "sh")))
    return data


def recipe(language):
    (code,) = blocks(PAGE, language, "make test-deploy")
    return code


def test_scanpy(folder, bare_environment):
    uv, python = Path(sys.executable).with_name("uv"), CACHE / "scanpy/bin/python"
    call(uv, "venv", "--quiet", "--allow-existing", "--python", sys.executable, CACHE / "scanpy")
    call(uv, "pip", "install", "--quiet", "--python", python, "scanpy")
    checks = "assert genes.obsm['X_umap'].shape == (genes.n_obs, 2) and near_gene.size and len(of_gene) == genes.n_obs"
    call(python, "-c", recipe("python") + checks, cwd=folder, env=bare_environment)
    assert all((folder / name).stat().st_size for name in ("umap.png", "tfs.png"))


def test_r(folder):
    if not (CACHE / "r/bin/Rscript").exists():
        packages = "r-hdf5r", "r-nanoparquet"
        call("micromamba", "create", "-qy", "-p", CACHE / "r", "--override-channels", "-c", "conda-forge", *packages)
    (folder / "recipe.R").write_text(recipe("r") + WRITE_BACK)
    call(CACHE / "r/bin/Rscript", "recipe.R", cwd=folder)
    for name in MATRICES:
        expected = anndata.read_h5ad(folder / f"exported/{name}.h5ad").to_df()
        pd.testing.assert_frame_equal(pd.read_csv(folder / f"{name}.csv", index_col=0), expected, check_dtype=False)
    conditions = pd.read_csv(folder / "design.csv", index_col="sample")["condition"]
    assert pd.read_csv(folder / "obs.csv", index_col=0)["condition"].to_dict() == conditions.to_dict()
    results = cislink.open_results(folder / "exported")
    text, matrix = pd.read_csv(folder / "text.csv", index_col="gene_name"), results.gene_tf("KO_1", symbols=True)
    pd.testing.assert_frame_equal(text[matrix.columns], matrix, check_dtype=False)
    links, expected = pd.read_csv(folder / "links.csv"), results.links()
    assert links["gene_name"].tolist() == expected["gene_name"].tolist()
    np.testing.assert_allclose(links[["start", "score"]], expected[["start", "score"]], rtol=1e-6)
