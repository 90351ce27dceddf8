"""`cislink run` on single cells."""

import gzip
from collections import Counter

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from cislink.base.errors import InputError
from cislink.genome.intervals import overlaps_any
from cislink.predictors.opening import BaseModel
from tests.support.runs import run, table

HEADER = "sample,assay,file,cells,contacts,expression\n"


@pytest.fixture(scope="module")
def references(simulated):
    return {"annotation": simulated / "genes.gtf", "qnorm_reference": simulated / "qnorm_reference.tsv"}


@pytest.fixture(scope="module")
def results(simulated, references, tmp_path_factory):
    return run(tmp_path_factory.mktemp("cells"), input=simulated / "samples.single_cell.csv", **references)


@pytest.fixture
def sheet(simulated, write):
    def save(*rows, cells=simulated / "cells.csv"):
        return write("sheet.csv", f"{HEADER}tissue,fragments,{simulated}/fragments.tsv.gz,{cells}\n" + "\n".join(rows))

    return save


def fragments_of(path):
    return [line for line in gzip.decompress(path.read_bytes()).decode().splitlines(keepends=True) if line[0] != "#"]


def test_groups_become_samples_on_shared_elements(results, simulated):
    assert [(name, results.record(name)["elements"]) for name in results.samples] == [
        (f"type{n}", "shared") for n in (1, 2, 3)
    ]
    assert overlaps_any(table(simulated / "truth/links.tsv"), results.sample("type1").elements).mean() > 0.99


def test_cells_and_fragments_are_reported(results):
    facts = results.record("type2")["facts"]
    assert (facts["cells"], facts["fragments"]) == (60, 40_000)


def test_a_group_on_its_own_elements_equals_its_fragments_as_a_bulk_sample(simulated, references, write, tmp_path):
    groups = run(tmp_path / "groups", input=simulated / "samples.single_cell.csv", **references, elements="own")
    cells = set(pl.read_csv(simulated / "cells.csv").filter(cell_type="type2")["barcode"])
    write(
        "own.tsv",
        "".join(line for line in fragments_of(simulated / "fragments.tsv.gz") if line.split("\t")[3] in cells),
    )
    bulk = run(tmp_path / "bulk", input=write("bulk.csv", HEADER + "type2,fragments,own.tsv\n"), **references)
    assert bulk.scan_links().collect().equals(groups.scan_links(["type2"]).collect())


def test_bulk_data_can_be_given_for_one_group_or_for_all(simulated, references, sheet, tmp_path):
    rows = f"all,h3k27ac,{simulated}/reads/type1.h3k27ac.tagAlign.gz", f"type3,,,,{simulated}/contacts"
    results = run(tmp_path / "out", input=sheet(*rows), **references)
    found = [
        (results.record(name)["assays"], results.record(name)["models"]["abc"]["threshold"]) for name in results.samples
    ]
    assert found == [(["atac", "h3k27ac"], value) for value in (0.016, 0.016, 0.025)]


@pytest.mark.parametrize("elements", ["shared", "own"])
def test_a_group_without_peaks_is_skipped_and_names_keep_their_spelling(
    simulated, references, sheet, write, tmp_path, elements
):
    cells = write(
        "cells.csv", (simulated / "cells.csv").read_text().replace("type1", "CD4+ T/NK") + "AAAAAAAAAAAAAAAA-1,empty\n"
    )
    tfs = {"fasta": simulated / "genome.fa", "motifs": simulated / "motifs.transfac", "export": "stare,anndata"}
    results = run(tmp_path / "out", input=sheet(cells=cells), **references, **tfs, elements=elements)
    assert (results.samples, list(results.run["skipped"])) == (["CD4+ T/NK", "type2", "type3"], ["empty"])
    assert results.sample_folder("CD4+ T/NK").name == "CD4_T_NK"
    assert len(results.gene_tf("CD4+ T/NK")) == 294


def test_barcodes_with_another_suffix_are_reconciled(results, simulated, references, sheet, write, tmp_path):
    cells = write("cells.csv", (simulated / "cells.csv").read_text().replace("-1,", ","))
    assert (
        run(tmp_path / "out", input=sheet(cells=cells), **references)
        .scan_links()
        .collect()
        .equals(results.scan_links().collect())
    )


def test_foreign_barcodes_stop_the_run_with_examples_from_both_sides(references, sheet, write, tmp_path):
    with pytest.raises(InputError) as refusal:
        run(
            tmp_path / "out", input=sheet(cells=write("cells.csv", "barcode,group\ncell_a,x\ncell_b,y\n")), **references
        )
    assert "cell_a" in str(refusal.value)
    assert "-1" in str(refusal.value)


def test_an_anndata_file_brings_its_groups_and_rna_gives_expression(simulated, tmp_path):
    regions, rng = table(simulated / "regions.bed"), np.random.default_rng(0)
    obs = pd.DataFrame({"kind": pd.Categorical(["a", "b"] * 10)}, index=[f"cell{n}" for n in range(20)])
    counts = {"atac": rng.poisson(0.5, (20, len(regions))), "rna": rng.poisson(2, (20, 294))}
    names = {"atac": [f"{c}:{s}-{e}" for c, s, e, *_ in regions.rows()], "rna": [f"GENE{n + 1}" for n in range(294)]}
    for kind, matrix in counts.items():
        anndata.AnnData(sparse.csr_matrix(matrix), obs, pd.DataFrame(index=names[kind])).write_h5ad(
            tmp_path / f"{kind}.h5ad"
        )
    results = run(
        tmp_path / "out",
        matrix=tmp_path / "atac.h5ad",
        group_column="kind",
        expression=tmp_path / "rna.h5ad",
        annotation=simulated / "genes.gtf",
    )
    atac, rna = (matrix[1::2].sum(axis=0) for matrix in counts.values())
    np.testing.assert_allclose(results.sample("b").activity, atac / atac.sum() * 1e9 / 400, rtol=1e-6)
    np.testing.assert_allclose(results.gene_table("b").sort("gene_id")["expression"], rna / rna.sum() * 1e6, rtol=1e-5)


@pytest.fixture
def from_matrix(write, tmp_path):
    """Run on two cells of the group None, and give each element's activity."""
    gene = '{0}\t.\tgene\t5000\t9000\t.\t+\t.\tgene_id "{0}g"; gene_name "{0}g";\n'
    annotation = write("genes.gtf", gene.format("chr1") + gene.format("chr2"))
    write("cells.csv", "AAAAAAAA-1,None\nCCCCCCCC-1,None\n")

    def activity(counts, rows="", **settings):
        write("m.csv", ",AAAAAAAA-1,CCCCCCCC-1\n" + "".join(f"{peak},{n},{n}\n" for peak, n in counts.items()))
        sheet = write("sheet.csv", f"sample,assay,file,cells\nt,matrix,m.csv,cells.csv\n{rows}")
        results = run(tmp_path / "out", input=sheet, annotation=annotation, models=["gabc"], **settings)
        pairs = BaseModel(results.sample("None"), "gabc").table()
        return {row[:3]: row[3] for row in pairs.select("chrom", "start", "end", "activity").rows()}

    return activity


def test_chromosome_sizes_restrict_a_matrix_and_overlapping_peaks_count_once(from_matrix, write):
    counts = {"chr1:4800-5300": 9, "chr1:20000-20500": 4, "chr1:20100-20600": 4, "chr2:4800-5300": 3}
    first, second = sorted(from_matrix(counts, chrom_sizes=write("sizes", "chr1\t90000\n")))
    assert (first[0], second[0]) == ("chr1", "chr1")


def test_a_matrix_of_zeros_is_refused(from_matrix):
    with pytest.raises(InputError, match=r"count|activity"):
        from_matrix({"chr1:4800-5300": 0, "chr2:4800-5300": 0})


def test_a_chromosome_without_h3k27ac_keeps_its_accessibility(from_matrix, write):
    write("k27.bed", "".join(f"chr1\t{at}\t{at + 50}\tN\t1000\t+\n" for at in (4900, 5000, 20100)))
    counts = {"chr1:4800-5300": 9, "chr1:20000-20500": 4, "chr2:4800-5300": 6, "chr2:20000-20500": 2}
    found = from_matrix(counts, "all,h3k27ac,k27.bed,\n")
    assert found["chr2", 4800, 5300] / found["chr2", 20000, 20500] == pytest.approx(3)
    assert found["chr1", 4800, 5300] / found["chr1", 20000, 20500] == pytest.approx((9 / 4 * 2) ** 0.5)


def test_real_pbmc_groups_equal_an_independent_count_and_their_bulk_samples(shared, write, tmp_path):
    source = shared / "data/singlecell/PBMC_ArchR/PBSmall.fragments.hg19.tsv.gz"
    lines = fragments_of(source)
    barcodes = Counter(line.split("\t")[3] for line in lines)
    write("cells.tsv", "barcode\tgroup\n" + "".join(f"{barcode}\t{barcode[0]}\n" for barcode in barcodes))
    common = {
        "genome": "hg19",
        "reference_dir": shared / "data/reference",
        "peaks": shared / "data/elements/K562.DNase.hg19.narrowPeak.gz",
    }
    common |= {"top_peaks": 1_000_000, "models": "gabc"}
    groups = run(tmp_path / "groups", input=write("s.csv", f"{HEADER}pbmc,fragments,{source},cells.tsv\n"), **common)
    for name in "BMT":
        counts, facts = [n for barcode, n in barcodes.items() if barcode[0] == name], groups.record(name)["facts"]
        assert (facts["cells"], facts["fragments"]) == (len(counts), sum(counts))
    write("t.tsv", "".join(line for line in lines if line.split("\t")[3][0] == "T"))
    bulk = run(tmp_path / "bulk", input=write("t.csv", HEADER + "T,fragments,t.tsv\n"), **common)
    assert len(links := bulk.scan_links().collect()) > 1000
    assert links.equals(groups.scan_links(["T"]).collect())


def test_real_multiome_matrices_give_activity_and_expression(shared, write, tmp_path):
    data = shared / "data/singlecell/K562_multiome"
    rows = [f"k562,matrix,{data}/ATAC_peak_by_cell.chr22.csv.gz,{data}/meta_data.csv.gz"]
    rows += [f"cluster{n},,,,,{data}/rna_counts.cluster{n}.csv.gz" for n in (1, 2)]
    annotation = shared / "data/annotation/gencode.v44.chr22.hg38.gtf.gz"
    results = run(
        tmp_path / "out", input=write("s.csv", HEADER + "\n".join(rows)), annotation=annotation, group_column="cluster"
    )
    assert {name: results.record(name)["facts"]["cells"] for name in results.samples} == {
        "cluster1": 81,
        "cluster2": 14,
    }
    rna = pd.read_csv(data / "rna_counts.cluster2.csv.gz", index_col=0).sum(axis=1)
    expression = results.gene_table("cluster2").filter(gene_name="RPL3")["expression"].item()
    assert expression == pytest.approx(1e6 * rna["RPL3"] / rna.sum(), rel=1e-5)
