"""Files laid out as the field's tools write them, each with the values that it stands for."""

import polars as pl
import pytest

from cislink.analysis.compare.gene_sets import read_gene_sets
from cislink.base.errors import InputError
from cislink.contacts.source import open_contacts
from cislink.elements.expression import read_expression
from cislink.elements.peaks import read_peaks
from cislink.elements.read_files import decode_reads
from cislink.elements.regions import read_regions
from cislink.elements.stored_reads import Reads
from cislink.genome.annotation import read_genes
from cislink.genome.gene_names import match_genes
from cislink.tfs.motif_files import read_motifs
from tests.support.variants import variants_for


def table(row, header=""):
    """Three rows on chromosome 1, with bars for tabs. `s` is the start from 0, `s1` from 1, and `v` the value."""
    rows = [row.format(n=n, s=1000 * n, s1=1000 * n + 1, e=1000 * n + 500, v=2**n) for n in (1, 2, 3)]
    return "".join(f"{line}\n" for line in (header, *rows) if line).replace("|", "\t")


PLACES = [("1", 1000, 1500), ("1", 2000, 2500), ("1", 3000, 3500)]
IDR_BROAD = "1|{s}|{e}|.|1000|.|{v}.00000|-1|-1|5.000000|5.000000|{s}|{e}|3.50000|{s}|{e}|4.50000"
IDR_BY_P = "1|{s}|{e}|.|1000|.|-1|{v}.00000|-1|200|5.000000|5.000000|{s}|{e}|3.50000|90|{s}|{e}|4.50000|80"
REGIONS = {
    "IDR on broad peaks": (table(IDR_BROAD), "t"),
    "IDR ranked by p-value": (table(IDR_BY_P), "t"),
    "UCSC's bins before narrowPeak": (table("585|chr1|{s}|{e}|.|0|.|{v}|5|-1|100"), "t"),
    "DiffBind": (table("1|{s1}|{e}|5|{n}|-2|0.1", "Chr|Start|End|Conc|Conc_A|Fold|FDR"), "A"),
    "ChIPpeakAnno": (
        table("1|{s1}|{e}|{v}|7|-5|5", "seqnames|start|end|A|peak|distancetoFeature|shortestDistance"),
        "A",
    ),
    "ArchR": (table("1|{s1}|{e}|{v}|0.5|0.4", "seqnames|start|end|score|replicateScoreQuantile|GC"), "t"),
    "epic2": (table("1|{s}|{e}|{v}|1", "#Chromosome|Start|End|ChIPCount|InputCount"), "t"),
    "mergePeaks": (table("m{n}|1|{s1}|{e}|{v}|a|2", "#name|chr|start|end|Stat|Parent files|Total subpeaks"), "t"),
    "annotatePeaks with a GTF": (
        table("1|{s1}|{e}|{v}|NA|NA", "Chr|Start|End|Peak Score|Focus Ratio/Region Size|Detailed Annotation"),
        "Peak Score",
    ),
    "featureCounts without its header": (table("p{n}|1|{s1}|{e}|+|500|{v}"), "c7"),
    "multicov on BED6": (table("1|{s}|{e}|p{n}|0|+|{v}"), "c7"),
    "an ID before a numbered chromosome": (table("peak{n}|1|{s}|{e}|{v}"), "c5"),
    "R's numbers of some rows": (table("{v}7|1|{s}|{e}|{v}", "V1|V2|V3|V4"), "V4"),
    "saved twice by R": (table("{n}|{n}|1|{s}|{e}|{v}", "|X|chr|start|end|A"), "A"),
    "a stray quotation mark": (table('1|{s}|{e}|{v}|"Hot" spot "', "chr|start|end|A|note"), "A"),
    "deepTools' sorted regions": (
        table("1|{s}|{e}|{v}|1|500", "#chrom|start|end|score|blockCount|blockSizes"),
        "score",
    ),
    "pandas' floats": (table("1.0|{s}.0|{e}.0|{v}.0", "chr|start|end|A"), "A"),
}


@pytest.mark.parametrize("tool", REGIONS)
def test_regions(write, tool):
    text, sample = REGIONS[tool]
    regions = read_regions(write("t", text))
    assert [(chrom.removeprefix("chr"), *edges) for chrom, *edges in regions.table.rows()] == PLACES
    assert (regions.samples, regions.activity.tolist()) == ([sample], [[2, 4, 8]])


def test_a_sample_with_blanks_between_thousands_is_kept(write):
    regions = read_regions(write("t", table("1|{s}|{e}|1|{v} 000", "chr|start|end|A|B")))
    assert regions.activity.tolist() == [[1, 1, 1], [2000, 4000, 8000]]


@pytest.mark.parametrize("row", [IDR_BROAD, "1|{s}|{e}|.|1000|.|2.500000|5.000000|{s}|{e}|3.50000|{s}|{e}|4.50000"])
def test_idr_gives_no_summit_where_its_input_had_none(write, row):
    assert read_peaks(write("t", table(row)))["summit"].to_list() == [None] * 3


@pytest.mark.parametrize(
    "text",
    [
        table("G{n}|1|{s1}|{e}|+", "GeneID|Chr|Start|End|Strand"),
        table("1|{s1}|{e}|+|G{n}", "seqnames|start|end|strand|gene_id"),
        table("G{n}|NM_{n}|1|+|{s}|{e}|{s}|{e}|1|{s},|{e},"),
        table("1|RefSeq|gene|{s1}|{e}|.|+|.|ID=gene-x{n};locus_tag=G{n}"),
        table('1|x|transcript|{s1}|{e}|.|+|.|transcript_id "T{n}"; gene_id "G{n}"')
        + table('1|x|exon|{s1}|{e}|.|+|.|transcript_id "T{n}";'),
    ],
    ids=["SAF", "GRanges", "refFlat", "locus tags", "exons without a gene"],
)
def test_genes(write, text):
    genes = read_genes(write("t", text))
    assert genes.select("chrom", "start", "end").rows() == PLACES
    assert genes["gene_name"].to_list() == ["G1", "G2", "G3"]


@pytest.mark.parametrize("row", ["G|1|{s1}|{e}|+", "G{n}|1;1|1;{s1}|9;{e}|+;+"])
def test_exons_in_saf_are_no_genes(write, row):
    with pytest.raises(InputError, match="line 2: this lists a gene's exons"):
        read_genes(write("t", table(row, "GeneID|Chr|Start|End|Strand")))


def test_dates_find_the_genes_that_they_were_made_from():
    symbols = ["SEPTIN2", "SEPT9", "MARCHF5", "MARCH1", "MARC1", "DEC1"]
    names = pl.Series(["2-Sep", "2021-09-09 00:00:00", "05-Mar", "1-Mar", "1-Dec", "2005-03-05 00:00:00"])
    pairs = match_genes(names, pl.DataFrame({"gene_id": symbols, "gene_name": symbols}))
    assert pairs.rows() == [(0, 0), (1, 1), (2, 2), (4, 5)]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (table("G{n}|G{n}|-|{v}", "tracking_id|gene_id|length|FPKM"), [("G1", 2), ("G2", 4), ("G3", 8)]),
        (table("T{n}|G|500|{v}", "tracking_id|gene_id|length|FPKM"), [("G", 14)]),
        (table("G{n}|7|{v}", "#1.3\n3|1|1|1\nid|exons|A\nage|na|60"), [("G1", 2), ("G2", 4), ("G3", 8)]),
        (table("G{n}|{v}", "genes|0"), [("G1", 2), ("G2", 4), ("G3", 8)]),
    ],
    ids=["Cufflinks' genes", "Cufflinks' isoforms", "GCT 1.3", "one cluster"],
)
def test_expression(write, text, rows):
    assert read_expression(write("t", text)).rows() == rows


VCF = "#CHROM|POS|ID|REF|ALT|QUAL|FILTER|INFO|FORMAT|S"
VARIANTS = {
    "PLINK's .assoc": table("   1  rs{n}   {s1}    C   0.4 ", " CHR  SNP     BP   A1   F_A "),
    "R's numbers of some rows": table("{v}7|1|{s1}|rs{n}"),
    "BED after an rsID": table("rs{n}|1|{s}|{s1}"),
    "FinnGen": table("1|{s1}|A|G|rs{n}", "#chrom|pos|ref|alt|rsids"),
    "pandas' floats": table("1.0|{s1}.0|rs{n}", "CHR|POS|MarkerID"),
    "GRanges": table("1|{s1}|{s1}|rs{n}", "seqnames|start|end|name"),
    "the PGS Catalog": table("rs{n}|1|77|1|{s1}", "rsID|chr_name|chr_position|hm_chr|hm_pos"),
    "the GWAS Catalog": table('"Hot" spot "{n}|1|{s1}|x|rs{n}', "STUDY|CHR_ID|CHR_POS|STRONGEST SNP-RISK ALLELE|SNPS"),
    "VCF without its header": table("1|{s1}|rs{n}|A|G|9|PASS|.\n1|{e}|.|A|<NON_REF>|9|PASS|END=9000"),
    "gVCF": table("1|{s1}|rs{n}|A|G,<*>|9|PASS|.|GT|0/1\n1|{e}|.|A|.|9|PASS|.|GT|0/0", VCF),
    "DeepVariant": table("1|{s1}|rs{n}|A|G|9|PASS|.|GT|0/1\n1|{e}|.|A|G|0|RefCall|.|GT|0/0", VCF),
}


@pytest.mark.parametrize("tool", VARIANTS)
def test_variants(write, tool):
    genes = read_genes(write("g.bed", "1\t0\t9000\tG\t0\t+\n"))
    found = variants_for(write("t", VARIANTS[tool]), genes)
    assert found.rows() == [("1", 1000 * n, 1000 * n + 1, f"rs{n}") for n in (1, 2, 3)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("1|{s1}|{e}|1|9{s1}|9{e}|4|0.00{v}"), "a list of loops"),
        (table("1|{n}0000|{n}5000|1|90000|95000|0.9{v}|0.00{v}"), "a list of loops"),
        (table("0|{s}|{v}") + "0\t4000\t1\t500\n", "line 4: this row has more fields"),
    ],
    ids=["Mango", "Peakachu", "surplus"],
)
def test_what_is_no_contact_map(write, text, message):
    with pytest.raises(InputError, match=message):
        open_contacts(write("chr1.txt", text)).read("1", 1)


def test_a_total_below_fragments_is_no_chromosome(write, tmp_path):
    decode_reads(write("t", table("1|{s}|{e}") + "Total\t6000\t7500\n"), tmp_path / "out", "atac")
    assert Reads(tmp_path / "out").extents == {"1": 3500}


def test_a_gene_set_that_is_broken_over_lines_is_refused(write):
    with pytest.raises(InputError, match="line 1: a quotation mark"):
        read_gene_sets(write("t", 'S\t"two\nlines"\tA\tB\n'))


def test_an_empty_file_in_cisbp_is_a_motif_without_a_matrix(write):
    write("c/pwms/M1.txt", "Pos\tA\tC\tG\tT\n1\t1\t0\t0\t0\n")
    write("c/pwms/M2.txt", "")
    folder = write("c/TF_Information.txt", "Motif_ID\tTF_Name\tTF_Status\nM1\tSOX4\tD\n").parent
    assert [motif.name for motif in read_motifs(folder)] == ["SOX4"]


def test_uniprobe_gives_its_probabilities_only(write):
    matrix = "A:\t0.7\t0\nC:\t0.1\t0\nG:\t0.1\t1\nT:\t0.1\t0\n"
    scores = "Enrichment score matrix\n\n" + matrix.replace("0.1", "-0.3")
    text = f"Gene:  Sox4  Motif: AG\n\n{matrix}\nIrf3_primary\n{matrix}\n{scores}\nProbability matrix\n{matrix}"
    motifs = read_motifs(write("t", text))
    assert [motif.name for motif in motifs] == ["Sox4", "Irf3_primary", "motif3"]
    assert all(motif.matrix.round().tolist() == [[70, 10, 10, 10], [0, 0, 100, 0]] for motif in motifs)
