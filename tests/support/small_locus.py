"""A run small enough to check by hand, whose names need care wherever they go."""

from tests.support.runs import run

SAMPLE = "</script><img/src=x>$a$"
GENE = "<b>B&lt</b></script>"
# ID, name, type, chromosome, start, end, strand
GENES = [
    ("ENSG01.4", "ALPHA", "protein_coding", "chr1", 100_001, 110_000, "+"),
    ("ENSG02.1", GENE, "protein_coding", "chr1", 140_001, 150_000, "-"),
    ("ENSG03.1", "TWIN", "processed_pseudogene", "chr1", 200_001, 201_000, "+"),
    ("ENSG04.1", "TWIN", "protein_coding", "chr2", 5_001, 6_000, "+"),
]
# start, end, and the activity of `plain` and of SAMPLE
ELEMENTS = [
    (60_000, 60_500, 0.01, 50),
    (80_000, 80_500, 30, 0),
    (80_000, 81_000, 20, 5),
    (90_000, 90_500, 0, 10),
    (99_800, 100_300, 0.01, 10),
    (149_800, 150_300, 40, 10),
]


def small_run(folder, coding="protein_coding", **settings):
    genes, regions = folder / "genes.gtf", folder / "regions.bed"
    genes.write_text(
        "".join(
            f"{chrom}\tx\tgene\t{start}\t{end}\t.\t{strand}\t.\t"
            f'gene_id "{id_}"; gene_name "{name}"; gene_type "{kind.replace("protein_coding", coding)}";\n'
            for id_, name, kind, chrom, start, end, strand in GENES
        )
    )
    lines = [f"#chrom\tstart\tend\tplain\t{SAMPLE}", *("\t".join(map(str, ("chr1", *row))) for row in ELEMENTS)]
    regions.write_text("\n".join(lines) + "\n")
    return run(folder / "results", regions=str(regions), annotation=str(genes), merge_overlaps=False, **settings)
