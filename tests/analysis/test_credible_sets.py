import polars as pl
import pytest

from cislink.analysis.variants.inputs import load_variants
from cislink.analysis.variants.lifting import Chain
from cislink.base.errors import InputError
from cislink.genome.annotation import read_genes
from cislink.genome.assemblies import LENGTHS, Assembly
from tests.support.variants import assembly, genes_on, read_rows, tsv

# Two variants of one set, one of a second set, and one of none.
VARIANTS = [(100, "A", "G", 0.7, 1), (200, "CT", "C", 0.3, 1), (300, "G", "T", 1.0, 2), (400, "T", "A", 0.01, -1)]
SNP = "index rsid chromosome position allele1 allele2 maf prob log10bf\n" + "".join(
    f"{at} rs{at} 01 {at} {ref} {alt} 0.1 {pip} 2\n" for at, ref, alt, pip, _ in VARIANTS
)
CRED = """# Post-Pr(# of causal SNPs is 2) = 0.9
#log10bf 9 NA 7 NA
#min(|ld|) 0.9 NA 1 NA
index cred1 prob1 cred2 prob2
1 rs100 0.7 rs300 1
2 rs200 0.3 NA NA
"""
UKBB = "chr1 {start} {at} x rs{at} {ref} {alt} A UKBB BOLT METHOD RBC chr1:1-900 0.1 1 1 1 {pip} {cs} 1 1 False False"
LAYOUTS = {
    "SuSiE in R": ("CHR BP REF ALT variable_prob cs", "1 {at} {ref} {alt} {pip} {cs}"),
    "SuSiE with IDs": ("variant_id variable_prob cs", "chr1:{at}:{ref}:{alt} {pip} {cs}"),
    "FinnGen": ("region v prob cs cs_specific_prob", "chr1:1-900 1:{at}:{ref}:{alt} {pip} {cs} 0.5"),
    "PolyFun": ("SNP CHR BP A1 A2 PIP CREDIBLE_SET", "rs{at} 1 {at} {alt} {ref} {pip} {cs0}"),
    "UK Biobank": ("", UKBB.replace("METHOD", "SUSIE"), UKBB.replace("METHOD", "FINEMAP")),
    "Open Targets Genetics": (
        "study_id lead_variant_id lead_chrom lead_pos tag_chrom tag_pos tag_ref tag_alt postprob is95_credset",
        "S1 1:{lead}:A:G 1 {lead} 1 {at} {ref} {alt} {pip} {member}",
    ),
    "lead variant first": ("lead_variant_id variant_id pip is95", "1_{lead}_A_G 1_{at}_{ref}_{alt} {pip} {member}"),
}
# Bases 0-1000 move by 5000, 1000-2000 have no place, and 2000-3000 turn round.
CHAIN = """chain 9 chr1 9000 + 0 1000 chr1 20000 + 5000 6000 1
1000

chain 9 chr1 9000 + 2000 3000 chr2 10000 - 0 1000 2
1000

"""


def written(header, *templates):
    rows = (
        template.format(
            at=at, start=at - 1, ref=ref, alt=alt, pip=pip, cs=cs, cs0=max(cs, 0), lead=abs(cs) * 100, member=cs > 0
        )
        for template in templates
        for at, ref, alt, pip, cs in VARIANTS
    )
    return tsv(*filter(None, [header, *rows]))


def assert_sets(rows):
    rows = rows.filter("in_set").sort("start")
    assert rows.select(pl.col("start") + 1, "ref", "alt", "pip").rows() == [row[:4] for row in VARIANTS[:3]]
    first, second, third = rows["credible_set"]
    assert first == second != third


@pytest.mark.parametrize("tool", LAYOUTS)
def test_credible_sets_as_tools_write_them(write, tool):
    assert_sets(read_rows(write("sets.tsv", written(*LAYOUTS[tool]))))


@pytest.mark.parametrize("given", ["locus.snp", "locus.cred2", ""])
def test_finemap_joins_the_most_probable_sets_to_their_positions(write, tmp_path, given):
    write("locus.snp", SNP)
    write("locus.cred2", CRED)
    write("locus.cred1", "# Post-Pr(# of causal SNPs is 1) = 1e-05\nindex cred1 prob1\n1 rs400 1\n")
    write("locus.config", "rank config prob\n1 rs100,rs300 0.7\n")
    assert_sets(read_rows(tmp_path / given))


def test_finemap_files_alone(write):
    assert read_rows(write("old.snp", SNP))["credible_set"].to_list() == ["old"] * 4
    with pytest.raises(InputError, match=r"\.snp file beside"):
        read_rows(write("locus.cred2", CRED))


def test_open_targets_sets_are_unpacked_and_on_hg38(tmp_path):
    loci = [[], []]
    for at, ref, alt, pip, cs in VARIANTS:
        variant = {"variantId": f"1_{at}_{ref}_{alt}", "posteriorProbability": pip, "is95CredibleSet": cs > 0}
        loci[abs(cs) - 1].append(variant)
    leads = {"variantId": ["1_100_A_G", "1_300_G_T"], "chromosome": "1", "position": [100, 300]}
    path = tmp_path / "part-0.parquet"
    pl.DataFrame({"studyLocusId": ["ab", "cd"], "studyId": "GCST1", **leads, "locus": loci}).write_parquet(path)
    rows = load_variants([tmp_path], genes_on("chr1"), assembly("hg38")).rows
    assert_sets(rows)
    assert set(rows["trait"]) == {"GCST1"}
    with pytest.raises(InputError, match=r"hg38.*hg19.*--chain"):
        load_variants([path], genes_on("chr1"), assembly("hg19"))


def test_sets_of_one_number_stay_apart_between_loci_and_files(write):
    one = write("RBC.tsv", tsv("chr pos cs", "1 100 1", "1 900 1", "1 9000000 1", "2 100 1", "2 500 2"))
    assert read_rows(one)["credible_set"].to_list() == ["1:100-1", "1:100-1", "1:9000000-1", "2:100-1", "2"]
    other = write("IBD.tsv.txt", tsv("chr pos cs", "1 100 1"))
    assert read_rows(one, other)["trait"].to_list() == ["RBC"] * 5 + ["IBD"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (tsv("chr pos Coding SpliceSite", "1 1 TRUE FALSE", "1 2 False True", "1 3 0 0"), [True, True, False]),
        (tsv("chr pos most_severe", "1 1 missense_variant", "1 2 non_coding_transcript_exon_variant"), [True, False]),
        (tsv("1 1 . A G . . CSQ=G|stop_gained", "1 2 . A G . . CSQ=G|intron_variant"), [True, False]),
        (tsv("1 1 . A G . . DP=5"), [None]),
    ],
    ids=["flags", "consequences", "VEP", "unknown"],
)
def test_coding_flags(write, text, expected):
    assert read_rows(write("v.tsv", text))["coding"].to_list() == expected


def test_pips_in_percent_are_refused(write):
    with pytest.raises(InputError, match=r"line 2: column 3 .* a probability"):
        read_rows(write("v.tsv", tsv("chr pos pip", "1 5 95")))


def test_a_chain_moves_variants_turns_alleles_and_counts_the_lost(write):
    rows = "1 10 a A G", "1 1500 gap A G", "1 999 edge ACGT A", "1 2001 b A C,G", "1 2011 c ACC A", "7 5 other A G"
    path, chain = write("v.tsv", tsv("chr pos id ref alt", *rows)), write("old.chain", CHAIN)
    found = load_variants([path], genes_on("chr1", "chr2"), chain=chain)
    assert found.rows["chrom", "start", "end", "variant", "ref", "alt"].rows() == [
        ("chr1", 5009, 5010, "a", "A", "G"),
        ("chr2", 9987, 9990, "c", "GGT", "T"),
        ("chr2", 9999, 10000, "b", "T", "G,C"),
    ]
    assert found.unlifted["variant"].to_list() == ["gap", "edge", "other"]
    assert found.notes[0].startswith("3 of 6 variants were lost")


def test_a_chain_must_join_the_two_assemblies(write):
    text = tsv("chr pos", "1 10")
    lengths = LENGTHS["hg38"]["chr1"], LENGTHS["hg19"]["chr1"]
    chain = write("to19.chain", "chain 9 chr1 {} + 0 100 chr1 {} + 0 100 1\n100\n\n".format(*lengths))
    assert len(load_variants([write("v.hg38.tsv", text)], genes_on("chr1"), assembly("hg19"), chain).rows) == 1
    for name, target in (("v.hg19.tsv", "hg19"), ("v.hg38.tsv", "hg38")):
        with pytest.raises(InputError, match="different assemblies"):
            load_variants([write(name, text)], genes_on("chr1"), assembly(target), chain)
        assert (
            len(load_variants([write(name, text)], genes_on("chr1"), assembly(target, trusted=True), chain).rows) == 1
        )


@pytest.mark.parametrize("text", ["chr1\t5\t6\n", "chain 9 chr1 9000 + 0 1000 chr1 9000 + 0 1000 1\n10 x\n"])
def test_other_files_are_no_chain(write, text):
    with pytest.raises(InputError, match="chain file"):
        Chain(write("x.chain", text))


def test_genes_that_fill_an_assembly_tell_it(write):
    known = Assembly()
    known.add_reach("genes.gtf", {"chr17": 81_194_000, "chr20": 62_960_000})
    with pytest.raises(InputError, match=r"82,000,000.*hg19"):
        load_variants([write("v.tsv", tsv("chr pos", "17 82000000"))], genes_on("chr17"), known)
    with pytest.raises(InputError, match="whose name says hg38"):
        load_variants([write("v.GRCh38.tsv", tsv("chr pos", "17 5"))], genes_on("chr17"), known)
    assert len(load_variants([write("v.hg38ToHg19.tsv", tsv("chr pos", "17 5"))], genes_on("chr17"), known).rows) == 1


def test_real_sets_on_hg38_are_refused_on_hg19_whatever_their_name(shared, tmp_path):
    genes = read_genes(shared / "data/reference/hg19/CollapsedGeneBounds.hg19.bed")
    (tmp_path / "sets.gz").symlink_to(shared / "data/gwas/UKBB.MCHC.hg38.tsv.gz")
    with pytest.raises(InputError, match=r"different assemblies.*--chain"):
        load_variants([tmp_path / "sets.gz"], genes)
    genes = read_genes(shared / "data/reference/hg38/CollapsedGeneBounds.hg38.bed")
    assert load_variants([tmp_path / "sets.gz"], genes).table["credible_set"].n_unique() == 123
