import contextlib
import gzip

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cislink.analysis.eqtl_files import read_eqtls
from cislink.analysis.gene_sets import read_gene_sets
from cislink.analysis.variant_files import read_variants
from cislink.analysis.variant_genes import variant_genes
from cislink.base.errors import InputError
from tests.support.simulated_runs import bare_run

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
    found, columns = variant_genes(results, simulated / "variants.vcf"), ["sample", "variant", "gene_id", "score"]
    assert sorted(found.links[columns].rows()) == sorted(expected[columns].rows()) != []
    best = expected.group_by("variant").agg(pl.col("score").max())
    assert dict(found.variants.drop_nulls()["variant", "best_score"].rows()) == dict(best.rows())


def test_every_variant_gets_a_status_and_edges_are_exact(simulated, write):
    results = bare_run(simulated)
    chrom, start, end = results.scan_links(["type1"], "gabc").select("chrom", "start", "end").collect().row(0)
    places = [(chrom.removeprefix("chr"), at) for at in (start, start + 1, end, end + 1)] + [("Un", 5)]
    found = variant_genes(results, write("v.tsv", "chrom\tpos\n" + "".join(f"{name}\t{at}\n" for name, at in places)))
    statuses = ["in no element", "linked", "linked", "in no element", "on a chromosome without genes"]
    assert found.variants["status"].to_list() == statuses
    assert "1 of the 5 variants" in found.notes[0]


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
        variant_genes(bare_run(simulated), write("v.vcf", text))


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
