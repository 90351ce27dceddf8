import contextlib
import gzip

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cislink.analysis.compare.gene_sets import read_gene_sets
from cislink.analysis.eqtl.eqtl_files import read_eqtls
from cislink.base.errors import InputError
from cislink.commands.variants import run
from cislink.predictors.opening import open_model
from tests.support import runs
from tests.support.simulated_runs import bare_run, simulated_run
from tests.support.variants import read_variants

HEADER = "##fileformat=VCFv4.2\n##command=annotate -c ID,CHROM,POS,REF\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
VCF = HEADER + "1\t10\trs1\tA\tG,T\t.\t.\tCIEND=99\n1\t20\t.\tACG\tA\t.\t.\t.\n2\t5\tsv\tA\t<DEL>\t.\t.\tX;END=50\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("v.vcf", VCF),
        ("v.vcf.gz", gzip.compress(VCF.replace("\n", "\r\n").encode(), mtime=0)),
        ("v.bed", "track name=x\n2 4 50 sv\n1 9 10 rs1\n1 9 10 rs1\n1 19 22 .\n"),
        ("v.csv", "Hits\n\nSNP;Chr;BP;Ref;Info\nrs1;1;10;A;\n;1;20;ACG;\nsv;2;5;A;END=50\n"),
    ],
    ids=["vcf", "gzip", "bed", "table"],
)
def test_each_format_gives_the_same_variants(write, name, content):
    assert read_variants(write(name, content)).rows() == [
        ("1", 9, 10, "rs1"),
        ("1", 19, 22, "1:20"),
        ("2", 4, 50, "sv"),
    ]


def test_links_are_those_whose_element_holds_the_variant(simulated):
    results = bare_run(simulated)
    links = results.scan_links(model="gabc").collect().cast({pl.Categorical: pl.String})
    pairs = read_variants(simulated / "variants.vcf").join(links, on="chrom")
    expected = pairs.filter(pl.col("start").is_between("start_right", "end_right", "left"))
    found, columns = (
        run(results, None, simulated / "variants.vcf", model="gabc", gene_types="all"),
        ["sample", "variant", "gene_id", "score"],
    )
    assert sorted(found.links[columns].rows()) == sorted(expected[columns].rows()) != []
    best = expected.group_by("variant").agg(pl.col("score").max())
    assert dict(found.variants.drop_nulls("best_score")["variant", "best_score"].rows()) == dict(best.rows())


def test_every_variant_gets_a_status_and_edges_are_exact(simulated, write):
    results = bare_run(simulated)
    chrom, start, end = results.scan_links(["type1"], "gabc").select("chrom", "start", "end").collect().row(0)
    places = [(chrom.removeprefix("chr"), at) for at in (start, start + 1, end, end + 1)] + [("Un", 5)]
    found = run(results, None, write("v.tsv", "chrom\tpos\n" + "".join(f"{name}\t{at}\n" for name, at in places)))
    statuses = ["in no element", "linked", "linked", "in no element", "on a chromosome without genes"]
    assert found.variants["status"].to_list() == statuses
    assert "1 of the 5 variants" in found.notes[0]


def variant_in_each_element(results, write):
    elements = results.sample("type1").elements
    return write("v.tsv", elements.select("chrom", pos="end").write_csv())


def test_a_variant_counts_only_where_its_element_is_active(simulated, write, tmp_path):
    regions = pl.read_csv(simulated / "regions.bed", separator="\t").head(40)
    regions = regions.with_columns(type1=pl.int_range(pl.len()) % 2, type2=1, type3=pl.int_range(pl.len()) % 4)
    inputs = {"regions": str(write("r.bed", regions.write_csv())), "annotation": str(simulated / "genes.gtf")}
    results = runs.run(tmp_path / "results", **inputs, models=["gabc"], report=False)
    assert run(results, None, variant_in_each_element(results, write)).summary["in_elements"].to_list() == [20, 40, 30]


def test_the_best_sample_has_the_strongest_link_to_the_best_gene(simulated, write):
    results = bare_run(simulated)
    found = run(results, None, variant_in_each_element(results, write), model="gabc")
    best = found.variants.select("variant", "best_sample", gene_id="best_gene_id")
    links = found.links.cast({pl.Enum: pl.String}).join(best, on=["variant", "gene_id"])
    strongest, highest = (links.sort(name).unique("variant", keep="last") for name in ("strength", "score"))
    assert (strongest["sample"] == strongest["best_sample"]).all()
    assert (highest["sample"] != highest["best_sample"]).any()


@pytest.mark.parametrize("model", ["gabc", "abc"])
def test_an_element_without_links_gets_its_best_pair_below_the_threshold(simulated, write, model):
    results = bare_run(simulated)
    found = run(
        results, None, variant_in_each_element(results, write), model=model, samples=["type1"], gene_types="all"
    )
    pairs = open_model(results, results.sample("type1"), model).table().filter(pl.col("score") > 0)
    unlinked = pairs.filter(~pl.col("linked").any().over("element")).group_by("chrom", "end").agg(pl.col("score").max())
    weak = found.variants.drop_nulls("weak_score").join(unlinked, on=["chrom", "end"], how="full")
    assert len(weak) > 10
    assert weak["weak_score"].to_list() == pytest.approx(weak["score"].to_list())
    assert (found.loci.filter(status="below the threshold", rank=1)["score"].sort() == weak["weak_score"].sort()).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "0 variants"),
        ("", "0 variants"),
        (VCF + "1\tten\trs1\tA\tG\t.\t.\t.\n", "line 7: column 2"),
        ("chr7\t5\t6\n", "no chromosome in common"),
        ("##contig=<ID=1,length=1000>\n" + VCF, "different assemblies"),
        ("rs1\nrs2\n", "line 1: this is a list of rsIDs. It has no positions"),
    ],
)
def test_unusable_variants_are_refused(simulated, write, text, message):
    with pytest.raises(InputError, match=message):
        run(bare_run(simulated), None, write("v.vcf", text))


@pytest.mark.parametrize(
    ("reader", "start"),
    [
        (read_variants, HEADER),
        (read_variants, ""),
        (read_gene_sets, ""),
        (read_eqtls, ""),
        (read_eqtls, "GENE\teQTL\n"),
    ],
)
@given(words=st.lists(st.sampled_from([*'\t\t\t\n,;"|#1', "chr1_5", "G:1@T=1", "END=9", "99"]), max_size=30))
def test_any_text_is_read_or_refused(tmp_path_factory, reader, start, words):
    path = tmp_path_factory.getbasetemp() / "fuzzed.txt"
    path.write_text(start + "".join(words))
    with contextlib.suppress(InputError):
        assert reader(path).null_count().row(0)[0] == 0


def test_mechanisms_follow_the_least_effect(simulated):
    usual, lower, higher = (
        run(simulated_run(simulated), None, simulated / "variants.vcf", fasta=simulated / "genome.fa", min_effect=least)
        for least in (1, 0, 50)
    )
    assert lower.mechanisms["effect"].abs().min() < 1 <= usual.mechanisms["effect"].abs().min()
    assert higher.mechanisms.is_empty()
