"""`cislink run` from a table of regions."""

import gzip
import hashlib
import json
import random
import shutil

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pysam
import pytest
from polars.testing import assert_frame_equal

from cislink.base.errors import InputError
from cislink.links.table import LINK_COLUMNS
from cislink.predictors.opening import BaseModel
from tests.support.range_server import serving
from tests.support.runs import cli, contents, run, table

PAIR = ["chrom", "start", "end", "gene_id"]


@pytest.fixture(scope="module")
def inputs(simulated):
    files = {"regions": "regions.bed", "annotation": "genes.gtf", "fasta": "genome.fa", "motifs": "motifs.transfac"}
    return {name: simulated / file for name, file in files.items()}


@pytest.fixture(scope="module")
def scoring(inputs):
    return {name: inputs[name] for name in ("regions", "annotation")}


@pytest.fixture(scope="module")
def full(inputs, simulated):
    return inputs | {"contacts": simulated / "contacts", "all_pairs": True, "export": "stare,anndata"}


@pytest.fixture(scope="module")
def results(full, tmp_path_factory):
    return run(tmp_path_factory.mktemp("results"), **full)


@pytest.mark.parametrize("model", ["abc", "gabc"])
def test_planted_links_are_found_in_their_cell_types(results, simulated, model):
    truth = table(simulated / "truth/links.tsv")
    links = results.scan_links(["type1"], model).collect()
    on = pl.col("specific_to").fill_null("type1") == "type1"
    assert truth.filter(on).join(links, on=PAIR, how="anti").is_empty()
    assert len(truth.filter(~on).join(links, on=PAIR)) < 0.2 * len(truth.filter(~on))


def test_planted_motifs_raise_their_genes_affinity(results, simulated):
    matrix = results.gene_tf("type2").join(table(simulated / "truth/genes.tsv"), on="gene_id")
    own = (matrix["specific_to"] == "type2").fill_null(False)
    assert matrix.filter(own)["TF_type2"].min() > 3 * matrix.filter(~own)["TF_type2"].median()


def test_text_and_parquet_hold_the_same_links(results):
    stored = pd.read_parquet(results.folder / "links.parquet")
    assert list(stored.columns) == ["sample", "model", *LINK_COLUMNS, "element_row", "gene_row"]
    for (sample, model), links in stored.groupby(["sample", "model"]):
        text = table(results.sample_folder(sample) / f"{model}.links.tsv.gz")
        assert_frame_equal(text, pl.from_pandas(links[list(LINK_COLUMNS)]), check_dtypes=False, rel_tol=1e-6)


def test_links_can_be_fetched_by_position(results):
    path = results.sample_folder("type1") / "gabc.links.tsv.gz"
    expected = table(path).filter(pl.col("chrom") == "chr2", pl.col("start") < 900_000, pl.col("end") > 500_000)
    with pysam.TabixFile(str(path)) as links:
        assert [row.split("\t")[3] for row in links.fetch("chr2", 500_000, 900_000)] == expected["gene_id"].to_list()


@pytest.mark.parametrize("model", ["abc", "gabc"])
def test_all_pairs_sum_to_one_and_can_be_rescored_from_the_folder(results, model):
    pairs = table(results.sample_folder("type3") / f"{model}.all_pairs.tsv.gz")
    np.testing.assert_allclose(pairs.group_by("gene_id").agg(pl.col("score").sum())["score"], 1, rtol=1e-5)
    assert pairs.filter("linked").drop("linked").equals(table(results.sample_folder("type3") / f"{model}.links.tsv.gz"))
    assert_frame_equal(
        pairs, BaseModel(results.sample("type3"), model).table().select(pairs.columns), check_dtypes=False, rel_tol=1e-6
    )


def test_anndata_holds_every_samples_matrix(results):
    data = anndata.read_h5ad(results.folder / "gene_tf.h5ad")
    for sample in results.samples:
        own, expected = data[data.obs["sample"] == sample], results.gene_tf(sample)
        assert (own.obs["gene_id"].tolist(), own.var_names.tolist()) == (
            expected["gene_id"].to_list(),
            expected.columns[1:],
        )
        np.testing.assert_array_equal(own.X, expected.drop("gene_id").to_numpy())


@pytest.mark.parametrize("execution", [{"threads": 3}, {"shard_megabases": 1, "batch_size": 1}])
def test_threads_shards_and_batches_change_no_byte(results, full, tmp_path, execution):
    assert contents(run(tmp_path, **full, **execution).folder) == contents(results.folder)


def test_row_order_changes_no_result(results, full, write, tmp_path):
    shuffled = {}
    for name in ("regions", "annotation"):
        lines = full[name].read_text().splitlines(keepends=True)
        header, rows = (lines[:1], lines[1:]) if name == "regions" else ([], lines)
        shuffled[name] = write(full[name].name, "".join(header + random.Random(0).sample(rows, len(rows))))
    ours, theirs = contents(run(tmp_path / "out", **full | shuffled).folder), contents(results.folder)
    assert [name for name in theirs if ours[name] != theirs[name]] == ["pipeline_info/run.json"]


@pytest.mark.parametrize(
    "spelling", [{"chr": ""}, {"chr1": "NC_000001.11", "chr2": "NC_000002.12", "chr3": "NC_000003.12"}]
)
def test_chromosomes_keep_the_regions_names_and_nothing_else_changes(results, full, write, tmp_path, spelling):
    text = full["regions"].read_text()
    for ours, theirs in spelling.items():
        text = text.replace(f"\n{ours}", f"\n{theirs}")
    renamed = run(tmp_path / "out", **full | {"regions": write("regions.bed", text)})
    assert (
        renamed.scan_links()
        .collect()
        .equals(results.scan_links().collect().with_columns(pl.col("chrom").str.replace_many(spelling)))
    )
    assert renamed.gene_tf("type1").equals(results.gene_tf("type1"))


def test_a_gene_list_filters_the_output_but_not_the_scores(results, full, write, tmp_path):
    listed = run(tmp_path / "out", **full, gene_list=write("genes.txt", "GENE7\nSIMG00200\nnothing\n"))
    wanted = pl.col("gene_name").is_in(["GENE7", "GENE200"])
    assert listed.scan_links().collect().equals(results.scan_links().filter(wanted).collect())
    assert listed.gene_tf("type1").equals(
        results.gene_tf("type1").filter(pl.col("gene_id").is_in(["SIMG00007", "SIMG00200"]))
    )
    assert listed.run["warnings"] == ["2 of the 3 names in genes.txt are genes of genes.gtf."]


def test_a_chromosome_without_contacts_is_scored_from_distance_and_flagged(results, scoring, simulated, tmp_path):
    shutil.copytree(simulated / "contacts", tmp_path / "contacts", ignore=shutil.ignore_patterns("chr2*"))
    partial = run(tmp_path / "partial", **scoring, contacts=tmp_path / "contacts", threshold=0.02)
    distance, links = (
        run(tmp_path / "distance", **scoring, threshold=0.02).scan_links().collect(),
        partial.scan_links().collect(),
    )
    assert links.filter(chrom="chr2").equals(distance.filter(chrom="chr2"))
    assert dict(links.filter(model="gabc").select("chrom", "contact_source").unique().rows()) == {
        "chr1": "map",
        "chr2": "distance",
        "chr3": "map",
    }
    assert [("chr2" in warning) for warning in partial.run["warnings"]] == [True]


def test_every_gene_is_written_with_a_link_or_a_reason(write, tmp_path):
    places = {
        "linked": ("chr1", 1000),
        "far": ("chr1", 9_000_000),
        "off": ("chr2", 500),
        "y": ("chrY", 500),
        "alone": ("chr3", 5),
    }
    rows = [
        f'{chrom}\t.\tgene\t{tss}\t{tss + 9}\t.\t+\t.\tgene_id "{name}";\n' for name, (chrom, tss) in places.items()
    ]
    regions = write("r.bed", "chr1\t5000\t5400\t2\nchr2\t5000\t5400\t0\nchrY\t5000\t5400\t1\n")
    genes = run(tmp_path / "out", regions=regions, annotation=write("a.gtf", "".join(rows))).gene_table("c4")
    assert genes.select("gene_id", "gabc_status", "abc_links").rows() == [
        ("linked", "linked", 1),
        ("far", "no element in the window", 0),
        ("off", "no active element in the window", 0),
        ("alone", "no element in the window", 0),
        ("y", "linked", 0),
    ]
    assert "leaves out" in genes["abc_status"][-1]


def test_a_blocklist_drops_regions_before_scoring(scoring, write, tmp_path):
    header, first, *rest = scoring["regions"].read_text().splitlines(keepends=True)
    chrom, _, end, *_ = first.split()
    blocked = run(tmp_path / "a", **scoring, blocklist=write("x.bed", f"{chrom[3:]}\t{int(end) - 1}\t{int(end) + 5}\n"))
    without = run(tmp_path / "b", **scoring | {"regions": write("r.bed", "".join([header, *rest]))})
    assert blocked.scan_links().collect().equals(without.scan_links().collect())


def test_chromosome_sizes_restrict_the_regions_and_overlaps_count_once(scoring, write, tmp_path):
    regions = write("r.bed", "chr1\t5000\t5400\t2\nchr1\t5010\t5410\t3\nchr2\t5000\t5400\t1\n")
    results = run(tmp_path / "out", **scoring | {"regions": regions}, chrom_sizes=write("sizes", "1\t90000000\n"))
    assert results.sample("c4").elements.select("chrom", "start", "end", "activity").rows() == [("chr1", 5000, 5410, 3)]
    assert "2 of the 2 were merged or trimmed" in results.run["warnings"][0]


def test_a_peak_file_gives_its_signal_and_repeated_peaks_count_once(scoring, write, tmp_path):
    rows = "".join(
        f"chr1\t{start}\t{start + 400}\tpeak\t0\t.\t{signal}\t1\t1\t9\n"
        for start, signal in [(50_000, 2), (50_000, 7), (60_000, 3)]
    )
    results = run(tmp_path / "out", **scoring | {"regions": write("Heart.narrowPeak.gz", gzip.compress(rows.encode()))})
    assert results.sample("Heart").elements["activity"].to_list() == [7, 3]


def test_odd_sample_names_keep_their_spelling_in_safe_folders(scoring, write, tmp_path):
    names = ["CD4+ T/NK", "../up", "$(touch x)"]
    text = scoring["regions"].read_text().replace("type1\ttype2\ttype3", "\t".join(names))
    results = run(tmp_path / "out", **scoring | {"regions": write("r.bed", text)})
    assert results.scan_links().collect()["sample"].unique(maintain_order=True).to_list() == names
    assert sorted(path.name for path in (tmp_path / "out/samples").iterdir()) == ["CD4_T_NK", "_touch_x_", "_up"]


@pytest.mark.parametrize("source", ["", "links.parquet", "stare"])
def test_existing_links_give_the_same_matrices(results, inputs, tmp_path, source):
    links = results.folder / source
    if source == "stare":
        links = tmp_path / "ABC_output"
        for sample in results.samples:
            shutil.copytree(results.sample_folder(sample) / "stare", links, dirs_exist_ok=True)
    again = run(tmp_path / "out", **inputs, links=links, models="none")
    assert_frame_equal(again.gene_tf("type2"), results.gene_tf("type2"), rel_tol=1e-5)


def test_one_samples_links_are_not_used_for_others(results, inputs, tmp_path):
    with pytest.raises(InputError, match="one sample's activity"):
        run(tmp_path, **inputs, links=results.sample_folder("type1") / "gabc.links.tsv.gz")


@pytest.mark.parametrize("kind", ["abc", "cicero"])
def test_links_of_abc_and_cicero_add_their_region_to_the_promoters(inputs, write, tmp_path, kind):
    annotation = write("a.gtf", 'chr1\t.\tgene\t10001\t20000\t.\t+\t.\tgene_id "G"; gene_name "ONE";\n')
    regions = write("r.bed", "chr1\t9900\t10200\t2\nchr1\t15000\t15400\t3\nchr1\t30000\t30400\t5\n")
    texts = {
        "abc": "chr\tstart\tend\tTargetGene\tpowerlaw_contact\tABC.Score\n"
        "chr1\t15000\t15400\tONE\t0.02\t0.3\nchr1\t9900\t10200\tONE\t0.08\t1\n",
        "cicero": "Peak1,Peak2,coaccess\nchr1_9900_10200,chr1_15000_15400,0.4\nchr1_9900_10200,chr1_30000_30400,-0.2\n",
    }
    own = inputs | {"regions": regions, "annotation": annotation}
    found = run(tmp_path / "out", **own, links=write("links.txt", texts[kind]), models="none").gene_tf("c4")
    weight = 3 * {"abc": 0.25, "cicero": np.exp(-1)}[kind]
    flat = write("flat.bed", f"chr1\t9900\t10200\t2\nchr1\t15000\t15400\t{weight}\nchr1\t30000\t30400\t0\n")
    expected = run(tmp_path / "window", **own | {"regions": flat}, tf_mode="window", tf_decay=False).gene_tf("c4")
    assert_frame_equal(found, expected, rel_tol=1e-5, abs_tol=0)


def test_promoter_mode_needs_no_regions(inputs, simulated, tmp_path):
    results = run(tmp_path, **{name: path for name, path in inputs.items() if name != "regions"}, tf_window=1000)
    matrix = results.gene_tf("promoters").join(table(simulated / "truth/genes.tsv"), on="gene_id")
    assert len(matrix) == len(results.gene_table("promoters"))
    assert np.corrcoef(matrix["ACTIVATOR"], matrix["activator_sites"])[0, 1] > 0.95


def test_promoter_mode_keeps_to_the_listed_chromosomes(inputs, write, tmp_path):
    sequence = inputs["fasta"].read_text().partition(">chr2")[0].partition("\n")[2]
    sizes = write("chrom.sizes", f"chr1\t{len(''.join(sequence.split()))}\n")
    results = run(tmp_path / "out", **inputs | {"regions": None}, chrom_sizes=sizes, tf_window=1000)
    assert set(results.sample("promoters").elements["chrom"]) == {"chr1"}


def test_genes_without_sequence_get_no_matrix_row(inputs, write, tmp_path):
    fasta = write("part.fa", inputs["fasta"].read_text().partition(">chr3")[0])
    results = run(tmp_path / "out", **inputs | {"fasta": fasta})
    assert set(results.gene_tf("type1")["gene_id"]) == set(
        results.gene_table("type1").filter(pl.col("chrom") != "chr3")["gene_id"]
    )
    assert "lacks chr3" in results.run["warnings"][0]


def test_the_record_holds_settings_thresholds_and_checksums(results, full):
    record = json.loads((results.folder / "pipeline_info/run.json").read_text())
    assert (record["format_version"], record["settings"]["annotation"]) == (3, "genes.gtf")
    assert record["samples"]["type1"]["models"]["gabc"]["threshold"] == 0.02
    checksums = {file["name"]: file["sha256"] for file in record["inputs"]}
    assert checksums["genome.fa"] == hashlib.sha256(full["fasta"].read_bytes()).hexdigest()
    figures = json.loads((results.folder / "multiqc/cislink_mqc.json").read_text())["data"]
    assert figures["type1"]["abc links"] == len(results.scan_links(["type1"], "abc").collect())


GOOD = "chr1\t100\t500\t1\n"


@pytest.mark.parametrize(
    ("regions", "options", "message"),
    [
        (None, [], "r.bed: there is no such file. Check --regions."),
        (GOOD, ["--activity-columns", "7"], "r.bed, line 1: there is no activity column 7"),
        ("#chr\tstart\tend\theart\n" + GOOD, ["--activity-columns", "haert"], "Did you mean 'heart'?"),
        (GOOD + "chr1\t600\t900\thigh\n", [], "r.bed, line 2: column 4 holds 'high', but needs a number"),
        (GOOD + "chr1\t600\t900\t-2\n", [], "r.bed, line 2: column 4 holds '-2.0', but needs a number of 0 or more"),
        (GOOD + "chr1\t600\t900\tNaN\n", [], "r.bed, line 2: column 4 holds 'nan'"),
        ("chr1\t100\t500\tpeak1\t5\n", [], "choose the columns with --activity-columns"),
        ("chr1\t100\t500\n", [], "links need an activity column"),
        ("chr1\t100\t500\t1\t0\n", [], "the activity of c5 is 0 in every region"),
        ("chr1\t100\t101\t1\n", ["--fasta", "genome.fa", "--motifs", "motifs.transfac"], "too short to hold a motif"),
        ("", [], "r.bed: the file is empty: it holds no region"),
        ("scaffold9\t100\t500\t1\n", [], "have no chromosome in common"),
        ("chr1\t100\t9000000\t1\n", ["--fasta", "genome.fa", "--motifs", "motifs.transfac"], "different assemblies"),
        (GOOD, ["--motifs", "motifs.transfac"], "--motifs has no effect without --fasta"),
        (GOOD, ["--gabc-window", "900000000"], "--gabc-window is '900000000', but it should be less than"),
    ],
)
def test_bad_input_gives_one_message_and_no_output(simulated, write, tmp_path, monkeypatch, regions, options, message):
    monkeypatch.chdir(simulated)
    path = tmp_path / "r.bed" if regions is None else write("r.bed", regions)
    status, errors = cli(
        "run", "--regions", path, "--annotation", "genes.gtf", "--outdir", tmp_path / "new/out", *options
    )
    assert (status, sum(not line.startswith("[") for line in errors.splitlines())) == (2, 1)
    assert message in errors
    assert not (tmp_path / "new").exists()


def test_the_genome_wide_k562_set_is_scored(shared, tmp_path):
    data = shared / "data/k562-hg19"
    results = run(tmp_path, regions=data / "regions.bed.gz", annotation=data / "genes.gtf.gz", models="gabc", threads=2)
    assert len(results.gene_table("dnase")) == 56_955
    # Each chromosome stands alone, so chr20 must be what STARE found on that chromosome's rows.
    theirs = table(shared / "expected/stare/k562-chr20/gabc/ABC_output/gabc_ABCpp_scoredInteractions_dnase.txt.gz")
    ours = results.scan_links(["dnase"]).filter(chrom="chr20").sort("start", "gene_id").collect()
    np.testing.assert_allclose(ours["score"], theirs.sort("start", "Ensembl ID")["ABC-Score"], rtol=1e-5)


def test_a_gene_may_run_past_the_end_of_a_circular_chromosome(write, tmp_path):
    annotation = write("a.gff3", "Pt\t.\tgene\t900\t1200\t.\t+\t.\tID=G\n")
    inputs = {"regions": write("r.bed", "Pt\t100\t300\t1\n"), "chrom_sizes": write("sizes", "Pt\t1000\n")}
    assert run(tmp_path / "out", **inputs, annotation=annotation).gene_table("c4")["gabc_links"].to_list() == [1]


def test_one_text_file_of_all_chromosomes_gives_the_links_of_its_parts(scoring, simulated, write, tmp_path):
    parts = {
        f"chr{n}": gzip.decompress((simulated / f"contacts/chr{n}_contacts.txt.gz").read_bytes()) for n in (1, 2, 3)
    }
    for chrom, text in parts.items():
        write(f"average/{chrom}/{chrom}.bed.gz", gzip.compress(text, 1))
    whole = write(
        "average.bed",
        "".join(f"{chrom}\t{line}\n" for chrom, text in parts.items() for line in text.decode().splitlines()),
    )
    one, other = (
        run(tmp_path / f"from-{path.name}", **scoring, contacts=path) for path in (whole, tmp_path / "average")
    )
    assert one.scan_links().collect().equals(other.scan_links().collect())
    assert one.run["contacts"]["regions"]["average"]


def test_a_hic_file_on_a_web_server_is_read_in_pieces(shared, tmp_path):
    golden = shared / "expected/abc"
    inputs = {"regions": golden / "b_atac_hic/Neighborhoods/EnhancerList.txt.gz", "activity_columns": "activity_base"}
    inputs["annotation"] = golden / "inputs/genes.bed"
    with serving(golden / "inputs/contacts.hic") as server:
        remote = run(tmp_path / "remote", **inputs, contacts=f"{server.url}/map.hic?token=secret")
    local = run(tmp_path / "local", **inputs, contacts=golden / "inputs/contacts.hic")
    assert remote.scan_links().collect().equals(local.scan_links().collect())
    assert "map.hic" not in [file["name"] for file in remote.run["inputs"]]
    assert not any(b"secret" in data for data in contents(remote.folder).values())


def test_a_promoter_window_is_clipped_at_both_ends_of_its_chromosome(simulated, write, tmp_path):
    genes = write("genes.bed", "chr1\t100\t300\tA\t0\t+\nchr1\t900\t950\tB\t0\t+\n")
    fasta = write("genome.fa", f">chr1\n{'ACGT' * 250}\n")
    results = run(tmp_path / "out", annotation=genes, fasta=fasta, motifs=simulated / "motifs.transfac", tf_window=400)
    assert results.sample("promoters").elements.select("start", "end").rows() == [(0, 301), (700, 1000)]
