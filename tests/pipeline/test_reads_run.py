"""`cislink run` from a sample sheet of reads."""

import gzip
import random

import numpy as np
import polars as pl
import pybigtools
import pysam
import pytest

from cislink.base.errors import InputError
from cislink.genome.intervals import overlap_pairs, overlaps_any
from tests.support.alignments import write_alignments
from tests.support.runs import contents, run, table


@pytest.fixture(scope="module")
def references(simulated):
    return {"annotation": simulated / "genes.gtf", "qnorm_reference": simulated / "qnorm_reference.tsv"}


@pytest.fixture(scope="module")
def results(simulated, references, tmp_path_factory):
    return run(tmp_path_factory.mktemp("reads"), input=simulated / "samples.csv", **references)


@pytest.fixture
def run_sheet(simulated, references, tmp_path):
    """Run a sheet in which ATAC and MARK stand for the first cell type's files."""

    def start(*rows, header="sample,assay,file", out="out", **settings):
        text = "\n".join([header, *rows]).replace("ATAC", str(simulated / "reads/type1.atac.bam"))
        (tmp_path / "sheet.csv").write_text(text.replace("MARK", str(simulated / "reads/type1.h3k27ac.tagAlign.gz")))
        return run(tmp_path / out, input=tmp_path / "sheet.csv", **references | settings)

    return start


@pytest.mark.parametrize("model", ["abc", "gabc"])
def test_planted_links_are_found_from_reads(results, simulated, model):
    truth = table(simulated / "truth/links.tsv").filter(pl.col("specific_to").fill_null("type2") == "type2")
    links = results.scan_links(["type2"], model).collect()
    planted, found = overlap_pairs(truth, links)
    assert len(set(planted[(truth["gene_id"][planted] == links["gene_id"][found]).to_numpy()])) > 0.97 * len(truth)


def test_the_record_has_read_totals_and_the_threshold(results):
    record = results.record("type1")
    assert record["facts"]["reads"]["atac"]["total"] == 80_000
    assert 0.7 < record["facts"]["reads"]["atac"]["in_elements"] < 0.95
    assert record["models"]["abc"]["threshold"] == 0.016
    assert record["facts"]["normalisation"] == "quantile"


def test_peaks_per_chromosome_and_in_other_processes_change_no_byte(
    results, simulated, references, tmp_path, monkeypatch
):
    monkeypatch.setattr("cislink.pipeline.tasks.WORTH_A_PROCESS", 0)
    sharded = run(tmp_path, input=simulated / "samples.csv", **references, threads=2, shard_megabases=8)
    assert contents(sharded.folder) == contents(results.folder)


def test_an_unsorted_bam_in_a_read_only_folder_gives_the_same_links(results, simulated, run_sheet, tmp_path):
    folder = tmp_path / "locked"
    folder.mkdir()
    with pysam.AlignmentFile(str(simulated / "reads/type1.atac.bam")) as bam:
        records = list(bam)
        random.Random(0).shuffle(records)
        with pysam.AlignmentFile(
            str(folder / "u.bam"), "wb", reference_names=bam.references, reference_lengths=bam.lengths
        ) as out:
            for record in records:
                out.write(record)
    folder.chmod(0o555)
    again = run_sheet("type1,atac,locked/u.bam", "type1,h3k27ac,MARK")
    assert again.scan_links().collect().equals(results.scan_links(["type1"]).collect())
    assert [path.name for path in folder.iterdir()] == ["u.bam"]


def test_h3k27ac_alone_is_enough_and_its_threshold_is_not_calibrated(run_sheet):
    abc = run_sheet("s,h3k27ac,MARK").record("s")["models"]["abc"]
    assert abc["links"] > 500
    assert abc["threshold_origin"] == "nearest"


def test_a_chromosome_without_reads_has_no_links_in_the_results_or_the_export(run_sheet, simulated, write):
    with gzip.open(simulated / "reads/type1.h3k27ac.tagAlign.gz", "rt") as reads:
        write("part.bed", "".join(line for line in reads if line.startswith("chr1\t")))
    results = run_sheet("s,dnase,part.bed", export="abc")
    assert results.scan_links().collect()["chrom"].unique().to_list() == ["chr1"]
    assert results.gene_table("s").filter("expressed")["chrom"].unique().to_list() == ["chr1"]
    exported = table(results.folder / "samples/s/abc/Neighborhoods/EnhancerList.txt")
    np.testing.assert_allclose(exported["activity_base"], results.sample("s").activity, atol=1e-5)


def test_names_and_order_of_samples_and_replicates_change_nothing(run_sheet, simulated):
    two, three = (simulated / f"reads/type{number}.atac.bam" for number in (2, 3))
    rows = ["a,atac,ATAC", "a,atac,MARK", f"a,atac,{two}", f"b,atac,{three}"]
    first = run_sheet(*rows, elements="shared", top_peaks=900, models="abc")
    renamed = [row.replace("a,", "z,", 1) if row[0] == "a" else row for row in reversed(rows)]
    second = run_sheet(*renamed, elements="shared", top_peaks=900, models="abc", out="again")
    assert first.sample("a").elements.equals(second.sample("z").elements)
    assert np.array_equal(first.sample("a").activity, second.sample("z").activity)


def test_peak_files_on_any_scale_give_one_activity(run_sheet, simulated, tmp_path):
    regions = table(simulated / "regions.bed")
    for name, scale in ("a", 1), ("b", 64):
        columns = {"name": pl.lit("."), "score": 0, "strand": pl.lit("."), "signal": scale * pl.col("type1")}
        peaks = regions.select("#chrom", "start", "end", **columns, p=-1, q=-1, summit=-1)
        peaks.write_csv(tmp_path / f"{name}.txt", separator="\t", include_header=False)
    results = run_sheet("a,dnase,a.txt", "b,dnase,b.txt", elements="shared", models="abc", export="abc")
    assert np.array_equal(results.sample("a").activity, results.sample("b").activity)
    assert results.record("a")["facts"]["reads"]["dnase"]["source"] == "peaks"
    strongest = regions.sort("type1").tail(50).rename({"#chrom": "chrom"})
    sample = results.sample("a")
    assert sample.activity[overlaps_any(sample.elements, strongest)].min() > np.median(sample.activity)


@pytest.fixture
def bigwig(simulated, tmp_path):
    regions = table(simulated / "regions.bed")
    sizes = {"chr1": 4_800_000, "chr2": 4_000_000, "chr3": 3_200_000}
    pybigtools.open(str(tmp_path / "s.bw"), "w").write(
        sizes, regions.select("#chrom", "start", "end", "type1").iter_rows()
    )
    return regions


def test_a_bigwig_works_with_given_peaks(run_sheet, simulated, bigwig):
    results = run_sheet(
        f"s,dnase,s.bw,{simulated}/regions.bed",
        header="sample,assay,file,peaks",
        normalisation="none",
        qnorm_reference=None,
    )
    np.testing.assert_allclose(results.sample("s").activity, 1e6 * bigwig["type1"] / bigwig["type1"].sum(), rtol=1e-5)


def test_a_bigwig_without_peaks_is_refused(run_sheet, bigwig):
    with pytest.raises(InputError, match=r"s\.bw: a bigWig holds no reads"):
        run_sheet("s,dnase,s.bw")


def test_bulk_samples_can_share_elements(simulated, references, tmp_path):
    shared = run(tmp_path, input=simulated / "samples.csv", **references, elements="shared")
    elements = shared.sample("type1").elements
    assert {shared.record(name)["elements"] for name in shared.samples} == {"shared"}
    assert overlaps_any(table(simulated / "truth/links.tsv"), elements).all()
    assert (elements["end"] - elements["start"]).median() == 500


def test_expression_decides_which_genes_are_reported(run_sheet, write):
    expression = write("tpm.tsv", "".join(f"GENE{number}\t{5 * (number <= 10)}\n" for number in range(1, 295)))
    results = run_sheet("s,atac,ATAC", expression=expression, only_expressed_genes=True)
    assert set(results.scan_links().collect()["gene_name"]) == {f"GENE{number}" for number in range(1, 11)}
    assert results.gene_table("s")["abc_status"].value_counts().sort("count").rows() == [
        ("linked", 10),
        ("not expressed", 284),
    ]


def test_each_sample_can_have_its_own_contacts(run_sheet, simulated):
    results = run_sheet(
        f"a,atac,ATAC,{simulated}/contacts", "b,atac,ATAC,", header="sample,assay,file,contacts", elements="shared"
    )
    sources = results.scan_links(model="gabc").select("sample", "contact_source").unique().sort("sample").collect()
    assert sources.rows() == [("a", "map"), ("b", "distance")]
    assert [results.record(name)["models"]["abc"]["threshold"] for name in "ab"] == [0.021, 0.013]


def test_the_preset_brings_abcs_files_from_an_offline_folder(shared, write, tmp_path):
    inputs = shared / "expected/abc/inputs"
    sheet = write("s.csv", f"sample,assay,file\nk562,atac,{inputs}/atac.tagAlign.gz\n")
    results = run(tmp_path / "out", input=sheet, genome="hg38", reference_dir=shared / "data/reference", models="abc")
    assert (
        len(results.gene_table("k562"))
        == len((shared / "data/reference/hg38/CollapsedGeneBounds.hg38.bed").read_text().splitlines()) - 1
    )
    assert "HMOX1" in results.scan_links().filter(~pl.col("self_promoter")).collect()["gene_name"]


@pytest.fixture
def bad_files(simulated, write, tmp_path):
    write("cut.bam", (simulated / "reads/type1.atac.bam").read_bytes()[:50_000])
    lengths = {"chr1": 4_900_000, "chr2": 4_000_000, "chr3": 3_200_000}
    write_alignments(tmp_path / "other.bam", [("chr1", 5, "50M", 0)], lengths)
    write("even.tagAlign", "".join(f"chr1\t{at}\t{at + 50}\tN\t0\t+\n" for at in range(1000, 4_000_000, 100)))
    (tmp_path / "link.bed").symlink_to("even.tagAlign")
    write("p.txt", "chr1\t500\t900\t.\t0\t.\t2.5\t-1\t-1\t-1\n")
    write("far.tagAlign.gz", gzip.compress(b"chr1\t9000000\t9000050\tN\t0\t+\n"))
    promoters = table(simulated / "regions.bed").rename({"#chrom": "chrom"})
    genes = pl.read_csv(simulated / "genes.gtf", separator="\t", has_header=False, quote_char=None)
    start = genes.filter(genes[:, 6] == "+")[0, 3]
    write("promoter.bed", f"{promoters['chrom'][0]}\t{start - 50}\t{start + 50}\n")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["s,atac,gone.bam"], r"sheet.csv, line 2: there is no file .*gone.bam"),
        (["s,atac,cut.bam"], r"cut.bam: .*cut short"),
        (
            ["s,atac,ATAC", "s,h3k27ac,other.bam"],
            r"chr1 is 4,900,000 bases long in .*other.bam .* different assemblies",
        ),
        (["s,atac,ATAC", "s,h3k27ac,far.tagAlign.gz"], r"far.tagAlign.gz reaches position .* different assemblies"),
        (["s,atac,even.tagAlign"], r"the sample s has no peak"),
        (["s,atac,ATAC,promoter.bed"], r"s: every peak is at a promoter"),
        (["s,atac,ATAC", "s,dnase,MARK"], r"line 3: s has both DNase and ATAC"),
        (["s,atac,ATAC", "s,atac,ATAC"], r"line 3: this file is listed twice"),
        (["s,atac,even.tagAlign", "s,atac,link.bed"], r"line 3: this file is listed twice, also as .*even.* line 2"),
        (["s,atac,ATAC", "s,atac,p.txt"], r"Move the peak file to the sheet's column 'peaks'"),
        (["s,atac,ATAC", "t,,,promoter.bed"], r"line 3: there is no sample or group 't'"),
    ],
)
def test_bad_input_gives_one_clear_message_and_no_output(run_sheet, bad_files, tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        run_sheet(*rows, header="sample,assay,file,peaks")
    assert not (tmp_path / "out").exists()


def test_a_resolution_that_the_map_lacks_is_refused_before_any_work(shared, tmp_path):
    data = shared / "data"
    inputs = {
        "regions": data / "k562-chr22/regions.bed",
        "annotation": data / "annotation/gencode.v44.chr22.hg38.gtf.gz",
    }
    with pytest.raises(InputError, match=r"no resolution of 1000 bp\. It has: 5000, 10000"):
        run(tmp_path, **inputs, contacts=data / "derived/chr22.hg38.mcool", contact_resolution=1000)
