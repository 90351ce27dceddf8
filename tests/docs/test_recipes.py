"""The recipes' commands, on files laid out as the other tools leave them."""

import numpy as np
import polars as pl
import pytest
from scipy import io, sparse

from cislink.results.folder import FinishedRun
from tests.docs.pages import ROOT, blocks, run_commands


@pytest.fixture
def follow(simulated, tmp_path, monkeypatch):
    """Run the recipe that has this option, and open its results."""

    def run(option):
        (tmp_path / "genes.gtf").symlink_to(simulated / "genes.gtf")
        monkeypatch.chdir(tmp_path)
        recipes = blocks(ROOT / "docs/recipes.md", "sh", run_by="tests/docs/test_recipes.py")
        (recipe,) = (recipe for recipe in recipes if option in recipe)
        run_commands(recipe)
        return FinishedRun(tmp_path / "results")

    return run


def test_nf_core_atacseq(simulated, write, follow):
    write("samplesheet.csv", "sample,fastq_1,fastq_2,replicate\nliver,a_1.fq.gz,a_2.fq.gz,1\n")
    reads = (simulated / "reads/type1.atac.bam").read_bytes()
    write("atacseq-results/bwa/merged_library/liver_REP1.mLb.clN.sorted.bam", reads)
    assert follow("--atacseq-dir").samples == ["liver"]


def test_signac(simulated, write, follow):
    regions = pl.read_csv(simulated / "regions.bed", separator="\t")
    counts = np.random.default_rng(0).poisson(np.repeat(regions["type1", "type2"].to_numpy(), 10, axis=1) / 10)
    cells = {f"pbmc_ACGTACGTACGT{a}{b}-1": "B cell" if a in "AC" else "T cell" for a in "ACGTN" for b in "ACGT"}
    write("cells.csv", '"barcode","group"\n' + "".join(f'"{cell}","{group}"\n' for cell, group in cells.items()))
    write("peaks/barcodes.tsv", "\n".join(cells) + "\n")
    peaks = write("peaks/features.tsv", "".join(f"{c}-{s}-{e}\n" for c, s, e, *_ in regions.iter_rows()))
    io.mmwrite(peaks.with_name("matrix.mtx"), sparse.coo_array(counts))
    assert follow("--matrix").samples == ["B cell", "T cell"]
