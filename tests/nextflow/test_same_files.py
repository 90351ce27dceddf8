"""Both engines write the same bytes."""

import gzip
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pysam
import pytest

from cislink.analysis.registry import ANALYSES
from tests.support.nextflow import ISOLATED, STRICT, Nextflow, digests, simulated, without_nextflow
from tests.support.runs import table


def compare_engines(nextflow, config="", **settings):
    settings = {"report": "false"} | settings
    done = nextflow.run(config=config, **settings).succeeded()
    assert digests(nextflow.results) == without_nextflow(nextflow.folder / "local", **settings, threads=3)
    return done


def record(nextflow):
    return json.loads((nextflow.results / "pipeline_info/run.json").read_text())


def test_k562_chr20_with_818_motifs_and_resume_reruns_nothing(shared, tmp_path):
    data, nextflow = shared / "data", Nextflow(tmp_path)
    settings = {"regions": data / "k562-chr20/regions.bed", "annotation": data / "k562-chr20/genes.gtf"}
    settings |= {"fasta": data / "genome/hg19.chr20.fa.gz", "motifs": data / "motifs/human818.transfac"}
    first = compare_engines(nextflow, **settings)
    files = digests(nextflow.results)
    again = nextflow.run("-resume", **settings, report="false", threads=1).succeeded()
    assert (len(again.tasks), again.ran) == (len(first.tasks), {"request-run"})
    assert digests(nextflow.results) == files
    assert len(list(nextflow.results.glob("pipeline_info/execution_*"))) == 8


def test_k562_chr22_with_hic(shared, tmp_path):
    data, nextflow = shared / "data", Nextflow(tmp_path, STRICT)
    settings = {
        "regions": data / "k562-chr22/regions.bed",
        "annotation": data / "annotation/gencode.v44.chr22.hg38.gtf.gz",
        "link_tables": "false",
    }
    compare_engines(nextflow, ISOLATED, **settings, contacts=data / "derived/chr22.hg38.mcool", gabc_threshold="1e-2")
    assert record(nextflow)["contacts"]
    assert not list(nextflow.results.glob("samples/*/*.links.tsv.gz"))
    assert record(nextflow)["settings"]["gabc_threshold"] == 0.01


def test_pbmc_fragments(shared, tmp_path, write):
    fragments, nextflow = shared / "data/singlecell/PBMC_ArchR/PBSmall.fragments.hg19.tsv.gz", Nextflow(tmp_path)
    barcodes = sorted({line.split("\t")[3] for line in gzip.decompress(fragments.read_bytes()).decode().splitlines()})
    write("cell labels.csv", "barcode,group\n" + "".join(f"{barcode},{barcode[0]}\n" for barcode in barcodes))
    sheet = write("my sheet.csv", f"sample,assay,file,cells\npbmc,fragments,{fragments},cell labels.csv\n")
    compare_engines(
        nextflow,
        ISOLATED,
        input=sheet,
        genome="hg19",
        reference_dir=shared / "data/reference",
        batch_size=3,
        shard_megabases=4000,
    )
    assert len(record(nextflow)["samples"]) == 3


@pytest.fixture
def multiome(shared):
    folder = shared / "data/singlecell/K562_multiome"
    genes = shared / "data/annotation/gencode.v44.chr22.hg38.gtf.gz"
    return folder, {"annotation": genes, "cells": folder / "meta_data.csv.gz", "group_column": "cluster"}


def test_k562_multiome_matrix(multiome, tmp_path):
    (folder, settings), nextflow = multiome, Nextflow(tmp_path)
    compare_engines(nextflow, matrix=folder / "ATAC_peak_by_cell.chr22.csv.gz", **settings)
    assert list(record(nextflow)["samples"]) == ["cluster1", "cluster2"]


def test_k562_multiome_fragments_with_rna(multiome, tmp_path, write):
    (folder, settings), nextflow = multiome, Nextflow(tmp_path)
    row = f"k562,fragments,{folder}/atac_fragments.chr22p.tsv.gz,{folder}/rna_counts.cluster1.csv.gz"
    sheet = write("samples.csv", f"sample,assay,file,expression\n{row}\n")
    compare_engines(
        nextflow, input=sheet, normalisation="none", threshold=0, models="auto,sce2g", export="e2g", **settings
    )
    assert record(nextflow)["samples"]["cluster1"]["models"]["sce2g"]["variant"] == "multiome_powerlaw_v3"
    assert table(next(nextflow.results.glob("samples/*/abc.links.tsv.gz")))["score"].min() < 0.001


@pytest.fixture
def website(tmp_path):
    """The address of `tmp_path`, on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_every_analysis_and_export_with_inputs_from_a_web_server(tmp_path, website, write):
    settings = simulated(tmp_path / "data", "params.regions.yaml", cell_types=3)
    write("data/conditions.csv", "sample,condition\ntype1,day 1\ntype2,control\ntype3,control\n")
    write("data/candidates.txt", "".join(f"GENE{number}\n" for number in range(1, 30)))
    sizes = [(record.name, len(record.sequence)) for record in pysam.FastxFile(tmp_path / "data/genome.fa")]
    chains = (f"chain 1 {chrom} {size} + 0 {size} {chrom} {size} + 0 {size} 1\n{size}\n\n" for chrom, size in sizes)
    write("data/same.chain", "".join(chains))
    write("data/background.bed", "".join(f"chr1\t{at}\t{at + 1}\n" for at in range(1000, sizes[0][1], 500)))
    files = {"regions": "regions.bed", "annotation": "genes.gtf", "fasta": "genome.fa", "gene_sets": "gene_sets.gmt"}
    files |= {"crispr_labels": "crispr.tsv", "eqtls": "eqtls.tsv", "design": "conditions.csv"}
    files |= {"variants": "variants.vcf", "variant_chain": "same.chain", "variant_genes": "candidates.txt"}
    files |= {"variant_background": "background.bed"}
    settings |= {name: f"{website}/data/{file}" for name, file in files.items()}
    settings |= dict.fromkeys(("compare", "network", "train", "expression_model", "report"), "true")
    settings |= {"contrast": "day 1:control", "variant_gene_types": "all", "export": "abc,stare,tracks,anndata,gene-tf"}
    nextflow = Nextflow(tmp_path)
    done = compare_engines(nextflow, ISOLATED, **settings, shard_megabases=800, batch_size=3)
    analyses = {f"analyse-{name}" for name in ANALYSES}
    assert analyses | {"tracks-tracks", "export_tables-tables", "report-report", "links-type1"} <= done.ran
    assert set(files.values()) <= {file["name"] for file in record(nextflow)["inputs"]}
    assert (nextflow.results / "analysis/variants/motifs.tsv.gz").is_file()
