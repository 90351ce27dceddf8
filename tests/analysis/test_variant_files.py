import polars as pl
import pysam
import pytest

from cislink.analysis.eqtl.eqtl_files import read_eqtls
from cislink.analysis.variants import variant_files
from cislink.base.errors import InputError
from cislink.base.progress import keeping_warnings
from tests.support.variants import assembly, genes_on, read_variants, variants_for

VCF = "##fileformat=VCFv4.4\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
CATALOG = "STUDY\tCHR_ID\tCHR_POS\tSTRONGEST SNP-RISK ALLELE\tSNPS\n"
TABLES = {
    "REGENIE": "CHROM GENPOS ID ALLELE0 ALLELE1 INFO\n2 700 rs1 A G 0.9\n11 90 rs2 C T 1\n",
    "BOLT-LMM": "SNP\tCHR\tBP\tGENPOS\nrs1\t2\t700\t0.3\nrs2\t11\t90\t0.1\n",
    "assoc": " CHR   SNP    BP  A1   P\n   2   rs1   700   A  NA\n  11   rs2    90   C 0.1\n",
    "bim": "2\trs1\t0\t700\tA\tG\n0\trs9\t0\t0\tA\tG\n11\trs2\t0.25\t90\tC\tT\n",
    "pvar": "#CHROM\tPOS\tID\tREF\tALT\n2\t700\trs1\tA\tG\n11\t90\trs2\tC\tT\n",
    "summary statistics": "chromosome\tbase_pair_location\tvariant_id\trsid\n2\t700\tx\trs1\n11\t90\ty\trs2\n",
    "IDs": "variant\trsid\tpip\n2:700:A:G\trs1\t0.9\n11_90_C_T\trs2\t0.1\n",
    "IDs last": "rsid,pip,place\nrs1,0.9,2:700\nrs2,0.1,11-90-C-T\n",
    "from R": '"CHR" "BP" "SNP"\n"1" 2 700 "rs1"\n"2" 11 90 "rs2"\n',
    "no header": "rs1 2 700\nrs2 11 90\n",
    "VCF rows": "2\t700\trs1\tA\tG\n11\t90\trs2\tC\tT\n",
    "titled BED": "name,end,start,chr\nrs1,700,699,2\nrs2,90,89,11\n",
    "BED start as position": "chr,start,end,rsid,position\n2,699,700,rs1,699\n11,89,90,rs2,89\n",
    "beside a locus": "chr,start,end,rsid,position\n2,600,900,rs1,700\n11,50,99,rs2,90\n",
    "EPACTS": "#CHROM\tBEG\tID\n2\t700\trs1\n11\t90\trs2\n",
    "ANNOVAR": "Chr\tStart\tEnd\tRef\tAlt\tID\n2\t700\t700\tA\tG\trs1\n11\t90\t90\tC\tT\trs2\n",
    "GWAS Catalog": CATALOG + "A b\t2 x 11\t700 x 90\trs1-A x rs2-C\trs1 x rs2\nC\t\t\tHLA-B*57\tHLA-B*57\n",
    "haplotypes": CATALOG + "A b\t2;11\t700;90\trs1-A; rs2-C\trs1; rs2\nC\t2\t700\trs1-?\trs1\n",
}


@pytest.mark.parametrize("form", TABLES)
def test_tables_as_tools_write_them(write, form):
    assert read_variants(write("v.txt", TABLES[form])).rows() == [("2", 699, 700, "rs1"), ("11", 89, 90, "rs2")]


def test_a_list_of_ids_covers_each_reference_allele_and_counts_the_rest(write):
    with keeping_warnings() as warnings:
        variants = read_variants(write("v.txt", "chr6:100:TTAC:T\nrs5\nchrX:7\n"))
    assert variants.rows() == [("chr6", 99, 103, "chr6:100:TTAC:T"), ("chrX", 6, 7, "chrX:7")]
    assert warnings == ["v.txt: 1 of 3 rows have no position and are left out."]


@pytest.mark.parametrize(
    ("alt", "info", "end"),
    [
        ("<DEL>", "SVLEN=5000;SVCLAIM=D", 6000),
        ("<DEL>,<DUP:TANDEM>", "SVLEN=-50,700", 1700),
        ("<INV>", "END=2500", 2500),
        ("<INS>", "SVLEN=5000", 1000),
        ("A]2:8000]", "CHR2=2;END=8000", 1000),
        ("<TRA>", "CHR2=2;END=8000", 1000),
        ("G,<NON_REF>", "DP=5", 1000),
    ],
)
def test_structural_variants_reach_as_far_as_the_specification_says(write, alt, info, end):
    blocks = "".join(f"1\t5\t.\tA\t{mark}\t.\t.\tEND=900\n" for mark in ("<NON_REF>", "<*>", "."))
    path = write("v.vcf", f"{VCF}{blocks}1\t1000\tv\tA\t{alt}\t.\t.\t{info}\n")
    assert read_variants(path).rows() == [("1", 999, end, "v")]


@pytest.mark.parametrize(
    ("genome", "expected"),
    [(["chr1", "chrX", "chrY"], ["chrX", "chrY", "chrX"]), (["chr23", "chr29", "chrX"], ["chr23", "24", "25"])],
)
def test_23_is_x_only_where_there_is_no_chromosome_23(write, genome, expected):
    variants = variants_for(write("v.txt", "CHR BP\n23 5\n24 6\n25 7\n"), genes_on(*genome))
    assert variants.sort("end")["chrom"].to_list() == expected


@pytest.mark.parametrize(
    "text",
    ["CHROM POS ID\n1 50 chr1_50_G_A_b38\n", "chr1_50_G_A_b38\n", "chr pos_hg38\n1 50\n", CATALOG + "A\t1\t50\tx\tx\n"],
)
def test_a_file_that_names_another_assembly_is_refused(write, text):
    path = write("v.txt", text)
    with pytest.raises(InputError, match=r"hg38.*hg19"):
        variants_for(path, genes_on("chr1"), assembly("hg19"))
    for known in (assembly("hg38"), assembly("hg19", trusted=True)):
        assert variants_for(path, genes_on("chr1"), known)["end"].to_list() == [50]


def test_lifted_positions_may_keep_their_old_ids(write):
    path = write("v.txt", "CHROM POS ID\n1 70 chr1_50_G_A_b38\n")
    assert variants_for(path, genes_on("chr1"), assembly("hg19"))["end"].to_list() == [70]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("CHR BP\n1 249000000\n", "only 248,956,422 bases long"),
        ("rsid\nrs1\nrs2\n", "no positions"),
        ("CHR N SNP\n1 500 rs1\n1 500 rs2\n", "CHROM and POS"),
        ("CHR BP\n" + "1 5\n" * 4, "more than 3 variants"),
    ],
)
def test_refusals(write, monkeypatch, text, message):
    monkeypatch.setattr(variant_files, "MOST_VARIANTS", 3)
    with pytest.raises(InputError, match=message):
        variants_for(write("v.txt", text), genes_on("chr1"), assembly("hg38"))


def test_a_bgzip_vcf_without_its_end_block_is_refused(tmp_path):
    path = tmp_path / "v.vcf.gz"
    with pysam.BGZFile(str(path), "wb") as file:
        file.write(f"{VCF}1\t5\t.\tA\tG\t.\t.\t.\n".encode())
    path.write_bytes(path.read_bytes()[:-28])
    with pytest.raises(InputError, match="cut short"):
        read_variants(path)


def test_eqtls_as_parquet(tmp_path):
    table = {"phenotype_id": ["G1.2", "G2.1"], "variant_id": ["chr1_50_G_A_b38", "chrX_9_T_C_b38"], "pip": [0.9, 0.1]}
    pl.DataFrame(table).write_parquet(tmp_path / "e.parquet")
    assert read_eqtls(tmp_path / "e.parquet", least_probability=0.5).rows() == [("chr1", 50, "G1.2")]
