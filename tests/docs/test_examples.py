"""The README's and the manual's examples, run as they stand. Each page starts in a fresh folder of simulated data."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cislink.pipeline.sheet import read_sheet
from tests.docs.pages import PAGES, ROOT, blocks, run_commands
from tests.support.folder_server import serving_folder

USERS_SAMPLES = ("K562", "GM12878", "ko", "wt")


def add_users_files(folder, shared):
    """The files that examples call the user's own."""
    (folder / "k562.csv").write_text(f"sample,assay,file\nK562,atac,{shared}/expected/abc/inputs/atac.tagAlign.gz\n")
    regions = pd.read_csv(folder / "regions.bed", sep="\t")
    counts = np.random.default_rng(0).poisson(np.repeat(regions[["type1", "type2"]].to_numpy().T, 10, axis=0) / 10)
    obs = pd.DataFrame({"cell_type": pd.Categorical(np.repeat(["a", "b"], 10))}, index=[f"cell{n}" for n in range(20)])
    var = pd.DataFrame(index=[f"{chrom}:{start}-{end}" for chrom, start, end in regions.iloc[:, :3].to_numpy()])
    anndata.AnnData(sparse.csr_matrix(counts), obs, var).write_h5ad(folder / "peaks.h5ad")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "(?:sh|python)")], ids=lambda page: page.name)
def test_a_pages_examples_run(shared, simulated, tmp_path, monkeypatch, page):
    folder = shutil.copytree(simulated, tmp_path / "data")
    add_users_files(folder, shared)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("CISLINK", str(ROOT))
    monkeypatch.setenv("DATA", str(shared / "data"))
    monkeypatch.setenv("CISLINK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    with serving_folder(shared / "data/reference") as url:
        monkeypatch.setenv("CISLINK_REFERENCE_URL", url)
        # Without the lines that would start the tests again, or make the simulated data again.
        run_commands(re.sub(r"(?m)^(make |cd data).*", "", "\n".join(blocks(page, "sh"))))
        exec("\n".join(blocks(page, "python")), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_block_says_what_it_is_so_that_none_escapes(page):
    languages = re.findall(r"^```(.*)$", page.read_text(), re.MULTILINE)[::2]
    assert set(languages) <= {"sh", "python", "csv", "tsv", "text", "groovy", "r"}
    assert not re.search(r"\n\n    (cislink|nextflow|make) ", page.read_text())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_test_that_is_said_to_run_an_example_exists(page):
    assert all((ROOT / test).is_file() for test in re.findall(r"<!-- Run by (tests/\S+\.py)", page.read_text()))


def test_the_example_sheets_name_files_that_exist(simulated, write):
    for text in (text for page in PAGES for text in blocks(page, "csv")):
        rows = read_sheet(write("sheet.csv", text), str(simulated / "sheet.csv")).rows
        files = [Path(file) for row in rows for file in row.files.values()]
        assert all(file.exists() for file in files if not file.name.startswith(USERS_SAMPLES))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)$", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], anchor


def test_the_demo_runs_without_nextflow_and_says_so():
    environment = os.environ | {"NXF_VER": "none", "PATH": os.pathsep.join(["/usr/bin", "/bin"])}
    done = subprocess.run(["make", "-C", ROOT, "demo"], env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-2000:]
    assert "instead of Nextflow" in done.stdout
    assert (ROOT / "demo/results/report.html").is_file()
