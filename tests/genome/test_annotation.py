import gzip

import polars as pl
import pytest

from cislink.base.errors import InputError
from cislink.base.progress import keeping_warnings
from cislink.genome.annotation import read_genes
from cislink.genome.gene_names import match_genes


def gtf(*rows):
    return "".join(
        f"chr1\tsim\t{kind}\t{start}\t{end}\t.\t-\t.\t{attributes}\n" for kind, start, end, attributes in rows
    )


NAMES = 'gene_id "G1"; gene_name "ONE";'
GENE = ("gene", 100, 900, NAMES)
TRANSCRIPTS = [("transcript", 100, end, f'{NAMES} transcript_id "T{end}";') for end in (900, 500)]
EXONS = [
    ("exon", s, e, f'transcript_id "{t}"; gene_name "ONE"; gene_id "G1"')
    for s, e, t in [(100, 200, "a"), (800, 900, "a"), (100, 500, "b")]
]
FORMS = {
    "complete": gtf(GENE, *TRANSCRIPTS, *EXONS),
    "no gene rows": gtf(*TRANSCRIPTS, *EXONS),
    "no transcript rows": gtf(GENE, *EXONS),
    "spaces for tabs": gtf(GENE, *TRANSCRIPTS).replace("\t", "  "),
    "saved by a spreadsheet": "".join(
        line.replace('"', '""').replace("\tgene_id", '\t"gene_id') + '"\n'
        for line in gtf(GENE, *TRANSCRIPTS).splitlines()
    ),
    "only exons": gtf(*EXONS),
    "gff3": "##gff-version 3\n"
    + gtf(
        ("chromosome", 1, 5000, "ID=chromosome:1"),
        ("gene", 100, 900, "ID=gene:G1;Name=%4FNE"),
        ("mRNA", 100, 900, "ID=transcript:a;Parent=gene:G1;Name=ONE-1"),
        ("lnc_RNA", 100, 500, "Parent=gene:G1;ID=transcript:b"),
        ("exon", 100, 200, "Parent=transcript:a"),
    )
    + "##FASTA\n>chr1\nACGT\n",
    "braker": gtf(("gene", 100, 900, "G1"), ("transcript", 100, 900, "G1.a"), *EXONS),
    "gtf2bed": "".join(
        f"chr1\t{start - 1}\t{end}\tG1\t.\t-\tsim\t{kind}\t.\t{attributes}\n"
        for kind, start, end, attributes in (GENE, *TRANSCRIPTS, *EXONS)
    ),
    "gff2bed": "".join(
        f"chr1\t99\t{end}\tx\t.\t-\tsim\t{kind}\t.\t{attributes}\n"
        for kind, end, attributes in [
            ("gene", 900, "ID=G1;Name=ONE"),
            ("mRNA", 900, "ID=a;Parent=G1"),
            ("mRNA", 500, "ID=b;Parent=G1"),
            ("exon", 200, "Parent=a"),
        ]
    ),
    "reordered table": "gene_id,strand,symbol,end,start,chr\nG1,-,ONE,900,99,chr1\nG1,-,ONE,500,99,chr1\n",
    "granges": "seqnames start end width strand gene_id gene_name\n"
    "1 chr1 100 900 801 - G1 ONE\n2 chr1 100 500 401 - G1 ONE\n",
    "bed": "chr1\t99\t900\tONE\t0\t-\tG1\tprotein_coding\nchr1\t99\t500\tONE\t0\t-\tG1\tprotein_coding\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_annotation_gives_the_same_gene(write, form):
    genes = read_genes(write("genes", FORMS[form]))
    assert genes.select("start", "end", "gene_id", "gene_name", "tss", "all_tss", "abc_tss").rows() == [
        (99, 900, "G1", "ONE", 900, [500, 900], 900)
    ]


def test_a_gene_without_a_name_takes_its_id(write):
    assert read_genes(write("a.gtf", gtf(("gene", 1, 9, 'gene_id "G";'))))["gene_name"].to_list() == ["G"]


def test_abc_takes_the_canonical_transcript_and_leaves_out_pseudogenes(write):
    canonical = ("transcript", 100, 400, f'{NAMES} tag "Ensembl_canonical";')
    pseudogene = ("gene", 2000, 3000, 'gene_id "P"; gene_type "processed_pseudogene";')
    genes = read_genes(write("a.gtf", gtf(GENE, *TRANSCRIPTS, canonical, pseudogene)))
    assert genes.select("abc_tss", "in_abc").rows() == [(400, True), (3000, False)]


def test_a_copy_on_another_chromosome_gets_its_own_id(write):
    genes = read_genes(write("a.gtf", gtf(GENE).replace("chr1", "chrY") + gtf(GENE).replace("chr1", "chrX")))
    assert genes["gene_id"].to_list() == ["G1", "G1_chrY"]


def test_a_row_without_a_gene_id_is_refused(write):
    with pytest.raises(InputError, match=r"line 2: .*gene_id"):
        read_genes(write("a.gtf", gtf(GENE, ("gene", 1, 9, 'name "x";'))))


def test_names_match_as_ids_symbols_and_unversioned_ids(write):
    genes = read_genes(write("a.gtf", gtf(GENE, ("gene", 2000, 3000, 'gene_id "ENSG01.7"; gene_name "Two";'))))
    names = pl.Series(["G1", "nothing", "ENSG01", "TWO", "ENSG01.2"])
    assert match_genes(names, genes).rows() == [(0, 0), (2, 1), (3, 1), (4, 1)]


@pytest.mark.parametrize(
    "name", ["gencode.v44.chr22.hg38.gtf.gz", "gencode.v30.basic.chr22.hg38.gff3.gz", "Ensembl97.chr22.hg38.gtf.gz"]
)
def test_real_annotations_keep_every_gene_and_transcript(shared, name):
    path = shared / "data/annotation" / name
    kinds = [line.split("\t")[2] for line in gzip.decompress(path.read_bytes()).decode().splitlines() if line[0] != "#"]
    table = read_genes(path)
    assert (len(table), table["all_tss"].list.len().sum()) == (kinds.count("gene"), kinds.count("transcript"))


def test_listed_genes_that_share_an_id_stay_apart(write):
    rows = [("A", "ENSG1"), ("B", "ENSG1"), ("C", "ENSG2")]
    genes = read_genes(
        write("a.bed", "".join(f"chr1\t5\t9\t{name}\t0\t+\t{gene_id}\tlincRNA\n" for name, gene_id in rows))
    )
    assert genes.select("gene_id", "listed_id").rows() == [("A", "ENSG1"), ("B", "ENSG1"), ("ENSG2", "ENSG2")]


def test_a_transgene_with_only_exons_is_not_lost_among_complete_genes(write):
    genes = read_genes(
        write("a.gtf", FORMS["complete"] + gtf(("exon", 2000, 2700, 'gene_id "GFP"; transcript_id "GFP";')))
    )
    assert genes.select("gene_id", "all_tss").rows() == [("G1", [500, 900]), ("GFP", [2700])]


def test_a_gff3_transcript_counts_for_each_parent_and_other_children_for_none(write):
    genes = [("gene", 100, 900, "ID=a"), ("gene", 100, 950, "ID=b")]
    children = [("mRNA", 100, 800, "ID=t;Parent=a,b"), ("TF_binding_site", 880, 890, "ID=s;Parent=a")]
    assert read_genes(write("a.gff3", gtf(*genes, *children))).select("gene_id", "all_tss").rows() == [
        ("a", [800]),
        ("b", [800]),
    ]


def bed(*rows):
    return "".join("\t".join(map(str, ("chr1", *row))) + "\n" for row in rows)


def test_one_symbol_with_two_ids_is_two_genes(write):
    text = bed((100, 900, "TWIN", 0, "+", "G1"), (5000, 5600, "TWIN", 0, "+", "G2"))
    assert read_genes(write("a.bed", text)).select("gene_id", "gene_name", "tss").rows() == [
        ("G1", "TWIN", 101),
        ("G2", "TWIN", 5001),
    ]


def test_one_id_at_several_loci_is_several_genes_that_its_name_finds(write):
    places = [("NR_1", 1000), ("NR_1_2", 20_000), ("NR_1_3", 90_000_000)]
    rows = [("transcript", at, at + 500, f'gene_id "DUP"; transcript_id "{name}";') for name, at in places]
    genes = read_genes(write("a.gtf", gtf(*rows)))
    assert genes.select("gene_id", "tss").rows() == [("DUP", 1500), ("DUP_chr1", 20_500), ("DUP_chr1_2", 90_000_500)]
    assert match_genes(pl.Series(["DUP"]), genes)["gene"].to_list() == [0, 1, 2]


def test_distant_tss_rows_of_one_name_are_one_gene(write):
    text = bed((100, 101, "A", 0, "+", "ENST01"), (700_000, 700_001, "A", 0, "+", "ENST02"))
    assert read_genes(write("a.bed", text)).select("gene_id", "all_tss", "transcript_ids").rows() == [
        ("A", [101, 700_001], ["ENST01", "ENST02"])
    ]


@pytest.mark.parametrize("form", ["gtf", "bed12"])
def test_transcripts_without_genes_are_joined_by_their_exons(write, form):
    exons = {"NM_1": [(100, 200), (800, 900)], "NM_2": [(100, 200), (600, 700)], "NR_3": [(300, 400)]}
    if form == "gtf":
        rows = [("exon", *at, f'gene_id "{name}"; transcript_id "{name}";') for name in exons for at in exons[name]]
        text = gtf(*rows)
    else:
        text = bed(
            (99, 900, "NM_1", 0, "-", 99, 900, 0, 2, "101,101,", "0,700,"),
            (99, 700, "NM_2", 0, "-", 99, 700, 0, 2, "101,101,", "0,500,"),
            (299, 400, "NR_3", 0, "-", 299, 400, 0, 1, "101,", "0,"),
        )
    assert read_genes(write("a", text)).select("gene_id", "all_tss", "transcript_ids").rows() == [
        ("NM_1", [700, 900], ["NM_1", "NM_2"]),
        ("NR_3", [400], ["NR_3"]),
    ]


def test_ncbi_names_come_from_the_gene_attribute_and_rows_without_a_gene_are_counted(write):
    gene = ("gene", 1, 9, 'gene_id "X"; transcript_id ""; description "host gene 1"; gene "SNHG1";')
    trna = ("exon", 20, 90, 'gene_id ""; transcript_id "unknown_transcript_1";')
    with keeping_warnings() as warnings:
        assert read_genes(write("a.gtf", gtf(gene, trna)))["gene_name"].to_list() == ["SNHG1"]
    assert warnings == ["a.gtf: rows with an empty gene_id are skipped (1 of them)."]


@pytest.mark.parametrize("gff3", [False, True])
def test_the_kind_of_a_child_row_is_the_type_of_an_untyped_gene(write, gff3):
    rows = []
    for at, kind in enumerate(["mRNA", "tRNA", "pre_miRNA", "pseudogene", "ncRNA"], 1):
        gene, child = f'gene_id "g{at}";', f'gene_id "g{at}"; transcript_id "t{at}";'
        if gff3:
            gene, child = f"ID=g{at}", f"ID=t{at};Parent=g{at}"
        rows += [("gene", 100 * at, 100 * at + 50, gene), (kind, 100 * at, 100 * at + 50, child)]
    assert read_genes(write("a", gtf(*rows)))["in_abc"].to_list() == [True, False, False, False, True]


def test_a_transcript_without_a_strand_takes_its_genes(write):
    text = gtf(GENE) + gtf(TRANSCRIPTS[0]).replace("\t-\t", "\t.\t")
    assert read_genes(write("a.gtf", text))["all_tss"].to_list() == [[900]]


def test_ids_of_gencode_for_hg19_match_with_any_version(write):
    genes = read_genes(write("a.gtf", gtf(("gene", 1, 9, 'gene_id "ENSG01.7_9"; gene_name "PIP1;2";'))))
    assert match_genes(pl.Series(["ENSG01", "ENSG01.3", "ENSG01.7_2", "PIP1;2"]), genes)["gene"].to_list() == [0] * 4


@pytest.mark.parametrize("header", ["", "#bin name chrom strand txStart txEnd a b c d e score name2\n"])
def test_ucscs_gene_table_is_read_with_or_without_its_header(write, header):
    text = header + "".join(f"585 NM_{end} chr1 - 99 {end} 0 0 1 99, {end}, 0 ONE\n" for end in (900, 500))
    genes = read_genes(write("refGene.txt", text.replace(" ", "\t")))
    assert genes.select("gene_id", "all_tss", "transcript_ids").rows() == [("ONE", [500, 900], ["NM_500", "NM_900"])]


def test_peaks_are_not_taken_for_genes(write):
    with pytest.raises(InputError, match="no row has a strand"):
        read_genes(write("a.narrowPeak", bed((100, 900, "peak1", 0, ".", 5.1, 3.2, 2.2, 50))))
