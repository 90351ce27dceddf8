import contextlib

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cislink.base import limits
from cislink.base.errors import InputError
from cislink.elements.expression import column_of, expression_of, read_expression
from cislink.genome.annotation import read_genes
from cislink.genome.gene_names import read_gene_names

GENES = pl.DataFrame(
    {
        "gene_id": ["ENSG01.4", "ENSG02.1", "ENSG03.2"],
        "gene_name": ["A", "B", "C"],
        "transcript_ids": [["ENST1.2", "transcript:ENST2"], ["B.2"], []],
    }
)
TPM = np.random.default_rng(0).lognormal(1, 2, 6000)
TPM *= 1e6 / TPM.sum()


def genome_wide(values):
    return "gene\tliver\n" + "".join(f"G{number}\t{value:.9g}\n" for number, value in enumerate(values))


@pytest.mark.parametrize(
    "content",
    [
        "A\t1.5\nB\t0\n",
        "A 1.5\r\n\r\nB 0\r\nA 0.5",
        "A\t1.5\nC\tNA\nB\t0\n",
        "C\t\nA\t1.5\nB\t0\n",
        "Liver, day 3\n\nGene;Value\nA;1,5\nB;0\n;\n",
        "gene_id\ttranscript_id(s)\tlength\tTPM\tFPKM\nENSG01.9\tT1,T2\t99\t1.5\t7\nENSG02\tT3\t50\t0\t7\n",
        "Name\tLength\tEffectiveLength\tTPM\tNumReads\nENSG01\t9\t8\t1.5\t3\nENSG02\t9\t8\t0\t3\n",
        '"","gene","tpm"\n"1","A",1.5\n"2","B",0\n',
        "who\tliver\n1\tA\t1.5\n2\tB\t0\n",
        "liver,gene\n1.5,A\n0,B\n",
        "liver\nA\t1.5\nB\t0\n",
        "gene_id\tgene_name\tliver\nENSG01\tA\t1.5\nENSG02\tB\t0\n",
        "#1.2\n2\t1\nName\tDescription\tliver\nENSG01\tA\t1.5\nENSG02\tB\t0\n",
        "gene\tchr\tstart\tEntrez ID\tliver\nA\t1\t500\t77\t1.5\nB\t2\t900\t78\t0\n",
        "transcript_id\tgene_id\tlength\tTPM\tIsoPct\nT1\tA\t9\t1\t67\nT2\tA\t9\t0.5\t33\nT3\tB\t9\t0\t0\n",
        "target_id\ttpm\nENST1.1|ENSG01.2|x|\t1\nENST2.1|ENSG01.2|x|\t0.5\nENST3.1|ENSG02.2|x|\t0\n",
        "Name\tLength\tTPM\tNumReads\nENST1.7\t9\t1\t5\nENST2\t9\t0.5\t5\nB.2\t9\t0\t0\nB.3\t9\t4\t1\n",
    ],
)
def test_tables_as_tools_and_people_save_them(write, content):
    values, _ = expression_of(GENES, read_expression(write("table", content)))
    np.testing.assert_array_equal(values, [1.5, 0, np.nan])


@pytest.mark.parametrize("header", ["gene,0,1", ",0,1", "x,y", '"0","1"'])
def test_one_column_a_sample(write, header):
    table = read_expression(write("table", f"{header}\nA,1,2\nb,3,4\nZ,5,6\n"))
    values, rate = expression_of(GENES, table, header.strip('"')[-1])
    np.testing.assert_array_equal(values, [2, 4, np.nan])
    assert rate == 2 / 3


@pytest.mark.parametrize(
    ("header", "samples"),
    [("Gene,Tissue,TPM", "ab"), ("gene,organ,value", "ab"), ("gene,cluster,mean", "01"), ("gene,sample,nTPM", "ab")],
)
def test_a_long_table_gives_each_sample_its_own_rows(write, header, samples):
    content = "{}\nA,{},90\nA,{},0.2\nB,{},3\nB,{},45\nC,{},1\n".format(header, *samples * 3)
    np.testing.assert_array_equal(
        expression_of(GENES, read_expression(write("t", content)), samples[1])[0], [0.2, 45, np.nan]
    )


@pytest.mark.parametrize(
    "content",
    [
        "# Program\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tl.bam\nA\t1\t1\t9\t+\t100\t1\nB\t1\t1\t9\t+\t200\t6\n",
        "A\t1\nB\t3\n__no_feature\t70\n__ambiguous\t5\n",
        "N_unmapped\t9\t9\t9\nN_noFeature\t9\t50\t9\nA\t90\t1\t10\nB\t30\t0\t30\n",
        "N_unmapped\t9\t9\t9\nN_noFeature\t9\t50\t9\nA\t10\t7\t3\nB\t30\t12\t18\n",
        "gene,counts\nA,1\nB,3\nTotal,4\n",
        "gene,liver\nA,1000000\nB,3000000\n",
    ],
)
def test_read_counts_are_scaled_to_a_million(write, content):
    np.testing.assert_allclose(expression_of(GENES, read_expression(write("t", content)))[0], [25e4, 75e4, np.nan])


@pytest.mark.parametrize(
    ("lengths", "expected"),
    [
        (("100", "200", "NA"), [25e4, 75e4, np.nan]),
        (("100", "200", "0"), [25e4, 75e4, 0]),
        (("NA",) * 3, [1e5, 6e5, 3e5]),
    ],
)
def test_a_missing_length_does_not_silence_a_gene(write, lengths, expected):
    content = "gene,length,counts\nA,{},1\nB,{},6\nC,{},3\n".format(*lengths)
    np.testing.assert_allclose(read_expression(write("t", content))["counts"], expected)


@pytest.mark.parametrize("values", [TPM, np.log2(TPM + 1), np.log1p(TPM), TPM / 100, TPM * 31.7])
def test_a_whole_genomes_values_show_their_unit(write, values):
    np.testing.assert_allclose(read_expression(write("t", genome_wide(values)))["liver"], TPM, rtol=1e-5)


def test_shallow_counts_are_scaled_up(write):
    counts = np.round(TPM / 10)
    np.testing.assert_allclose(read_expression(write("t", genome_wide(counts)))["liver"], counts * 1e6 / counts.sum())


def test_a_table_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(limits, "EXPRESSION_ROWS", 2)
    with pytest.raises(InputError, match="more than 2 rows"):
        read_expression(write("t", "A\t1\nB\t1\nC\t1\n"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(genome_wide(np.log2(TPM + 1) / 3), "look like logarithms", id="unknown logarithms"),
        pytest.param(genome_wide(np.round(TPM[:200])), "like read counts", id="counts of some genes"),
        ("gene,log2_value\nA,1.5\nB,2\n", "look like logarithms"),
        ("A\t1\nA\t2\nB\t1\nB\t3\n", "most genes have several rows"),
        ("", "is empty"),
        ("A\nB\n", "line 1: expected rows with a gene"),
        ("A\t1\nB\t-2\n", "line 2: column 2"),
        ("A\t1\nB\t2\nC\tlots\n", "line 3: column 2"),
        ("gene\tx\tx\nA\t1\t2\n", "two columns are named 'x'"),
        ("gene\tLivers\tlung\nA\t1\t2\n", "Did you mean 'Livers'"),
        ("ENST01\t1\nENST02\t2\n", r"none of the 2 names .*ENST01.*ENSG01"),
    ],
)
def test_refusals(write, content, message):
    with pytest.raises(InputError, match=message):
        expression_of(GENES, read_expression(write("table", content)), "liver")


@given(st.lists(st.sampled_from(["A", "gene", "TPM", "1", "2.5", "NA", "\t", "\t", ",", " ", "\n", "\n", "#", '"'])))
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, parts):
    path = tmp_path_factory.mktemp("fuzz") / "table"
    path.write_text("".join(parts))
    with contextlib.suppress(InputError):
        assert set(read_expression(path).drop("name").dtypes) == {pl.Float64}


@pytest.mark.parametrize(
    ("name", "rows", "gene", "value"),
    [("K562.ENCFF934YBO.TPM.txt.gz", 57_820, "DPM1", 121.36), ("INVOKE.S001S712.TPM.chr1.txt", 5116, "SCYL3", 0.68)],
)
def test_real_tables(shared, name, rows, gene, value):
    genes = read_genes(shared / "data/reference/hg38/CollapsedGeneBounds.hg38.bed")
    table = read_expression(shared / "data/expression" / name)
    assert len(table) == rows
    assert expression_of(genes, table)[0][genes["gene_name"].index_of(gene)] == value


def test_the_first_listed_gene_is_no_header(write):
    assert read_gene_names(write("names", "AARS\r\n\r\nABCF1 ")).to_list() == ["AARS", "ABCF1"]


def test_a_samples_column_is_found_in_any_letter_case(write):
    assert column_of(read_expression(write("tpm.csv", "gene,Heart,Liver\nA,1,2\n")), "liver") == "Liver"


def test_points_that_mark_thousands_are_not_read_as_decimals(write):
    with pytest.raises(InputError, match=r"line 3: .*thousands separator"):
        read_expression(write("counts.csv", "gene;counts\nA;950\nB;1.200\nC;87\n"))
