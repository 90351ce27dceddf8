import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

import cislink
from cislink.analysis.variants.motif_effects import mechanisms, motif_effects
from cislink.base.errors import InputError
from cislink.genome.fasta import read_sequences
from cislink.tfs.motif_files import read_motifs
from tests.support.runs import run

SITES = {"GATA1": "AGATAAGA", "GATA3": "AGATAAG", "SPI1": "AAAGAGGAAGTG", "MYC": "CACGTG"}
_bases = "".join(np.random.default_rng(0).choice(list("ACGT"), 400))
GENOME = _bases[:100] + "AGATAAGA" + _bases[108:300].lower() + "N" + _bases[301:]


@pytest.fixture
def motifs(write):
    def counts(site):
        return "".join(f"{base} [ {' '.join('90' if own == base else '2' for own in site)} ]\n" for base in "ACGT")

    return write("motifs.jaspar", "".join(f">M{name} {name}\n{counts(site)}" for name, site in SITES.items()))


@pytest.fixture
def effects(write, motifs):
    def of(rows, chrom="chr1", **options):
        variants = pl.DataFrame(rows, ["start", "ref", "alt"], orient="row").with_columns(
            chrom=pl.Series(np.broadcast_to(chrom, len(rows))),
            end=pl.col("start") + 1,
            variant=pl.format("v{}", pl.int_range(pl.len())),
        )
        return motif_effects(variants, write("genome.fa", f">1\n{GENOME}\n"), read_motifs(motifs), **options)

    return of


def at(start, length=1):
    return GENOME[start : start + length].upper()


def others(start):
    return [base for base in "ACGT" if base != at(start)]


@pytest.mark.parametrize(
    ("start", "ref", "alt"),
    [
        (102, "A", "C"),
        (101, "GAT", "G"),
        (102, "A", "ATTT"),
        (101, "GA", "CC"),
        (200, at(200), at(200) + "CACGTG"),
        (90, at(90, 40), at(90)),
        *((start, at(start), others(start)[0]) for start in (0, 298, 399)),
    ],
)
def test_differences_equal_those_of_the_affinities_of_both_sequences(effects, motifs, write, start, ref, alt):
    changed = GENOME[:start] + alt + GENOME[start + len(ref) :]
    regions = pd.DataFrame({"chrom": ["a", "b"], "start": 0, "end": [len(GENOME), len(changed)]})
    both = cislink.affinities(regions, write("both.fa", f">a\n{GENOME}\n>b\n{changed}\n"), motifs, gc_content=0.45)
    table = effects([(start, ref, alt)], gc=0.45, least_effect=0).table
    expected = (both.iloc[1] - both.iloc[0]).to_dict()
    assert dict(table["tf", "difference"].rows()) == pytest.approx(expected, rel=1e-4, abs=1e-6)


def test_gaining_the_best_site_has_about_one_effect_whatever_the_motif(effects):
    rows = [(200, at(200), at(200) + site) for site in SITES.values()]
    gained = effects(rows).table
    own = [gained.filter(variant=f"v{number}", tf=name)["effect"].item() for number, name in enumerate(SITES)]
    assert own == pytest.approx([np.log2(101)] * 4, abs=1.1)


def test_swapped_alleles_are_turned_and_the_rest_counted(effects):
    rows = [(102, "A", "C"), (102, "C", "A"), (102, "G", "T"), (102, None, None), (102, "A", "<DEL>"), (5, "A", "C")]
    found = effects(rows, chrom=["chr1"] * 5 + ["chr2"])
    given, swapped = (found.table.filter(variant=name) for name in ("v0", "v1"))
    assert given.drop("variant", "alleles").equals(swapped.drop("variant", "alleles"))
    assert (given["alleles"][0], swapped["alleles"][0], given["tf"][0][:4]) == ("as given", "swapped", "GATA")
    assert given["effect"][0] < -5
    counts = {"swapped": 1, "misfits": 1, "without_alleles": 2, "without_sequence": 1}
    assert {name: found.facts[name] for name in counts} == counts
    assert "neither allele matches the genome (v2)" in found.notes[1]


def test_another_assembly_is_refused_though_half_its_snvs_fit_by_chance(effects):
    with pytest.raises(InputError, match="another assembly"):
        effects([(start + 150, at(start), others(start)[start % 3]) for start in range(100)])
    with pytest.raises(InputError, match="no sequence of the variants' chromosomes"):
        effects([(102, "A", "C")], chrom="chr2")


def test_a_link_gets_the_familys_tf_that_its_sample_expresses(effects, write, tmp_path):
    genes = "".join(
        f'chr1\tx\tgene\t{start}\t{start + 50}\t.\t+\t.\tgene_id "{name}"; gene_type "protein_coding";\n'
        for start, name in ((2000, "GATA1"), (4000, "GATA3"), (6000, "TARGET"))
    )
    results = run(
        tmp_path / "results",
        annotation=str(write("genes.gtf", genes)),
        regions=str(write("regions.bed", "#chrom\tstart\tend\tred\twhite\nchr1\t50\t250\t5\t6\n")),
        expression=str(write("tpm.tsv", "gene\tred\twhite\nGATA1\t80.5\t0\nGATA3\t0.1\t40.5\nTARGET\t9\t9\n")),
    )
    links = pl.DataFrame({"sample": ["red", "white"], "chrom": "chr1", "start": 102, "end": 103, "variant": "v0"})
    links = links.with_columns(element_start=50, element_end=250, gene_name=pl.lit("TARGET"), score=0.5)
    table = mechanisms(links.cast({"start": pl.Int64, "end": pl.Int64}), effects([(102, "A", "C")]), results)
    assert sorted(table[:, :5].rows()) == [
        ("v0", "red", "chr1:50-250", "GATA1", "TARGET"),
        ("v0", "white", "chr1:50-250", "GATA3", "TARGET"),
    ]


def test_a_change_in_the_core_of_bound_gata_sites_puts_the_gata_family_first(shared):
    fasta, peaks = shared / "data/genome/hg19.chr20.fa.gz", shared / "data/elements/ChIP.K562_GM12878.chr20.hg19.bed.gz"
    peaks = pl.read_csv(peaks, separator="\t").rename({"#chrom": "chrom"}).filter(tf="GATA1")
    codes, offsets = read_sequences(fasta, peaks)
    rows = []
    for start, peak in zip(peaks["start"], np.split(codes, offsets[1:-1])):
        if site := re.search("[AT]GATAA", "".join("ACGTN"[code] for code in peak)):
            rows += [(start + site.start() + 1 + place, base, "C") for place, base in enumerate("GAT")]
    variants = pl.DataFrame(rows, ["start", "ref", "alt"], orient="row")
    variants = variants.with_columns(chrom=pl.lit("chr20"), end=pl.col("start") + 1, variant=pl.format("v{}", "start"))
    first = motif_effects(variants, fasta, read_motifs(shared / "data/motifs/human818.transfac")).table.filter(rank=1)
    is_gata = first["family"].str.contains("GATA")
    assert len(first) > 100
    assert is_gata.mean() > 0.75
    assert (first.filter(is_gata)["effect"] < 0).all()
