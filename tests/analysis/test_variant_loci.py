import json

import polars as pl
import pytest

from cislink.base.errors import InputError
from cislink.commands.variants import run
from tests.support.variants import tsv

ABC = tsv(
    "chr start end name class TargetGene TargetGeneTSS ABC.Score.Numerator ABC.Score CellType",
    "chr1 100 200 genic|chr1:50-250 genic A 1000 5 0.3 liver",
    "chr1 100 200 genic|chr1:50-250 genic A 1000 1 0.4 blood",
    "chr1 100 200 genic|chr1:50-250 genic MIR1 150 9 0.9 blood",
    "chr1 300 400 genic|chr1:300-400 genic B 2000 2 0.5 blood",
    "chr1 300 400 genic|chr1:300-400 genic A 1000 2 0.1 blood",
    "chr1 500 600 genic|chr1:500-600 genic C 3000 2 0.8 blood",
    "chr1 2800 2900 genic|chr1:2800-2900 genic C 3000 2 0.01 liver",
)
SETS = tsv(
    "trait credible_set chr pos rsid pip Coding score note",
    "T s1 1 150 v1 0.75 FALSE 7 007",
    "T s1 1 350 v2 0.2 TRUE 8 =x",
    "T s1 1 550 v3 0.05 FALSE 9 -",
    "T s2 1 2850 v4 1 FALSE 1 -",
    "T s3 1 2100 v5 1 FALSE 1 -",
    "U s1 1 150 v1 1 FALSE 1 -",
)
GENES = [("A", 1000, "protein_coding"), ("B", 2000, "protein_coding"), ("C", 3000, "protein_coding")]
GTF = "".join(
    f'chr1\tx\tgene\t{at}\t{at + 500}\t.\t+\t.\tgene_id "id{name}"; gene_name "{name}"; gene_type "{kind}";\n'
    for name, at, kind in [("MIR1", 150, "miRNA"), *GENES]
)


@pytest.fixture
def analyse(write):
    def analysed(outdir=None, links=ABC, **options):
        options = {"annotation": write("genes.gtf", GTF), "threshold": 0.015} | options
        return run(None, outdir, write("sets.tsv", SETS), links=write("links.tsv", links), **options)

    return analysed


def test_genes_rank_by_their_best_link_among_probable_variants(analyse):
    loci = analyse().loci.filter(trait="T")
    assert loci[
        "credible_set", "rank", "gene_name", "status", "samples", "variants", "nearest_gene", "coding"
    ].rows() == [
        ("s1", 1, "B", "linked", "blood", "v2", "A", True),
        ("s1", 2, "A", "linked", "liver,blood", "v1,v2", "A", True),
        ("s1", 3, "C", "linked, low PIP", "blood", "v3", "A", True),
        ("s2", 1, "C", "below the threshold", "liver", "v4", "C", False),
        ("s3", None, None, "in no element", None, None, "B", False),
    ]
    assert loci["score"][:4].to_list() == pytest.approx([0.5, 0.4, 0.8, 0.01])
    assert loci["pip_score"][:4].to_list() == pytest.approx([0.2 * 0.5, 0.75 * 0.4 + 0.2 * 0.1, 0.05 * 0.8, 0.01])
    assert loci["best_sample", "element_start", "element_end"].row(1) == ("liver", 50, 250)


@pytest.mark.parametrize(
    ("options", "top"),
    [
        ({"min_pip": 0}, "C"),
        ({"gene_types": "all"}, "MIR1"),
        ({"gene_types": ["mirna"]}, "MIR1"),
        ({"samples": ["liver"]}, "A"),
        ({"annotation": None}, "B"),
    ],
)
def test_options_change_the_top_gene(analyse, options, top):
    assert analyse(**options).loci.filter(trait="T", credible_set="s1")["gene_name"][0] == top


def test_a_gene_list_replaces_the_default_types(analyse, write):
    found = analyse(gene_list=write("genes.txt", "MIR1\n"))
    assert set(found.links["gene_name"]) == {"MIR1"}
    second = found.variants.filter(variant="v2")
    assert second["status", "other_gene"].row(0) == ("linked only to non-candidate genes", "B")


def test_the_files_keep_the_users_columns_as_text(analyse, tmp_path):
    analyse(tmp_path / "out")
    table = pl.read_csv(tmp_path / "out/variants.tsv.gz", separator="\t", infer_schema=False)
    assert table["variant", "trait", "score", "note"].rows()[:3] == [
        ("v1", "T", "7", "007"),
        ("v1", "U", "1", "-"),
        ("v2", "T", "8", "'=x"),
    ]
    assert "protein-coding genes" in json.loads((tmp_path / "out/analysis.json").read_text())["method"]


@pytest.mark.parametrize(
    "links",
    [
        tsv(
            "#chr start end TargetGene TargetGeneEnsemblID CellType ABC.Score Score",
            "chr1 100 200 A idA liver 0.02 0.6",
        ),
        "# SampleSummaryShort: liver\n"
        + tsv("ElementChr ElementStart ElementEnd GeneSymbol GeneEnsemblID Score", "1 100 200 A idA 0.6"),
    ],
    ids=["rE2G", "IGVF"],
)
def test_other_formats_of_links(analyse, links):
    row = analyse(links=links).loci["gene_name", "gene_id", "best_sample", "score"].row(0)
    assert row == ("A", "idA", "liver", pytest.approx(0.6))


def test_links_of_two_models_are_not_mixed(write):
    links = [write("abc.tsv", ABC), write("e2g.tsv", ABC.replace("ABC.Score\t", "E2G.Score\t"))]
    with pytest.raises(InputError, match=r"mix the scores ABC\.Score and E2G\.Score"):
        run(None, None, write("sets.tsv", SETS), links=links)


def test_chromosome_23_finds_the_links_on_x(write):
    variants, links = write("v.tsv", tsv("CHR BP", "23 150")), write("links.tsv", ABC.replace("chr1", "chrX"))
    assert run(None, None, variants, links=links).variants["best_gene_name"].to_list() == ["A"]


def test_variants_outside_all_sets_get_links_but_no_rank(write):
    found = run(None, None, write("v.tsv", tsv("CHR BP pip cs", "1 150 0.01 -1")), links=write("links.tsv", ABC))
    assert (len(found.links), len(found.loci), len(found.enrichment)) == (2, 0, 0)
    assert "in no credible set" in found.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gene_types": "protein_codin"}, "Did you mean 'protein_coding'"),
        ({"gene_types": "protein_coding", "annotation": None}, "gives no gene types"),
        ({"samples": ["livre"]}, "Did you mean 'liver'"),
        ({"min_pip": 10}, "--min-pip must be from 0 to 1"),
        (
            {"links": ABC + tsv("chr1 1 2 x genic A 1000 1 0.0001 liver") * 100, "threshold": None},
            "all candidate pairs",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(analyse, options, message):
    with pytest.raises(InputError, match=message):
        analyse(**options)


def test_all_58_sets_get_the_top_gene_of_nasser_et_al(shared):
    expected = shared / "expected/abc-max"
    options = {"links": expected / "links.131_biosamples.hg19.tsv.gz", "gene_list": expected / "genes.txt"}
    top = run(None, None, shared / "data/gwas/IBD.Huang2017.hg19.tsv", **options).loci.filter(rank=1)
    paper = pl.read_csv(expected / "top_genes.tsv", separator="\t")
    both = paper.join(top, left_on="CredibleSet", right_on="credible_set")
    assert (len(both), len(top)) == (58, 65)
    assert both["gene_name"].to_list() == both["TargetGene"].to_list()
