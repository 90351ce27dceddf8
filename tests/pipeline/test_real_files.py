"""Real annotations and region files through a whole run: the right result, or the reason why not."""

import gzip

import polars as pl
import pytest

from cislink.base.errors import InputError
from cislink.elements.regions import read_regions
from cislink.genome.annotation import read_genes
from cislink.genome.bed import read_bed, read_chromosome_sizes
from tests.support.runs import run


def rows_of(path):
    text = gzip.decompress(path.read_bytes()).decode() if path.suffix == ".gz" else path.read_text()
    return [line.split("\t") for line in text.splitlines() if not line.startswith("#")]


def test_gencode_gff3_and_ensembl_annotations_agree_on_a_known_gene(shared, tmp_path):
    found = []
    for name in (
        "gencode.v44.chr22.hg38.gtf.gz",
        "gencode.v30.basic.chr22.hg38.gff3.gz",
        "Ensembl97.chr22.hg38.gtf.gz",
    ):
        inputs = {"regions": shared / "data/k562-chr22/regions.bed", "annotation": shared / "data/annotation" / name}
        links = run(tmp_path / name, **inputs, models="abc").scan_links(["dnase"]).filter(gene_name="HMOX1").collect()
        found.append(links.filter(~pl.col("self_promoter")).sort("score").select("chrom", "start").rows())
    # The first names a canonical transcript, whose TSS is not the 5' one.
    assert found[1][-1] == found[2][-1]
    assert set(found[0]) & set(found[1])


@pytest.mark.parametrize(
    ("name", "genes_of"),
    [
        ("annotation/CollapsedGeneBounds.hg19.bed.gz", lambda row: (row[0], row[3])),
        ("annotation/gencode.v38.chr21.genes_only.hg38.gtf.gz", lambda row: row[8]),
        ("reference/hg38/CollapsedGeneBounds.hg38.bed", lambda row: (row[0], row[3])),
    ],
)
def test_no_gene_of_an_annotation_is_lost(shared, name, genes_of):
    path = shared / "data" / name
    genes = read_genes(path)
    assert len(genes) == genes["gene_id"].n_unique() == len(set(map(genes_of, rows_of(path))))


def test_no_transcript_is_lost_where_genes_are_put_together_from_them(shared):
    path = shared / "data/annotation/gencode.v29.basic_coding_transcripts.hg38.bed.gz"
    assert set(read_genes(path).select("chrom", "gene_name").rows()) == {(row[0], row[3]) for row in rows_of(path)}
    genes = read_genes(shared / "data/annotation/refseq.ucsc.small.hg38.gtf")
    assert [sorted(ids) for ids in genes["transcript_ids"]] == [["NM_001276352", "NR_075077"]]


@pytest.mark.parametrize(
    ("name", "choice", "column"),
    [
        ("elements/K562.H3K27ac.hg19.broadPeak.gz", None, 6),
        ("elements/K562.DNase.hg19.narrowPeak.gz", None, 6),
        ("elements/K562.CTCF_ChIP.hg19.narrowPeak.gz", None, 6),
        ("elements/H3K27ac.chr21.hg38.narrowPeak", None, 6),
        ("elements/K562.chr16.hg38.DHS.counts.bedgraph.gz", None, 3),
        ("elements/K562.chr16.hg38.H3K27ac.counts.bedgraph.gz", None, 3),
        ("elements/K562.chr22.hg38.ATAC.EnhancerList.txt.gz", "activity_base", "activity_base"),
        ("elements/K562.chr22.hg38.DHS_H3K27ac.EnhancerList.txt.gz", "activity_base", "activity_base"),
        ("expression/INVOKE.S001S745.DNase_peaks.chr1.hg38.bed.gz", "5", 4),
    ],
)
def test_a_real_table_of_regions_gives_its_activity(shared, name, choice, column):
    rows, expected = rows_of(shared / "data" / name), {}
    if isinstance(column, str):
        column, rows = rows[0].index(column), rows[1:]
    for row in rows:
        place = row[0], int(row[1]), int(row[2])
        expected[place] = max(expected.get(place, 0), float(row[column]))
    regions = read_regions(shared / "data" / name, choice)
    assert dict(zip(regions.table.rows(), regions.activity[0].tolist())) == pytest.approx(expected, rel=1e-6)


def test_the_reference_lists_are_read_whole(shared):
    for path in (shared / "data/reference").glob("hg*/*"):
        found = read_chromosome_sizes(path) if "sizes" in path.name else read_bed(path)
        assert len(found) == len(rows_of(path)), path


@pytest.mark.parametrize(
    ("fasta", "message"),
    [
        ("hg38.chr22_32000000_32300000.fa.gz", "only 300,000 bases long"),
        ("hg19.chr22_20000001_21000000.fa", "no chromosome in common"),
    ],
)
def test_a_piece_of_a_chromosome_is_not_taken_for_the_whole(shared, tmp_path, fasta, message):
    data = shared / "data"
    inputs = {
        "regions": data / "k562-chr22/regions.bed",
        "annotation": data / "annotation/gencode.v44.chr22.hg38.gtf.gz",
    }
    with pytest.raises(InputError, match=message):
        run(tmp_path, **inputs, fasta=data / "genome" / fasta, motifs=data / "motifs/human61.transfac")


def test_abcs_published_predictions_serve_as_links(shared, simulated, write, tmp_path):
    links = shared / "expected/abc/b_atac_hic/Predictions/EnhancerPredictionsFull_threshold0.021_self_promoter.tsv.gz"
    elements = shared / "expected/abc/b_atac_hic/Neighborhoods/EnhancerList.txt.gz"
    inputs = {
        "regions": elements,
        "activity_columns": "activity_base",
        "annotation": shared / "expected/abc/inputs/genes.bed",
    }
    fasta = write("chr22.fa", b">chr22\n" + b"ACGT" * 12_704_617)
    results = run(
        tmp_path / "out", **inputs, links=links, models="none", fasta=fasta, motifs=simulated / "motifs.transfac"
    )
    distal = (
        pl.read_csv(links, separator="\t").filter(pl.col("distance") > 5000, chr="chr22")["TargetGene"].value_counts()
    )
    genes = results.gene_table("activity_base").join(distal, left_on="gene_name", right_on="TargetGene")
    assert len(genes) == len(distal) > 50
    assert (genes["tf_regions"] >= genes["count"]).all()
