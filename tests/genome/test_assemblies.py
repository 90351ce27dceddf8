import numpy as np
import polars as pl
import pytest

from cislink.base.errors import InputError
from cislink.genome.annotation import read_genes
from cislink.genome.assemblies import LENGTHS, Assembly, assembly_of_genes
from cislink.genome.bed import read_bed, read_chromosome_sizes
from cislink.genome.displacement import displacement
from cislink.genome.intervals import overlaps_any

GENE = 'chr22\tsim\tgene\t{0}\t{0}\t.\t+\t.\tgene_id "G";\n'


@pytest.mark.parametrize(
    ("name", "file"), [("hg19", "hg19/chrom_sizes.tsv"), ("hg38", "hg38/GRCh38_EBV.no_alt.chrom.sizes.tsv")]
)
def test_the_human_lengths_are_the_published_ones(shared, name, file):
    assert len(LENGTHS[name]) == 24
    assert LENGTHS[name].items() <= read_chromosome_sizes(shared / "data/reference" / file).items()


def test_a_stored_assembly_refuses_another_and_names_both(tmp_path):
    assembly = Assembly()
    assembly.add_lengths(tmp_path / "reads.bam", {"1": 195471971, "MT": 16299})
    assembly.save(tmp_path)
    stored = Assembly.load(tmp_path)
    assert (stored, stored.name) == (assembly, "mm10")
    stored.add_lengths("same.hic", {"chr1": 195471971, "chrM": 16300})
    with pytest.raises(InputError, match=r"in map\.hic \(mm39\) but 195,471,971 in reads\.bam \(mm10\)"):
        stored.add_lengths("map.hic", {"chr1": 195154279})


@pytest.mark.parametrize("lengths_first", [False, True])
def test_data_past_the_end_are_refused_in_either_order(lengths_first):
    assembly = Assembly()
    assembly.add_reach("reads", {"chr1": 105}, overhang=5)
    steps = [lambda: assembly.add_reach("peaks", {"chr1": 101}), lambda: assembly.add_lengths("g.fa", {"1": 100})]
    steps.pop(lengths_first)()
    with pytest.raises(InputError, match=r"peaks reaches position 101 on \w+, which is only 100 bases long in g\.fa"):
        steps[0]()


@pytest.mark.parametrize(
    ("header", "position", "name"),
    [
        ("#!genome-build GRCh38.p14\n", 1, "hg38"),
        ("##description: annotation of the human genome (GRCh38), version 44, mapped to GRCh37\n", 1, "hg19"),
        ("##gff-version 3\n##sequence-region chr22 1 51304566\n", 1, "hg19"),
        ("##sequence-region chr22 1 4000\n", 1, None),
        ("#!genome-build GRCh38.p14\n", 51_000_000, None),
        ("# lifted from GRCh38\n", 1, None),
    ],
)
def test_an_annotations_header_names_its_assembly_if_the_genes_fit(write, header, position, name):
    path = write("a.gtf", header + GENE.format(position))
    assert assembly_of_genes(path, read_genes(path)).name == name
    assert assembly_of_genes(path, read_genes(path), check=False).name is None


def points(positions):
    return pl.DataFrame({"chrom": "chr1", "start": positions - 100, "end": positions + 100})


def test_only_elements_that_trace_the_promoters_elsewhere_are_refused():
    random = np.random.default_rng(1)
    tss, others = np.sort(random.integers(10**6, 10**7, 120)), random.integers(10**6, 10**7, 500)
    genes = pl.DataFrame({"chrom": "1", "tss": tss, "in_abc": True})
    for sound in (np.r_[tss[::2], others], others, tss[:5] + 50_000):
        Assembly().require_promoters("peaks", points(sound), genes)
    moved = points(np.r_[tss[::2], others] + 400_000)
    Assembly(trusted=True).require_promoters("peaks", moved, genes)
    with pytest.raises(InputError, match=r"different assemblies.*moved by \+(399|400),.*--no-check-assembly"):
        Assembly().require_promoters("peaks", moved, genes)


def test_evenly_spaced_genes_and_elements_are_not_refused():
    tss = np.arange(1, 200) * 50_000
    assert displacement(points(tss + 20_000), pl.DataFrame({"chrom": "chr1", "tss": tss, "in_abc": True})) is None


@pytest.mark.parametrize("name", ["K562.DNase.hg19.narrowPeak.gz", "GM12878.H3K27ac.hg19.broadPeak.gz"])
def test_real_peaks_tell_hg19_from_hg38(shared, name):
    peaks = read_bed(shared / "data/elements" / name)
    right, wrong = (
        read_genes(shared / f"data/reference/{genome}/CollapsedGeneBounds.{genome}.bed") for genome in ("hg19", "hg38")
    )
    promoters = right.select("chrom", start=pl.col("tss") - 2000, end=pl.col("tss") + 2000)
    assert displacement(peaks, right) is None
    assert displacement(peaks.filter(~overlaps_any(peaks, promoters)), right) is None
    assert displacement(peaks, wrong) is not None
