"""Contrasts from a count table, from reads and from cells."""

import gzip

import numpy as np
import polars as pl
import pytest

from cislink.analysis.contrast.contrasts import contrast_samples
from cislink.base.errors import InputError
from cislink.files.tsv import write_tsv
from tests.support.runs import cli, contents, run, table

PLACE = ["chrom", "start", "end"]


def found_in(results, name):
    return table(results.folder / "analysis/contrast" / name)


def changed(found):
    return found.filter(pl.col("fdr") < 0.05)


@pytest.fixture(scope="module")
def knockout(simulated, tmp_path_factory):
    files = {"regions": "counts.tsv", "design": "design.csv", "annotation": "genes.gtf", "fasta": "genome.fa"}
    inputs = {name: simulated / file for name, file in (files | {"motifs": "motifs.transfac"}).items()}
    return run(tmp_path_factory.mktemp("knockout"), contrast="KO:CONTROL", models="gabc", **inputs)


def test_a_knockout_loses_its_elements_links_genes_and_tf(knockout, simulated):
    truth = table(simulated / "truth/links.tsv").filter(specific_to="type1")
    elements, links, genes = (
        changed(found_in(knockout, name)) for name in ("elements.tsv.gz", "links.tsv.gz", "genes.tsv")
    )
    assert len(elements.join(truth, PLACE, "semi")) == len(truth) >= 0.95 * len(elements)
    assert elements["effect"].median() == pytest.approx(-2, abs=0.15)
    assert len(links.join(truth, [*PLACE, "gene_id"], "semi")) == len(truth)
    assert links["effect"].max() < 0
    assert genes.head(30)["gene_id"].is_in(truth["gene_id"].implode()).sum() >= 25
    lost = found_in(knockout, "tfs.tsv").row(-1, named=True)
    assert (lost["tf"], lost["fdr"] < 0.001) == ("TF_type1", True)
    assert found_in(knockout, "summary.tsv")["covariates", "test"].row(0) == ("batch", "DESeq2")


def test_the_raw_counts_are_kept(knockout, simulated):
    stored = knockout.sample("KO_2").cohort.element_set.replicates.values("KO_2", "signal")
    assert stored.tolist() == [table(simulated / "counts.tsv")["KO_2"].to_list()]


def test_the_command_writes_what_the_run_wrote(knockout, tmp_path):
    assert cli("contrast", "--results", knockout.folder, "--outdir", tmp_path)[0] == 0
    written = contents(knockout.folder / "analysis/contrast")
    assert {"volcano.png", "ma.png", "pca.png"} < written.keys()
    assert written.items() <= contents(tmp_path).items()


def test_without_replicates_there_are_effects_and_no_p_values(knockout):
    found = contrast_samples(knockout, ["KO_1:CONTROL_1"])
    for own in (found.elements, found.links, found.genes, found.tfs):
        assert own["p_value"].is_null().all()
        assert own["effect"].min() < -0.1
    assert found.tfs["tf"][-1] == "TF_type1"


def test_pooled_files_are_replicates_and_a_shared_one_counts_once(simulated, tmp_path):
    rows = ["sample,assay,file"]
    for name in ("type1", "type2"):
        reads = gzip.decompress((simulated / f"reads/{name}.h3k27ac.tagAlign.gz").read_bytes()).splitlines(True)
        for part, own in enumerate(np.array_split(np.random.default_rng(0).permutation(reads), 2)):
            (tmp_path / f"{name}.{part}.tagAlign").write_bytes(b"".join(own))
            rows.append(f"{name},atac,{name}.{part}.tagAlign")
        rows.append(f"{name},h3k27ac,{simulated}/reads/type3.h3k27ac.tagAlign.gz")
    (tmp_path / "s.csv").write_text("\n".join(rows))
    inputs = {"input": tmp_path / "s.csv", "annotation": simulated / "genes.gtf", "peaks": simulated / "regions.bed"}
    found = contrast_samples(run(tmp_path / "shared", elements="shared", models="gabc", **inputs), ["type1:type2"])
    assert found.summary["replicates", "control_replicates", "assays"].row(0) == (2, 2, "atac")
    assert min(found.summary["elements_up", "elements_down"].row(0)) >= 55
    with pytest.raises(InputError, match="own elements"):
        contrast_samples(run(tmp_path / "own", models="gabc", **inputs), ["type1:type2"])


@pytest.fixture
def donors(simulated):
    """Two cell types from four donors. In KO, the cells called T are really of `type2`."""
    cells = pl.read_csv(simulated / "cells.csv")
    kind, number = cells["cell_type"].to_numpy(), np.arange(len(cells))
    donor = np.where(kind == "type3", number % 4, number % 2 + 2 * (kind == "type2"))
    return cells.with_columns(
        cell_type=np.where(kind == "type3", "B", "T"),
        donor=np.char.add("d", donor.astype(str)),
        condition=np.where(donor >= 2, "KO", "WT"),
    )


@pytest.mark.parametrize("described_in", ["table", "sheet"])
def test_donors_within_a_cell_type_are_the_replicates(simulated, donors, tmp_path, described_in):
    fragments = pl.read_csv(simulated / "fragments.tsv.gz", separator="\t", has_header=False)
    rows = ["sample,assay,file,cells,condition"]
    for (donor, condition), own in donors.group_by("donor", "condition", maintain_order=True):
        kept = fragments.filter(fragments.to_series(3).is_in(own["barcode"].implode()))
        write_tsv(tmp_path / f"{donor}.tsv", kept, header=False)
        own["barcode", "cell_type"].write_csv(tmp_path / f"{donor}.csv")
        rows.append(f"{donor},fragments,{donor}.tsv,{donor}.csv,{condition}")
    if described_in == "table":
        donors.write_csv(tmp_path / "cells.csv")
        rows = ["sample,assay,file,cells", f"all,fragments,{simulated}/fragments.tsv.gz,cells.csv"]
    (tmp_path / "s.csv").write_text("\n".join(rows))
    inputs = {"input": tmp_path / "s.csv", "annotation": simulated / "genes.gtf", "peaks": simulated / "regions.bed"}
    results = run(tmp_path / "out", contrast="KO:WT", models="gabc", **inputs)
    summary = {row["cell_type"]: row for row in found_in(results, "summary.tsv").to_dicts()}
    assert [(row["replicates"], row["control_replicates"]) for row in summary.values()] == [(2, 2)] * 2
    assert summary["B"]["elements_up"] + summary["B"]["elements_down"] == 0
    assert min(summary["T"]["elements_up"], summary["T"]["elements_down"]) >= 50
    across = contrast_samples(results, ["B:T"]).summary
    assert across["replicates", "covariates"].row(0) == (4, "donor")
