"""ABC's threshold is called calibrated only for the data that it was calibrated on."""

import numpy as np
import polars as pl
import pytest

from cislink.elements.element_set import ElementSet
from cislink.elements.regions import Regions
from cislink.genome.annotation import read_genes
from cislink.genome.assemblies import LENGTHS, Assembly
from cislink.links.models import Abc, Gabc
from cislink.results.sample import Cohort
from cislink.results.thresholds import ThresholdChoice

READS = {"normalisation": "rank", "reads": {"atac": {"source": "reads"}}}


@pytest.fixture
def thresholds(write, tmp_path):
    def choose(facts=READS, genome=None, gene="ENSG00000000001", chromosomes=19, fixed=None):
        genes = read_genes(write("genes.gtf", f'chr1\tx\tgene\t5000\t9000\t.\t+\t.\tgene_id "{gene}";\n'))
        places = [(f"chr{number + 1}", at * 10**6) for number in range(chromosomes) for at in range(120)]
        elements = pl.DataFrame(places, ["chrom", "start"], orient="row").with_columns(end=pl.col("start") + 500)
        regions = Regions(elements, ["a"], np.ones((1, len(elements)), np.float32))
        ElementSet.save(tmp_path / "set", regions, genes, facts={"a": facts})
        assembly = Assembly()
        assembly.add_lengths("reads.bam", LENGTHS.get(genome, {}))
        assembly.save(tmp_path / "set")
        cohort = Cohort(ElementSet(tmp_path / "set"), {"abc": Abc(), "gabc": Gabc()}, [])
        return ThresholdChoice(cohort, "map").of("a", facts.get("reads", ()), fixed or {})

    return choose


@pytest.mark.parametrize("given", [{}, {"genome": "hg19", "gene": "GATA1"}, {"genome": "hg38", "gene": "GATA1"}])
def test_genome_wide_human_reads_are_calibrated(thresholds, given):
    found = {
        model: (record["threshold"], record["threshold_origin"], record["recall"])
        for model, record in thresholds(**given).items()
    }
    assert found == {"abc": (0.021, "calibrated", 0.7), "gabc": (0.02, "published", 0.35)}


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"genome": "mm10", "gene": "Gata1"}, "other than human"),
        ({"gene": "ENSMUSG00000031162"}, "other than human"),
        ({"gene": "ENSGALG00010000001"}, "other than human"),
        ({"gene": "GATA1"}, "other than human"),
        ({"chromosomes": 2}, "part of a genome"),
        ({"facts": {}}, "table or matrix"),
        ({"facts": READS | {"normalisation": "none"}}, "not normalised"),
        ({"facts": READS | {"reads": {"h3k27ac": {"source": "reads"}}}}, "H3K27ac alone"),
        ({"facts": READS | {"reads": {"dnase": {"source": "peaks"}}}}, "peak files"),
        ({"facts": READS | {"reads": READS["reads"] | {"h3k27ac": {"source": "bigwig"}}}}, "bigWig"),
    ],
)
def test_other_data_are_not_and_the_record_says_why(thresholds, given, reason):
    abc = thresholds(**given)["abc"]
    assert abc["threshold_origin"] == "nearest"
    assert reason in abc["not_calibrated_for"]


def test_the_users_threshold_stands(thresholds):
    own = {"threshold": 0.5, "threshold_origin": "user"}
    assert thresholds(genome="mm39", fixed={"abc": own})["abc"] == own
