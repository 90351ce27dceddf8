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
from tests.support.folder_server import serving_folder

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# An example that is run elsewhere says so in a comment just above it.
RUN_ELSEWHERE = r"<!-- Run by (make test-deploy|tests/|benchmarks/)[^>]*-->\n"
USERS_CELL_TYPES = ("K562", "GM12878")


def blocks(page, language):
    """Without the lines that would start the tests again, or do what this test or `make test-deploy` does."""
    found = re.findall(rf"({RUN_ELSEWHERE})?```{language}\n(.*?)```", page.read_text(), re.DOTALL)
    return [
        re.sub(r"(?m)^(make test|make demo|source .venv|cd data).*", "", code)
        for elsewhere, _, code in found
        if not elsewhere
    ]


def add_users_files(folder, shared):
    """The files that examples call the user's own."""
    (folder / "k562.csv").write_text(f"sample,assay,file\nK562,atac,{shared}/expected/abc/inputs/atac.tagAlign.gz\n")
    regions = pd.read_csv(folder / "regions.bed", sep="\t")
    counts = np.random.default_rng(0).poisson(np.repeat(regions[["type1", "type2"]].to_numpy().T, 10, axis=0) / 10)
    obs = pd.DataFrame({"cell_type": pd.Categorical(np.repeat(["a", "b"], 10))}, index=[f"cell{n}" for n in range(20)])
    var = pd.DataFrame(index=[f"{chrom}:{start}-{end}" for chrom, start, end in regions.iloc[:, :3].to_numpy()])
    anndata.AnnData(sparse.csr_matrix(counts), obs, var).write_h5ad(folder / "peaks.h5ad")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "(?:sh|python)")], ids=lambda page: page.name)
def test_a_pages_examples_run(shared, simulated, tmp_path, page):
    folder = shutil.copytree(simulated, tmp_path / "data")
    add_users_files(folder, shared)
    (folder / "nextflow.config").write_text("params.shard_megabases = 800\nparams.batch_size = 3\n")  # Fewer tasks.
    with serving_folder(shared / "data/reference") as address:
        environment = os.environ | {
            "CISLINK": str(ROOT),
            "DATA": str(shared / "data"),
            "CISLINK_REFERENCE_URL": address,
            "CISLINK_CACHE": str(tmp_path / "cache"),
        }
        environment["PATH"] = os.pathsep.join(
            [str(Path(sys.executable).parent), str(ROOT / "scripts"), os.environ["PATH"]]
        )
        script = "\n".join(blocks(page, "sh")).replace("nextflow run .", 'nextflow run "$CISLINK"')
        for command in (["bash", "-euc", script], [sys.executable, "-c", "\n".join(blocks(page, "python"))]):
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
            assert done.returncode == 0, done.stderr[-2000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_block_says_what_it_is_so_that_none_escapes(page):
    languages = re.findall(r"^```(.*)$", page.read_text(), re.MULTILINE)[::2]
    assert set(languages) <= {"sh", "python", "csv", "tsv", "text", "groovy"}
    assert not re.search(r"\n\n    (cislink|nextflow|make) ", page.read_text())


def test_the_example_sheets_name_files_that_exist(simulated, write):
    for text in (text for page in PAGES for text in blocks(page, "csv")):
        rows = read_sheet(write("sheet.csv", text), str(simulated / "sheet.csv")).rows
        files = [Path(file) for row in rows for file in row.files.values()]
        assert all(file.exists() for file in files if not file.name.startswith(USERS_CELL_TYPES))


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
